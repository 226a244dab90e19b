"""From the 1′ lattice to the 15″ lattice, so that a cell's value depends on its place alone."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from gravity_sr.geometry.interpolation import interpolation_matrix
from gravity_sr.geometry.lattice import COARSE, FINE, Lattice
from gravity_sr.geometry.windows import filled

Reader = Callable[[Lattice], np.ndarray]
"""Gives a field's values on a lattice, (rows, columns), NaN where it has none."""

PARTS = FINE // COARSE
HALO = 6


def coarse_block(fine: Lattice) -> Lattice:
    """Return the 1′ cells that hold a 15″ block."""
    row, column = fine.row // PARTS, fine.column // PARTS
    rows = -(-(fine.row + fine.rows) // PARTS) - row
    columns = -(-(fine.column + fine.columns) // PARTS) - column
    return Lattice(COARSE, row, column, rows, columns)


@lru_cache(32)
def _matrix(first: int, count: int, size: int, taps: int) -> csr_array:
    positions = (first + np.arange(count) + 0.5) / PARTS - 0.5
    return csr_array(interpolation_matrix(positions, size, taps))


def enlarged(values: np.ndarray, coarse: Lattice, fine: Lattice, taps: int = 6) -> np.ndarray:
    """Interpolate `values` on `coarse` to `fine` (2 taps are bilinear). Holes keep their size."""
    row = fine.row - PARTS * coarse.row
    column = (fine.column - PARTS * coarse.column) % (360 * FINE)
    across = _matrix(column, fine.columns, coarse.columns, taps) @ filled(values).T
    result = _matrix(row, fine.rows, coarse.rows, taps) @ across.T
    if (holes := np.isnan(values)).any():
        cells = (row + np.arange(fine.rows)) // PARTS, (column + np.arange(fine.columns)) // PARTS
        result[holes[np.ix_(*cells)]] = np.nan
    return result


def interpolated(read: Reader, fine: Lattice, taps: int = 6) -> np.ndarray:
    """Return a 1′ field on a 15″ block, (rows, columns)."""
    coarse = coarse_block(fine).padded(HALO, HALO)
    return enlarged(read(coarse), coarse, fine, taps)
