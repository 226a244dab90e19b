"""Tracks in NetCDF: GMT's MGD77+, and other files with variables along one dimension."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_READINGS, NoGravityError, check_size
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.netcdf_file import floats, label
from gravity_sr.formats.tables.names import find_column, stated_scale
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import IGSN71, Datum, normal_gravity
from gravity_sr.formats.tracks.positions import checked_label, drop_lost_fixes, with_sense
from gravity_sr.formats.tracks.times import counted_since
from gravity_sr.formats.tracks.values import in_mgal, water_depths
from gravity_sr.formats.units import stated_metres

_DOUBTED_BITS = 1 << 3 | 1 << 4 | 1 << 18
"""The bits of MGD77_flags for the latitude, the longitude and the anomaly."""

_TIME_BIT, _DEPTH_BIT = 1, 1 << 7
_RECOMPUTED_FROM = {4: ("gobs",), 5: ("gobs", "eot")}
"""What errata ask the anomaly to be computed from, by its `adjust` attribute."""

_IAG_1980 = 4


def read_netcdf_track(dataset: Any, source: str, layout: TableLayout) -> list[Cruise]:
    """Read one cruise. MGD77+ stores a column that never changes as a scalar."""
    lon, lat, gravity, time, quality = (
        _variable(dataset, source, role, getattr(layout, role, None))
        for role in ("lon", "lat", "gravity", "time", "quality")
    )
    if lon is None or lat is None:
        kind = NoGravityError if gravity is None else GravityError
        raise kind(f"{source}: neither a grid nor a track with longitude and latitude")
    if gravity is None:
        raise NoGravityError(f"{source}: no gravity among {', '.join(dataset.variables)}")
    count = max(int(variable.size) for variable in (lon, lat, gravity))
    check_size(source, count, MAX_READINGS, "records")

    def column(variable: Any) -> np.ndarray:
        if variable.size not in (1, count):
            raise GravityError(f"{source}: {variable.name} does not have one value per position")
        values = floats(np.ma.asarray(variable[...])).astype(float).ravel()
        values = values * getattr(variable, "corr_factor", 1) + getattr(variable, "corr_offset", 0)
        return np.broadcast_to(values, count).copy()

    east = _degrees(source, column(lon), lon, "lon", layout)
    north = _degrees(source, column(lat), lat, "lat", layout)
    drop_lost_fixes(east, north)
    if (np.abs(north) > 90).any():
        raise GravityError(f"{source}: {lat.name} goes beyond 90°, so it is not a latitude")
    chosen = layout.gravity is not None
    scale = layout.scale or stated_scale(source, gravity.name, label(gravity, "units"), chosen)
    faa, notes = in_mgal(source, column(gravity), scale or 1, [layout.missing])
    datum = Datum.from_codes(
        label(dataset, "Gravity_Theoretical_Formula_Code"),
        label(dataset, "Gravity_Reference_System_Code"),
    )
    if terms := _RECOMPUTED_FROM.get(getattr(gravity, "adjust", 0)):
        observed = sum(column(dataset[name]) for name in terms if name in dataset.variables)
        faa = np.where(np.isnan(faa), np.nan, observed - normal_gravity(_IAG_1980, east, north))
        datum = Datum(_IAG_1980, datum.system or IGSN71)
        notes += (f"the anomaly was computed afresh from {' + '.join(terms)}, as its errata ask",)
    flags = np.zeros(count, int)
    if "MGD77_flags" in dataset.variables:
        flags = np.nan_to_num(column(dataset["MGD77_flags"])).astype(int)
    suspect = flags & _DOUBTED_BITS > 0
    if quality is not None:
        suspect |= np.isin(column(quality), (3, 4, 5, 6))
    times = None
    if time is not None:
        ticks = np.where(flags & _TIME_BIT, np.nan, column(time))
        times = counted_since(ticks, label(time, "units"))
    name = label(dataset, "Survey_Identifier")
    survey = pd.Categorical.from_codes(np.zeros(count, int), [name])
    depth, sounder = None, _variable(dataset, source, "sounding", None)
    if sounder is not None and sounder.size == count:
        depth = water_depths(column(sounder), stated_metres(sounder.name, label(sounder, "units")))
    if depth is not None:
        depth[flags & _DEPTH_BIT > 0] = np.nan
    records = Records(east, north, faa, times, suspect, survey, depth)
    kind_of_file = "MGD77+ NetCDF" if name else "NetCDF track"
    return cruises_of(records, source, kind_of_file, notes, {name.upper(): datum})


def _variable(dataset: Any, source: str, role: str, given: int | str | None) -> Any:
    names = [name for name, v in dataset.variables.items() if np.dtype(v.dtype).kind in "fiu"]
    if given in names:
        return dataset[given]
    if isinstance(given, str) and not label(dataset, "Survey_Identifier"):
        raise GravityError(f"{source}: no variable {given} among {', '.join(names)}")
    found = find_column(source, names, role)
    return None if found is None else dataset[names[found]]


def _degrees(
    source: str, values: np.ndarray, variable: Any, role: str, layout: TableLayout
) -> np.ndarray:
    text = f"{variable.name} ({label(variable, 'units')})"
    said = checked_label(source, text, role, getattr(layout, role) is not None)
    if said.form not in ("degrees", "radians"):
        raise GravityError(f"{source}: {text} is not in decimal degrees")
    return with_sense(source, np.degrees(values) if said.form == "radians" else values, text, said)
