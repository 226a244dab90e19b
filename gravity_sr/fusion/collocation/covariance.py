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
    """Index into the error tables of the `cruises` laid end to end; the last is across cruises."""
    cruises: np.ndarray
    shapes: np.ndarray
    """The part of `error_table` that these lags reach."""
    copies: np.ndarray
    """The factor on the signal's covariance, with the false copy that one pass shares."""
    common: np.ndarray
    """The covariance from each cruise's delay and the doubt about its level, mGal²."""

    @classmethod
    def of(cls, samples: Samples, rows: np.ndarray) -> Self:
        """Measure the distances between those rows, in space and along the track."""
        part = samples.take(rows)
        along = np.rint(part.along_km / LAG_KM).astype(np.int32)
        lag = np.abs(along[:, None] - along)
        lag[part.scattered] = np.rint(cdist(part.xy[part.scattered], part.xy) / LAG_KM)
        cruises, local = np.unique(part.cruise, return_inverse=True)
        same = local[:, None] == local
        lag = np.minimum(lag * same, LAGS - 1)
        lags = lag.max() + 1
        shapes = error_table().reshape(-1, 2, LAGS)[..., :lags].reshape(len(ERRORS), -1)
        lag += lags * (part.line[:, None] == part.line)
        copies = 1 + NAVIGATION * shapes[ERRORS.index("25 km")].take(lag) * same
        lag = np.where(same, lag + 2 * lags * local, 2 * lags * len(cruises))
        cells = snap(part.xy)
        common = np.column_stack([DELAY_KM * part.slope, part.level_error]).astype(np.float32)
        common = (common @ common.T) * same
        return cls(rows, part, table_index(cells, cells), lag, cruises, shapes, copies, common)

    def along(self, variances: np.ndarray, kinds: slice) -> np.ndarray:
        """Return the covariance of those kinds of error, given variances (cruises, kinds)."""
        return np.append(variances @ self.shapes[kinds], np.float32(0)).take(self.lag)

    def totals(self, weights: np.ndarray, kinds: slice) -> np.ndarray:
        """Sum weights (m, m) against each of those errors' correlation; (cruises, kinds)."""
        sums = np.zeros(len(self.cruises) * self.shapes.shape[1] + 1, np.float32)
        np.add.at(sums, self.lag.ravel(), weights.ravel())
        return sums[:-1].reshape(len(self.cruises), -1) @ self.shapes[kinds].T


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
        amplitude = np.sqrt(covariance.roughness.at(samples.xy), dtype=np.float32)
        amplitude *= samples.prior_error
        signal = table.take(pairs.offset)
        signal *= amplitude
        signal *= amplitude[:, None]
        errors = covariance.errors[pairs.cruises].astype(np.float32)
        fast, total = (pairs.along(errors[:, part], part) for part in (FAST, SLOW))
        burst = np.sqrt(covariance.bursts[pairs.rows], dtype=np.float32)
        fast *= burst
        fast *= burst[:, None]
        total += fast
        total += signal * pairs.copies
        total += pairs.common
        white = covariance.errors[samples.cruise, WHITE] * covariance.spikes[pairs.rows]
        nugget = NUGGET * signal.diagonal() + 1e-3 * total.diagonal() + FLOOR_MGAL**2
        turns = samples.turning * covariance.errors[samples.cruise, LINE] / 2
        total[np.diag_indices_from(total)] += white + nugget + turns
        factor = cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)
        return cls(amplitude, signal, fast, white, factor)

    def inverse(self) -> np.ndarray:
        """Return the inverse of the whole covariance matrix."""
        lower = lapack.spotri(self.factor, lower=True)[0]
        inverse = np.add(lower, lower.T, order="C")
        inverse[np.diag_indices_from(inverse)] /= 2
        return inverse
