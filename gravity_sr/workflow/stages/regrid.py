"""Regrid: each cruise's ship minus satellite, on the 15″ cells that it touches."""

from functools import partial
from pathlib import Path

import pandas as pd

from gravity_sr.sdrl.labels import cruise_labels
from gravity_sr.ships.cleaning import for_training
from gravity_sr.workflow.stages.clean import CleanCruise, all_readings
from gravity_sr.workflow.stages.settling import settled
from gravity_sr.workflow.workspace import Piece, Workspace, digest

UNEDITED = ["cruise", "lon", "lat", "raw", "satellite", "fold", "noise"]
"""Other cruises, another grid or another holdout always give new labels."""
MOVED_MGAL, MOVED_SHARE = 0.5, 0.02
"""The last labels stand until this share of them has come, gone or moved by that much."""


def regrid(workspace: Workspace, cruises: list[CleanCruise]) -> list[pd.DataFrame]:
    """Return each cruise's labels: row and column on the global lattice, residual and weight."""
    readings = all_readings(cruises)
    piece = Piece(digest([cruise.key for cruise in cruises]), partial(_regrid, readings))
    (folder,) = workspace.build("regrid", [piece], here=True)
    labels = pd.read_parquet(folder / "labels.parquet")
    key = digest(readings[UNEDITED], set(labels["cruise"]))
    labels = settled(workspace, "labels", key, labels, _alike)
    rows, labels = labels.groupby("cruise").indices, labels.drop(columns="cruise")
    return [labels.iloc[rows.get(cruise.summary["name"], [])] for cruise in cruises]


def _regrid(readings: pd.DataFrame, folder: Path) -> None:
    training = for_training(readings)
    cruises = [*training.groupby("cruise")] or [("", training)]
    labels = (cruise_labels(own).assign(cruise=name) for name, own in cruises)
    pd.concat(labels, ignore_index=True).to_parquet(folder / "labels.parquet")


def _alike(used: pd.DataFrame, now: pd.DataFrame) -> bool:
    both = used.merge(now, "outer", ["cruise", "row", "column"])
    kept = (both["residual_x"] - both["residual_y"]).abs() < MOVED_MGAL
    return kept.mean() > 1 - MOVED_SHARE
