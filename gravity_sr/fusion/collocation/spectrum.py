"""The signal's covariance as a table of offsets, from its variance by wavelength and direction.

Once the satellite has taken the long wavelengths, what is left has a covariance with a negative
lobe, and on a ridge it is far longer along the fabric than across. A free two-dimensional spectrum
holds both. Positions are snapped to the table's cells, so any such table is positive definite.
"""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.signal.windows import bohman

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
    """Return cosines and sines, each (SIDE, frequencies), that fade to zero at the table's edge.

    Bohman's window is an autocorrelation, so it keeps the table positive definite.
    """
    km = np.arange(-RADIUS, RADIUS + 1)[:, None] * CELL_KM
    envelope = bohman(SIDE)[:, None]
    phase = 2 * np.pi * km * FREQUENCIES
    return envelope * np.cos(phase), envelope * np.sin(phase)


@cache
def _sectors() -> sparse.csr_array:
    """Return how each band and direction spreads a unit of variance over the wave vectors.

    The shape is (bands * directions, 2 * frequencies²): the north-east quadrant, then its mirror.
    """
    east, north = np.meshgrid(FREQUENCIES, FREQUENCIES, indexing="ij")
    knots = np.log([2.5, *WAVELENGTHS_KM])
    wavelength = np.tile(-np.log(np.hypot(east, north)).ravel(), 2)
    rings = np.array([np.interp(wavelength, knots, hat) for hat in np.eye(len(knots))[1:]])
    angle = np.concatenate([np.arctan2(north, side * east).ravel() for side in (1, -1)])
    angles = np.arange(DIRECTIONS) * np.pi / DIRECTIONS
    wedges = np.array([np.interp(angle, angles, hat, period=np.pi) for hat in np.eye(DIRECTIONS)])
    sectors = (rings[:, None] * wedges).reshape(-1, len(angle))
    return sparse.csr_array(sectors / sectors.sum(axis=1, keepdims=True))


def covariance_table(spectrum: np.ndarray) -> np.ndarray:
    """Return the flat table in mGal² for variances (bands, directions); see `table_index`."""
    cos, sin = _waves()
    east, west = (spectrum.ravel() @ _sectors()).reshape(2, len(FREQUENCIES), -1)
    return (
        np.hstack([cos @ (east + west), sin @ (west - east)]) @ np.vstack([cos.T, sin.T])
    ).ravel()


def sector_sums(weights: np.ndarray) -> np.ndarray:
    """Sum a flat table of weights against each band and direction's own table of correlation."""
    even, odd = (wave.T @ weights.reshape(SIDE, SIDE) @ wave for wave in _waves())
    return (_sectors() @ np.ravel([even - odd, even + odd])).reshape(-1, DIRECTIONS)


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
