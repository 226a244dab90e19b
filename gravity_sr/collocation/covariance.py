"""The covariance of ship minus prior: a signal in space plus each cruise's errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.spatial.distance import cdist

from gravity_sr.collocation import kernels
from gravity_sr.collocation.kernels import FAST, LAG_KM, LAGS, SLOW, STEP_KM, STEPS, WHITE
from gravity_sr.collocation.roughness import Roughness
from gravity_sr.collocation.samples import Samples

NUGGET = 0.01
"""The share of the signal's variance that averaging and navigation turn into white noise."""
FLOOR_MGAL = 0.1


@dataclass(frozen=True)
class Covariance:
    """Variances in mGal², and local factors on them."""

    bands: np.ndarray
    """Signal in each of kernels.WAVELENGTHS_KM."""
    errors: np.ndarray
    """Ship error, shape (cruises, kernels.ERRORS)."""
    roughness: Roughness
    bursts: np.ndarray
    """Each sample's factor on the short correlated errors, as in bad weather or a turn."""
    spikes: np.ndarray
    """Each sample's factor on the white noise."""

    def curve(self) -> np.ndarray:
        """Return the signal's covariance at every kernels.STEP_KM, at a roughness of one."""
        return self.bands @ kernels.band_table()


@dataclass(frozen=True)
class Pairs:
    """Where each pair of m samples falls in the kernels' tables. Matrices are (m, m)."""

    rows: np.ndarray
    xy: np.ndarray
    cruise: np.ndarray
    step: np.ndarray
    fraction: np.ndarray
    """What is left of the distance after its whole steps."""
    lag: np.ndarray
    """Index into the cruises' error tables laid end to end; one past the end across cruises."""

    @classmethod
    def of(cls, samples: Samples, rows: np.ndarray) -> Self:
        """Measure the distances between those rows, in space and along the track."""
        part = samples.take(rows)
        distance = cdist(part.xy, part.xy)
        along = np.rint(part.along_km / LAG_KM).astype(np.intp)
        lag = np.abs(along[:, None] - along)
        lag[part.scattered] = np.rint(distance[part.scattered] / LAG_KM)
        np.minimum(lag, LAGS - 1, out=lag)
        lag[part.line[:, None] == part.line] += LAGS
        present, local = np.unique(part.cruise, return_inverse=True)
        if len(present) > 1:
            lag = np.where(local[:, None] == local, lag + 2 * LAGS * local, 2 * LAGS * len(present))
        distance = np.minimum(distance / STEP_KM, STEPS - 2)
        step = distance.astype(np.intp)
        return cls(rows, part.xy, part.cruise, step, (distance - step).astype(np.float32), lag)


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
    def build(cls, pairs: Pairs, covariance: Covariance, curve: np.ndarray) -> Self:
        """Assemble and factorise; `curve` is covariance.curve()."""
        amplitude = np.sqrt(covariance.roughness.at(pairs.xy))
        signal = np.diff(curve).take(pairs.step)
        signal *= pairs.fraction
        signal += curve.take(pairs.step)
        signal *= np.outer(amplitude, amplitude)
        errors = covariance.errors[np.unique(pairs.cruise)]
        fast, total = (
            np.append(errors[:, part] @ kernels.error_table()[part], 0).take(pairs.lag)
            for part in (FAST, SLOW)
        )
        burst = np.sqrt(covariance.bursts[pairs.rows])
        fast *= np.outer(burst, burst)
        total += fast
        total += signal
        white = covariance.errors[pairs.cruise, WHITE] * covariance.spikes[pairs.rows]
        nugget = NUGGET * signal.diagonal() + 1e-3 * total.diagonal() + FLOOR_MGAL**2
        total[np.diag_indices_from(total)] += white + nugget
        factor = cholesky(total.T, lower=True, overwrite_a=True, check_finite=False)
        return cls(amplitude, signal, fast, white, factor)

    def inverse(self) -> np.ndarray:
        """Return the inverse of the whole covariance matrix."""
        lower = lapack.dpotri(self.factor, lower=True)[0]
        inverse = np.add(lower, lower.T, order="C")
        inverse[np.diag_indices_from(inverse)] /= 2
        return inverse
