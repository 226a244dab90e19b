"""What a run must say about itself: its inputs, and what limits the trust in its result."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.plan import Plan

ASSUMED_SIGMA_MGAL = 4.0
"""A typical misfit of satellite grids to ships, for a run that cannot measure its own."""

LEAST_STRETCHES = 6


def prior_error(model: Model | None, readings: pd.DataFrame) -> tuple[float, str]:
    """Return the uncertainty far from ships in mGal, and where it comes from."""
    if model:
        return model.card["validation"]["sdrl_rms"], "the model's validation error"
    seen = readings[readings["fold"].isin(["training", "selection"])]
    squares = (seen["levelled"] - seen["satellite"]) ** 2
    by_stretch = squares.groupby([seen["cruise"], seen["stretch"]]).mean()
    if len(by_stretch) < LEAST_STRETCHES:
        return ASSUMED_SIGMA_MGAL, "an assumed value, as there are too few ships to estimate it"
    return max(float(np.sqrt(by_stretch.mean())), 1.0), "the ships' misfit to the satellite"


def provenance(plan: Plan, model: Model | None) -> dict[str, str]:
    """Return the global attributes of every grid."""
    simulated = plan.truth is not None or bool(model and model.card.get("simulated"))
    return {
        "title": "Marine free-air gravity anomaly at 15 arc-seconds",
        "satellite": plan.satellite.name,
        "reference": plan.reference.name,
        "model": f"SDRL, weights sha256:{model.key}" if model else "none",
        "comment": "Made from simulated data" if simulated else "Land keeps the satellite value",
    }


def warnings(plan: Plan, model: Model | None, cruises: list[CleanCruise], fused: bool) -> list[str]:
    """Return what a user must know before trusting the grid."""
    if model is None:
        why = "training is off" if not plan.recipe.training.enabled else "too few ships to train"
        outcome = (
            "the ships are fused onto the satellite grid"
            if fused
            else "with no ships near the region, the result is only the interpolated satellite grid"
        )
        return [f"There is no SDRL model ({why}, and the recipe gives none): {outcome}."]
    card, said = model.card, []
    if card["satellite"] != plan.satellite.name:
        said.append(
            f"The model was trained on {card['satellite']} and is transferred to "
            f"{plan.satellite.name}, where its gain and its error were not measured."
        )
    if card.get("simulated") and plan.truth is None:
        said.append("The model was trained on simulated data.")
    if card.get("diverged"):
        said.append("Training stopped at a non-finite loss and kept the last good weights.")
    if not any(card.get("mix", {}).values()):
        said.append("The model showed no sure gain in validation, so `sdrl` is the satellite grid.")
    if not model.trained_here and fused and (seen := _may_have_seen(plan, card, cruises)):
        said.append(
            f"The model was trained on {', '.join(seen[:5])} in this area. If the readings scored "
            "here are among those, their errors are too small."
        )
    return said


def _may_have_seen(plan: Plan, card: dict[str, Any], cruises: list[CleanCruise]) -> list[str]:
    """Name the model's cruises in the region, but for those whose folds this run repeats."""
    holdout = plan.recipe.holdout
    same = (
        set() if holdout.box else {c.summary["fingerprint"] for c in cruises if c.summary["trains"]}
    )
    return [
        name
        for name, cruise in card["cruises"].items()
        if cruise["fingerprint"] not in same
        and plan.lattice
        and Region(*cruise["bounds"]).overlaps(plan.lattice.region)
    ]


def model_facts(model: Model | None) -> dict[str, Any] | None:
    """Return the part of the model's card that the report shows."""
    if model is None:
        return None
    shown = ("satellite", "preset", "parameters", "mix", "validation", "history", "curation")
    return {key: model.card.get(key) for key in shown} | {"trained_here": model.trained_here}
