"""Fit the covariance by maximum likelihood on disjoint blocks of samples."""

from collections.abc import Iterator

import numpy as np
from pandas.util import hash_array

from gravity_sr.fusion.collocation.covariance import Covariance, Pairs
from gravity_sr.fusion.collocation.evidence import (
    update_errors,
    update_factors,
    update_spectrum,
    weigh,
)
from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.spectrum import DIRECTIONS, WAVELENGTHS_KM

BLOCK_SAMPLES = 400
MOST_BLOCKS = 28
"""The spectrum and the errors come from this many blocks at most; local factors from all."""
UNIFORM_ROUNDS, LOCAL_ROUNDS = 12, 3
"""The spectrum is settled before the roughness, so that it is that of the places with most signal.

Fitted together, it follows the plains, and their long waves then overshoot on a scarp.
"""
BAND_START = np.interp(WAVELENGTHS_KM, [3, 10, 20, 50], [0.02, 0.08, 0.08, 0.005])
LONG_START = 0.25
ERROR_START = np.array([0.05, 0.03, 0.03, 0.03, 0.05, 0.15, 0.1, 0.1])
"""Shares of the residual's variance in each ship error, from which the fit starts."""


def split_blocks(xy: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Cut the rows into compact blocks, BLOCK_SAMPLES at most.

    Each cut is at the roundest number near the middle, so a few samples more or fewer move none.
    """
    if len(rows) <= BLOCK_SAMPLES:
        return [rows]
    metres = np.rint(1000 * xy[rows, np.ptp(xy[rows], axis=0).round(3).argmax()]) + 2**30
    low, high = np.quantile(metres, [0.38, 0.62]).astype(int).tolist()
    bits = max((low ^ high).bit_length() - 1, 0)
    before = metres < high >> bits << bits if bits else np.arange(len(rows)) < len(rows) // 2
    return split_blocks(xy, rows[before]) + split_blocks(xy, rows[~before])


def all_blocks(samples: Samples) -> Iterator[Pairs]:
    """Yield the pairs of one block at a time, which together hold every sample once."""
    return (Pairs.of(samples, rows) for rows in split_blocks(samples.xy, np.arange(len(samples))))


def fit_covariance(samples: Samples, residual: np.ndarray, stated: np.ndarray) -> Covariance:
    """Return the covariance of `residual` (n,), ship minus prior in mGal.

    `stated` (cruises, errors) holds the variances that are known, and NaN for those to fit.
    """
    free = np.isnan(stated)
    every = split_blocks(samples.xy, np.arange(len(samples)))
    corners = np.array([samples.xy[rows].min(axis=0) // 16 for rows in every]) @ [1, 1000]
    chosen = np.argsort(hash_array(corners), kind="stable")[:MOST_BLOCKS]
    blocks = [Pairs.of(samples, every[index]) for index in chosen]
    covariance = _start(residual, samples.prior_error, stated)
    for _ in range(UNIFORM_ROUNDS):
        evidence = weigh(blocks, covariance, residual)
        covariance = update_spectrum(update_errors(covariance, evidence, free), evidence)
    for _ in range(LOCAL_ROUNDS):
        evidence = weigh(
            blocks if len(blocks) == len(every) else all_blocks(samples), covariance, residual
        )
        covariance = update_factors(
            update_errors(covariance, evidence, free), evidence, samples, free
        )
    return covariance


def _start(residual: np.ndarray, prior_error: np.ndarray, stated: np.ndarray) -> Covariance:
    """Start any excess over the prior's error as both long waves and ship error.

    The fit is slow to move variance from one to the other, so neither may start far behind.
    """
    spread, ones = np.clip(np.mean(residual**2), 1.0, 100.0), np.ones(len(residual))
    excess = max(spread / np.mean(prior_error**2) - 1, 0)
    bands = BAND_START / BAND_START.sum() + excess * LONG_START * (WAVELENGTHS_KM >= 50)
    spectrum = np.outer(bands, np.full(DIRECTIONS, 1 / DIRECTIONS))
    errors = np.where(np.isnan(stated), spread * ERROR_START, stated)
    return Covariance(spectrum, errors, Roughness.uniform(), ones, ones)


def blind_roughness(covariance: Covariance, samples: Samples, residual: np.ndarray) -> np.ndarray:
    """Return the factor on the signal's variance at each sample, fitted without its group.

    A roughness fitted on a withheld stretch already knows how large the misfit there will be.
    """
    energy, freedom = weigh(all_blocks(samples), covariance, residual).signal
    factor = np.ones(len(samples))
    for group in np.unique(samples.group):
        out = samples.group == group
        roughness = Roughness.estimate(samples.xy, energy * ~out, freedom * ~out)
        factor[out] = roughness.at(samples.xy[out])
    return factor
