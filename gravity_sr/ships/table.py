"""The table of readings that every later step takes. docs/api.md lists its columns."""

import numpy as np
import pandas as pd

from gravity_sr.formats.checks import check_ships
from gravity_sr.geometry import along_track_km
from gravity_sr.geometry.fields import Fields
from gravity_sr.ships.folds import folds, stretches
from gravity_sr.ships.order import in_track_order
from gravity_sr.ships.rules import Rules
from gravity_sr.ships.witnesses import satellite_at

FLAGS = ("ok", "quality", "excluded", "uncovered", "window", "reference")
WRITTEN = [
    *("lon", "lat", "raw", "levelled", "flag", "residual", "along_km", "cruise"),
    *("time", "depth", "readmitted"),
]
"""The columns of readings.txt, before the grid's value."""
COLUMNS = [
    *WRITTEN,
    *("corrected", "satellite", "curvature", "gridded", "stretch", "fold"),
    *("noise", "known_offset", "drift_km"),
]


def no_readings() -> pd.DataFrame:
    """Return the table of a run without ships."""
    kinds: dict[str, type] = dict.fromkeys(["cruise", "flag", "fold"], str) | {"stretch": int}
    kinds |= {"gridded": bool, "readmitted": bool}
    return pd.DataFrame(columns=COLUMNS, dtype=float).astype(kinds)


def tabulate(
    readings: pd.DataFrame, name: str, source: str, gridded: bool, fields: Fields, rules: Rules
) -> pd.DataFrame:
    """Return one cruise in the order sailed, with the fields and its rules, ready to be cleaned.

    `readings` is as a reader gives it. Raises WrongDataError if it is no free-air anomaly.
    """
    track = None if gridded else in_track_order(readings)
    table = (readings if track is None else track).reset_index(drop=True)
    lon, lat = table["lon"].to_numpy(), table["lat"].to_numpy()
    table = table.assign(
        cruise=name,
        gridded=track is None,
        # To the metre, so that a rule takes the very km that the products show.
        along_km=0.0 if track is None else along_track_km(lon, lat).round(3),
        depth=table.get("depth", np.nan),
        raw=table["faa"],
        corrected=table["faa"] + table["correction"],
        reference=fields.reference.sample(lon, lat),
    )
    if rules.exclude is not True:
        check_ships(source, lon, lat, table["raw"], fields.reference, table["reference"])
    table = with_rules(table.assign(**satellite_at(fields.satellite, table)), rules)
    excluded = np.full(len(table), rules.exclude is True)
    for number, rule in enumerate(() if isinstance(rules.exclude, bool) else rules.exclude, 1):
        excluded |= rule.holds(table, f"cruises.{name}.exclude, stretch {number}")
    reasons = [excluded, table["suspect"] & rules.filters, table["satellite"].isna()]
    return table.drop(columns=["faa", "correction", "suspect"]).assign(
        reference=table["reference"].fillna(table["satellite"]),
        flag=np.select(reasons, ["excluded", "quality", "uncovered"], "ok"),
    )


def with_rules(cruise: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Add one cruise's stretches and folds, and what levelling and fusion need of its rules."""
    stretch = stretches(cruise)
    fold = folds(stretch)
    if rules.holdout:
        fold[rules.holdout.contains(cruise["lon"], cruise["lat"])] = "holdout"
    return cruise.assign(
        stretch=stretch,
        fold=fold,
        noise=rules.noise or np.nan,
        known_offset=rules.known_offset,
        drift_km=rules.drift_km if rules.drift else np.inf,
    )


def usable(readings: pd.DataFrame) -> np.ndarray:
    """Tell which cleaned readings may shape the grid, (n,)."""
    return ((readings["flag"] == "ok") & (readings["fold"] != "holdout")).to_numpy()
