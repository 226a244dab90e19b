"""Read a satellite grid's filter from its admittance with the relief's gravity.

Rasters are in mGal, on square cells of 1.85 km.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.fft import dctn
from scipy.ndimage import gaussian_filter1d

from gravity_sr.geometry.filters import CELL_KM, filtered, frequencies, mean_square

RING = 1 / 500
"""Spectra are summed in rings this many cycles per km wide."""
CYCLES = np.arange(RING / 2, 0.5 / CELL_KM, RING)
WHOLE_KM = (60.0, 32.0)
"""Between these wavelengths a satellite sees everything, and the Moho cancels little."""
USUAL_WEIGHT, LEAST_WEIGHT = 0.85, 0.3
"""The admittance there where the data say nothing, and the least that a filter is read against."""
PRIOR_SIGMA = 0.5
"""The doubt about an admittance before the data are seen."""
MOST_PRECISION = 1e4
WHITENING_KM = 10.0
"""Longer waves are damped first. They would leak through the window, and seem to be passed."""
LOUD_MGAL, PLACE_KM = 0.5, 25.0
"""Places whose RMS after that, under a Gaussian of that sigma, is larger than this count alike."""


@dataclass(frozen=True)
class Admittance:
    """Satellite = `weight` × `passed` × the relief's gravity + the rest."""

    passed: np.ndarray
    """The satellite's filter at CYCLES. It falls from 1, and stays there without evidence."""
    weight: float

    @classmethod
    def of(cls, satellite: np.ndarray, relief: np.ndarray, window: np.ndarray) -> Self:
        """Fit it where the smooth `window` is not zero. The filter's shape is free."""
        from scipy.optimize import isotonic_regression

        admittance, precision = _by_ring(satellite, relief, window)
        prior = PRIOR_SIGMA**-2
        km = 1 / CYCLES
        whole, short = (km < WHOLE_KM[0]) & (km > WHOLE_KM[1]), km <= WHOLE_KM[1]
        weight = (precision[whole] @ admittance[whole] + prior * USUAL_WEIGHT) / (
            precision[whole].sum() + prior
        )
        shares = (precision * admittance / max(weight, LEAST_WEIGHT) + prior) / (precision + prior)
        passed = np.ones(CYCLES.size)
        trust = np.minimum(precision[short] + prior, MOST_PRECISION)
        passed[short] = isotonic_regression(shares[short], weights=trust, increasing=False).x
        return cls(gaussian_filter1d(passed.clip(0, 1), 1, mode="nearest"), float(weight))

    def at(self, cycles: np.ndarray, rings: float = 0.0) -> np.ndarray:
        """Return the filter at cycles per km, blurred by a Gaussian of that many rings."""
        passed = gaussian_filter1d(self.passed, rings, mode="nearest") if rings else self.passed
        return np.interp(cycles, CYCLES, passed).astype(np.float32)


def _by_ring(
    satellite: np.ndarray, relief: np.ndarray, window: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each ring's admittance, and the inverse of its variance."""
    whitening = 1 - 1 / (1 + (frequencies(window.shape) * WHITENING_KM) ** 2)
    seen, caused = filtered(satellite, whitening), filtered(relief, whitening)
    window = window / np.sqrt(1 + mean_square(np.hypot(seen, caused), PLACE_KM) / LOUD_MGAL**2)
    y, x = (dctn(raster * window, norm="ortho") for raster in (seen, caused))
    xx, xy, yy, count = map(_ring_sums, (x * x, x * y, y * y, np.ones_like(x)))
    admittance = xy / (xx + 1e-20)
    # A small window makes neighbouring terms alike.
    freedom = count * np.mean(window**2) ** 2 / (np.mean(window**4) + 1e-20)
    unexplained = np.maximum(yy - admittance * xy, 1e-3 * xx) + 1e-20
    return admittance, freedom * xx / unexplained


def _ring_sums(terms: np.ndarray) -> np.ndarray:
    ring = (frequencies(terms.shape) / RING).astype(int)
    return np.bincount(ring.ravel(), terms.ravel())[: CYCLES.size]
