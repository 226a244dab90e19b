"""The six metrics of the SDRL paper's tables, on patches scaled to [0, 1].

The paper names them without formulas. Each is taken per patch and then averaged, which its
tables imply: their PSNR is above 10 log10(1 / MSE) of their mean MSE.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import ndimage

from gravity_sr.evaluation.statistics import number, stretch_numbers

WINDOW = 7
LEAST_LABELS = 5
"""A window or stretch with fewer labelled values has no SSIM."""

LEAST_MSE = 1e-10
"""Holds a perfect patch's PSNR at 100 dB, so that a mean exists."""


def image_metrics(predicted: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> dict:
    """Return patches, psnr, snr (dB), ssim, mse, mae and mre for stacks (..., rows, columns).

    Only cells where `mask` is set count, and the others may hold anything. SSIM is averaged
    over 7 × 7 windows centred on labelled cells; on a full mask it equals scikit-image's.
    """
    shape = (-1, *np.shape(truth)[-2:])
    mask = (np.asarray(mask) > 0).reshape(shape)
    predicted, truth = np.reshape(predicted, shape), np.reshape(truth, shape)
    ssim = [_windowed_ssim(*patch) for patch in zip(predicted, truth, mask, strict=True)]
    return _six(np.nonzero(mask)[0], predicted[mask], truth[mask], np.array(ssim))


def stretch_metrics(table: pd.DataFrame, method: str) -> dict:
    """Return the same for readings: a stretch is a patch, and a single SSIM window.

    A stretch is scaled by the range of its ship and satellite values, alike for all methods.
    """
    table = table[table[method].notna()]
    stretch = stretch_numbers(table)
    values = table[["observed", "satellite"]].groupby(stretch)
    low = values.min().to_numpy(float).min(axis=1)
    span = values.max().to_numpy(float).max(axis=1) - low
    usable = ((np.bincount(stretch) >= LEAST_LABELS) & (span > 0))[stretch]
    patch = stretch[usable]
    predicted, truth = (
        (table[name].to_numpy(float)[usable] - low[patch]) / span[patch]
        for name in (method, "observed")
    )
    ssim = _ssim(predicted, truth, lambda terms: np.bincount(patch, terms))
    return _six(patch, predicted, truth, ssim)


def _six(patch: np.ndarray, predicted: np.ndarray, truth: np.ndarray, ssim: np.ndarray) -> dict:
    truth = truth.astype(float)
    error = predicted - truth
    terms = {"mse": error**2, "mae": np.abs(error), "power": truth**2, "size": np.abs(truth)}
    mean = pd.DataFrame(terms).groupby(patch).mean()
    noise, signal = mean.mse.clip(lower=LEAST_MSE), mean[["power", "size"]].where(mean.power > 0)
    per_patch = {
        "psnr": -10 * np.log10(noise),
        "snr": 10 * np.log10(signal.power / noise),
        "ssim": pd.Series(ssim, dtype=float),
        "mse": mean.mse,
        "mae": mean.mae,
        "mre": mean.mae / signal["size"],
    }
    return {"patches": len(mean)} | {name: number(v.mean()) for name, v in per_patch.items()}


def _windowed_ssim(predicted: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    inner = (slice(WINDOW // 2, -(WINDOW // 2)),) * 2

    def total(terms: np.ndarray) -> np.ndarray:
        means = ndimage.uniform_filter(np.where(mask, terms, 0), WINDOW)
        return WINDOW**2 * means[inner][mask[inner]]

    return pd.Series(_ssim(predicted.astype(float), truth.astype(float), total)).mean()


def _ssim(x: np.ndarray, y: np.ndarray, total: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Return SSIM (Wang et al. 2004, equation 13) in each window that `total` sums over."""
    count = np.round(total(np.ones_like(x)))
    count = np.where(count >= LEAST_LABELS, count, np.nan)
    mean_x, mean_y = total(x) / count, total(y) / count
    squared_means = mean_x**2 + mean_y**2
    variances = np.maximum(total(x**2 + y**2) - count * squared_means, 0) / (count - 1)
    covariance = (total(x * y) - count * mean_x * mean_y) / (count - 1)
    brightness = (2 * mean_x * mean_y + 0.01**2) / (squared_means + 0.01**2)
    return brightness * (2 * covariance + 0.03**2) / (variances + 0.03**2)
