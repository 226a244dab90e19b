"""Regrid: each cruise's ship minus satellite, on the 15″ cells that it touches."""

from functools import partial
from pathlib import Path

import pandas as pd

from gravity_sr.sdrl.labels import cruise_labels, merge_labels
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.workspace import Piece, Workspace


def regrid(workspace: Workspace, cruises: list[CleanCruise]) -> pd.DataFrame:
    """Return the labels of all cruises, sorted by row and column of the global lattice."""
    pieces = [Piece(cruise.key, partial(_regrid, cruise)) for cruise in cruises]
    seconds = sum(cruise.summary["readings"] for cruise in cruises) / 2e5
    folders = workspace.build("regrid", pieces, seconds)
    return merge_labels(pd.concat(pd.read_parquet(f / "labels.parquet") for f in folders))


def _regrid(cruise: CleanCruise, folder: Path) -> None:
    cruise_labels(cruise.readings()).to_parquet(folder / "labels.parquet")
