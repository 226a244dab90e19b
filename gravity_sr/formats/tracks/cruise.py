"""A cruise as every reader returns it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gravity_sr.formats.folders import file_stem
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.times import no_times
from gravity_sr.formats.tracks.values import false_zeros
from gravity_sr.geometry import wrap_longitude


@dataclass(frozen=True, eq=False)
class Cruise:
    """One survey's readings, in file order.

    `readings` has lon (-180..180), lat, time (UTC, or NaT), faa (mGal as in the file), correction
    (mGal to add for the header's formula and datum) and suspect (by quality codes, or false zeros).
    If the file has soundings, it also has depth (metres, positive down, or NaN).
    `records` also counts the file's rows that lack a position or an anomaly.
    """

    name: str
    source: str
    readings: pd.DataFrame
    gridded: bool = False
    notes: tuple[str, ...] = ()
    format: str = "table"
    records: int = 0

    @property
    def fingerprint(self) -> str:
        """A digest of the rounded readings that ignores their order and the file's format."""
        return hashlib.sha256(np.sort(_keys(self.readings, 1e-4)).tobytes()).hexdigest()[:16]


@dataclass(frozen=True)
class Records:
    """The rows of a file as arrays of shape (n,), NaN where a value is absent."""

    lon: np.ndarray
    lat: np.ndarray
    faa: np.ndarray
    time: np.ndarray | None = None
    suspect: np.ndarray | None = None
    survey: pd.Categorical | None = None
    depth: np.ndarray | None = None


def cruises_of(
    records: Records,
    source: str,
    kind: str,
    notes: Sequence[str] = (),
    datums: Mapping[str, Datum] | None = None,
) -> list[Cruise]:
    """Group the records by survey. `datums` is keyed by upper-case survey id."""
    count = len(records.faa)
    valid = np.isfinite(records.lon) & np.isfinite(records.lat) & np.isfinite(records.faa)
    time = no_times(count) if records.time is None else records.time
    suspect = np.zeros(count, bool) if records.suspect is None else records.suspect
    groups = _surveys(records.survey, count)
    datums = datums or {}
    cruises = []
    for name, rows in groups.items():
        only = next(iter(datums.values())) if len(datums) == len(groups) == 1 else Datum()
        datum = datums.get(name.upper(), only)
        kept = rows[valid[rows]]
        lon, lat = wrap_longitude(records.lon[kept]), records.lat[kept]
        zeros = false_zeros(records.faa[kept])
        columns = {
            "lon": lon,
            "lat": lat,
            "time": time[kept],
            "faa": records.faa[kept],
            "correction": datum.correction(lon, lat),
            "suspect": suspect[kept] | zeros,
        }
        if records.depth is not None and not np.isnan(depth := records.depth[kept]).all():
            columns["depth"] = depth
        remarks = (*notes, *datum.notes) if kept.size else (no_gravity(len(rows)), *notes)
        if zeros.any():
            remarks += (f"zeros that stand for no reading, marked as doubtful: {zeros.sum():,}",)
        readings = pd.DataFrame(columns, copy=False)
        name = name or file_stem(source)
        cruises.append(Cruise(name, source, readings, False, remarks, kind, len(rows)))
    return cruises


def no_gravity(records: int) -> str:
    """Return the note for a cruise without readings."""
    return f"no gravity: none of its {records:,} records has both a position and a free-air anomaly"


def _surveys(survey: pd.Categorical | None, count: int) -> dict[str, np.ndarray]:
    """Return each survey's rows. A row without an id belongs to the survey above it."""
    if survey is None or len(survey.categories) == 1:
        return {"" if survey is None else str(survey.categories[0]).strip(): np.arange(count)}
    tidy = np.array([" ".join(str(name).split()) for name in survey.categories], object)
    merged, names = pd.factorize(tidy)
    codes = pd.Series(np.where(tidy == "", np.nan, merged)[survey.codes]).ffill().bfill().dropna()
    groups = sorted(codes.groupby(codes).indices.items(), key=lambda group: group[1][0])
    return {str(names[int(code)]): rows for code, rows in groups} or {"": np.arange(count)}


def _keys(readings: pd.DataFrame, degrees: float) -> np.ndarray:
    """Hash each reading, rounded. The odd offset keeps short decimals off the rounding edges."""
    keys = np.zeros(len(readings), np.uint64)
    for name, step in (("lon", degrees), ("lat", degrees), ("faa", 0.1)):
        rounded = np.floor(readings[name].to_numpy(float) / step + 0.5137).astype(np.int64)
        keys = pd.util.hash_array(keys + rounded.view(np.uint64))
    return keys
