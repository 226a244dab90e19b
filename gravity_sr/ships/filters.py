"""The two outlier rules of the SDRL paper (section 2.2), applied to one cruise."""

import numpy as np
import pandas as pd

LEAST_SIGMA_MGAL = 0.5
"""Rounding in a very quiet record must not count as an outlier."""


def window_outliers(
    lon: np.ndarray, lat: np.ndarray, faa: np.ndarray, sigmas: float = 5
) -> np.ndarray:
    """Flag readings (n,) more than `sigmas` deviations from the mean of their 1° window."""
    windows = pd.Series(faa).groupby(np.floor(lat) * 360 + np.floor(lon) % 360)
    sigma = np.fmax(windows.transform("std").to_numpy(), LEAST_SIGMA_MGAL)
    return np.abs(faa - windows.transform("mean").to_numpy()) > sigmas * sigma


def reference_outliers(departure: np.ndarray, sigmas: float = 3) -> np.ndarray:
    """Flag departures (n,) of ship from reference, in mGal, beyond `sigmas` deviations.

    `departure` is already centred on the cruise's own level. Gross blunders are left out of the
    deviation, so that they cannot hide smaller ones. NaN is never flagged.
    """
    size = np.abs(departure)
    known = size[np.isfinite(size)]
    if not known.size:
        return np.zeros(size.shape, bool)
    gross = 8 * max(1.4826 * float(np.median(known)), LEAST_SIGMA_MGAL)
    sigma = float(np.sqrt(np.mean(known[known <= gross] ** 2)))
    return size > sigmas * max(sigma, LEAST_SIGMA_MGAL)
