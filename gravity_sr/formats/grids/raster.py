"""GeoTIFF grids, geographic or projected, and the ESRI and Surfer grids that GDAL also reads."""

import warnings
from pathlib import Path

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_GRID_CELLS, check_size
from gravity_sr.formats.grids.axes import frame_of
from gravity_sr.formats.grids.grid import Grid, oriented
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.units import declared_scale

RASTERS = {
    "GeoTIFF": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "ESRI ASCII grid": (b"ncols", b"NCOLS"),
    "Surfer grid": (b"DSAA", b"DSBB", b"DSRB"),
}
"""The first bytes of each kind of file."""


def open_raster(path: Path, source: str, layout: TableLayout, kind: str) -> Grid:
    """Open a one-band raster without reading its values."""
    import rioxarray
    import xarray as xr
    from pyproj import CRS
    from rasterio.errors import NotGeoreferencedWarning, RasterioError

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
    if bands != 1 or (
        raster.encoding.get("rasterio_dtype") == "uint8" and "units" not in raster.attrs
    ):
        raise GravityError(
            f"{source}: a picture, or several bands; give one band of gravity values"
        )
    transform = raster.rio.transform()
    if transform.is_identity or transform.b or transform.d:
        raise GravityError(f"{source}: it is rotated or has no coordinates; use gdalwarp on it")
    x = np.sort(transform.c + transform.a * (np.arange(columns) + 0.5))
    y = np.sort(transform.f + transform.e * (np.arange(rows) + 0.5))
    crs = CRS.from_user_input(raster.rio.crs) if raster.rio.crs else None

    def window(down: slice, across: slice) -> np.ndarray:
        return raster.variable[0, down, across].values

    grid = Grid(
        source,
        kind,
        frame_of(source, x, y, crs),
        oriented(window, (rows, columns), (transform.e < 0, transform.a < 0)),
        layout.scale or declared_scale(source, str(raster.attrs.get("units", ""))),
    )
    grid.resources.callback(raster.close)
    return grid
