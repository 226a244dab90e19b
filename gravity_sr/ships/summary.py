"""What cleaning did to each cruise, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.evaluation import error_statistics
from gravity_sr.geometry import Region
from gravity_sr.ships.bins import bin_numbers, mean_by
from gravity_sr.ships.crossovers import crossover_errors, find_crossovers
from gravity_sr.ships.folds import STRETCH_KM
from gravity_sr.ships.table import FLAGS

SATELLITE_LEVEL_MGAL = 2.0
"""A satellite grid's level over a cruise is right to this, beside its misfit's own scatter."""


def summarise_cruise(cruise: pd.DataFrame) -> dict[str, Any]:
    """Return one cleaned cruise's counts, and its corrections in mGal.

    `contradicted_mgal` is an offset from the satellite that a level taken on trust has left.
    """
    counts, used = cruise["flag"].value_counts(), cruise[cruise["flag"] == "ok"]
    shown = used if len(used) else cruise
    member = bin_numbers(shown, STRETCH_KM)
    level = mean_by(member, shown["corrected"] - shown["levelled"])
    trusted = len(used) and cruise["known_offset"].notna().all()
    return {
        "name": cruise["cruise"].iloc[0],
        "bounds": Region.around(cruise["lon"], cruise["lat"]).bounds,
        "trains": bool((used["fold"] == "training").any()),
        "gridded": bool(cruise["gridded"].iloc[0]),
        "readings": len(cruise),
        "used": len(used),
        "flagged": {flag: int(counts.get(flag, 0)) for flag in FLAGS[1:]},
        "readmitted": int(cruise["readmitted"].sum()),
        "datum_mgal": float((cruise["corrected"] - cruise["raw"]).mean()),
        "offset_mgal": float(np.median(level)),
        "drift_mgal": float(np.ptp(level)),
        "contradicted_mgal": _contradicted(used, member) if trusted else None,
    }


def _contradicted(used: pd.DataFrame, member: np.ndarray) -> float | None:
    misfits = mean_by(member, used["residual"])
    doubt = SATELLITE_LEVEL_MGAL + 2 * used["residual"].std(ddof=0) / np.sqrt(len(misfits))
    return float(offset) if abs(offset := np.median(misfits)) > doubt else None


def level_warning(summary: dict[str, Any]) -> str | None:
    """Return what to say of a cruise whose level is taken on trust, but is not the satellite's."""
    if (offset := summary["contradicted_mgal"]) is None:
        return None
    return (
        f"{summary['name']} is not levelled, and has an offset of {offset:+.1f} mGal from the "
        "satellite. It goes into the grid, and flatters the scores as an error of the satellite. "
        "Unless the satellite is what is wrong, drop the cruise's `level: false` or `offset`."
    )


def summarise_crossovers(readings: pd.DataFrame) -> dict[str, Any]:
    """Return how many times these readings' tracks cross, and the RMS difference there in mGal."""
    crossings = find_crossovers(readings) if len(readings) else pd.DataFrame()
    return {"count": len(crossings)} | {
        f"{name}_rms": error_statistics(crossover_errors(crossings, readings[name]))["rms"]
        for name in ("raw", "levelled")
    }
