"""The signal's covariance as a table of offsets, from its variance by wavelength and direction.

Once the satellite has taken the long wavelengths, what is left has a covariance with a negative
lobe, and on a ridge it is far longer along the fabric than across. A free two-dimensional spectrum
holds both. Positions are snapped to the table's cells, so any such table is positive definite.
"""

from functools import cache

import numpy as np
from scipy import sparse

WAVELENGTHS_KM = np.array([3.2, 4.5, 6, 7.7, 9.5, 11.4, 13.4, 15.5, 18, 21, 25.5, 33, 50, 100])
DIRECTIONS = 12
"""Directions of the wave vector, evenly spaced from east through north."""
CELL_KM = 0.25
RADIUS = 480
"""The table ends this many cells from its centre."""
SIDE = 2 * RADIUS + 1
FREQUENCIES = (np.arange(96) + 0.5) / 240
"""Cycles per km along either axis."""


@cache
def _waves() -> tuple[np.ndarray, np.ndarray]:
    """Return cosines and sines, each (RADIUS + 1, frequencies), from the table's centre outwards.

    They fade under Bohman's window, an autocorrelation, which keeps the table positive definite.
    """
    out = np.linspace(0, 1, RADIUS + 1)[:, None]
    envelope = (1 - out) * np.cos(np.pi * out) + np.sin(np.pi * out) / np.pi
    waves = envelope * np.exp(2j * np.pi * out * RADIUS * CELL_KM * FREQUENCIES)
    return waves.real.astype(np.float32), waves.imag.astype(np.float32)


@cache
def _sectors() -> sparse.csr_array:
    """Return how each band and direction spreads a unit of variance over the wave vectors.

    The shape is (bands * directions, 2 * frequencies²): the north-east quadrant, then its mirror.
    """
    east, north = np.meshgrid(FREQUENCIES, FREQUENCIES, indexing="ij")
    knots = np.log([2.5, *WAVELENGTHS_KM])
    wavelength = np.tile(-np.log(np.hypot(east, north)).ravel(), 2)
    angle = np.concatenate([np.arctan2(north, side * east).ravel() for side in (1, -1)])
    ring, outer = np.divmod(np.interp(wavelength, knots, np.arange(len(knots))), 1)
    wedge, next_wedge = np.divmod(angle * DIRECTIONS / np.pi, 1)
    rows, shares = [], []
    for band, turn in np.ndindex(2, 2):
        rows.append((ring + band) * DIRECTIONS + (wedge + turn) % DIRECTIONS)
        shares.append((outer if band else 1 - outer) * (next_wedge if turn else 1 - next_wedge))
    places = np.concatenate(rows).astype(int), np.tile(np.arange(len(angle)), 4)
    sectors = sparse.csr_array((np.concatenate(shares), places))[DIRECTIONS:-DIRECTIONS]
    return sparse.diags_array(1 / sectors.sum(axis=1)) @ sectors


def covariance_table(spectrum: np.ndarray) -> np.ndarray:
    """Return the flat table in mGal² for variances (bands, directions); see `table_index`."""
    cos, sin = _waves()
    east, west = (spectrum.ravel() @ _sectors()).astype(np.float32).reshape(2, len(FREQUENCIES), -1)
    even, odd = cos @ (east + west) @ cos.T, sin @ (west - east) @ sin.T
    table = np.empty((SIDE, SIDE), np.float32)
    table[RADIUS:, RADIUS:] = table[RADIUS::-1, RADIUS::-1] = even + odd
    table[RADIUS:, RADIUS::-1] = table[RADIUS::-1, RADIUS:] = even - odd
    return table.ravel()


def sector_sums(weights: np.ndarray) -> np.ndarray:
    """Sum a flat table of weights against each band and direction's own table of correlation.

    The weights must be the same at opposite offsets.
    """
    half, (cos, sin) = weights.reshape(SIDE, SIDE)[RADIUS:], _waves()
    north, south = half[:, RADIUS:], half[:, RADIUS::-1]
    both = north + south
    both[0] /= 2
    both[:, 0] /= 2
    even, odd = cos.T @ both @ cos, sin.T @ (north - south) @ sin
    return (_sectors() @ np.ravel([even - odd, even + odd])).reshape(-1, DIRECTIONS) * 2


def snap(xy: np.ndarray) -> np.ndarray:
    """Return the nearest cells to points (n, 2) in km."""
    return np.rint(xy / CELL_KM).astype(np.int32)


def table_index(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return where the offsets between cells (m, 2) and (n, 2) lie in the table, shape (m, n)."""
    east, north = (
        np.subtract.outer(first[:, axis].copy(), second[:, axis].copy()) for axis in (0, 1)
    )
    index = east.clip(-RADIUS, RADIUS, out=east)
    index *= SIDE
    index += north.clip(-RADIUS, RADIUS, out=north)
    return np.add(index, SIDE**2 // 2, dtype=np.intp)
