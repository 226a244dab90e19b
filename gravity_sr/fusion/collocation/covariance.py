"""The covariance of ship minus prior: a signal in space plus each cruise's errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.spatial.distance import cdist

from gravity_sr.fusion.collocation.roughness import Roughness
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.ship_errors import (
    ERRORS,
    FAST,
    LAG_KM,
    LAGS,
    LINE,
    SLOW,
    WHITE,
    error_table,
)
from gravity_sr.fusion.collocation.spectrum import snap, table_index

NUGGET = 0.015
"""The share of the signal's variance that averaging turns into white noise."""
FLOOR_MGAL = 0.1
DELAY_KM = 0.7
"""How far a cruise's readings typically lie behind their positions.

A meter's filter delays its output, which on a slope gives opposite errors on opposite headings.
"""
NAVIGATION = 0.1
"""An error in position makes a false copy of the signal, on one pass alone.

This is its share of the signal's variance. Without it, passes that disagree over steep relief
are taken for a still steeper field, which then overshoots between the tracks.
"""


@dataclass(frozen=True)
class Covariance:
    """Variances, and local factors on them."""

    spectrum: np.ndarray
    """Signal, shape (bands, directions), as shares of the prior's error variance."""
    errors: np.ndarray
    """Ship error in mGal², shape (cruises, kinds of error)."""
    roughness: Roughness
    bursts: np.ndarray
    """Each sample's factor on the short correlated errors, as in bad weather or a turn."""
    spikes: np.ndarray
    """Each sample's factor on the white noise."""

    def scatter(self, cruise: np.ndarray) -> np.ndarray:
        """Return each sample's error variance in mGal², less its level's, given its `cruise`."""
        errors = self.errors[cruise]
        short = errors[:, WHITE] * self.spikes + errors[:, FAST].sum(axis=1) * self.bursts
        return short + errors[:, SLOW].sum(axis=1)


@dataclass(frozen=True)
class Pairs:
    """Where each pair of m samples falls in the tables of covariance. Matrices are (m, m)."""

    rows: np.ndarray
    samples: Samples
    offset: np.ndarray
    lag: np.ndarray
    """Index into the cruises' error tables laid end to end; one past the end across cruises."""

    @classmethod
    def of(cls, samples: Samples, rows: np.ndarray) -> Self:
        """Measure the distances between those rows, in space and along the track."""
        part = samples.take(rows)
        along = np.rint(part.along_km / LAG_KM).astype(np.intp)
        lag = np.abs(along[:, None] - along)
        lag[part.scattered] = np.rint(cdist(part.xy[part.scattered], part.xy) / LAG_KM)
        np.minimum(lag, LAGS - 1, out=lag)
        lag[part.line[:, None] == part.line] += LAGS
        present, local = np.unique(part.cruise, return_inverse=True)
        if len(present) > 1:
            lag = np.where(local[:, None] == local, lag + 2 * LAGS * local, 2 * LAGS * len(present))
        cells = snap(part.xy)
        offset = table_index(cells, cells)
        return cls(rows, part, offset, lag)


@dataclass(frozen=True)
class System:
    """The covariance matrix of some samples, in its parts."""

    amplitude: np.ndarray
    signal: np.ndarray
    fast: np.ndarray
    white: np.ndarray
    factor: np.ndarray
    """Lower Cholesky factor of the whole."""

    @classmethod
    def build(cls, pairs: Pairs, covariance: Covariance, table: np.ndarray) -> Self:
        """Assemble and factorise; `table` is the spectrum's covariance_table."""
        samples = pairs.samples
        amplitude = samples.prior_error * np.sqrt(covariance.roughness.at(samples.xy))
        signal = table.take(pairs.offset)
        signal *= np.outer(amplitude, amplitude)
        errors = covariance.errors[np.unique(samples.cruise)]
        fast, total = (
            np.append(errors[:, part] @ error_table()[part], 0).take(pairs.lag)
            for part in (FAST, SLOW)
        )
        burst = np.sqrt(covariance.bursts[pairs.rows])
        fast *= np.outer(burst, burst)
        total += fast
        one_pass = np.tile(error_table()[ERRORS.index("25 km")], len(errors))
        total += signal * (1 + NAVIGATION * np.append(one_pass, 0)).take(pairs.lag)
        common = np.column_stack([DELAY_KM * samples.slope, samples.level_error])
        total += (common @ common.T) * (samples.cruise[:, None] == samples.cruise)
        white = covariance.errors[samples.cruise, WHITE] * covariance.spikes[pairs.rows]
        nugget = NUGGET * signal.diagonal() + 1e-3 * total.diagonal() + FLOOR_MGAL**2
        turns = samples.turning * covariance.errors[samples.cruise, LINE] / 2
        total[np.diag_indices_from(total)] += white + nugget + turns
        factor = cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)
        return cls(amplitude, signal, fast, white, factor)

    def inverse(self) -> np.ndarray:
        """Return the inverse of the whole covariance matrix."""
        lower = lapack.dpotri(self.factor, lower=True)[0]
        inverse = np.add(lower, lower.T, order="C")
        inverse[np.diag_indices_from(inverse)] /= 2
        return inverse
