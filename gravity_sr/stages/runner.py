"""Run the stages in order, up to the one asked for."""

import json

import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.products.readings import READINGS
from gravity_sr.products.tiles import tile_names
from gravity_sr.recipe import Recipe
from gravity_sr.report.wording import answer
from gravity_sr.stages import STAGES, facts
from gravity_sr.stages.clean import CleanCruise, clean, describe, publish_readings
from gravity_sr.stages.districts import Nearby, fit_districts
from gravity_sr.stages.evaluate import KEPT, METRICS, Outcome, evaluate
from gravity_sr.stages.fuse import Common, write_tiles
from gravity_sr.stages.ingest import LeftOut, ingest
from gravity_sr.stages.patch import patch
from gravity_sr.stages.plan import Model, Plan
from gravity_sr.stages.predict import Prior, predict
from gravity_sr.stages.regrid import regrid
from gravity_sr.stages.report import JOINED, PICTURES, report
from gravity_sr.stages.sources import close_sources
from gravity_sr.stages.train import MODEL_FILES, train
from gravity_sr.terminal import Terminal
from gravity_sr.workspace import Piece, Workers, Workspace, digest

NO_READINGS = pd.DataFrame(
    columns=[*KEPT, "faa", "levelled", "reference", "flag", "readmitted"], dtype=float
).astype({"cruise": str, "fold": str, "flag": str, "gridded": bool, "readmitted": bool})


def run_recipe(recipe: Recipe, until: str, terminal: Terminal) -> None:
    """Run every stage up to and including `until`."""
    if until not in STAGES:
        raise GravityError(f"until: {until} is not a stage; they are {', '.join(STAGES)}")
    stages = STAGES[: STAGES.index(until) + 1]
    if until == "train" and (recipe.model or not recipe.ships or not recipe.training.enabled):
        if not recipe.model:
            raise GravityError("train: the recipe needs ships, and training enabled")
        terminal.say(f"The recipe gives a model, {recipe.model}, so there is nothing to train.")
    try:
        plan = Plan.of(recipe, needs_region="predict" in stages)
        workers = Workers(recipe.workers, recipe.scheduler)
        with Workspace.open(plan.output, workers, terminal) as workspace:
            _check(workspace, plan, stages)
            _run(workspace, plan, stages)
            workspace.prune()
    finally:
        close_sources()


def _check(workspace: Workspace, plan: Plan, stages: tuple[str, ...]) -> None:
    """Stop before long work if the result could not be written, or the satellite is wrong."""
    products = {
        "clean": [READINGS],
        "train": () if plan.model else MODEL_FILES,
        "fuse": tile_names(plan.tiles),
        "evaluate": [METRICS],
        "report": JOINED + PICTURES,
    }
    workspace.claim(name for stage in stages for name in products.get(stage, ()))
    if plan.lattice:
        size = plan.check_disk(workspace.size(("predict", "fuse")))
        shape = f"{plan.lattice.columns:,} x {plan.lattice.rows:,} cells"
        tiles = f"{len(plan.tiles):,} tile{'s' * (len(plan.tiles) > 1)}"
        workspace.terminal.say(f"{plan.title}: {shape} in {tiles}, up to {size / 1e6:,.0f} MB")
    if plan.recipe.scheduler:
        workspace.workers.client()
    key = digest(plan.satellite, plan.reference, plan.lattice)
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
    settings = plan.recipe.model_dump(exclude={"folder", "workers", "scheduler"})
    inputs = plan.satellite, plan.reference, plan.model and plan.model.key, left_out
    workspace.begin(digest(settings, inputs, [c.key for c in cruises]), keep=MODEL_FILES)
    publish_readings(workspace, cruises)
    model = plan.model or _learn(workspace, plan, cruises, stages)
    if "predict" in stages:
        _grid(workspace, plan, model, cruises, left_out, stages)
    elif stages[-1] == "train" and model is None:
        raise GravityError(
            "ships: too few to train on; SDRL needs readings in at least five 1° blocks that the "
            "satellite grid covers, and patches that pass curation"
        )


def _learn(
    workspace: Workspace, plan: Plan, cruises: list[CleanCruise], stages: tuple[str, ...]
) -> Model | None:
    if "regrid" not in stages or not cruises or not plan.recipe.training.enabled:
        return None
    labels = regrid(workspace, cruises)
    if "patch" not in stages:
        return None
    patches = patch(workspace, plan.satellite, labels, plan.recipe.training.settings)
    return train(workspace, plan, cruises, *patches) if patches and "train" in stages else None


def _grid(
    workspace: Workspace,
    plan: Plan,
    model: Model | None,
    cruises: list[CleanCruise],
    left_out: list[LeftOut],
    stages: tuple[str, ...],
) -> None:
    assert plan.lattice is not None
    prior, region = Prior.of(plan.satellite, model), plan.lattice.region
    corrections = dict(zip(plan.tiles, predict(workspace, prior, plan.tiles), strict=True))
    if "fuse" not in stages:
        return
    readings = pd.concat([c.readings() for c in cruises] or [NO_READINGS], ignore_index=True)
    nearby = Nearby(readings[(readings["flag"] == "ok") & (readings["fold"] != "holdout")])
    sigma, origin = facts.prior_error(model, nearby.readings)
    fields = prior, plan.reference
    fitted = fit_districts(workspace, nearby, region, fields, sigma, plan.recipe.fusion)
    fusion = [fit.summary() for fit in fitted]
    has_sslmf = any(district["sslmf_ran"] for district in fusion)
    common = Common(plan.satellite, sigma, has_sslmf, facts.provenance(plan, model))
    key = write_tiles(workspace, common, corrections, fitted, nearby)
    warnings = facts.warnings(plan, model, cruises, bool(fitted))
    if "evaluate" in stages:
        outcome = Outcome(key, plan.output, region, readings, prior, sigma, fitted, plan.truth)
        run = {
            "title": plan.title,
            "region": region.bounds,
            "satellite": plan.satellite.name,
            "reference": plan.reference.name,
            "simulated": plan.truth is not None,
            "warnings": warnings,
            "notes": [
                "Far from ships the uncertainty is not estimated place by place. It is "
                f"{sigma:.2f} mGal throughout: {origin}."
            ],
            "cruises": [cruise.summary for cruise in cruises],
            "left_out": left_out,
            "fusion": fusion,
            "model": facts.model_facts(model),
            "recipe": plan.recipe.as_written(),
        }
        evaluation = evaluate(workspace, outcome, run, [cruise.key for cruise in cruises])
        if "report" in stages:
            report(workspace, outcome, evaluation)
        _conclude(workspace.terminal, json.loads((evaluation / METRICS).read_text()))
    for warning in warnings:
        workspace.terminal.warn(warning)
    workspace.terminal.say(f"The results are in {plan.output}")


def _conclude(terminal: Terminal, metrics: dict) -> None:
    found = answer(metrics)
    terminal.say(f"{found.verdict} {found.details[0]}")
    if metrics["truth"]:
        errors = ", ".join(f"{name} {row['rms']:.2f}" for name, row in metrics["truth"].items())
        terminal.say(f"Simulated data. RMS error against the true field, mGal: {errors}")
