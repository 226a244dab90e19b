"""A cruise's offset and slow drift against a field that is right at long wavelengths."""

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

BINS_PER_SIGMA = 20
PRIOR_WEIGHT = 0.02
"""Pulls the drift to zero where a window holds only a few readings."""


def slow_level(
    along_km: np.ndarray, misfit: np.ndarray, use: np.ndarray, drift_km: float | None
) -> tuple[float, np.ndarray]:
    """Return the offset, and the drift (n,) about it, of `misfit` (n,), all in mGal.

    Only readings in `use` count. The drift is a robust Gaussian mean along the track with
    sigma `drift_km`, or zero if that is None. Bins of equal length count equally, so time spent
    on station has no more weight than time under way.
    """
    use = use & np.isfinite(misfit)
    if not use.any():
        return 0.0, np.zeros(misfit.shape)
    if drift_km is None:
        return float(np.median(misfit[use])), np.zeros(misfit.shape)
    position = along_km / drift_km * BINS_PER_SIGMA
    medians = pd.Series(misfit[use]).groupby(position[use].round().astype(int)).median()
    offset, bins = float(medians.median()), medians.index.to_numpy()
    values = medians.to_numpy() - offset
    weight, weighted = np.zeros((2, int(position.max()) + 2))
    weight[bins] = 1
    for _ in range(4):
        weighted[bins] = weight[bins] * values
        total, count = gaussian_filter1d([weighted, weight], BINS_PER_SIGMA, mode="constant")
        drift = total / (count + PRIOR_WEIGHT)
        error = np.abs(values - drift[bins])
        knee = max(3 * float(np.median(error)), 1.0)
        weight[bins] = knee / np.maximum(error, knee)
    return offset, np.interp(position, np.arange(drift.size), drift)
