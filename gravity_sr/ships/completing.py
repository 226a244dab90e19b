"""Check a table of cleaned readings from a user, and restore the columns that it has lost."""

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.geometry import along_track_km, cartesian_km, wrap_longitude
from gravity_sr.geometry.fields import Field
from gravity_sr.ships.order import in_track_order
from gravity_sr.ships.rules import Rules
from gravity_sr.ships.table import COLUMNS, FLAGS, no_readings, with_rules
from gravity_sr.ships.witnesses import satellite_at

NEEDED = ["lon", "lat", "levelled"]


def completed(readings: pd.DataFrame, satellite: Field) -> pd.DataFrame:
    """Return all COLUMNS, cruise by cruise in the order sailed, indexed by position in `readings`.

    It needs lon, lat and levelled, and uses whichever other columns of `clean` it has.
    """
    table = _checked(readings.reset_index(drop=True))
    table = table.assign(cruise=table.get("cruise", "ships"), time=table.get("time", pd.NaT))
    table = table.assign(raw=table.get("raw", table["levelled"]), readmitted=False)
    table = table.assign(corrected=table.get("corrected", table["raw"]))
    table = table.assign(depth=table.get("depth", np.nan))
    cruises = table.groupby(table["cruise"].astype(str), sort=False, dropna=False)
    if not (parts := [_completed(cruise.assign(cruise=name)) for name, cruise in cruises]):
        return no_readings()
    table = pd.concat(parts)
    table = table.assign(**satellite_at(satellite, table))
    table.loc[table["satellite"].isna() & (table["flag"] == "ok"), "flag"] = "uncovered"
    return table.assign(residual=table["levelled"] - table["satellite"])[COLUMNS]


def _checked(table: pd.DataFrame) -> pd.DataFrame:
    if repeated := set(table.columns[table.columns.duplicated()]):
        raise GravityError(f"readings: there are two columns called {repeated.pop()}")
    if missing := [name for name in NEEDED if name not in table]:
        raise GravityError(f"readings: the table has no column {', '.join(missing)}")
    table = table.assign(flag=table["flag"].astype(str) if "flag" in table else "ok")
    if unknown := set(table["flag"]) - set(FLAGS):
        raise GravityError(f"readings: the flag {unknown.pop()} is none of {', '.join(FLAGS)}")
    for name in (
        n for n in (*NEEDED, "raw", "corrected", "along_km", "stretch", "drift_km") if n in table
    ):
        numbers = pd.to_numeric(table[name], errors="coerce").astype(float)
        bad = ~np.isfinite(numbers) | ((numbers.abs() > 90) & (name == "lat"))
        if name == "drift_km":
            bad = ~(numbers > 0)
        if name in ("levelled", "raw", "corrected"):
            bad &= table["flag"] == "ok"
        if bad.any():
            row = bad.idxmax()
            raise GravityError(f"readings: row {row} has {table[name][row]} for {name}")
        table[name] = numbers.astype(int) if name == "stretch" else numbers
    return table.assign(lon=wrap_longitude(table["lon"]))


def _completed(cruise: pd.DataFrame) -> pd.DataFrame:
    if "along_km" not in cruise:
        track = in_track_order(cruise.assign(time=pd.NaT)) is not None
        cruise = cruise.assign(along_km=along_track_km(cruise["lon"], cruise["lat"]) * track)
    cruise = cruise.sort_values("along_km", kind="stable")
    cruise = cruise.assign(gridded=cruise.get("gridded", cruise["along_km"].max() == 0))
    steps = np.linalg.norm(np.diff(cartesian_km(cruise["lon"], cruise["lat"]), axis=0), axis=1)
    if not cruise["gridded"].iloc[0] and np.any(steps > 1.1 * np.diff(cruise["along_km"]) + 1):
        raise GravityError(
            f"readings: cruise {cruise['cruise'].iloc[0]} moves farther than its along_km says; "
            "give different cruises different names in the cruise column"
        )
    usual = with_rules(cruise, Rules())
    return cruise.assign(**usual.drop(columns=cruise.columns))
