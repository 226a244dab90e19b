"""A set of GMT's tiles as one global grid."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from gravity_sr.catalog.tiles import NO_VALUE, TileSet
from gravity_sr.formats.grids.axes import Axis, Geographic
from gravity_sr.formats.grids.grid import Grid

GMT_TILES = "GMT tiles"


def tiled_grid(tiles: TileSet) -> Grid:
    """Return the grid in mGal or in metres above sea level. Reading it fetches its tiles."""
    release = tiles.release
    size, step = release.degrees * release.per_degree, 1 / release.per_degree

    def spans(cells: slice) -> Iterator[tuple[int, slice, slice]]:
        """Yield a tile's number, the cells within it, and where those lie in the window."""
        for number in range(cells.start // size, (cells.stop - 1) // size + 1):
            first, last = max(cells.start, number * size), min(cells.stop, (number + 1) * size)
            within = slice(first - number * size, last - number * size)
            yield number, within, slice(first - cells.start, last - cells.start)

    def window(rows: slice, columns: slice) -> np.ndarray:
        stored = np.empty((rows.stop - rows.start, columns.stop - columns.start), np.float32)
        for (row, down, north), (column, across, east) in product(spans(rows), spans(columns)):
            stored[north, east] = tiles.tile(row, column)[down, across]
        return np.where(stored == NO_VALUE, np.nan, stored * release.scale + release.offset)

    x, y = (Axis(step / 2 - half, step, 2 * half * release.per_degree) for half in (180, 90))
    return Grid(tiles.name, GMT_TILES, Geographic(x, y), window, usual_codes=False)
