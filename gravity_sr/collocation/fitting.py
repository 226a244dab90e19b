"""Fit the covariance by maximum likelihood on disjoint blocks of samples.

Each variance is multiplied by the energy that its part explains over the degrees of freedom that
it takes: the fixed point at which the likelihood is stationary. A few degrees of freedom of prior
settle what the data cannot.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gravity_sr.collocation import kernels
from gravity_sr.collocation.covariance import Covariance, Pairs, System
from gravity_sr.collocation.kernels import FAST, LAGS, SLOW, STEPS, WAVELENGTHS_KM, WHITE
from gravity_sr.collocation.roughness import Roughness
from gravity_sr.collocation.samples import Samples

BLOCK_SAMPLES = 320
MOST_BLOCKS = 32
ROUNDS = 16
UNIFORM_ROUNDS = 4
LOCAL_ROUNDS = 4
BAND_PRIOR = np.interp(WAVELENGTHS_KM, [20, 160], [0.5, 3.0])
"""Degrees of freedom. Long waves need more evidence: there, ships err more than satellites."""
BAND_PULL = 0.3
BAND_START = np.interp(WAVELENGTHS_KM, [3, 10, 20, 50], [0.02, 0.08, 0.08, 0.005])
ERROR_START = np.array([0.05, 0.02, 0.05, 0.15, 0.15, 0.1, 0.1])
ERROR_PRIOR = 2.0
BURST_SAMPLES = 6.0
BURST_PRIOR = 4.0
SPIKE_PRIOR = 4.0
TRUST_SIGMA = 0.4


@dataclass(frozen=True)
class Evidence:
    """Energy and degrees of freedom, stacked on the first axis, for each part of the covariance."""

    bands: np.ndarray
    errors: np.ndarray
    signal: np.ndarray
    bursts: np.ndarray
    spikes: np.ndarray
    slope: np.ndarray
    """The two sides of the normal equation for the guide's coefficient."""


def split_blocks(xy: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Cut the rows into compact blocks of equal size, BLOCK_SAMPLES at most."""
    count = -(-len(rows) // BLOCK_SAMPLES)
    if count <= 1:
        return [rows]
    axis = np.ptp(xy[rows], axis=0).round(3).argmax()
    ordered = rows[np.argsort(xy[rows, axis], kind="stable")]
    cut = len(rows) * (count // 2) // count
    return split_blocks(xy, ordered[:cut]) + split_blocks(xy, ordered[cut:])


def weigh(
    blocks: Iterable[Pairs], covariance: Covariance, residual: np.ndarray, guide: np.ndarray
) -> Evidence:
    """Solve each block, and total what each part of the covariance explains."""
    curve, by_step = covariance.curve(), np.zeros((2, STEPS))
    errors, slope = np.zeros((2, *covariance.errors.shape)), np.zeros(2)
    signal, bursts, spikes = np.zeros((3, 2, len(residual)))
    for pairs in blocks:
        rows, present = pairs.rows, np.unique(pairs.cruise)
        system = System.build(pairs, covariance, curve)
        inverse = system.inverse()
        alpha = inverse @ residual[rows]
        slope += guide[rows] @ alpha, guide[rows] @ inverse @ guide[rows]
        burst = np.sqrt(covariance.bursts[rows])
        amplitudes, gusts = np.outer(system.amplitude, system.amplitude), np.outer(burst, burst)
        for side, matrix in enumerate((np.outer(alpha, alpha), inverse)):
            by_step[side] += np.bincount(pairs.step.ravel(), (matrix * amplitudes).ravel(), STEPS)
            for part, weights in ((FAST, matrix * gusts), (SLOW, matrix)):
                size = 2 * LAGS * len(present)
                by_lag = np.bincount(pairs.lag.ravel(), weights.ravel(), size)[:size]
                errors[side, present, part] += (
                    by_lag.reshape(len(present), -1) @ kernels.error_table()[part].T
                )
            np.add.at(
                errors[side, :, WHITE], pairs.cruise, matrix.diagonal() * covariance.spikes[rows]
            )
            signal[side, rows] = np.einsum("ij,ij->i", matrix, system.signal)
            bursts[side, rows] = np.einsum("ij,ij->i", matrix, system.fast)
            spikes[side, rows] = matrix.diagonal() * system.white
        signal[0, rows] *= system.amplitude**2
    bursts[0] *= covariance.bursts
    spikes[0] *= covariance.spikes
    bands = np.maximum(by_step @ kernels.band_table().T, 0) * covariance.bands
    return Evidence(bands, np.maximum(errors, 0) * covariance.errors, signal, bursts, spikes, slope)


def update_variances(covariance: Covariance, evidence: Evidence, free: np.ndarray) -> Covariance:
    """Take one step on the bands, and on the errors that are `free`."""
    energy, freedom = evidence.bands
    neighbours = np.convolve(covariance.bands, [0.5, 0, 0.5], "same")
    bands = (covariance.bands * energy + BAND_PRIOR * BAND_PULL * neighbours) / (
        freedom + BAND_PRIOR
    )
    energy, freedom = evidence.errors * free
    energy = energy * covariance.errors
    typical = (energy.sum(axis=0) + 0.1) / (freedom.sum(axis=0) + 0.5)
    errors = (energy + ERROR_PRIOR * typical) / (freedom + ERROR_PRIOR)
    return replace(covariance, bands=bands, errors=np.where(free, errors, covariance.errors))


def update_factors(
    covariance: Covariance, evidence: Evidence, samples: Samples, free: np.ndarray
) -> Covariance:
    """Take one step on the roughness, the bursts and the spikes."""
    bursts = np.ones(len(samples))
    for cruise in np.flatnonzero(free[:, FAST].all(axis=1)):
        rows = samples.cruise == cruise
        near = gaussian_filter1d(evidence.bursts[:, rows], BURST_SAMPLES, mode="constant")
        energy, freedom = np.maximum(near, 0) * BURST_SAMPLES * np.sqrt(2 * np.pi)
        bursts[rows] = (energy + BURST_PRIOR) / (freedom + BURST_PRIOR)
    spikes = (evidence.spikes[0] + SPIKE_PRIOR) / (evidence.spikes[1] + SPIKE_PRIOR)
    roughness = Roughness.estimate(samples.xy, *evidence.signal)
    return replace(covariance, roughness=roughness, bursts=bursts, spikes=spikes)


def fit_covariance(
    samples: Samples, residual: np.ndarray, guide: np.ndarray, stated: np.ndarray
) -> tuple[Covariance, float]:
    """Return the covariance of `residual` + share * `guide`, and that share, within 0..1.

    With ship minus prior as the residual and prior minus satellite as the guide, the share is how
    much of the prior's correction the ships reject. `stated` (cruises, errors) holds the variances
    that are known, and NaN for those to fit.
    """
    free, ones = np.isnan(stated), np.ones(len(samples))
    spread = np.clip(np.mean(residual**2), 1.0, 100.0)
    errors = np.where(free, spread * ERROR_START, stated)
    covariance = Covariance(spread * BAND_START, errors, Roughness.uniform(), ones, ones)
    every = split_blocks(samples.xy, np.arange(len(samples)))
    chosen = np.linspace(0, len(every) - 1, min(len(every), MOST_BLOCKS)).round().astype(int)
    blocks = [Pairs.of(samples, every[index]) for index in chosen]
    share = 0.0
    for step in range(ROUNDS):
        evidence = weigh(blocks, covariance, residual + share * guide, guide)
        covariance = update_variances(covariance, evidence, free)
        if step >= UNIFORM_ROUNDS:
            covariance = update_factors(covariance, evidence, samples, free)
        pull, precision = evidence.slope
        share = float(np.clip((share * precision - pull) / (precision + TRUST_SIGMA**-2), 0, 1))
    if len(blocks) < len(every):
        covariance = rescale(covariance, samples, residual + share * guide, stated)
    return covariance, share


def rescale(
    covariance: Covariance, samples: Samples, residual: np.ndarray, stated: np.ndarray
) -> Covariance:
    """Fit the local factors to another set of samples, keeping the spectrum and the errors."""
    ones = np.ones(len(samples))
    covariance = replace(covariance, bursts=ones, spikes=ones)
    every = split_blocks(samples.xy, np.arange(len(samples)))
    for _ in range(LOCAL_ROUNDS):
        blocks = (Pairs.of(samples, rows) for rows in every)
        evidence = weigh(blocks, covariance, residual, np.zeros(len(samples)))
        covariance = update_factors(covariance, evidence, samples, np.isnan(stated))
    return covariance
