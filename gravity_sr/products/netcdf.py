"""CF NetCDF-4 grids in the layout that GMT and GDAL read rightly."""

import errno
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import netCDF4
import numpy as np
from pyproj import CRS

from gravity_sr import __version__
from gravity_sr.formats.netcdf_lock import netcdf_lock
from gravity_sr.geometry import Lattice
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM
from gravity_sr.products.chunks import Chunks, Corner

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


class Description(NamedTuple):
    """A variable's attributes, and the power of two to which its values are rounded."""

    attributes: Mapping[str, str | float]
    step: float = STEP

    def rounded(self, values: np.ndarray) -> np.ndarray:
        """Return the values as they are stored, float32."""
        steps = np.asarray(values, np.float32) * np.float32(1 / self.step)
        return np.multiply(np.rint(steps, out=steps), np.float32(self.step), out=steps)


def described(name: str) -> Description:
    """Return the description of one of VARIABLES."""
    return Description(dict(zip(("units", "long_name"), VARIABLES[name], strict=True)))


def write_netcdf(
    path: Path,
    lattice: Lattice,
    parts: Iterable[Part],
    provenance: Mapping[str, str],
    descriptions: Mapping[str, Description] | None = None,
) -> None:
    """Write a grid one part at a time, so that it never has to fit in memory.

    The variables come in the order of `descriptions`, or else of VARIABLES. The library's lock
    is not held while a part is made, as that may read a lazy dataset.
    """
    import h5py

    parts = iter(parts)
    first = next(parts)
    known = descriptions or {name: described(name) for name in VARIABLES}
    written = {name: one for name, one in known.items() if name in first[1]}
    size = min(CHUNK, lattice.rows), min(CHUNK, lattice.columns)
    with _disk_errors(path):
        with netCDF4.Dataset(path, "w") as empty:
            _describe(empty, lattice, provenance)
            _define(empty, written, size)
        file = h5py.File(path, "r+")

    def store(name: str, chunks: Iterable[tuple[Corner, bytes]]) -> None:
        packed = list(chunks)
        with _disk_errors(path):
            variable = file[name].id
            for corner, content in packed:
                variable.write_direct_chunk(corner, content)

    try:
        cutters = {name: Chunks(lattice.shape, size) for name in written}
        ranges: dict[str, list[float]] = {name: [] for name in written}
        for part, fields in chain([first], parts):
            for name, one in written.items():
                values = one.rounded(fields[name])
                store(name, cutters[name].add(lattice.slices(part), values))
                ranges[name] += np.fmin.reduce(values, None), np.fmax.reduce(values, None)
        for name, ends in ranges.items():
            store(name, cutters[name].rest())
            if np.isfinite(ends).any():
                with _disk_errors(path):
                    file[name].attrs["actual_range"] = [np.nanmin(ends), np.nanmax(ends)]
    finally:
        with _disk_errors(path):
            file.close()


@contextmanager
def _disk_errors(path: Path) -> Iterator[None]:
    try:
        with netcdf_lock():
            yield
    except (RuntimeError, OSError) as error:
        if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.ENOENT):
            raise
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


def _define(
    file: netCDF4.Dataset, descriptions: Mapping[str, Description], chunk: tuple[int, int]
) -> None:
    for name, one in descriptions.items():
        variable = file.createVariable(
            name,
            "f4",
            ("lat", "lon"),
            compression="zlib",
            complevel=1,
            shuffle=True,
            chunksizes=chunk,
            fill_value=np.nan,
        )
        variable.setncatts({**one.attributes, "grid_mapping": "crs"})
    if {"gravity", "uncertainty"} <= descriptions.keys():
        file["gravity"].ancillary_variables = "uncertainty"
