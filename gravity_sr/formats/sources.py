"""The ways in: a path, a DataFrame or an xarray object, read as ships or as a grid."""

import re
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from gravity_sr.catalog.tiles import TileSet
from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.content import Content, Request, Wanted, as_cruises, as_laid_out
from gravity_sr.formats.files import open_file
from gravity_sr.formats.grids.arrays import ArrayFile
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.grids.netcdf import netcdf_grid
from gravity_sr.formats.grids.tiles import tiled_grid
from gravity_sr.formats.layout import AsStored, TableLayout
from gravity_sr.formats.tables.frames import frame_sheet
from gravity_sr.formats.text_files import open_sheet
from gravity_sr.formats.tracks.cruise import Cruise

if TYPE_CHECKING:
    import xarray as xr

Source: TypeAlias = "str | PathLike[str] | TileSet | pd.DataFrame | xr.DataArray | xr.Dataset"

_OF_DEPTH = {
    "no gravity( anomaly)?": "no depths",
    "gravity values": "depths",
    "`gravity": "`depth",
    "(free-air )?anomaly|(?<=is )gravity": "depth",
}
"""The readers' words for what they did not find, and the words when that is a depth grid."""


def open_grid(source: Source, layout: TableLayout | None = None) -> Grid:
    """Open a file or an xarray object as a grid, whose values are read as they are asked for."""
    try:
        content = open_content(source, layout, "grid")
    except GravityError as error:
        if not isinstance(layout, AsStored):
            raise
        before, name, cause = str(error).partition(source_name(source))
        for of_gravity, of_depth in _OF_DEPTH.items():
            cause = re.sub(of_gravity, of_depth, cause)
        raise type(error)(f"{before}{name}{cause}") from None
    if not isinstance(content, Grid):
        raise GravityError(
            f"{source_name(source)}: not a grid: it holds points ({content[0].format}) that do "
            "not lie on evenly spaced rows and columns"
        )
    return content


def read_ships(source: Source, layout: TableLayout | None = None) -> list[Cruise]:
    """Read the cruises in a file, an archive or a DataFrame; a grid gives one, of its nodes.

    Raises NoGravityError if there is no reading at all. Otherwise a cruise without gravity comes
    back with empty readings and a note.
    """
    cruises = as_cruises(open_content(source, layout, "ships"))
    if not any(len(cruise.readings) for cruise in cruises):
        raise NoGravityError(f"{source_name(source)}: {'; '.join(cruises[0].notes)}")
    return cruises


def source_name(source: Source) -> str:
    """Return what messages call a source: its path, or else its type, such as "DataFrame"."""
    if isinstance(source, TileSet):
        return source.name
    return str(Path(source)) if isinstance(source, str | PathLike) else type(source).__name__


def open_content(source: Source, layout: TableLayout | None, wanted: Wanted = None) -> Content:
    """Return the grid or the cruises that a source holds."""
    name, request = source_name(source), Request(layout or TableLayout(), wanted)
    if isinstance(source, str | PathLike):
        path = Path(source)
        if not path.is_file():
            raise GravityError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        return open_file(path, name, request)
    if isinstance(source, TileSet):
        return tiled_grid(source)
    if isinstance(source, pd.DataFrame):
        return open_sheet(frame_sheet(source, name), "", request)
    import xarray as xr

    if not isinstance(source, xr.DataArray | xr.Dataset):
        raise GravityError(f"{name}: give a path, a DataFrame, a DataArray or a Dataset")
    if wanted != "grid" and len(source.sizes) == 1:
        track = (
            source if isinstance(source, xr.Dataset) else source.to_dataset(name=source.name or "z")
        )
        units = {key: track[key].attrs.get("units") for key in track.data_vars}
        labels = {key: f"{key} [{text}]" for key, text in units.items() if text}
        return open_content(track.to_dataframe().rename(columns=labels), layout, wanted)
    return as_laid_out(netcdf_grid(ArrayFile(source, name), name, request.layout), request.layout)
