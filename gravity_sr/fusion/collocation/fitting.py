"""Fit the covariance by maximum likelihood on disjoint blocks of samples."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gravity_sr.fusion.collocation.covariance import Covariance, Pairs
from gravity_sr.fusion.collocation.evidence import (
    Evidence,
    update_errors,
    update_factors,
    update_spectrum,
    weigh,
)
from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.spectrum import DIRECTIONS, WAVELENGTHS_KM

BLOCK_SAMPLES = 360
MOST_BLOCKS = 28
"""The spectrum and the errors come from this many blocks at most; local factors from all."""
UNIFORM_ROUNDS, LOCAL_ROUNDS = 12, 3
"""The spectrum is settled before the roughness, so that it is that of the places with most signal.

Fitted together, it follows the plains, and their long waves then overshoot on a scarp.
"""
BAND_START = np.interp(WAVELENGTHS_KM, [3, 10, 20, 50], [0.02, 0.08, 0.08, 0.005])
ERROR_START = np.array([0.05, 0.03, 0.03, 0.03, 0.05, 0.15, 0.15, 0.1, 0.1])
"""Shares of the residual's variance from which the fit starts."""
TRUST_SIGMA = 0.4
LEAST_LOG_RATIO = 7.0
LOG_RATIO_PER_SAMPLE = 0.03
METER_KM = 12.0
"""A gravimeter's filtered noise lies mostly at shorter wavelengths than this."""
LANDMARK = 4.0
"""A place whose variance is this many times the median is a feature, whatever the rest is."""


def split_blocks(xy: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Cut the rows into compact blocks of equal size, BLOCK_SAMPLES at most."""
    count = -(-len(rows) // BLOCK_SAMPLES)
    if count <= 1:
        return [rows]
    axis = np.ptp(xy[rows], axis=0).round(3).argmax()
    ordered = rows[np.argsort(xy[rows, axis].round(3), kind="stable")]
    cut = len(rows) * (count // 2) // count
    return split_blocks(xy, ordered[:cut]) + split_blocks(xy, ordered[cut:])


def all_blocks(samples: Samples) -> Iterator[Pairs]:
    """Yield the pairs of one block at a time, which together hold every sample once."""
    return (Pairs.of(samples, rows) for rows in split_blocks(samples.xy, np.arange(len(samples))))


def fit_covariance(
    samples: Samples, residual: np.ndarray, guide: np.ndarray, stated: np.ndarray
) -> tuple[Covariance, float]:
    """Return the covariance of `residual` + share * `guide`, and that share, within 0..1.

    With ship minus prior as the residual and prior minus satellite as the guide, the share is how
    much of the prior's correction the ships reject. `stated` (cruises, errors) holds the variances
    that are known, and NaN for those to fit. The spectrum is zero where ship error alone explains
    the samples about as well.
    """
    free = np.isnan(stated)
    every = split_blocks(samples.xy, np.arange(len(samples)))
    chosen = np.linspace(0, len(every) - 1, min(len(every), MOST_BLOCKS)).round().astype(int)
    blocks = [Pairs.of(samples, every[index]) for index in chosen]

    def improve(
        covariance: Covariance, share: float, rounds: int, local: bool = False
    ) -> tuple[Covariance, float, float]:
        for _ in range(rounds):
            evidence = weigh(blocks, covariance, residual + share * guide, guide)
            covariance = update_errors(covariance, evidence, free)
            if local:
                covariance = update_factors(covariance, evidence, samples, free)
            else:
                covariance = update_spectrum(covariance, evidence)
            share = _update_share(share, evidence)
        return covariance, share, evidence.log_likelihood

    uniform, share, likelihood = improve(_start(residual, stated), 0.0, UNIFORM_ROUNDS)
    covariance, share, _ = improve(uniform, share, LOCAL_ROUNDS, local=True)
    if needed := _evidence_needed(covariance, samples.xy[np.concatenate([b.rows for b in blocks])]):
        silent = replace(uniform, spectrum=np.zeros_like(uniform.spectrum))
        silent, silent_share, silent_likelihood = improve(silent, share, UNIFORM_ROUNDS // 2)
        if likelihood - silent_likelihood < needed:
            return silent, silent_share
    if len(blocks) < len(every):
        covariance = rescale(covariance, samples, residual + share * guide, stated)
    return covariance, share


def _evidence_needed(covariance: Covariance, xy: np.ndarray) -> float:
    """Return the log-likelihood by which the signal must beat ship error alone; 0 for no test.

    A signal with the spectrum of a meter's noise needs far more, because a misfit in the shape
    of that noise would win it a little at every sample.
    """
    bands, factor = covariance.spectrum.sum(axis=1), covariance.roughness.at(xy)
    errors = covariance.errors[:, :-1].sum(axis=1).min()
    if factor.max() > LANDMARK * np.median(factor):
        return 0.0
    if bands[WAVELENGTHS_KM > METER_KM].sum() < 0.4 * bands.sum():
        return LEAST_LOG_RATIO + LOG_RATIO_PER_SAMPLE * len(xy)
    return LEAST_LOG_RATIO if bands.sum() < 3 * errors else 0.0


def _start(residual: np.ndarray, stated: np.ndarray) -> Covariance:
    spread, ones = np.clip(np.mean(residual**2), 1.0, 100.0), np.ones(len(residual))
    spectrum = np.outer(spread * BAND_START, np.full(DIRECTIONS, 1 / DIRECTIONS))
    errors = np.where(np.isnan(stated), spread * ERROR_START, stated)
    return Covariance(spectrum, errors, Roughness.uniform(), ones, ones)


def _update_share(share: float, evidence: Evidence) -> float:
    """Solve the guide's normal equation, with a prior that the share is near zero."""
    pull, precision = evidence.slope
    return float(np.clip((share * precision - pull) / (precision + TRUST_SIGMA**-2), 0, 1))


def _weigh_all(covariance: Covariance, samples: Samples, residual: np.ndarray) -> Evidence:
    return weigh(all_blocks(samples), covariance, residual, np.zeros(len(samples)))


def rescale(
    covariance: Covariance, samples: Samples, residual: np.ndarray, stated: np.ndarray
) -> Covariance:
    """Fit the local factors to another set of samples, keeping the spectrum and the errors."""
    ones = np.ones(len(samples))
    covariance = replace(covariance, bursts=ones, spikes=ones)
    for _ in range(LOCAL_ROUNDS):
        evidence = _weigh_all(covariance, samples, residual)
        covariance = update_factors(covariance, evidence, samples, np.isnan(stated))
    return covariance


def blind_variance(covariance: Covariance, samples: Samples, residual: np.ndarray) -> np.ndarray:
    """Return the signal's variance at each sample, with a roughness that has not seen its stretch.

    A roughness fitted on a withheld stretch already knows how large the misfit there will be.
    """
    energy, freedom = _weigh_all(covariance, samples, residual).signal
    factor = np.ones(len(samples))
    for group in range(5):
        out = samples.stretch % 5 == group
        factor[out] = Roughness.estimate(samples.xy, energy * ~out, freedom * ~out).at(
            samples.xy[out]
        )
    return covariance.spectrum.sum() * factor
