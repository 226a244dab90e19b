"""Fields on a periodic plane, and the gravity of relief that rests on an elastic plate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy import fft

from gravity_sr.physics.relief import SLAB, relief_mgal

CRUST_KM = 6.0
FLOOR_CONTRAST, MOHO_CONTRAST = 1720.0, 580.0
"""The steps in density, kg/m³."""

YOUNG_PA, POISSON = 7e10, 0.25


@dataclass(frozen=True)
class PeriodicPlane:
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


def free_air_mgal(
    plane: PeriodicPlane, relief: np.ndarray, depth_km: float, plate_km: float
) -> np.ndarray:
    """Return the attraction of relief in km and of the crust that it bends downward.

    Relief is measured up from `depth_km`. The Moho's part is linear, for a plate `plate_km` thick.
    """
    cells = plane.north_km, plane.east_km
    floor = relief_mgal(1000 * (relief - depth_km), *cells, FLOOR_CONTRAST, margin_km=0)
    k = 2 * np.pi * plane.radial
    rigidity = YOUNG_PA * (1e3 * plate_km) ** 3 / (12 * (1 - POISSON**2))
    compensated = 1 / (1 + rigidity * (k / 1e3) ** 4 / (9.81 * MOHO_CONTRAST))
    root = plane.filtered(relief, compensated * np.exp(-k * (depth_km + CRUST_KM)))
    return floor + SLAB * FLOOR_CONTRAST * (depth_km - root)
