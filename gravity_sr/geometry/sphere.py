"""Distances on a spherical Earth."""

from collections.abc import Iterable, Iterator
from math import dist

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

RADIUS_KM = 6371.0
KM_PER_DEGREE = RADIUS_KM * np.pi / 180
DISTANCE_CAP_KM = 100.0
"""Distances to the nearest ship are given up to this."""
JITTER_KM = 0.25
"""A ship that stays this close to one place has stopped, however its fixes scatter."""


def cartesian_km(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Return Earth-centred positions in km, shape (..., 3), for degrees that broadcast."""
    lam, phi = np.radians(np.asarray(lon, float)), np.radians(np.asarray(lat, float))
    axes = np.broadcast_arrays(np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi))
    return RADIUS_KM * np.stack(axes, axis=-1)


def along_track_km(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Return the distance sailed from the first of n positions, in km, shape (n,).

    It is summed between waypoints at least JITTER_KM apart, so a ship on station sails nowhere.
    """
    position = cartesian_km(lon, lat)
    return np.fromiter(_sailed(*(axis.copy().data for axis in position.T)), float, len(position))


def _sailed(*axes: Iterable[float]) -> Iterator[float]:
    waypoint, passed, since = None, 0.0, 0.0
    for here in zip(*axes, strict=True):
        km = dist(here, waypoint := waypoint or here)
        if km >= JITTER_KM:
            waypoint, passed, since = here, passed + km, 0.0
        elif km > since:
            since = km
        yield passed + since


def nearest_km(targets: np.ndarray, sources: np.ndarray, cap_km: float) -> np.ndarray:
    """Return km from each of `targets` (..., 3) to the nearest of `sources` (n, 3), capped."""
    return np.minimum(KDTree(sources).query(targets, distance_upper_bound=cap_km)[0], cap_km)
