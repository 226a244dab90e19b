"""Local interpolation along one axis, as a matrix. Needs only numpy."""

import numpy as np


def interpolation_matrix(positions: np.ndarray, size: int, taps: int = 6) -> np.ndarray:
    """Return M, shape (n, size), so that M @ samples interpolates at fractional `positions` (n,).

    It is Lagrange's polynomial through the `taps` nearest samples (4 is bicubic). End samples
    are repeated outwards.
    """
    first = np.floor(positions).astype(int) - taps // 2 + 1
    matrix = np.zeros((positions.size, size), np.float32)
    for tap in range(taps):
        others = np.delete(np.arange(taps), tap)
        weight = np.prod(((positions - first)[:, None] - others) / (tap - others), axis=1)
        matrix[np.arange(positions.size), np.clip(first + tap, 0, size - 1)] += weight
    return matrix


def cell_centres(count: int, per_cell: int) -> np.ndarray:
    """Return where the centres of `per_cell` parts of each of `count` cells lie, in cells."""
    return (np.arange(count * per_cell) + 0.5) / per_cell - 0.5
