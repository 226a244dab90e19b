"""Regrid: each cruise's ship minus satellite, on the 15″ cells that it touches."""

from functools import partial
from pathlib import Path

import pandas as pd

from gravity_sr.sdrl.labels import cruise_labels
from gravity_sr.ships.cleaning import for_training
from gravity_sr.workflow.stages.clean import CleanCruise, all_readings
from gravity_sr.workflow.workspace import Piece, Workspace, digest


def regrid(workspace: Workspace, cruises: list[CleanCruise]) -> list[pd.DataFrame]:
    """Return each cruise's labels: row and column on the global lattice, residual and weight."""
    piece = Piece(digest([cruise.key for cruise in cruises]), partial(_regrid, cruises))
    (folder,) = workspace.build("regrid", [piece], here=True)
    return [pd.read_parquet(folder / f"{index}.parquet") for index in range(len(cruises))]


def _regrid(cruises: list[CleanCruise], folder: Path) -> None:
    training = for_training(all_readings(cruises))
    rows = training.groupby("cruise").indices
    for index, cruise in enumerate(cruises):
        own = training.iloc[rows.get(cruise.summary["name"], [])]
        cruise_labels(own).to_parquet(folder / f"{index}.parquet")
