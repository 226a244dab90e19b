"""The stages in order, up to the one asked for."""

from dataclasses import replace

from gravity_sr.errors import GravityError
from gravity_sr.products.layout import MODEL
from gravity_sr.products.readings import READINGS
from gravity_sr.products.tiles import PATTERN, tile_names
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.clean import clean, describe, publish_readings
from gravity_sr.workflow.stages.evaluate import METRICS
from gravity_sr.workflow.stages.gridding import grid
from gravity_sr.workflow.stages.ingest import ingest
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.quality import QUALITY, control_quality
from gravity_sr.workflow.stages.report import JOINED, PICTURES
from gravity_sr.workflow.stages.train import MODEL_FILES, learn
from gravity_sr.workflow.workspace import Piece, Workers, Workspace, digest
from gravity_sr.workflow.workspace.models import earlier_models


def run_stages(workspace: Workspace, plan: Plan, stages: tuple[str, ...]) -> None:
    """Check what can be checked, and then build what is missing."""
    plan = replace(plan, recipe=_with_device(plan.recipe, workspace.workers, stages))
    _check(workspace, plan, stages)
    _run(workspace, plan, stages)


def _with_device(recipe: Recipe, workers: Workers, stages: tuple[str, ...]) -> Recipe:
    """Try this host's GPU once, for all its processes. A cluster's workers try their own."""
    if recipe.scheduler or recipe.device == "cpu" or "patch" not in stages:
        return recipe
    from gravity_sr.device import free_gpu_bytes, torch_device

    if torch_device(recipe.device).type == "cuda":
        workers.free_gpu_bytes = free_gpu_bytes
        return recipe
    return recipe.model_copy(update={"device": "cpu"})


def _check(workspace: Workspace, plan: Plan, stages: tuple[str, ...]) -> None:
    """Stop before long work if the result could not be written, or the satellite is wrong."""
    # Anything else that is named as a tile would be read as one of the new result's.
    others = [f"tiles/{path.name}" for path in plan.output.glob(f"tiles/{PATTERN}")]
    products = {
        "clean": [READINGS, *(QUALITY if plan.ships else ())],
        "train": () if plan.model else MODEL_FILES,
        "fuse": [*tile_names(plan.tiles), *others],
        "evaluate": [METRICS],
        "report": JOINED + PICTURES,
    }
    workspace.claim(name for stage in stages for name in products.get(stage, ()))
    if plan.lattice:
        size = plan.check_disk(workspace.size(("predict", "fuse")))
        shape = f"{plan.lattice.columns:,} x {plan.lattice.rows:,} cells"
        tiles = f"{len(plan.tiles):,} tile{'s' * (len(plan.tiles) > 1)}"
        workspace.terminal.say(f"{plan.title}: {shape} in {tiles}, up to {size / 1e6:,.0f} MB")
    given = plan.model and plan.model.folder
    if given and given.name == MODEL and (earlier := earlier_models(given.parent)):
        workspace.terminal.say(
            f"{given} holds the latest of the models trained there. The earlier ones, which "
            f"never change, are in {earlier[0].parent}"
        )
    if plan.recipe.scheduler:
        client = workspace.workers.client()
        if plan.recipe.device == "cuda":
            from gravity_sr.device import torch_device

            client.run(torch_device, "cuda")
    key = digest(plan.satellite, plan.reference, plan.bathymetry, plan.lattice)
    workspace.build("check", [Piece(key, lambda _: plan.check_data())], here=True)


def _run(workspace: Workspace, plan: Plan, stages: tuple[str, ...]) -> None:
    raw, left_out = ingest(workspace, plan.ships)
    if "clean" not in stages:
        describe(workspace.terminal, [], left_out)
        return
    cruises, wrong = clean(workspace, plan, raw)
    left_out += wrong
    if plan.ships and not cruises:
        reasons = "; ".join(f"{entry['source']}: {entry['reason']}" for entry in left_out[:5])
        raise GravityError(f"ships: no cruise is left to use. {reasons}")
    describe(workspace.terminal, cruises, left_out)
    ranked = control_quality(workspace, plan, cruises)
    if "fuse" not in stages:
        publish_readings(workspace, cruises)
    model = plan.model or learn(workspace, plan, cruises, stages)
    if "predict" in stages:
        grid(workspace, plan, model, ranked, left_out, stages)
    elif stages[-1] == "train" and model is None:
        raise GravityError(
            "ships: too few to train on; SDRL needs readings in at least five 1° blocks that the "
            "satellite grid covers, and patches that pass curation"
        )
