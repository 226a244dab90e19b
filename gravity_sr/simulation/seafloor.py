"""Seafloor relief on a periodic plane, and the gravity that it causes at the sea surface."""

from dataclasses import dataclass
from functools import cached_property
from math import factorial

import numpy as np
from scipy import fft

DEPTH_KM = 3.1
CRUST_KM = 6.0
WATER, CRUST, MANTLE = 1030.0, 2750.0, 3330.0
"""Densities, kg/m³."""

SLAB = 2 * np.pi * 6.6743e-11 * 1e8
"""2πG, in mGal per km of thickness and per kg/m³."""

RIGIDITY = 7e10 * 8e3**3 / (12 * (1 - 0.25**2))
"""Of an elastic plate 8 km thick, N m."""

PARKER_TERMS = 4
SEAMOUNTS_PER_KM2 = 1 / 2500
SEAMOUNT_SLOPE = 0.22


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

    def filtered(self, field: np.ndarray, gain: np.ndarray) -> np.ndarray:
        """Return the field with its spectrum multiplied by `gain`."""
        return fft.irfft2(fft.rfft2(field) * gain, self.shape)

    def random_field(self, amplitude: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a Gaussian field with that amplitude spectrum, mean 0 and RMS 1."""
        field = self.filtered(rng.standard_normal(self.shape), amplitude)
        return (field - field.mean()) / field.std()


def relief_km(plane: Plane, rng: np.random.Generator) -> np.ndarray:
    """Return heights above the mean seafloor. The fracture zone cuts the hills at right angles."""
    spreading = rng.uniform(0.2, 0.6)
    relief = _abyssal_hills(plane, spreading, rng) + _fracture_zone(plane, spreading)
    return np.minimum(relief + _seamounts(plane, rng), DEPTH_KM - 0.5)


def free_air_mgal(plane: Plane, relief: np.ndarray) -> np.ndarray:
    """Return the attraction of relief in km and of the crust that it bends downward.

    The seafloor's part is Parker's (1973) series; the Moho's is linear, for an elastic plate.
    """
    k = 2 * np.pi * plane.radial
    load = fft.rfft2(relief)
    series = load.copy()
    for n in range(2, PARKER_TERMS + 1):
        series += k ** (n - 1) / factorial(n) * fft.rfft2(relief**n)
    compensated = 1 / (1 + RIGIDITY * (k / 1e3) ** 4 / (9.81 * (MANTLE - CRUST)))
    series -= load * compensated * np.exp(-k * CRUST_KM)
    return fft.irfft2(SLAB * (CRUST - WATER) * np.exp(-k * DEPTH_KM) * series, plane.shape)


def _abyssal_hills(plane: Plane, spreading: float, rng: np.random.Generator) -> np.ndarray:
    """Hills 300 m RMS, four times longer than wide: Goff and Jordan's (1988) spectrum."""
    north, east = plane.frequency
    across = east * np.cos(spreading) + north * np.sin(spreading)
    along = north * np.cos(spreading) - east * np.sin(spreading)
    return 0.3 * plane.random_field((1 + (11 * across) ** 2 + (44 * along) ** 2) ** -0.95, rng)


def _fracture_zone(plane: Plane, spreading: float) -> np.ndarray:
    """A valley through the middle, with a ridge on its younger side."""
    north, east = plane.position
    across = north * np.cos(spreading) - east * np.sin(spreading) + 4 * np.sin(east / 45)
    return 0.6 * np.exp(-(((across - 11) / 7) ** 2)) - 1.1 * np.exp(-((across / 5) ** 2))


def _seamounts(plane: Plane, rng: np.random.Generator) -> np.ndarray:
    """Flat-topped cones, many small and a few large."""
    north, east = plane.position
    relief = np.zeros(plane.shape)
    count = max(2, round(np.ptp(north) * np.ptp(east) * SEAMOUNTS_PER_KM2))
    for height in np.minimum(0.5 + rng.exponential(0.6, count), 2.4):
        radius = 1.2 * height / SEAMOUNT_SLOPE
        dy, dx = north[:, 0] - rng.choice(north[:, 0]), east - rng.choice(east)
        rows, columns = np.abs(dy) < radius, np.abs(dx) < radius
        cone = SEAMOUNT_SLOPE * (radius - np.hypot(dy[rows, None], dx[columns]))
        block = np.ix_(rows, columns)
        relief[block] = np.maximum(relief[block], np.clip(cone, 0, height))
    return relief
