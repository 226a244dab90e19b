"""Square windows of equal km, cut from the 1′ lattice, whose cells narrow towards the poles."""

from functools import lru_cache

import numpy as np
from scipy.ndimage import distance_transform_edt

from gravity_sr.geometry.interpolation import interpolation_matrix

LEAST_ASPECT = 0.05


def aspect(lat: float) -> float:
    """Return a cell's width over its height at that latitude in degrees."""
    return max(float(np.cos(np.radians(lat))), LEAST_ASPECT)


@lru_cache(256)
def equal_km_columns(side: int, lat: float) -> tuple[int, np.ndarray]:
    """Return `reach` and M (2 reach, side), so that rows @ M are `side` cells of equal km.

    The rows hold `reach` lattice columns either side of the window's centre, a cell edge.
    """
    offsets = (np.arange(side) + 0.5 - side / 2) / aspect(lat)
    reach = int(offsets[-1]) + 4
    return reach, interpolation_matrix(offsets + reach - 0.5, 2 * reach).T


def filled(values: np.ndarray) -> np.ndarray:
    """Return a grid whose NaN cells take the nearest value, or 0 if it has none."""
    missing = np.isnan(values)
    if not missing.any():
        return values.copy()
    if missing.all():
        return np.zeros_like(values)
    rows, columns = (np.flatnonzero(~missing.all(axis=axis)) for axis in (1, 0))
    box = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    if not missing[box].any():  # Only a grid's edge, as most are.
        margins = [(part.start, n - part.stop) for part, n in zip(box, values.shape, strict=True)]
        return np.pad(values[box], margins, "edge")
    nearest = distance_transform_edt(missing, return_distances=False, return_indices=True)
    return values[tuple(nearest)]


def smoothstep(x: np.ndarray) -> np.ndarray:
    """Rise from 0 at x = 0 to 1 at x = 1, with no jump in slope or curvature."""
    x = np.clip(x, 0, 1)
    return x**3 * (10 + x * (6 * x - 15))
