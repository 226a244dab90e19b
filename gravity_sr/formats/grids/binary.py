"""Binary grids with a fixed header and no signature: GMT's native layout and Geosoft's .grd."""

import struct
from pathlib import Path

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.grids.axes import frame_of
from gravity_sr.formats.grids.grid import Grid, Label, oriented
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.names import stated_scale

_GMT, _GMT_HEADER = struct.Struct("<3i10d"), 892
_GEOSOFT, _GEOSOFT_HEADER = struct.Struct("<5i7d"), 512
_GEOSOFT_TYPES = {
    (1, 0): ("u1", 255),
    (1, 1): ("i1", -127),
    (2, 0): ("<u2", 65535),
    (2, 1): ("<i2", -32767),
    (4, 0): ("<u4", 4294967295),
    (4, 1): ("<i4", -2147483647),
    (4, 2): ("<f4", np.float32(-1e32)),
    (8, 2): ("<f8", -1e32),
}
"""By bytes and sign flag, the type of a value and its dummy."""

_COMPRESSED = 1024


def open_binary(path: Path, start: bytes, source: str, layout: TableLayout) -> Grid | None:
    """Open the file if its first 512 bytes make sense as one of the two headers."""
    if len(start) < _GEOSOFT_HEADER:
        return None
    return _gmt_native(path, start, source, layout) or _geosoft(path, start, source)


def _mapped(path: Path, source: str, kind: str, offset: int, shape: tuple[int, int]) -> np.ndarray:
    if path.stat().st_size < offset + shape[0] * shape[1] * np.dtype(kind).itemsize:
        raise GravityError(f"{source}: the grid is cut off; copy or download it again")
    return np.memmap(path, kind, "r", offset, shape)


def _gmt_native(path: Path, start: bytes, source: str, layout: TableLayout) -> Grid | None:
    columns, rows, pixel, west, east, south, _, _, _, dx, dy, scale, offset = _GMT.unpack_from(
        start
    )
    if min(rows, columns) < 2 or pixel not in (0, 1) or not 1e-9 < min(dx, dy) < 1e9:
        return None
    if not abs((east - west) / dx + 1 - pixel - columns) < 0.1:
        return None
    size = (path.stat().st_size - _GMT_HEADER) / (rows * columns)
    kind = {2: "<i2", 4: "<f4", 8: "<f8"}.get(size, "")
    stored = _mapped(path, source, kind, _GMT_HEADER, (rows, columns)) if kind else None
    # The header does not give the type. Integers of four bytes would be tiny as floats.
    sample = np.zeros(1) if stored is None else np.abs(stored[:: rows // 20 + 1])
    if stored is None or (kind == "<f4" and ((sample < 1e-36) & (sample > 0)).any()):
        raise GravityError(
            f"{source}: a GMT native grid that is cut off, or not of floats or short integers; "
            "gmt grdconvert turns it into NetCDF"
        )
    values = stored

    def window(down: slice, across: slice) -> np.ndarray:
        part = values[down, across]
        return np.where(part == -32768, np.nan, part * scale + offset)

    x, y = (
        low + (np.arange(n) + pixel / 2) * step
        for low, n, step in ((west, columns, dx), (south, rows, dy))
    )
    units = start[252:332].partition(b"\0")[0].decode("latin-1")
    mgal = layout.scale or stated_scale(source, units, chosen=True) or 1.0
    read = oriented(window, (rows, columns), (True, False))
    return Grid(
        source, "GMT native grid", frame_of(source, x, y), read, mgal, label=Label("", units)
    )


def _geosoft(path: Path, start: bytes, source: str) -> Grid | None:
    size, sign, along, count, order, *place, base, factor = _GEOSOFT.unpack_from(start)
    step, gap, west, south, rotation = place
    known = _GEOSOFT_TYPES.get((size % _COMPRESSED, sign))
    if known is None or order not in (1, -1) or min(along, count) < 2 or not factor:
        return None
    if size > _COMPRESSED or rotation:
        raise GravityError(
            f"{source}: a compressed or rotated Geosoft grid; export it as GeoTIFF, or uncompressed"
        )
    kind, dummy = known
    stored = _mapped(path, source, kind, _GEOSOFT_HEADER, (count, along))
    stored, dx, dy = (stored, step, gap) if order == 1 else (stored.T, gap, step)

    def window(rows: slice, columns: slice) -> np.ndarray:
        part = stored[rows, columns]
        return np.where(part == dummy, np.nan, part / factor + base)

    x, y = west + dx * np.arange(stored.shape[1]), south + dy * np.arange(stored.shape[0])
    if np.abs(y).max() > 90:
        raise GravityError(
            f"{source}: a projected Geosoft grid, whose CRS is not in it; export it as GeoTIFF"
        )
    return Grid(source, "Geosoft grid", frame_of(source, x, y), window)
