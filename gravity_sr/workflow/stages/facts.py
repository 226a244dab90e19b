"""What a run must say about itself: its inputs, and what limits the trust in its result."""

from typing import Any

from gravity_sr.geometry import Region
from gravity_sr.products.archive import Input
from gravity_sr.sdrl.card import gave_way, may_touch
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.workspace import digest

INLAND = "Land far from sea and readings keeps the satellite value"


def provenance(plan: Plan, model: Model | None) -> dict[str, str]:
    """Return the global attributes of every tile. A change in them rewrites all the tiles."""
    simulated = plan.truth is not None or bool(model and model.card.get("simulated"))
    attributes = {
        "title": "Marine free-air gravity anomaly at 15 arc-seconds",
        "satellite": plan.satellite.name,
        "reference": plan.reference.name,
        "model": f"SDRL, weights sha256:{model.key}"
        if model
        else "the packaged network, pretrained on simulations",
        "comment": "Made from simulated data" if simulated else INLAND,
    }
    if plan.bathymetry:
        attributes["bathymetry"] = ", ".join(source.name for source in plan.bathymetry)
        attributes["bathymetry_digest"] = digest(plan.bathymetry)
    return attributes


def inputs(plan: Plan) -> list[Input]:
    """Return what the run read, by name and never by path."""
    grids = [("satellite", plan.satellite), ("reference", plan.reference)]
    for layer in plan.bathymetry:
        grids += [("bathymetry", layer), *([(layer.scheme, layer.codes)] if layer.codes else [])]
    return [
        *(Input(role=role, name=s.name, sha256=s.sha256, citation=s.citation) for role, s in grids),
        *(
            Input(role="ships", name=file.path.name, sha256=file.sha256, citation=file.citation)
            for file in plan.ships
            if not file.own
        ),
    ]


def learnt(model: Model | None, cruises: list[CleanCruise]) -> list[str]:
    """Name this run's cruises that the model trained on with the same folds."""
    if model is None or model.card["format_version"] < 3 or gave_way(model.card):
        return []
    seen = {cruise["fingerprint"] for cruise in model.card["cruises"].values()}
    return [c.summary["name"] for c in cruises if c.summary["fingerprint"] in seen]


def notes(plan: Plan, model: Model | None, learnt: list[str]) -> list[str]:
    """Return what the report should say of the prior and the scores."""
    if model and (verdict := gave_way(model.card)):
        return [verdict]
    if learnt:
        return [
            "The model trained on three in four stretches of these cruises, so only the others "
            "are scored."
        ]
    if model is None and plan.recipe.training.enabled and plan.ships:
        return ["There were too few ships to tune the packaged network, so it is used as it is."]
    return []


def warnings(
    plan: Plan, model: Model | None, cruises: list[CleanCruise], learnt: list[str]
) -> list[str]:
    """Return what a user must know of the model before trusting the grid."""
    if model is None:
        return []
    card, said = model.card, []
    if model.transferred:
        said.append(
            f"The model was trained on {card['satellite']} and is transferred to "
            f"{plan.satellite.name}, where its gain and its error were not measured."
        )
    if card.get("simulated") and plan.truth is None:
        said.append("The model was trained on simulated data.")
    if card.get("diverged"):
        said.append("Training stopped at a non-finite loss and kept the last good weights.")
    if not gave_way(card) and (seen := _may_have_seen(plan, card, cruises, learnt)):
        said.append(
            f"The model may have trained on {', '.join(seen[:5])} in this region. If the readings "
            "scored here are among those, their errors are too small."
        )
    return said


def _may_have_seen(
    plan: Plan, card: dict[str, Any], cruises: list[CleanCruise], learnt: list[str]
) -> list[str]:
    """Name the model's cruises in the region, but for those whose unseen folds alone are scored."""
    assert plan.lattice is not None
    region, summaries = plan.lattice.region, [cruise.summary for cruise in cruises]
    if not any(Region(*cruise["bounds"]).overlaps(region) for cruise in summaries):
        return []
    same = {cruise["fingerprint"] for cruise in summaries if cruise["name"] in learnt}
    return [
        name
        for name, cruise in card["cruises"].items()
        if cruise["fingerprint"] not in same and may_touch(cruise, region)
    ]


def model_facts(model: Model | None) -> dict[str, Any] | None:
    """Return the part of the model's card that the report shows."""
    if model is None:
        return None
    shown = ("satellite", "preset", "parameters", "validation", "history", "curation")
    return {key: model.card.get(key) for key in shown} | {"trained_here": model.trained_here}
