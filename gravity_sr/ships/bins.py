"""Readings grouped by distance, so that neither the logging rate nor a stop gives weight."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gravity_sr.geometry import KM_PER_DEGREE


def bin_numbers(readings: pd.DataFrame, km: float) -> np.ndarray:
    """Number each reading's bin from 0, cruise by cruise in the order sailed, shape (n,).

    A bin is `km` of one track, so two passes over a place stay apart. Where readings are
    `gridded` it is a square of that side, counted from the cruise's first reading.
    """
    cruise, gridded = pd.factorize(readings["cruise"])[0], readings["gridded"].to_numpy(bool)
    first, second = np.floor(readings["along_km"].to_numpy() / km + 1e-6), np.zeros(len(cruise))
    if gridded.any():
        places = readings[["lon", "lat"]].to_numpy()
        origin = places[np.unique(cruise, return_index=True)[1]][cruise]
        east, north = ((places - origin + 180) % 360 - 180).T * KM_PER_DEGREE / km
        first = np.where(gridded, np.floor(north + 0.5), first)
        second = gridded * np.floor(east * np.cos(np.radians(places[:, 1])) + 0.5)
    keys = pd.DataFrame({"cruise": cruise, "first": first, "second": second})
    return keys.groupby(list(keys)).ngroup().to_numpy()


def mean_by(member: np.ndarray, values: ArrayLike) -> np.ndarray:
    """Average values (n,) or (n, k) within each bin."""
    values = np.asarray(values, float)
    if values.ndim > 1:
        return np.column_stack([mean_by(member, column) for column in values.T])
    return np.bincount(member, values) / np.bincount(member)


def first_rows(member: np.ndarray) -> np.ndarray:
    """Return the first reading of each bin."""
    return np.unique(member, return_index=True)[1]


def shares(member: np.ndarray) -> np.ndarray:
    """Return each reading's share of its bin, (n,): its weight by distance sailed."""
    return 1 / np.bincount(member)[member]
