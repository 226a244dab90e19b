"""Fields on a periodic plane, and the gravity that seafloor relief causes at the sea surface."""

from dataclasses import dataclass
from functools import cached_property
from math import factorial

import numpy as np
from numpy import fft

CRUST_KM = 6.0
WATER, CRUST, MANTLE = 1030.0, 2750.0, 3330.0
"""Densities, kg/m³."""

SLAB = 2 * np.pi * 6.6743e-11 * 1e8
"""2πG, in mGal per km of thickness and per kg/m³."""

YOUNG_PA, POISSON = 7e10, 0.25
PARKER_TERMS = 4


@dataclass(frozen=True)
class Plane:
    """A flat, periodic grid with rows running north and columns east."""

    shape: tuple[int, int]
    north_km: float
    east_km: float

    @property
    def position(self) -> tuple[np.ndarray, np.ndarray]:
        """Km north (rows, 1) and east (columns,) of the middle."""
        north, east = (np.arange(n) - n / 2 for n in self.shape)
        return north[:, None] * self.north_km, east * self.east_km

    @property
    def frequency(self) -> tuple[np.ndarray, np.ndarray]:
        """Cycles per km northward and eastward, laid out as `rfft2` returns them."""
        rows, columns = self.shape
        return fft.fftfreq(rows, self.north_km)[:, None], fft.rfftfreq(columns, self.east_km)

    @cached_property
    def radial(self) -> np.ndarray:
        """Cycles per km in any direction."""
        return np.hypot(*self.frequency)

    def turned(self, angle: float) -> tuple[np.ndarray, np.ndarray]:
        """Return cycles per km along a direction, in radians from east, and across it."""
        north, east = self.frequency
        return (
            east * np.cos(angle) + north * np.sin(angle),
            north * np.cos(angle) - east * np.sin(angle),
        )

    def filtered(self, field: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """Return the field with its spectrum multiplied by `gain`."""
        return fft.irfft2(fft.rfft2(field) * gain, self.shape)

    def random_field(self, amplitude: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a Gaussian field with that amplitude spectrum, mean 0 and RMS 1."""
        field = self.filtered(rng.standard_normal(self.shape), amplitude)
        return (field - field.mean()) / field.std()


def free_air_mgal(plane: Plane, relief: np.ndarray, depth_km: float, plate_km: float) -> np.ndarray:
    """Return the attraction of relief in km and of the crust that it bends downward.

    Relief is measured up from `depth_km`. The seafloor's part is Parker's (1973) series; the
    Moho's is linear, for an elastic plate `plate_km` thick.
    """
    k = 2 * np.pi * plane.radial
    load = fft.rfft2(relief)
    series, power = load.copy(), relief
    for n in range(2, PARKER_TERMS + 1):
        power = power * relief
        series += k ** (n - 1) / factorial(n) * fft.rfft2(power)
    rigidity = YOUNG_PA * (1e3 * plate_km) ** 3 / (12 * (1 - POISSON**2))
    compensated = 1 / (1 + rigidity * (k / 1e3) ** 4 / (9.81 * (MANTLE - CRUST)))
    series -= load * compensated * np.exp(-k * CRUST_KM)
    return fft.irfft2(SLAB * (CRUST - WATER) * np.exp(-k * depth_km) * series, plane.shape)
