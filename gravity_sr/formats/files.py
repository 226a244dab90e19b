"""Recognising a file by its content and handing it to its reader."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.archives import is_packed, unpacked
from gravity_sr.formats.base import MAX_READINGS, NoGravityError, check_size
from gravity_sr.formats.folders import is_header, sidecars
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.grids.img import open_img
from gravity_sr.formats.grids.netcdf import is_grid, netcdf_grid, open_dataset
from gravity_sr.formats.grids.raster import RASTERS, open_raster
from gravity_sr.formats.grids.xyz import grid_of_points, has_square_cells, is_icgem, read_gdf
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.netcdf_lock import close_with, netcdf_lock
from gravity_sr.formats.sheet import read_sheet
from gravity_sr.formats.text import Lines
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.mgd77 import header_datums, is_mgd77, read_mgd77
from gravity_sr.formats.tracks.mgd77plus import read_netcdf_track
from gravity_sr.formats.tracks.mgd77t import is_mgd77t, read_mgd77t, split_headers
from gravity_sr.formats.tracks.table import read_table

Content = Grid | list[Cruise]
MAX_NESTING = 3
_RAW_LOG = r"^RGS\s+\d{4}/|\sBGM3\s|\s0\d:\d{6} 0[0-2]\s*$|\$AT1M"


def open_grid(path: Path | str) -> Grid:
    """Open a grid in any supported format. Binary grids are read only as values are asked for."""
    content = open_content(Path(path), TableLayout())
    if not isinstance(content, Grid):
        raise GravityError(
            f"{path}: not a grid: it holds points ({content[0].format}) that do not lie on evenly "
            "spaced rows and columns"
        )
    return content


def read_ships(path: Path | str, table: TableLayout | None = None) -> list[Cruise]:
    """Read the cruises in one file or archive; a grid gives one cruise of its valued nodes.

    Raises NoGravityError if there is no reading at all. Otherwise a cruise without gravity comes
    back with empty readings and a note.
    """
    cruises = as_cruises(open_content(Path(path), table or TableLayout()), table)
    if not any(len(cruise.readings) for cruise in cruises):
        raise NoGravityError(f"{path}: {'; '.join(cruises[0].notes)}")
    return cruises


def open_content(path: Path, layout: TableLayout) -> Content:
    """Return the grid or the cruises that a file holds."""
    if not path.is_file():
        raise GravityError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    return _open(path, str(path), layout, {}, MAX_NESTING)


def as_cruises(content: Content, layout: TableLayout | None = None) -> list[Cruise]:
    """Return the content as cruises, closing a grid."""
    if not isinstance(content, Grid):
        return content
    with content as grid:
        check_size(grid.source, grid.shape[0] * grid.shape[1], MAX_READINGS, "cells in a ship grid")
        missing = np.nan if layout is None or layout.missing is None else layout.missing
        parts = []
        for first, band in grid.bands():
            row, column = np.nonzero(~np.isnan(band) & ~np.isclose(band, missing * grid.scale))
            parts.append((*grid.frame.position(first + row, column), band[row, column]))
        lon, lat, faa = (np.concatenate(part, dtype=float) for part in zip(*parts, strict=True))
        (cruise,) = cruises_of(Records(lon, lat, faa), grid.source, grid.format, grid.notes)
        return [replace(cruise, gridded=True, records=grid.shape[0] * grid.shape[1])]


@contextmanager
def _named_failures(source: str) -> Iterator[None]:
    """Turn what a library raises on a damaged or unreadable file into a message."""
    try:
        yield
    except OSError as error:
        raise GravityError(f"{source}: cannot be read ({error.strerror or error})") from error
    except (RuntimeError, UnicodeError) as error:
        raise GravityError(f"{source}: damaged or cut off ({error})") from error


def _open(
    path: Path, source: str, layout: TableLayout, datums: dict[str, Datum], nesting: int
) -> Content:
    with _named_failures(source):
        with path.open("rb") as file:
            start = file.read(512)
        if is_header(path):
            raise NoGravityError(f"{source}: no gravity: a header; give the data file beside it")
        if path.suffix.lower() == ".img":
            return open_img(path, source)
        if start.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")):
            return _open_netcdf(path, source, layout)
        for kind, first_bytes in RASTERS.items():
            if start.startswith(first_bytes):
                return open_raster(path, source, layout, kind)
        datums = datums | _sidecar_datums(path)
        if is_packed(start):
            return _open_packed(path, source, layout, datums, nesting)
        return _open_text(Lines.read(path, source), path.suffix.lower(), layout, datums)


def _open_netcdf(path: Path, source: str, layout: TableLayout) -> Content:
    with netcdf_lock(), ExitStack() as stack:
        dataset = stack.enter_context(open_dataset(path, source))
        if not is_grid(dataset):
            return read_netcdf_track(dataset, source, layout)
        grid = netcdf_grid(dataset, source, layout)
        close_with(grid.window, dataset)
        return replace(grid, resources=stack.pop_all())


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


def _open_packed(
    path: Path, source: str, layout: TableLayout, datums: dict[str, Datum], nesting: int
) -> Content:
    if not nesting:
        raise GravityError(f"{source}: archives are nested more than {MAX_NESTING} deep")
    with ExitStack() as stack:
        members = [m for m in stack.enter_context(unpacked(path, source)) if not is_header(m[0])]
        if not members:
            raise NoGravityError(f"{source}: no gravity: the archive holds no data file")
        if len(members) == 1:
            content = _open(*members[0], layout, datums, nesting - 1)
            if not isinstance(content, Grid):
                return content
            stack.push(content.resources)
            return replace(content, resources=stack.pop_all())
        cruises = []
        for member, name in members:
            try:
                cruises += as_cruises(_open(member, name, layout, {}, nesting - 1), layout)
            except NoGravityError as error:
                (empty,) = cruises_of(Records(*np.empty((3, 0))), name, "no gravity")
                cruises.append(replace(empty, notes=(str(error).removeprefix(f"{name}: "),)))
        return cruises


def _open_text(lines: Lines, suffix: str, layout: TableLayout, datums: dict[str, Datum]) -> Content:
    source = lines.source
    if is_icgem(lines):
        return read_gdf(lines)
    if is_mgd77(lines) or (suffix in (".mgd77", ".a77") and "\t" not in lines.head(1)[0]):
        return read_mgd77(lines, datums, layout.scale or 1)
    if layout.gravity is None and re.search(_RAW_LOG, lines.head(1)[0]):
        raise NoGravityError(
            f"{source}: no gravity anomaly: a raw meter log, which still needs ties, the Eötvös "
            "correction and filtering (shipgrav does these)"
        )
    own, lines = split_headers(lines)
    if not len(lines):
        raise NoGravityError(f"{source}: no gravity: a header; give the data file beside it")
    sheet = read_sheet(lines, layout)
    if is_mgd77t(sheet, suffix):
        return read_mgd77t(sheet, datums | own, layout)
    records, kind, notes = read_table(sheet, layout)
    if records.time is None and records.survey is None:
        grid = grid_of_points(source, records)
        if grid and has_square_cells(grid):
            return replace(grid, notes=notes)
    return cruises_of(records, source, kind, notes, datums)
