"""Regrid: each cruise's ship minus satellite, on the 15″ cells that it touches."""

from functools import partial
from pathlib import Path

import pandas as pd

from gravity_sr.sdrl.labels import cruise_labels
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.workspace import Piece, Workspace


def regrid(workspace: Workspace, cruises: list[CleanCruise]) -> list[pd.DataFrame]:
    """Return each cruise's labels: row and column on the global lattice, residual and weight."""
    pieces = [Piece(cruise.key, partial(_regrid, cruise)) for cruise in cruises]
    seconds = sum(cruise.summary["readings"] for cruise in cruises) / 2e5
    folders = workspace.build("regrid", pieces, seconds)
    return [pd.read_parquet(folder / "labels.parquet") for folder in folders]


def _regrid(cruise: CleanCruise, folder: Path) -> None:
    cruise_labels(cruise.readings()).to_parquet(folder / "labels.parquet")
