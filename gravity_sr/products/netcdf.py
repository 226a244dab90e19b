"""CF NetCDF-4 grids in the layout that GMT and GDAL read rightly."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import netCDF4
import numpy as np
from pyproj import CRS

from gravity_sr import __version__
from gravity_sr.formats.netcdf_lock import netcdf_lock
from gravity_sr.geometry import Lattice
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM

FORMAT_VERSION = 1
STEP = 1 / 128
"""Values are rounded to this. The zeroed low bits compress away, and no reader has to unpack."""

CHUNK = 240
VARIABLES = {
    "gravity": ("mGal", "free-air gravity anomaly, best estimate"),
    "uncertainty": ("mGal", "standard error of the best estimate"),
    "satellite": ("mGal", "satellite free-air anomaly, interpolated"),
    "relief": ("mGal", "gravity of the sea floor's relief that the satellite misses"),
    "sdrl": ("mGal", "free-air anomaly of the prior: satellite, any relief, and SDRL"),
    "sslmf": ("mGal", "free-air anomaly from SSLMF alone"),
    "ship_distance": ("km", f"distance to the nearest reading used, up to {DISTANCE_CAP_KM:g} km"),
}
"""GMT reads the first 2-D variable, so `gravity` leads."""

Part = tuple[Lattice, Mapping[str, np.ndarray]]
"""A block of the whole, and each variable's values on it."""


def write_netcdf(
    path: Path, lattice: Lattice, parts: Iterable[Part], provenance: Mapping[str, str]
) -> None:
    """Write a grid one part at a time, so that it never has to fit in memory."""
    try:
        with netcdf_lock(), netCDF4.Dataset(path, "w") as file:
            _describe(file, lattice, provenance)
            ranges: dict[str, list[float]] = {}
            for part, fields in parts:
                for name in (name for name in VARIABLES if name in fields):
                    values = np.rint(np.asarray(fields[name], np.float32) / STEP) * STEP
                    variable = file[name] if name in ranges else _variable(file, name, lattice)
                    variable[lattice.slices(part)] = values
                    ranges.setdefault(name, []).extend(
                        [np.fmin.reduce(values, None), np.fmax.reduce(values, None)]
                    )
            for name, ends in ranges.items():
                if np.isfinite(ends).any():
                    file[name].actual_range = np.array([np.nanmin(ends), np.nanmax(ends)], "f4")
    except RuntimeError as error:
        raise OSError(0, f"{error}; is the disk full?", str(path)) from error


def _describe(file: netCDF4.Dataset, lattice: Lattice, provenance: Mapping[str, str]) -> None:
    file.setncatts(
        {
            "Conventions": "CF-1.8",
            "source": f"gravity-sr {__version__}",
            "history": f"Written by gravity-sr {__version__}",
            "format_version": np.int32(FORMAT_VERSION),
            "node_offset": np.int32(1),
            **provenance,
        }
    )
    for name, values, long_name, units, axis in (
        ("lat", lattice.lat, "latitude", "degrees_north", "Y"),
        ("lon", lattice.lon, "longitude", "degrees_east", "X"),
    ):
        file.createDimension(name, values.size)
        variable = file.createVariable(name, "f8", (name,))
        variable[:] = values
        variable.setncatts(
            {"standard_name": long_name, "long_name": long_name, "units": units, "axis": axis}
        )
        # No actual_range: CF wants the outer centres there, which GDAL takes for the outer edges.
    file.createVariable("crs", "i4").setncatts(CRS.from_epsg(4326).to_cf())


def _variable(file: netCDF4.Dataset, name: str, lattice: Lattice) -> netCDF4.Variable:
    variable = file.createVariable(
        name,
        "f4",
        ("lat", "lon"),
        compression="zlib",
        complevel=1,
        chunksizes=[min(CHUNK, size) for size in lattice.shape],
        fill_value=np.nan,
    )
    units, long_name = VARIABLES[name]
    variable.setncatts({"units": units, "long_name": long_name, "grid_mapping": "crs"})
    return variable
