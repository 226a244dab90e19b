"""The written grid's value at points, read one tile at a time."""

from itertools import product

import numpy as np

from gravity_sr.geometry import FINE
from gravity_sr.geometry.interpolation import interpolation_matrix
from gravity_sr.products.tiles import Mosaic, read_tile

TAPS = 4


def gravity_at(mosaic: Mosaic, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return `gravity` in mGal at points (n,), bicubic across the tiles' seams; NaN outside."""
    whole, region = mosaic.lattice, mosaic.lattice.region
    inside = np.flatnonzero(region.contains(lon, lat))
    row, by_row = _stencil((lat[inside] - region.south) * FINE, whole.rows)
    column, by_column = _stencil((region.unwrap(lon[inside]) - region.west) * FINE, whole.columns)
    values = np.full(len(lon), np.nan)
    values[inside] = 0
    for tile, path in mosaic.tiles.items():
        rows, columns = whole.slices(tile)
        near = (row > rows.start - TAPS) & (row < rows.stop)
        near = np.flatnonzero(near & (column > columns.start - TAPS) & (column < columns.stop))
        if near.size:
            # The border of zeros leaves the cells of other tiles to them.
            cells = np.pad(read_tile(path, ["gravity"])["gravity"], TAPS)
            y, x = row[near] - rows.start + TAPS, column[near] - columns.start + TAPS
            values[inside[near]] += sum(
                cells[y + i, x + j] * by_row[i, near] * by_column[j, near]
                for i, j in product(range(len(by_row)), range(len(by_column)))
            )
    return values


def _stencil(from_edge: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first cell (n,) and the weights (taps, n) for distances in cells from the edge."""
    position, taps = from_edge - 0.5, min(TAPS, size)
    first = (np.floor(position).astype(int) - 1).clip(0, size - taps)
    return first, interpolation_matrix(position - first, taps, TAPS).T
