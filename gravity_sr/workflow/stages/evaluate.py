"""Evaluate: score every method on the readings in the region that none of them saw."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.evaluation import error_statistics, summarise
from gravity_sr.geometry import Region, cartesian_km, nearest_km
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM
from gravity_sr.products.tiles import Mosaic, read_tile
from gravity_sr.ships.crossovers import crossover_errors, find_crossovers
from gravity_sr.workflow.stages.districts import Fitted
from gravity_sr.workflow.stages.predict import Prior
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

METRICS = "metrics.json"
KEPT = ["cruise", "lon", "lat", "along_km", "stretch", "gridded", "fold", "satellite"]
ESTIMATES = ["gravity", "sslmf", "collocation", "uncertainty"]


@dataclass(frozen=True)
class Outcome:
    """What the fuse stage left. `readings` are all cleaned readings, in the region or not."""

    key: str
    region: Region
    readings: pd.DataFrame
    prior: Prior
    sigma: float
    fitted: list[Fitted]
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
    own = [fit.own_readings() for fit in outcome.fitted]
    own = [table[outcome.region.contains(table["lon"], table["lat"])] for table in own]
    fused = pd.concat(own or [outcome.readings[:0]], ignore_index=True)
    fused = fused.sort_values(["cruise", "along_km"], kind="stable", ignore_index=True)
    withheld = _withheld(outcome, fused)
    withheld.to_parquet(folder / "withheld.parquet")
    metrics = facts | {
        "evaluation": summarise(withheld),
        "truth": _against_truth(Mosaic.of(output), outcome.truth) if outcome.truth else None,
        "crossovers": _crossovers(fused),
    }
    (folder / METRICS).write_text(json.dumps(metrics, indent=1, allow_nan=False))


def _withheld(outcome: Outcome, fused: pd.DataFrame) -> pd.DataFrame:
    """Return the reporting fold as predicted without it, and the holdout as the grid has it."""
    parts = [fused[fused["fold"] == "reporting"], _holdout(outcome)]
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    table = table.reindex(columns=[*KEPT, "levelled", "prior", *ESTIMATES, "ship_distance"])
    table = table.rename(columns={"levelled": "observed", "prior": "sdrl"})
    summaries = [fit.summary() for fit in outcome.fitted]
    ran = {
        "sdrl": outcome.prior.weights is not None,
        "sslmf": any(summary["sslmf_ran"] for summary in summaries),
        "collocation": bool(summaries),
    }
    table = table.assign(sslmf=table["sslmf"].fillna(table["sdrl"]))
    return table.drop(columns=[method for method in ran if not ran[method]])


def _holdout(outcome: Outcome) -> pd.DataFrame:
    usable = outcome.readings[outcome.readings["flag"] == "ok"]
    held = usable["fold"] == "holdout"
    table = usable[held & outcome.region.contains(usable["lon"], usable["lat"])]
    if table.empty:
        return table
    lon, lat = table["lon"].to_numpy(), table["lat"].to_numpy()
    prior = table["satellite"].to_numpy() + outcome.prior.correction_at(lon, lat)
    alone = dict.fromkeys(ESTIMATES, prior) | {"uncertainty": np.full(lon.size, outcome.sigma)}
    fields = {name: values.copy() for name, values in alone.items()}
    inputs = lon, lat, table["satellite"].to_numpy(), prior, table["reference"].to_numpy()
    for fit in outcome.fitted:
        weight = fit.district.weight(lon, lat) * ~is_land(lon, lat)
        if (near := weight > 0).any():
            for name, values in fit.fusion().at(*(column[near] for column in inputs)).items():
                fields[name][near] += weight[near] * (values - alone[name][near])
    ships = cartesian_km(usable["lon"][~held], usable["lat"][~held])
    distance = nearest_km(cartesian_km(lon, lat), ships, DISTANCE_CAP_KM)
    return table.assign(prior=prior, ship_distance=distance, **fields)


def _crossovers(fused: pd.DataFrame) -> dict[str, Any]:
    crossings = find_crossovers(fused) if len(fused) else pd.DataFrame()
    columns = {"raw_rms": "faa", "levelled_rms": "levelled", "adjusted_rms": "adjusted"}
    if crossings.empty:
        return {"count": 0} | dict.fromkeys(columns)
    return {"count": len(crossings)} | {
        name: error_statistics(crossover_errors(crossings, fused[column]))["rms"]
        for name, column in columns.items()
    }


def _against_truth(mosaic: Mosaic, truth: Source) -> dict[str, Any]:
    """Score each field against the true one on every fourth row and column."""
    methods = [
        name for name in ("satellite", "sdrl", "sslmf", "gravity") if name in mosaic.variables
    ]
    errors = []
    for tile, path in mosaic.tiles.items():
        true = truth.grid().read(tile)
        fields = read_tile(path, methods)
        errors.append(pd.DataFrame({m: (fields[m] - true)[::4, ::4].ravel() for m in methods}))
    table = pd.concat(errors).dropna()
    return {method: error_statistics(table[method]) for method in methods}
