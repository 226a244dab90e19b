"""Random spreading centres: segments of rifted, hilly crust, offset by fracture zones."""

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.signal.windows import tukey

from gravity_sr.physics.periodic import free_air_mgal
from gravity_sr.simulation.training.provinces import (
    CELL_KM,
    PROVINCE,
    SHALLOWEST_KM,
    smooth_field,
    spread,
)

SEGMENTS = 20
TAPER = np.outer(*(tukey(side, 0.15) for side in PROVINCE.shape))
"""Straight lines at any angle are not periodic, so the relief dies away at the edges."""


def ridge_mgal(random: np.random.Generator) -> np.ndarray:
    """Return the free-air anomaly over one spreading centre or its flank, (128, 128)."""
    north, east = PROVINCE.position
    place = (east + 1j * north) * np.exp(2j * np.pi * random.random())
    across = place.real + random.uniform(0, 3) * smooth_field(50, random)
    along = place.imag + random.uniform(0, 4) * smooth_field(80, random)
    ends = np.cumsum(random.uniform(20, 90, SEGMENTS + 1))
    ends -= ends.mean()
    segment = np.searchsorted(ends, along).clip(1, SEGMENTS) - 1
    offsets = random.standard_t(2, SEGMENTS).clip(-5, 5) * 12
    axes = np.cumsum(offsets) - offsets[: SEGMENTS // 2].sum() + random.normal(0, 50)
    age_km, rugged = across - axes[segment], spread(random, 0.2, 1.3)
    relief = _fabric(age_km, along + 70 * segment, random) * rugged
    valley_km = spread(random, 4, 14)
    valley = np.exp(-((age_km / valley_km) ** 2)) - 0.5 * np.exp(-((age_km / valley_km / 3) ** 2))
    relief -= valley * random.normal(1.5 * rugged - 0.3, 0.3, SEGMENTS)[segment]
    relief -= np.sqrt(np.abs(age_km)) * spread(random, 0.02, 0.1)
    for end, offset in zip(ends, offsets, strict=False):
        if abs(end) < PROVINCE.shape[0] * CELL_KM:
            x = (along - end) / spread(random, 3, 10)
            wall = random.normal(0, 0.7) * x * np.exp(-(x**2) / 2)
            depth = (
                rugged * min(0.4 + abs(offset) / 40, 1.6) * np.exp(0.4 * smooth_field(45, random))
            )
            relief += depth * (wall - np.exp(-np.hypot(x, 0.4) + 0.4))
    depth_km = random.uniform(2.2, 4.5)
    relief = np.minimum((relief - np.median(relief)) * TAPER, depth_km - SHALLOWEST_KM)
    return free_air_mgal(PROVINCE, relief, depth_km, spread(random, 2, 10))


def _fabric(age_km: np.ndarray, along_km: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return hills that run along the axis, in km, with a few massifs among them."""
    north, east = PROVINCE.frequency
    frequency = np.hypot(east, spread(random, 2, 8) * north) * spread(random, 12, 45)
    hills = PROVINCE.random_field((1 + frequency**2) ** -0.95, random)
    hills = 0.25 * hills * np.exp(0.35 * smooth_field(50, random))
    hills += random.uniform(0, 1.2) * np.maximum(smooth_field(25, random) - 1.2, 0)
    return map_coordinates(hills, np.array([along_km, age_km]) / CELL_KM, mode="grid-wrap")
