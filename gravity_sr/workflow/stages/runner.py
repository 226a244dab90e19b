"""Run a recipe. One that has nothing to do ends before the science is even imported."""

from gravity_sr.errors import GravityError
from gravity_sr.geometry.land import load_shores_meanwhile
from gravity_sr.products.layout import CRUISE_PAGE, is_out_of_date
from gravity_sr.products.readings import READINGS
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.result import Result
from gravity_sr.workflow.stages import STAGES
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.sources import close_sources
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Workers, Workspace, digest


def run_recipe(recipe: Recipe, until: str, terminal: Terminal) -> Result:
    """Run every stage up to and including `until`, and return what they made."""
    if until not in STAGES:
        raise GravityError(f"until: {until} is not a stage; they are {', '.join(STAGES)}")
    stages = STAGES[: STAGES.index(until) + 1]
    if until == "train" and (recipe.model or not recipe.ships or not recipe.training.enabled):
        if not recipe.model:
            raise GravityError("train: the recipe needs ships, and training enabled")
        terminal.say(f"The recipe gives a model, {recipe.model}, so there is nothing to train.")
    if recipe.device == "cuda" and not recipe.scheduler and "patch" in stages:
        from gravity_sr.device import torch_device

        torch_device("cuda")  # Refused here, it leaves the output folder as it was.
    workers = Workers(recipe.workers, recipe.scheduler)
    try:
        plan = Plan.of(recipe, needs_region="predict" in stages)
        with Workspace.open(plan.output, workers, terminal) as workspace:
            workspace.begin(plan.signature)
            try:
                _build(workspace, plan, stages)
                if "fuse" in stages:
                    terminal.say(f"The results are in {workspace.path()}")
                elif "clean" in stages:
                    terminal.say(f"The cleaned readings are in {workspace.path(READINGS)}")
                if "clean" in stages and plan.ships:
                    terminal.say(f"The cruises are ranked in {workspace.path(CRUISE_PAGE)}")
            finally:
                if is_out_of_date(plan.output):
                    terminal.warn(
                        f"The earlier result in {plan.output} is out of date. It stays whole "
                        "until a run replaces all of it."
                    )
            return Result(workspace.path())
    finally:
        close_sources()


def _build(workspace: Workspace, plan: Plan, stages: tuple[str, ...]) -> None:
    terminal, whole = workspace.terminal, stages == STAGES
    asked = digest(plan.recipe.model_dump(mode="json"))
    if whole and (warnings := workspace.finished(asked)) is not None:
        terminal.say("Nothing has changed since the last run, so there is nothing to do.")
        for warning in warnings:
            terminal.warn(warning)
        return
    if "predict" in stages:
        load_shores_meanwhile()
    from gravity_sr.workflow.stages.sequence import run_stages

    run_stages(workspace, plan, stages)
    if whole:
        workspace.finish(asked)
    workspace.prune()
