"""Rank cruises by how badly they agree with the satellite and with each other."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.ships.bins import bin_numbers, shares
from gravity_sr.ships.crossovers import SEGMENT_KM, crossover_errors, find_crossovers
from gravity_sr.ships.table import FLAGS

JUDGED = ("ok", "window", "reference")
"""What the filters caught counts against a cruise. What its file or recipe rules out does not."""
CROSSOVER_COLUMNS = [
    *("lon", "lat", "raw_difference", "levelled_difference"),
    *(f"{name}_{side}" for name in ("residual", "flag", "km", "time", "cruise") for side in "ab"),
]


def crossover_table(readings: pd.DataFrame) -> pd.DataFrame:
    """Return CROSSOVER_COLUMNS for the JUDGED readings. A difference is pass a minus pass b, mGal.

    A pass is flagged if the reading on either side of the crossing is.
    """
    judged = readings[readings["flag"].isin(JUDGED)]
    if judged.empty:
        return pd.DataFrame(columns=CROSSOVER_COLUMNS, dtype=float)
    table = find_crossovers(judged)
    for name in ("raw", "levelled"):
        table[f"{name}_difference"] = crossover_errors(table, judged[name])
    codes = pd.Categorical(judged["flag"], FLAGS).codes
    for side in "ab":
        row = table[f"row_{side}"].to_numpy()
        before, after = np.floor(row).astype(int), np.ceil(row).astype(int)
        table[f"flag_{side}"] = np.array(FLAGS)[np.maximum(codes[before], codes[after])]
        for name, column in ("residual", "residual"), ("km", "along_km"), ("time", "time"):
            values = judged[column].to_numpy()
            table[f"{name}_{side}"] = values[before] + (values[after] - values[before]) * (row % 1)
    return table[CROSSOVER_COLUMNS]


def within(table: pd.DataFrame, region: Region | None) -> pd.DataFrame:
    """Return the rows in the region, or all if there is none."""
    return table[region.contains(table["lon"], table["lat"])] if region else table


def rank_cruises(readings: pd.DataFrame, crossovers: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the figures of each cruise, worst first, in mGal after levelling.

    `misfit_mgal` is the RMS of ship minus satellite by distance sailed, `crossover_mgal` that of
    its crossovers, and `own_share_mgal` that of its passes' shares in them. `score_mgal` is the
    RMS of the misfit and the share. With nothing to judge by, a figure is None.
    """
    judged = readings[readings["flag"].isin(JUDGED)]
    weight = pd.Series(shares(bin_numbers(judged, SEGMENT_KM)), judged.index)
    terms = pd.DataFrame({"square": judged["residual"] ** 2, "flagged": judged["flag"] != "ok"})
    means = terms.mul(weight, axis=0).groupby(judged["cruise"]).sum()
    means = means.div(weight.groupby(judged["cruise"]).sum(), axis=0)
    table = readings.groupby("cruise", sort=False).size().to_frame("readings")
    passes = _passes(crossovers)
    crossed = passes.drop_duplicates(["row", "cruise"]).groupby("cruise")["square"]
    table = table.assign(
        used=(readings["flag"] == "ok").groupby(readings["cruise"]).sum(),
        flagged_share=means["flagged"],
        misfit_mgal=means["square"] ** 0.5,
        crossovers=crossed.size().reindex(table.index, fill_value=0),
        crossover_mgal=crossed.mean() ** 0.5,
        own_share_mgal=passes.groupby("cruise")["own"].mean() ** 0.5,
    )
    squares = table[["misfit_mgal", "own_share_mgal"]].astype(float) ** 2
    table = table.assign(score_mgal=squares.mean(axis=1) ** 0.5)
    table = table.sort_values("score_mgal", ascending=False, kind="stable").round(3)
    table = table.assign(rank=np.arange(len(table)) + 1)
    return table.astype(object).where(table.notna(), None).to_dict("index")


def _passes(crossovers: pd.DataFrame) -> pd.DataFrame:
    """Return each pass's cruise, its crossover's row and square, and its `own` part of that.

    The two passes share the square as they do their squared misfits there, so that a sound cruise
    is not blamed for crossing a bad one.
    """
    square = np.tile(crossovers["levelled_difference"].to_numpy() ** 2, 2)
    misfits = crossovers[["residual_a", "residual_b"]].to_numpy().T ** 2 + 1e-12
    columns = {
        "cruise": np.r_[crossovers["cruise_a"], crossovers["cruise_b"]].astype(str),
        "row": np.tile(np.arange(len(crossovers)), 2),
        "square": square,
        "own": square * (misfits / misfits.sum(axis=0)).ravel(),
    }
    return pd.DataFrame(columns)
