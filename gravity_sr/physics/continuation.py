"""Gravity at a height, and its vertical gradient, on a flat Earth."""

import numpy as np

from gravity_sr.geometry import Lattice
from gravity_sr.geometry.upsampling import Reader
from gravity_sr.physics.convolution import Expansion, convolved
from gravity_sr.physics.zones import NEAR, Zone

ZONES = Zone(700.0, 1000.0, 6, Zone(60.0, 200.0, 30, NEAR))
HIGHEST_KM = 100.0
"""At this height a tenth of the kernel's weight lies beyond the last zone."""

EOTVOS = 10.0
"""In a mGal per km."""


def continued(read: Reader, lattice: Lattice, height_km: float) -> np.ndarray:
    """Return a field in mGal as it is that far above the sea, float32 (rows, columns)."""

    def operator(values: np.ndarray, zone: Zone) -> Expansion:
        gains = zone.gains(
            lambda r: height_km / (2 * np.pi * np.hypot(r, height_km)[None] ** 3),
            lambda k: np.exp(-k * height_km)[None],
            zone is ZONES,
        )
        return Expansion([values], gains)

    return convolved(read, lattice, operator, ZONES)


def vertical_gradient(read: Reader, lattice: Lattice, height_km: float = 0.0) -> np.ndarray:
    """Return the growth downwards of a field in mGal, in Eötvös: positive over a seamount."""

    def kernel(r: np.ndarray) -> np.ndarray:
        return EOTVOS * (2 * height_km**2 - r**2) / (2 * np.pi * np.hypot(r, height_km)[None] ** 5)

    def operator(values: np.ndarray, zone: Zone) -> Expansion:
        gains = zone.gains(
            kernel, lambda k: EOTVOS * k * np.exp(-k * height_km)[None], zone is ZONES
        )
        return Expansion([values], gains)

    return convolved(read, lattice, operator, ZONES)
