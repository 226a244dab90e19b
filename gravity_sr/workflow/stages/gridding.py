"""The stages from predict on, which need a region."""

import json

from gravity_sr.fusion import Methods
from gravity_sr.fusion.surface import with_halo
from gravity_sr.products.archive import archive_attributes
from gravity_sr.products.report.wording import answer
from gravity_sr.workflow import run_seafloor
from gravity_sr.workflow.stages import facts
from gravity_sr.workflow.stages.clean import (
    CleanCruise,
    all_readings,
    level_warnings,
    publish_readings,
)
from gravity_sr.workflow.stages.districts import fit_districts, level_blind
from gravity_sr.workflow.stages.evaluate import METRICS, Outcome, evaluate
from gravity_sr.workflow.stages.fuse import write_tiles
from gravity_sr.workflow.stages.ingest import LeftOut
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.predict import Inputs, predict
from gravity_sr.workflow.stages.report import report
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Workspace, digest


def grid(
    workspace: Workspace,
    plan: Plan,
    model: Model | None,
    cruises: list[CleanCruise],
    left_out: list[LeftOut],
    stages: tuple[str, ...],
) -> None:
    """Run those of `stages` that make the grids, their scores and the report."""
    assert plan.lattice is not None
    inputs, region = Inputs.of(plan, model), plan.lattice.region
    priors = dict(zip(plan.tiles, predict(workspace, inputs, plan.tiles), strict=True))
    if "fuse" not in stages:
        return
    districts = level_blind(workspace, cruises)
    reached = districts.reaching(with_halo(plan.lattice).region)
    methods = Methods(**plan.recipe.fusion.model_dump(), device=plan.recipe.device)
    fitted = fit_districts(workspace, districts, reached, inputs, methods)
    if plan.bathymetry:
        folder = workspace.folder(run_seafloor.STAGE, digest(plan.bathymetry))
        run_seafloor.remember(folder, plan.recipe, plan.bathymetry, plan.lattice)
    provenance = facts.provenance(plan, model)
    key, tiles = write_tiles(workspace, inputs, priors, districts, fitted, provenance)
    publish_readings(workspace, cruises, key)
    learnt = facts.learnt(model, cruises)
    warnings = facts.warnings(plan, model, cruises, learnt)
    if "evaluate" in stages:
        run = {
            "title": plan.title,
            "region": region.bounds,
            "satellite": plan.satellite.name,
            "reference": plan.reference.name,
            "inputs": facts.inputs(plan),
            "simulated": plan.truth is not None,
            "warnings": warnings + level_warnings(cruises),
            "notes": facts.notes(plan, model, learnt),
            "cruises": [cruise.summary for cruise in cruises],
            "left_out": left_out,
            "fusion": [fit.summary() for fit in fitted],
            "model": facts.model_facts(model),
            "recipe": plan.recipe.as_written(),
        }
        key = digest(key, archive_attributes(run))  # The joined grids carry these.
        outcome = Outcome(key, region, all_readings(cruises), inputs, fitted, learnt, plan.truth)
        evaluation = evaluate(workspace, outcome, run, [cruise.key for cruise in cruises])
        if "report" in stages:
            report(workspace, outcome, evaluation, tiles)
        _conclude(workspace.terminal, json.loads((evaluation / METRICS).read_text()))
    for warning in warnings:
        workspace.terminal.warn(warning)


def _conclude(terminal: Terminal, metrics: dict) -> None:
    found = answer(metrics)
    terminal.say(f"{found.verdict} {found.details[0]}")
    if metrics["truth"]:
        errors = ", ".join(f"{name} {row['rms']:.2f}" for name, row in metrics["truth"].items())
        terminal.say(f"Simulated data. RMS error against the true field, mGal: {errors}")
