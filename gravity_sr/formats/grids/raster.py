"""GeoTIFF grids, geographic or projected, and the other rasters that GDAL reads."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_GRID_CELLS, NoGravityError, check_size
from gravity_sr.formats.grids.axes import frame_of
from gravity_sr.formats.grids.grid import Grid, Label, oriented
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.names import stated_scale

RASTERS = {
    "GeoTIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "ESRI ASCII grid": (b"ncols", b"NCOLS"),
    "Surfer grid": (b"DSAA", b"DSBB", b"DSRB"),
    "ER Mapper grid": (b"DatasetHeader",),
}
"""The first bytes of each kind of file."""


def raster_kind(start: bytes) -> str:
    """Return the kind of raster that begins with these bytes; empty if none does."""
    if re.search(rb"(?m)^#(POINTS|ROWS|PTSEPARATION)\s*$", start):
        return "GXF grid"
    return next((kind for kind, first in RASTERS.items() if start.startswith(first)), "")


def open_raster(path: Path, source: str, layout: TableLayout, kind: str) -> Grid:
    """Open one band of a raster without reading its values."""
    import rioxarray
    import xarray as xr
    from pyproj import CRS
    from rasterio.errors import NotGeoreferencedWarning, RasterioError

    if kind == "GXF grid":
        _check_gxf(path, source)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            raster = rioxarray.open_rasterio(
                path, mask_and_scale=True, cache=False, parse_coordinates=False
            )
    except RasterioError as error:
        raise GravityError(f"{source}: damaged or cut-off {kind} ({error})") from error
    assert isinstance(raster, xr.DataArray)
    bands, rows, columns = raster.shape
    check_size(source, rows * columns, MAX_GRID_CELLS, "cells")
    transform = raster.rio.transform()
    eight_bits = raster.encoding.get("rasterio_dtype") == "uint8" and "units" not in raster.attrs
    if (eight_bits and layout.role != "codes") or (
        transform.is_identity and np.dtype(raster.encoding["rasterio_dtype"]).kind == "u"
    ):
        raster.close()
        raise NoGravityError(f"{source}: no gravity: a picture; give a grid of gravity values")
    band = _band(source, raster, layout) if bands > 1 else 0
    units = raster.attrs.get("units", "")
    units = units if isinstance(units, str) else units[band] or ""
    name = raster.attrs.get("long_name", "")
    if transform.is_identity or transform.b or transform.d:
        raise GravityError(f"{source}: it is rotated or has no coordinates; use gdalwarp on it")
    x = np.sort(transform.c + transform.a * (np.arange(columns) + 0.5))
    y = np.sort(transform.f + transform.e * (np.arange(rows) + 0.5))
    crs = CRS.from_user_input(raster.rio.crs) if raster.rio.crs else None

    def window(down: slice, across: slice) -> np.ndarray:
        return raster.variable[band, down, across].values

    grid = Grid(
        source,
        kind,
        frame_of(source, x, y, crs),
        oriented(window, (rows, columns), (transform.e < 0, transform.a < 0)),
        layout.scale or stated_scale(source, "", units) or 1.0,
        label=Label(name if isinstance(name, str) else name[band] or "", units),
    )
    grid.resources.callback(raster.close)
    return grid


def _band(source: str, raster: Any, layout: TableLayout) -> int:
    """Return the band, from 0, that the recipe gives by its number or its description."""
    names = raster.attrs.get("long_name", ())
    if isinstance(layout.gravity, int) and layout.gravity <= raster.shape[0]:
        return layout.gravity - 1
    if layout.gravity and isinstance(names, tuple) and layout.gravity in names:
        return names.index(layout.gravity)
    raise GravityError(
        f"{source}: it has several bands; give the anomaly's number as `gravity` in the recipe"
    )


def _check_gxf(path: Path, source: str) -> None:
    """Refuse the keywords that GDAL would pass over."""
    with path.open("rb") as file:
        header = file.read(20_000).decode("latin-1").partition("#GRID")[0]
    for key, plain in (
        ("SENSE", r"\+?1"),
        ("TRANSFORM", r"1(\.0*)?[\s,]+0(\.0*)?([\s,]+\"?(mGal|m)\"?)?"),
    ):
        found = re.search(rf"#{key}\s+(.*)", header)
        if found and not re.fullmatch(plain, found[1].strip(), re.IGNORECASE):
            raise GravityError(
                f"{source}: GXF with #{key} {found[1].strip()} is not read; export it as GeoTIFF"
            )
