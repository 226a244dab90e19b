"""Split a radial kernel into rings, so that each has a finite reach and cells to suit it.

The kernels of potential fields fall as 1/r³. Cut off at a window's edge, they leave a seam.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import j0

from gravity_sr.geometry.windows import smoothstep

WAVENUMBERS = 32 * np.linspace(0, 1, 2048) ** 2
"""Radians per km at which gains are tabulated. The last gain stands for shorter waves."""

EVEN_KM = 2000.0
RADII_KM = np.concatenate([np.arange(1.0, EVEN_KM, 1.5), np.geomspace(EVEN_KM, 1e8, 400)])
OUTER_WAVENUMBER = 2.0
"""Beyond the innermost zone a kernel is so smooth that it passes nothing shorter."""

Radial = Callable[[np.ndarray], np.ndarray]
"""Gives m kernels at n radii in km, or their gains at n wavenumbers, shape (m, n)."""


@dataclass(frozen=True)
class Zone:
    """A ring that fades in as `inner` fades out, and fades out from `fade_km` to `reach_km`.

    It is summed on cells of 1/`per_degree`, or on those of the result where that is None.
    """

    fade_km: float
    reach_km: float
    per_degree: int | None = None
    inner: "Zone | None" = None

    @property
    def within(self) -> np.ndarray:
        """The weight at RADII_KM of this zone and all inside it."""
        return smoothstep((self.reach_km - RADII_KM) / (self.reach_km - self.fade_km))

    def gains(self, kernel: Radial, gain: Radial, last: bool) -> np.ndarray:
        """Return this zone's part of `gain`, the 2-D transform of `kernel`, at WAVENUMBERS.

        The `last` zone carries on its rim the weight of all that lies beyond it.
        """
        rings = kernel(RADII_KM) * 2 * np.pi * RADII_KM * np.gradient(RADII_KM)
        within = self.within
        beyond = rings * (1 - within)
        if self.inner is None:
            return gain(WAVENUMBERS) - _transformed(beyond)
        rings = rings * (within - self.inner.within)
        if last:
            rim = within * (1 - within)
            rings += beyond.sum(axis=1, keepdims=True) * rim / rim.sum()
        return _transformed(rings)


NEAR = Zone(4.0, 36.0)
HAYFORD = Zone(120.0, 166.7, 30, NEAR)
"""Out to the radius at which Bouguer corrections end by convention."""


def _transformed(rings: np.ndarray) -> np.ndarray:
    """Return the gains (m, wavenumbers) of weights (m, radii) on circles."""
    bessel = _bessel()
    gains = np.zeros((len(rings), WAVENUMBERS.size))
    gains[:, : bessel.shape[1]] = rings[:, : len(bessel)] @ bessel
    gains[:, 0] = rings.sum(axis=1)
    return gains


@cache
def _bessel() -> np.ndarray:
    """Return J0 (radii, wavenumbers), faded out before the radii are too far apart to follow it."""
    radii = RADII_KM[RADII_KM < EVEN_KM, None]
    fade = smoothstep(2 - 2 * radii / EVEN_KM)
    return j0(radii * WAVENUMBERS[WAVENUMBERS < OUTER_WAVENUMBER]) * fade
