"""cruises.html: the region's cruises, worst first, with a map and each one's whole profile."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.products.report.findings import concerns, ranked
from gravity_sr.products.report.mapping import chart
from gravity_sr.products.report.rendering import packed, write_page
from gravity_sr.products.report.wording import FLAG_NAMES
from gravity_sr.ships.crossovers import GAP_KM
from gravity_sr.ships.table import FLAGS

MARGIN_KM = 20.0


def write_cruise_page(
    path: Path,
    facts: dict[str, Any],
    region: Region | None,
    readings: pd.DataFrame,
    crossovers: pd.DataFrame,
) -> None:
    """Write the page. `facts` has the title, satellite, simulated and cruises of metrics.json.

    `readings` holds the whole of each cruise that has a `quality`. With no region the map shows
    them all.
    """
    cruises = ranked(facts["cruises"])
    names = [cruise["name"] for cruise in cruises]
    view = region or Region.around(readings["lon"], readings["lat"]).padded(MARGIN_KM)
    tables = dict(iter(readings.groupby("cruise", sort=False)))
    others = [cruise["name"] for cruise in facts["cruises"] if not cruise["quality"]]
    data = {
        "chart": chart(view, readings, names),
        "has_region": region is not None,
        "gap_km": GAP_KM,
        "states": [*(FLAG_NAMES[flag] for flag in FLAGS), "readmitted"],
        "names": names + others,
        "profiles": [_profile(tables[name], view) for name in names],
        "crossovers": _crossovers(crossovers, names, others, view),
    }
    values = {"cruises": cruises, "elsewhere": len(others), "concerns": concerns(cruises)}
    write_page(path, "cruises.html", **facts | values, region=region, data=data)


def _profile(cruise: pd.DataFrame, view: Region) -> dict[str, Any]:
    """Return every reading. One without a time has the last, as an `exclude` rule takes it."""
    state = np.where(cruise["readmitted"], len(FLAGS), pd.Categorical(cruise["flag"], FLAGS).codes)
    columns = {
        "km": packed(cruise["along_km"], 1000),
        "lon": packed(view.unwrap(cruise["lon"]), 1e5),
        "lat": packed(cruise["lat"], 1e5),
        "ship": packed(cruise["levelled"], 100),
        "satellite": packed(cruise["satellite"], 100),
        "level": packed(cruise["corrected"] - cruise["levelled"], 100),
        "state": packed(state, 1),
    }
    if cruise["time"].notna().any():
        since = cruise["time"].ffill() - pd.Timestamp(0)
        columns["time"] = packed(since / pd.Timedelta(milliseconds=1), 1)
    if cruise["depth"].notna().any():
        columns["depth"] = packed(cruise["depth"], 1)
    return columns


def _crossovers(
    table: pd.DataFrame, names: list[str], others: list[str], view: Region
) -> dict[str, Any]:
    """Return the crossovers of the ranked cruises, with the cruises by number."""
    table = table[table["cruise_a"].isin(names) | table["cruise_b"].isin(names)]
    columns = {
        "lon": packed(view.unwrap(table["lon"]), 1e4),
        "lat": packed(table["lat"], 1e4),
        "difference": packed(table["levelled_difference"], 100),
    }
    for side in "ab":
        columns[side] = packed(pd.Index(names + others).get_indexer(table[f"cruise_{side}"]), 1)
        columns[f"km_{side}"] = packed(table[f"km_{side}"], 1000)
    return columns
