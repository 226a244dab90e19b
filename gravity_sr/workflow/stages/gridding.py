"""The stages from predict on, which need a region."""

import json

import pandas as pd

from gravity_sr.products.report.wording import answer
from gravity_sr.workflow.stages import facts
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.stages.districts import Nearby, fit_districts
from gravity_sr.workflow.stages.evaluate import KEPT, METRICS, Outcome, evaluate
from gravity_sr.workflow.stages.fuse import Common, write_tiles
from gravity_sr.workflow.stages.ingest import LeftOut
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.predict import Prior, predict
from gravity_sr.workflow.stages.report import report
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Workspace

NO_READINGS = pd.DataFrame(
    columns=[*KEPT, "faa", "levelled", "reference", "flag", "readmitted"], dtype=float
).astype({"cruise": str, "fold": str, "flag": str, "gridded": bool, "readmitted": bool})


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
        outcome = Outcome(key, region, readings, prior, sigma, fitted, plan.truth)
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


def _conclude(terminal: Terminal, metrics: dict) -> None:
    found = answer(metrics)
    terminal.say(f"{found.verdict} {found.details[0]}")
    if metrics["truth"]:
        errors = ", ".join(f"{name} {row['rms']:.2f}" for name, row in metrics["truth"].items())
        terminal.say(f"Simulated data. RMS error against the true field, mGal: {errors}")
