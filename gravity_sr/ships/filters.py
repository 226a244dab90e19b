"""The two outlier rules of the SDRL paper (section 2.2), applied to one cruise.

Every statistic takes a `weight` (n,), so that it is by distance sailed.
"""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

LEAST_SIGMA_MGAL = 0.5
"""Rounding in a very quiet record must not count as an outlier."""

TREND_KM = 100.0
BINS_PER_SIGMA = 20
TREND_PRIOR = 0.02
"""Pulls the trend to the cruise's median where a window holds only a few readings."""


def window_outliers(
    lon: np.ndarray, lat: np.ndarray, faa: np.ndarray, weight: np.ndarray, sigmas: float = 5
) -> np.ndarray:
    """Flag readings (n,) more than `sigmas` deviations from the mean of their 1° window."""
    window = pd.factorize(np.floor(lat) * 360 + np.floor(lon) % 360)[0]

    def mean(values: np.ndarray) -> np.ndarray:
        return (np.bincount(window, weight * values) / np.bincount(window, weight))[window]

    departure = faa - mean(faa)
    return np.abs(departure) > sigmas * np.fmax(np.sqrt(mean(departure**2)), LEAST_SIGMA_MGAL)


def deviation(departure: np.ndarray, weight: np.ndarray) -> float:
    """Return the RMS of departures (n,) in mGal, less gross blunders, which would hide others."""
    size = np.abs(departure)
    median = float(np.quantile(size, 0.5, weights=weight, method="inverted_cdf"))
    sound = size <= 8 * max(1.4826 * median, LEAST_SIGMA_MGAL)
    return max(float(np.sqrt(np.average(size**2, weights=weight * sound))), LEAST_SIGMA_MGAL)


def detrended(along_km: np.ndarray, misfit: np.ndarray, use: np.ndarray) -> np.ndarray:
    """Return `misfit` (n,) in mGal about a robust Gaussian mean of those in `use`.

    This rough level serves to spot outliers. It takes in broad geology too, so it is never
    removed from a reading. Readings of a grid, all at km 0, lose their median.
    """
    position = along_km / TREND_KM * BINS_PER_SIGMA
    medians = pd.Series(misfit[use]).groupby(position[use].round().astype(int)).median()
    offset, bins = float(medians.median()), medians.index.to_numpy()
    values = medians.to_numpy() - offset
    weight, weighted = np.zeros((2, int(position.max()) + 2))
    weight[bins] = 1
    for _ in range(4):
        weighted[bins] = weight[bins] * values
        total, count = gaussian_filter1d([weighted, weight], BINS_PER_SIGMA, mode="constant")
        trend = total / (count + TREND_PRIOR)
        error = np.abs(values - trend[bins])
        knee = max(3 * float(np.median(error)), 1.0)
        weight[bins] = knee / np.maximum(error, knee)
    return misfit - offset - np.interp(position, np.arange(trend.size), trend)
