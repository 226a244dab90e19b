"""The shapes from which the covariances of the signal and of ship error are summed."""

from functools import cache

import numpy as np
from scipy.special import j0

WAVELENGTHS_KM = np.array([3.5, 5, 6.7, 8.6, 10.8, 13.3, 16.5, 21, 28, 40, 70, 160])
COHERENCE = np.array([0.9, 1.0, 1.1, 1.2, 1.3, 1.3, 1.2, 1.0, 0.8, 0.6, 0.4, 0.25])
"""The width of each band's Gaussian envelope, in wavelengths."""
STEP_KM = 0.005
STEPS = 40_000

ERRORS = ("white", "filtered", "4 km", "25 km", "150 km", "line", "offset")
WHITE, FAST, SLOW = 0, slice(1, 4), slice(4, 7)
LAG_KM = 0.25
LAGS = 6000


@cache
def band_table() -> np.ndarray:
    """Return each band's correlation at every STEP_KM, shape (bands, STEPS).

    J0 is the correlation of an isotropic field of one wavelength. The envelope widens that ring
    of the spectrum to meet its neighbours. A sum of bands can have the negative lobe that a field
    shows once the satellite has taken its long wavelengths.
    """
    cycles = np.arange(STEPS) * STEP_KM / WAVELENGTHS_KM[:, None]
    return j0(2 * np.pi * cycles) * np.exp(-0.5 * np.minimum(cycles / COHERENCE[:, None], 8) ** 2)


@cache
def error_table() -> np.ndarray:
    """Return each error's correlation at every LAG_KM sailed, shape (errors, 2 * LAGS).

    The first half is for samples on different lines, the second for samples on one line. White
    noise is left at zero, since it belongs to the diagonal alone.
    """
    lag = np.tile(np.arange(LAGS) * LAG_KM, 2)
    return np.stack(
        [
            np.zeros_like(lag),
            np.exp(-0.5 * np.minimum(lag / 2.0, 8) ** 2),
            *(np.exp(-np.minimum(lag / length, 30)) for length in (4, 25, 150)),
            np.repeat([0.0, 1.0], LAGS),
            np.ones_like(lag),
        ]
    )
