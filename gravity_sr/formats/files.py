"""Recognising a source by its content and handing it to its reader."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats.archives import is_packed, unpacked
from gravity_sr.formats.base import MAX_READINGS, NoGravityError, check_size
from gravity_sr.formats.folders import is_header, sidecars
from gravity_sr.formats.grids.arrays import ArrayFile
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.grids.img import open_img
from gravity_sr.formats.grids.netcdf import NETCDF, is_grid, netcdf_grid, open_dataset
from gravity_sr.formats.grids.raster import RASTERS, open_raster
from gravity_sr.formats.grids.xyz import grid_of_points, has_square_cells, is_icgem, read_gdf
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.netcdf_lock import close_with, netcdf_lock
from gravity_sr.formats.own_products import OWN_PRODUCT, is_own_product
from gravity_sr.formats.sheet import Sheet, read_sheet
from gravity_sr.formats.text import Lines
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.frames import frame_sheet
from gravity_sr.formats.tracks.mgd77 import header_datums, is_mgd77, read_mgd77
from gravity_sr.formats.tracks.mgd77plus import read_netcdf_track
from gravity_sr.formats.tracks.mgd77t import is_mgd77t, read_mgd77t, split_headers
from gravity_sr.formats.tracks.table import read_table

if TYPE_CHECKING:
    import xarray as xr

Source: TypeAlias = "str | PathLike[str] | pd.DataFrame | xr.DataArray | xr.Dataset"
Content = Grid | list[Cruise]
Wanted = Literal["ships", "grid"] | None
MAX_NESTING = 3
_RAW_LOG = r"^RGS\s+\d{4}/|\sBGM3\s|\s0\d:\d{6} 0[0-2]\s*$|\$AT1M"


@dataclass(frozen=True)
class _Request:
    """What the caller wants, and what the headers and archives around a file add to that."""

    layout: TableLayout
    wanted: Wanted
    datums: dict[str, Datum] = field(default_factory=dict)
    depth: int = 0


def open_grid(source: Source, layout: TableLayout | None = None) -> Grid:
    """Open a file or an xarray object as a grid, whose values are read as they are asked for."""
    content = open_content(source, layout, "grid")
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
    cruises = _as_cruises(open_content(source, layout, "ships"))
    if not any(len(cruise.readings) for cruise in cruises):
        raise NoGravityError(f"{source_name(source)}: {'; '.join(cruises[0].notes)}")
    return cruises


def source_name(source: Source) -> str:
    """Return what messages call a source: its path, or else its type, such as "DataFrame"."""
    return str(Path(source)) if isinstance(source, str | PathLike) else type(source).__name__


def open_content(source: Source, layout: TableLayout | None, wanted: Wanted = None) -> Content:
    """Return the grid or the cruises that a source holds."""
    name, request = source_name(source), _Request(layout or TableLayout(), wanted)
    if isinstance(source, str | PathLike):
        path = Path(source)
        if not path.is_file():
            raise GravityError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
        return _open(path, name, request)
    if isinstance(source, pd.DataFrame):
        return _open_sheet(frame_sheet(source, name), "", request)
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
    return _as_laid_out(netcdf_grid(ArrayFile(source, name), name, request.layout), request.layout)


def _as_cruises(content: Content) -> list[Cruise]:
    """Return the content as cruises, closing a grid."""
    if not isinstance(content, Grid):
        return content
    with content as grid:
        check_size(grid.source, grid.shape[0] * grid.shape[1], MAX_READINGS, "cells in a ship grid")
        parts = []
        for first, band in grid.bands():
            row, column = np.nonzero(~np.isnan(band))
            parts.append((*grid.frame.position(first + row, column), band[row, column]))
        lon, lat, faa = (np.concatenate(part, dtype=float) for part in zip(*parts, strict=True))
        (cruise,) = cruises_of(Records(lon, lat, faa), grid.source, grid.format, grid.notes)
        return [replace(cruise, gridded=True, records=grid.shape[0] * grid.shape[1])]


def _as_laid_out(grid: Grid, layout: TableLayout) -> Grid:
    """Give a grid of stored values the recipe's units and its code for "missing"."""
    return replace(grid, scale=layout.scale or grid.scale, missing=layout.missing)


@contextmanager
def _named_failures(source: str) -> Iterator[None]:
    """Turn what a library raises on a damaged or unreadable file into a message."""
    try:
        yield
    except OSError as error:
        raise GravityError(f"{source}: cannot be read ({error.strerror or error})") from error
    except (RuntimeError, UnicodeError) as error:
        raise GravityError(f"{source}: damaged or cut off ({error})") from error


def _open(path: Path, source: str, request: _Request) -> Content:
    layout = request.layout
    with _named_failures(source):
        with path.open("rb") as file:
            start = file.read(512)
        if is_header(path):
            raise NoGravityError(f"{source}: no gravity: a header; give the data file beside it")
        if path.suffix.lower() == ".img":
            return _as_laid_out(open_img(path, source), layout)
        if start.startswith(NETCDF):
            return _open_netcdf(path, source, layout)
        for kind, first_bytes in RASTERS.items():
            if start.startswith(first_bytes):
                return _as_laid_out(open_raster(path, source, layout, kind), layout)
        request = replace(request, datums=request.datums | _sidecar_datums(path))
        if is_packed(start):
            return _open_packed(path, source, request)
        return _open_text(Lines.read(path, source), path.suffix.lower(), request)


def _open_netcdf(path: Path, source: str, layout: TableLayout) -> Content:
    with netcdf_lock(), ExitStack() as stack:
        dataset = stack.enter_context(open_dataset(path, source))
        if not is_grid(dataset):
            return read_netcdf_track(dataset, source, layout)
        grid = _as_laid_out(netcdf_grid(dataset, source, layout), layout)

        def window(rows: slice, columns: slice) -> np.ndarray:
            with netcdf_lock():
                return grid.window(rows, columns)

        close_with(window, dataset)
        return replace(grid, window=window, resources=stack.pop_all())


def _sidecar_datums(path: Path) -> dict[str, Datum]:
    datums: dict[str, Datum] = {}
    for header in sidecars(path):
        if header.suffix == ".gz":
            with unpacked(header, str(header)) as members:
                lines = Lines.read(*members[0])
        else:
            lines = Lines.read(header, str(header))
        datums |= split_headers(lines)[0] | header_datums(lines)[0]
    return datums


def _open_packed(path: Path, source: str, request: _Request) -> Content:
    if request.depth == MAX_NESTING:
        raise GravityError(f"{source}: archives are nested more than {MAX_NESTING} deep")
    request = replace(request, depth=request.depth + 1)
    with ExitStack() as stack:
        members = [m for m in stack.enter_context(unpacked(path, source)) if not is_header(m[0])]
        if not members:
            raise NoGravityError(f"{source}: no gravity: the archive holds no data file")
        only_compressed = members[0][1] == source
        if only_compressed or (len(members) == 1 and request.wanted != "ships"):
            content = _open(*members[0], request)
            if not isinstance(content, Grid):
                return content
            stack.push(content.resources)
            return replace(content, resources=stack.pop_all())
        request = replace(request, wanted="ships", datums={} if members[1:] else request.datums)
        return [cruise for member in members for cruise in _member_cruises(*member, request)]


def _member_cruises(path: Path, source: str, request: _Request) -> list[Cruise]:
    """Return the cruises of an archive's member, or one without readings that says why."""
    reason = OWN_PRODUCT
    if not is_own_product(path):
        try:
            return _as_cruises(_open(path, source, request))
        except NoGravityError as error:
            reason = str(error).removeprefix(f"{source}: ")
    (empty,) = cruises_of(Records(*np.empty((3, 0))), source, "no gravity")
    return [replace(empty, notes=(reason,))]


def _open_text(lines: Lines, suffix: str, request: _Request) -> Content:
    source, layout = lines.source, request.layout
    if is_icgem(lines):
        return _as_laid_out(read_gdf(lines), layout)
    if is_mgd77(lines) or (suffix in (".mgd77", ".a77") and "\t" not in lines.head(1)[0]):
        return read_mgd77(lines, request.datums, layout.scale or 1)
    if layout.gravity is None and re.search(_RAW_LOG, lines.head(1)[0]):
        raise NoGravityError(
            f"{source}: no gravity anomaly: a raw meter log, which still needs ties, the Eötvös "
            "correction and filtering (shipgrav does these)"
        )
    own, lines = split_headers(lines)
    if not len(lines):
        raise NoGravityError(f"{source}: no gravity: a header; give the data file beside it")
    request = replace(request, datums=request.datums | own)
    return _open_sheet(read_sheet(lines, layout), suffix, request)


def _open_sheet(sheet: Sheet, suffix: str, request: _Request) -> Content:
    if is_mgd77t(sheet, suffix):
        return read_mgd77t(sheet, request.datums, request.layout)
    records, kind, notes = read_table(sheet, request.layout)
    if records.time is None and records.survey is None:
        grid = grid_of_points(sheet.source, records)
        if grid and has_square_cells(grid):
            return replace(grid, notes=notes)
    return cruises_of(records, sheet.source, kind, notes, request.datums)
