"""Handing text and workbooks to their readers, and leaving out those that are not data."""

import re
from dataclasses import replace
from pathlib import Path

from gravity_sr.errors import GravityError
from gravity_sr.formats.ancillary import may_be_data
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.content import Content, Request, as_cruises, as_laid_out
from gravity_sr.formats.folders import file_stem, sidecars
from gravity_sr.formats.grids.gravsoft import read_gravsoft
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.grids.xyz import (
    depth_grid,
    grid_of_points,
    has_square_cells,
    is_icgem,
    read_gdf,
)
from gravity_sr.formats.layout import AsStored
from gravity_sr.formats.tables.aseg import read_aseg
from gravity_sr.formats.tables.dialects import GMT_TABLE, dialect_of
from gravity_sr.formats.tables.sheet import Sheet, read_sheet
from gravity_sr.formats.tables.text import Lines
from gravity_sr.formats.tables.workbooks import read_workbook
from gravity_sr.formats.tracks.cruise import cruises_of
from gravity_sr.formats.tracks.mgd77 import header_datums, is_mgd77, read_mgd77
from gravity_sr.formats.tracks.mgd77t import is_mgd77t, read_mgd77t, split_headers
from gravity_sr.formats.tracks.table import read_table

_RAW_LOG = r"^RGS\s+\d{4}/|\sBGM3\s|\s0\d:\d{6} 0[0-2]\s*$|\$AT1M"


def open_text_file(path: Path, start: bytes, source: str, request: Request) -> Content:
    """Read a file as text. If that fails, it is damaged only if it was meant to hold readings."""
    lines, chosen = None, request.layout.gravity is not None
    try:
        if b"\0" * 4 in start and not may_be_data(path, start, None):  # No encoding has these.
            raise NoGravityError(f"{source}: no gravity: binary data of an unknown format")
        lines = Lines.read(path, source)
        for beside in sidecars(path):
            if (path.suffix.lower(), beside.suffix.lower()) == (".dat", ".dfn"):
                return open_sheet(
                    read_aseg(lines, Lines.read(beside, f"{source} (.dfn)")), "", request
                )
        return _open_text(lines, path.suffix.lower(), request)
    except GravityError as error:
        raise _verdict(error, source, may_be_data(path, start, lines, chosen)) from None


def open_workbook(path: Path, source: str, request: Request) -> Content:
    """Read every sheet that holds readings. Notes and charts on other sheets are passed over."""
    found: dict[str, Content] = {}
    refusals, chosen = [], request.layout.gravity is not None
    for name, lines in read_workbook(path, source).items():
        try:
            found[name] = _open_text(lines, "", request)
        except GravityError as error:
            refusals.append(_verdict(error, lines.source, may_be_data(Path(), b"", lines, chosen)))
            if not isinstance(refusals[-1], NoGravityError):
                raise
    if not found:
        raise NoGravityError("; ".join(map(str, refusals)))
    if len(found) == 1 and isinstance(only := next(iter(found.values())), Grid):
        return only
    notes = tuple(f"left out: {str(error).removeprefix(source + '/')}" for error in refusals)
    cruises = []
    for name, content in found.items():
        own = file_stem(source) + f"_{name}" * (len(found) > 1)
        for cruise in as_cruises(content):
            named = own if cruise.name == file_stem(cruise.source) else cruise.name
            cruises.append(replace(cruise, name=named, notes=cruise.notes + notes))
    return cruises


def _verdict(error: GravityError, source: str, is_data: bool) -> GravityError:
    if is_data or isinstance(error, NoGravityError):
        return error
    cause = str(error).removeprefix(source).lstrip(":, ")
    return NoGravityError(f"{source}: no gravity: not a table of readings ({cause})")


def _open_text(lines: Lines, suffix: str, request: Request) -> Content:
    source, layout = lines.source, request.layout
    if is_icgem(lines):
        return as_laid_out(read_gdf(lines, layout), layout)
    if grid := read_gravsoft(lines, suffix):
        return as_laid_out(grid, layout)
    if dialect_of(lines) == GMT_TABLE:
        datums, in_header = header_datums(lines)
        request = replace(request, datums=request.datums | datums)
        return open_sheet(read_sheet(lines.where(~in_header), layout), suffix, request)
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
    return open_sheet(read_sheet(lines, layout), suffix, request)


def open_sheet(sheet: Sheet, suffix: str, request: Request) -> Content:
    """Return the cruises in a table or, if its points are the nodes of one, the grid."""
    if is_mgd77t(sheet, suffix):
        return read_mgd77t(sheet, request.datums, request.layout)
    if isinstance(request.layout, AsStored):
        return as_laid_out(depth_grid(sheet, request.layout), request.layout)
    records, kind, notes = read_table(sheet, request.layout)
    if records.time is None and records.survey is None:
        grid = grid_of_points(sheet.source, records)
        if grid and has_square_cells(grid):
            return replace(grid, notes=notes)
    return cruises_of(records, sheet.source, kind, notes, request.datums)
