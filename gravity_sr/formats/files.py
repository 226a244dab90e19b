"""Recognising a file by its first bytes, and walking through archives."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.ancillary import refuse_ancillary
from gravity_sr.formats.archives import is_packed, unpacked
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.content import Content, Request, as_cruises, as_laid_out
from gravity_sr.formats.folders import is_companion, is_header, sidecars
from gravity_sr.formats.grids.binary import open_binary
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.grids.img import open_img
from gravity_sr.formats.grids.netcdf import is_grid, netcdf_grid
from gravity_sr.formats.grids.raster import open_raster, raster_kind
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.netcdf_file import NETCDF, open_dataset
from gravity_sr.formats.netcdf_lock import close_with, netcdf_lock
from gravity_sr.formats.own_products import OWN_PRODUCT, is_own_product
from gravity_sr.formats.tables.text import Lines
from gravity_sr.formats.tables.workbooks import is_workbook
from gravity_sr.formats.text_files import open_text_file, open_workbook
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.gmt_binary import read_gmt_binary
from gravity_sr.formats.tracks.mgd77 import header_datums
from gravity_sr.formats.tracks.mgd77plus import read_netcdf_track
from gravity_sr.formats.tracks.mgd77t import split_headers

MAX_NESTING = 3


@contextmanager
def _named_failures(source: str) -> Iterator[None]:
    """Turn what a library raises on a damaged or unreadable file into a message."""
    try:
        yield
    except OSError as error:
        raise GravityError(f"{source}: cannot be read ({error.strerror or error})") from error
    except (RuntimeError, UnicodeError) as error:
        raise GravityError(f"{source}: damaged or cut off ({error})") from error


def open_file(path: Path, source: str, request: Request) -> Content:
    """Return what a file holds. `source` is its name in messages."""
    layout = request.layout
    with _named_failures(source):
        with path.open("rb") as file:
            start = file.read(512)
        if is_header(path):
            raise NoGravityError(f"{source}: no gravity: a header; give the data file beside it")
        if path.suffix.lower() == ".img":
            return as_laid_out(open_img(path, source), layout)
        if start.startswith(NETCDF):
            return _open_netcdf(path, source, layout)
        if kind := raster_kind(start):
            return as_laid_out(open_raster(path, source, layout, kind), layout)
        if path.with_name(f"{path.name}.ers").is_file():
            raise NoGravityError(f"{source}: no gravity by itself: give its ER Mapper .ers file")
        request = replace(request, datums=request.datums | _sidecar_datums(path))
        if is_workbook(path, start, source):
            return open_workbook(path, source, request)
        if is_packed(start):
            return _open_packed(path, source, request)
        if grid := open_binary(path, start, source, layout):
            return as_laid_out(grid, layout)
        if cruises := read_gmt_binary(path, start, source, layout.scale or 1):
            return cruises
        refuse_ancillary(path, start, source)
        return open_text_file(path, start, source, request)


def _open_netcdf(path: Path, source: str, layout: TableLayout) -> Content:
    with netcdf_lock(), ExitStack() as stack:
        dataset = stack.enter_context(open_dataset(path, source))
        if not is_grid(dataset, layout):
            return read_netcdf_track(dataset, source, layout)
        grid = as_laid_out(netcdf_grid(dataset, source, layout), layout)

        def window(rows: slice, columns: slice) -> np.ndarray:
            with netcdf_lock():
                return grid.window(rows, columns)

        close_with(window, dataset)
        return replace(grid, window=window, resources=stack.pop_all())


def _sidecar_datums(path: Path) -> dict[str, Datum]:
    datums: dict[str, Datum] = {}
    for header in filter(is_header, sidecars(path)):
        if header.suffix == ".gz":
            with unpacked(header, str(header)) as members:
                lines = Lines.read(*members[0])
        else:
            lines = Lines.read(header, str(header))
        datums |= split_headers(lines)[0] | header_datums(lines)[0]
    return datums


def _open_packed(path: Path, source: str, request: Request) -> Content:
    if request.depth == MAX_NESTING:
        raise GravityError(f"{source}: archives are nested more than {MAX_NESTING} deep")
    request = replace(request, depth=request.depth + 1)
    with ExitStack() as stack:
        members = [
            (member, name)
            for member, name in stack.enter_context(unpacked(path, source))
            if not is_companion(member) and not member.with_name(f"{member.name}.ers").is_file()
        ]
        if not members:
            raise NoGravityError(f"{source}: no gravity: the archive holds no data file")
        only_compressed = members[0][1] == source
        if request.wanted == "grid" and len(members) > 1:
            members = [member for member in members if _holds_grid(*member, request)]
            if len(members) != 1:
                raise GravityError(f"{source}: it holds {len(members)} grids; give just one")
        if only_compressed or (len(members) == 1 and request.wanted != "ships"):
            content = open_file(*members[0], request)
            if not isinstance(content, Grid):
                return content
            stack.push(content.resources)
            return replace(content, resources=stack.pop_all())
        request = replace(request, wanted="ships", datums={} if members[1:] else request.datums)
        return [cruise for member in members for cruise in _member_cruises(*member, request)]


def _holds_grid(path: Path, source: str, request: Request) -> bool:
    try:
        content = open_file(path, source, request)
    except NoGravityError:
        return False
    if isinstance(content, Grid):
        content.close()
    return isinstance(content, Grid)


def _member_cruises(path: Path, source: str, request: Request) -> list[Cruise]:
    """Return the cruises of an archive's member, or one without readings that says why."""
    reason = OWN_PRODUCT
    if not is_own_product(path):
        try:
            return as_cruises(open_file(path, source, request))
        except NoGravityError as error:
            reason = str(error).removeprefix(f"{source}: ")
    (empty,) = cruises_of(Records(*np.empty((3, 0))), source, "no gravity")
    return [replace(empty, notes=(reason,))]
