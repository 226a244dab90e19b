"""Tracks in NetCDF: GMT's MGD77+, and other files with variables along one dimension."""

import re
from typing import Any

import netCDF4
import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_READINGS, NoGravityError, check_size
from gravity_sr.formats.grids.netcdf import floats, label
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.names import find_column
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.times import after
from gravity_sr.formats.units import declared_scale


def read_netcdf_track(dataset: Any, source: str, layout: TableLayout) -> list[Cruise]:
    """Read one cruise. MGD77+ stores a column that never changes as a scalar."""
    lon, lat, gravity, time, quality = (
        _variable(dataset, source, role, getattr(layout, role, None))
        for role in ("lon", "lat", "gravity", "time", "quality")
    )
    if lon is None or lat is None:
        raise GravityError(f"{source}: neither a grid nor a track with longitude and latitude")
    if gravity is None:
        raise NoGravityError(f"{source}: no gravity among {', '.join(dataset.variables)}")
    count = max(int(variable.size) for variable in (lon, lat, gravity))
    check_size(source, count, MAX_READINGS, "records")

    def column(variable: Any) -> np.ndarray:
        if variable.size not in (1, count):
            raise GravityError(f"{source}: {variable.name} does not have one value per position")
        values = floats(np.ma.asarray(variable[...])).astype(float).ravel()
        values = values * getattr(variable, "corr_factor", 1) + getattr(variable, "corr_offset", 0)
        return np.broadcast_to(values, count)

    if (np.abs(column(lat)) > 90).any():
        raise GravityError(f"{source}: {lat.name} goes beyond 90°, so it is not a latitude")
    faa = column(gravity)
    faa = np.where(faa == layout.missing, np.nan, faa)
    name = label(dataset, "Survey_Identifier")
    records = Records(
        column(lon),
        column(lat),
        faa * (layout.scale or declared_scale(source, label(gravity, "units"))),
        None if time is None else _times(column(time), label(time, "units")),
        None if quality is None else np.isin(column(quality), (5, 6)),
        pd.Categorical.from_codes(np.zeros(count, int), [name]),
    )
    datum = Datum.from_codes(
        label(dataset, "Gravity_Theoretical_Formula_Code"),
        label(dataset, "Gravity_Reference_System_Code"),
    )
    kind = "MGD77+ NetCDF" if name else "NetCDF track"
    return cruises_of(records, source, kind, datums={name.upper(): datum})


def _variable(dataset: Any, source: str, role: str, given: int | str | None) -> Any:
    names = [name for name, v in dataset.variables.items() if np.dtype(v.dtype).kind in "fiu"]
    if given in names:
        return dataset[given]
    found = find_column(source, names, role)
    return None if found is None else dataset[names[found]]


def _times(count: np.ndarray, units: str) -> np.ndarray | None:
    """Decode CF times; MGD77+ ends its units with a bare zone of 0."""
    try:
        units = re.sub(r" 0$", "", units)
        origin, tick = np.asarray(netCDF4.num2date([0, 1], units, only_use_cftime_datetimes=False))
        return after(np.datetime64(origin, "ms"), count * (tick - origin).total_seconds())
    except (ValueError, TypeError):
        return None
