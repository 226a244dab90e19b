"""One step towards the covariance of greatest likelihood.

Each variance is multiplied by the energy that its part explains over the degrees of freedom that
it takes: the fixed point at which the likelihood is stationary. A few degrees of freedom of prior
settle what the data cannot.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from gravity_sr.fusion.collocation.covariance import Covariance, Pairs, System
from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.ship_errors import FAST, SLOW, WHITE
from gravity_sr.fusion.collocation.spectrum import DIRECTIONS, SIDE, covariance_table, sector_sums

BAND_PRIOR, BAND_PULL = 4.0, 0.85
"""Each band is drawn, with these degrees of freedom, to this share of its neighbours' mean."""
TOTAL_PRIOR = 6.0
"""The signal's whole variance is drawn to the prior's stated error with these."""
DIRECTION_PRIOR = 15.0
SECTOR_PRIOR = 30.0
ERROR_PRIOR = 2.0
BURST_SAMPLES = 6.0
BURST_PRIOR = 10.0
SPIKE_PRIOR = 4.0


@dataclass(frozen=True)
class Evidence:
    """Energy and degrees of freedom, stacked on the first axis, for each part of the covariance."""

    spectrum: np.ndarray
    errors: np.ndarray
    signal: np.ndarray
    bursts: np.ndarray
    spikes: np.ndarray


def weigh(blocks: Iterable[Pairs], covariance: Covariance, residual: np.ndarray) -> Evidence:
    """Solve each block, and total what each part of the covariance explains."""
    table, by_offset = covariance_table(covariance.spectrum), np.zeros((2, SIDE**2), np.float32)
    errors = np.zeros((2, *covariance.errors.shape))
    signal, bursts, spikes = np.zeros((3, 2, len(residual)))
    for pairs in blocks:
        rows, system = pairs.rows, System.build(pairs, covariance, table)
        inverse = system.inverse()
        alpha = inverse @ np.float32(residual[rows])
        burst = np.sqrt(covariance.bursts[rows], dtype=np.float32)
        amplitudes, gusts = np.outer(system.amplitude, system.amplitude), np.outer(burst, burst)
        for side, matrix in enumerate((np.outer(alpha, alpha), inverse)):
            np.add.at(by_offset[side], pairs.offset.ravel(), (matrix * amplitudes).ravel())
            for part, weights in ((FAST, matrix * gusts), (SLOW, matrix)):
                errors[side, pairs.cruises, part] += pairs.totals(weights, part)
            np.add.at(
                errors[side, :, WHITE],
                pairs.samples.cruise,
                matrix.diagonal() * covariance.spikes[rows],
            )
            signal[side, rows] = np.einsum("ij,ij->i", matrix, system.signal)
            bursts[side, rows] = np.einsum("ij,ij->i", matrix, system.fast)
            spikes[side, rows] = matrix.diagonal() * system.white
        signal[0, rows] *= (system.amplitude / pairs.samples.prior_error) ** 2
    bursts[0] *= covariance.bursts
    spikes[0] *= covariance.spikes
    spectrum = np.maximum([sector_sums(side) for side in by_offset], 0) * covariance.spectrum
    errors = np.maximum(errors, 0) * covariance.errors
    return Evidence(spectrum, errors, signal, bursts, spikes)


def update_spectrum(covariance: Covariance, evidence: Evidence) -> Covariance:
    """Take one step on the spectrum, drawn towards a product of bands and directions."""
    spectrum = covariance.spectrum
    energy, freedom = evidence.spectrum[0] * spectrum, evidence.spectrum[1]
    neighbours = np.convolve(spectrum.mean(axis=1), [0.5, 0, 0.5], "same")
    directions = np.ones(DIRECTIONS)
    for _ in range(3):
        bands = (energy / directions).sum(axis=1) + BAND_PRIOR * BAND_PULL * neighbours
        bands = np.maximum(bands / (freedom.sum(axis=1) + BAND_PRIOR), 1e-30)[:, None]
        directions = (energy / bands).sum(axis=0) + DIRECTION_PRIOR
        directions /= freedom.sum(axis=0) + DIRECTION_PRIOR
    spectrum = (energy + SECTOR_PRIOR * bands * directions) / (freedom + SECTOR_PRIOR)
    total = (freedom.sum() * spectrum.sum() + TOTAL_PRIOR) / (freedom.sum() + TOTAL_PRIOR)
    return replace(covariance, spectrum=spectrum * total / spectrum.sum())


def update_errors(covariance: Covariance, evidence: Evidence, free: np.ndarray) -> Covariance:
    """Take one step on the errors that are `free`."""
    energy, freedom = evidence.errors * free
    energy = energy * covariance.errors
    typical = (energy.sum(axis=0) + 0.1) / (freedom.sum(axis=0) + 0.5)
    errors = (energy + ERROR_PRIOR * typical) / (freedom + ERROR_PRIOR)
    return replace(covariance, errors=np.where(free, errors, covariance.errors))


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
