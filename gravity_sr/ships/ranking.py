"""Rank cruises by how badly they agree with the satellite and with each other."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import SeriesGroupBy

from gravity_sr.geometry import Region
from gravity_sr.ships.bins import bin_numbers, shares
from gravity_sr.ships.crossovers import SEGMENT_KM, crossover_errors, find_crossovers
from gravity_sr.ships.table import FLAGS

JUDGED = ("ok", "window", "reference")
"""What the filters caught counts against a cruise. What its file or recipe rules out does not."""
CROSSOVER_COLUMNS = [
    *("lon", "lat", "raw_difference", "levelled_difference"),
    *(f"{name}_{side}" for name in ("flag", "km", "time", "cruise") for side in "ab"),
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
        for name, column in ("km", "along_km"), ("time", "time"):
            values = judged[column].to_numpy()
            table[f"{name}_{side}"] = values[before] + (values[after] - values[before]) * (row % 1)
    return table[CROSSOVER_COLUMNS]


def within(table: pd.DataFrame, region: Region | None) -> pd.DataFrame:
    """Return the rows in the region, or all if there is none."""
    return table[region.contains(table["lon"], table["lat"])] if region else table


def rank_cruises(readings: pd.DataFrame, crossovers: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """Return the figures of each cruise, worst first, in mGal after levelling.

    `misfit_mgal` is the RMS of ship minus satellite by distance sailed, and `crossover_mgal` that
    of its crossovers. Half of a crossover's square is each pass's, so `score_mgal` is the RMS of
    the misfit and of the crossover error over √2. With nothing to judge by, a figure is None.
    """
    judged = readings[readings["flag"].isin(JUDGED)]
    weight = pd.Series(shares(bin_numbers(judged, SEGMENT_KM)), judged.index)
    terms = pd.DataFrame({"square": judged["residual"] ** 2, "flagged": judged["flag"] != "ok"})
    means = terms.mul(weight, axis=0).groupby(judged["cruise"]).sum()
    means = means.div(weight.groupby(judged["cruise"]).sum(), axis=0)
    table = readings.groupby("cruise", sort=False).size().to_frame("readings")
    crossed = _squares_by_cruise(crossovers)
    table = table.assign(
        used=(readings["flag"] == "ok").groupby(readings["cruise"]).sum(),
        flagged_share=means["flagged"],
        misfit_mgal=means["square"] ** 0.5,
        crossovers=crossed.size().reindex(table.index, fill_value=0),
        crossover_mgal=crossed.mean() ** 0.5,
    ).astype(dict.fromkeys(["flagged_share", "misfit_mgal", "crossover_mgal"], float))
    squares = table[["misfit_mgal", "crossover_mgal"]] ** 2 / [1, 2]
    table = table.assign(score_mgal=squares.mean(axis=1) ** 0.5)
    table = table.sort_values("score_mgal", ascending=False, kind="stable").round(3)
    table = table.assign(rank=np.arange(len(table)) + 1)
    return table.astype(object).where(table.notna(), None).to_dict("index")


def _squares_by_cruise(crossovers: pd.DataFrame) -> SeriesGroupBy:
    """Group the squared differences by cruise. A sound pass is not blamed for a flagged one."""
    passes = []
    for own, other in ("ab", "ba"):
        fair = (crossovers[f"flag_{own}"] != "ok") | (crossovers[f"flag_{other}"] == "ok")
        passes.append(crossovers.loc[fair, f"cruise_{own}"].rename("cruise"))
    blamed = pd.concat(passes).rename_axis("row").reset_index().drop_duplicates()
    squares = crossovers["levelled_difference"].loc[blamed["row"]] ** 2
    return squares.groupby(blamed["cruise"].to_numpy())
