"""Score any grid against ship readings."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from rich import box
from rich.table import Table
from rich.text import Text

from gravity_sr.errors import printable
from gravity_sr.evaluation.coherence import NO_COHERENCE, along_track_coherence, half_point_text
from gravity_sr.evaluation.statistics import error_statistics

COLUMNS = {"rms": "RMS", "bias": "bias", "mae": "MAE", "spread": "spread"}


def score_grid(readings: pd.DataFrame, estimate: ArrayLike) -> dict:
    """Score a grid's values (readings,) in mGal, which are NaN where it has none.

    `readings` has the columns cruise, along_km, gridded and observed. `spread` is the RMS left
    once each cruise's mean error is removed, so a wrong base tie does not count in it.
    """
    table = readings.assign(grid=np.asarray(estimate, float))
    table = table[np.isfinite(table.grid - table.observed)]
    error = table.grid - table.observed
    offset = error.groupby(table.cruise, observed=True).transform("mean")
    table = table.assign(error=error.to_numpy(), centred=error.to_numpy() - offset.to_numpy())
    coherence = along_track_coherence(table, ["grid"])

    notes = []
    if missed := len(readings) - len(table):
        notes.append(f"The grid has no value at {missed:,} of the {len(readings):,} readings.")
    if coherence is None:
        notes.append(NO_COHERENCE)
    cruises = table.groupby("cruise", observed=True)
    return {
        **_scores(table),
        "by_cruise": [{"cruise": str(name), **_scores(part)} for name, part in cruises],
        "coherence": coherence,
        "notes": notes,
    }


def score_table(score: dict) -> Table:
    """Lay out the result of `score_grid` for rich to print."""
    remarks = ["Spread is the RMS about each cruise's own bias.", *score["notes"]]
    if score["coherence"]:
        where = half_point_text(score["coherence"], "grid")
        remarks.append(f"Wavelength at which coherence falls to 0.5: {where}.")
    table = Table(
        title="Grid minus ship, mGal",
        caption="\n".join(remarks),
        caption_justify="left",
        box=box.SIMPLE,
        min_width=64,
    )
    table.add_column("cruise", overflow="fold")
    for heading in ("readings", *COLUMNS.values()):
        table.add_column(heading, justify="right")
    for row in score["by_cruise"]:
        table.add_row(Text(printable(row["cruise"])), *_cells(row))
    table.add_row("all", *_cells(score), style="bold")
    return table


def _scores(table: pd.DataFrame) -> dict:
    return error_statistics(table.error) | {"spread": error_statistics(table.centred)["rms"]}


def _cells(row: dict) -> list[str]:
    return [f"{row['readings']:,}", *("-" if row[k] is None else f"{row[k]:.2f}" for k in COLUMNS)]
