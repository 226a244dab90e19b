"""Evaluate: score every method on the readings in the region that none of them saw."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.evaluation import METHODS, error_statistics, summarise
from gravity_sr.fusion.surface import Surface
from gravity_sr.fusion.withheld import predictions, scored
from gravity_sr.geometry import Region
from gravity_sr.products.report.findings import ship_errors
from gravity_sr.products.tiles import Mosaic, read_tile
from gravity_sr.ships.summary import summarise_crossovers
from gravity_sr.ships.table import usable
from gravity_sr.workflow.stages.districts import Fitted
from gravity_sr.workflow.stages.predict import Inputs
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

METRICS = "metrics.json"


@dataclass(frozen=True)
class Outcome:
    """What the fuse stage left. `readings` are all cleaned readings, in the region or not.

    `learnt` names the cruises whose training fold the model has seen.
    """

    key: str
    region: Region
    readings: pd.DataFrame
    inputs: Inputs
    fitted: list[Fitted]
    learnt: list[str]
    truth: Source | None


def evaluate(
    workspace: Workspace, outcome: Outcome, facts: dict[str, Any], cruise_keys: list[str]
) -> Path:
    """Write metrics.json: `facts` and the scores. Returns the folder with the withheld readings."""
    key = digest(outcome.key, outcome.truth, facts, cruise_keys)
    pieces = [Piece(key, partial(_evaluate, outcome, facts, workspace.path()))]
    (folder,) = workspace.build("evaluate", pieces, here=True)
    workspace.publish("metrics", folder, METRICS)
    return folder


def _evaluate(outcome: Outcome, facts: dict[str, Any], output: Path, folder: Path) -> None:
    readings, inputs = outcome.readings, outcome.inputs
    inside = readings[outcome.region.contains(readings["lon"], readings["lat"])]

    def predict(lon: np.ndarray, lat: np.ndarray) -> dict[str, np.ndarray]:
        fits = [(fit.district, fit.load()) for fit in outcome.fitted]
        ships = readings[usable(readings)][["lon", "lat"]].to_numpy()
        return Surface(inputs.fields(), fits, ships).predict(lon, lat, inputs.prior())

    held_out = [fit.held_out() for fit in outcome.fitted]
    predicted = predictions(inside, held_out, predict).assign(ship_error=np.nan)
    for table, district in zip(held_out, facts["fusion"], strict=True):
        own = predicted.index.intersection(table.index)
        predicted.loc[own, "ship_error"] = predicted["cruise"][own].map(ship_errors(district))
    withheld = scored(predicted, outcome.learnt)
    if not any(district["sslmf_ran"] for district in facts["fusion"]):
        withheld = withheld.drop(columns="sslmf")
    withheld.to_parquet(folder / "withheld.parquet")
    metrics = facts | {
        "evaluation": summarise(withheld),
        "truth": _against_truth(Mosaic.of(output), outcome.truth) if outcome.truth else None,
        "crossovers": summarise_crossovers(inside[usable(inside)]),
    }
    (folder / METRICS).write_text(json.dumps(metrics, indent=1, allow_nan=False))


def _against_truth(mosaic: Mosaic, truth: Source) -> dict[str, Any]:
    """Score each field against the true one on every fourth row and column."""
    methods = [name for name in METHODS if name in mosaic.variables]
    errors = []
    for tile, path in mosaic.tiles.items():
        true = truth.grid().read(tile)
        fields = read_tile(path, methods)
        if "relief" in fields:
            fields["relief"] += fields["satellite"]
        errors.append(pd.DataFrame({m: (fields[m] - true)[::4, ::4].ravel() for m in methods}))
    table = pd.concat(errors).dropna()
    return {method: error_statistics(table[method]) for method in methods}
