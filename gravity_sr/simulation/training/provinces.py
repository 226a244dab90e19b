"""Random provinces of sea floor, as varied as the real ones, for a network to practise on."""

import numpy as np

from gravity_sr.physics.periodic import PeriodicPlane, free_air_mgal

CELL_KM = 1.853
PROVINCE = PeriodicPlane((128, 128), CELL_KM, CELL_KM)
"""The cells are those of a canvas: one arc-minute of latitude."""

DEPTHS_KM, PLATES_KM = (2.0, 5.5), (2.0, 15.0)
SHALLOWEST_KM, HIGHEST_KM = 0.3, 3.5


def spread(random: np.random.Generator, low: float, high: float) -> float:
    """Draw a number whose logarithm is uniform."""
    return float(low * (high / low) ** random.random())


def province_mgal(random: np.random.Generator) -> np.ndarray:
    """Return the free-air anomaly over one province, (128, 128) and periodic."""
    spreading, depth_km = random.uniform(0, np.pi), random.uniform(*DEPTHS_KM)
    relief = _hills(spreading, random) + _seamounts(random)
    for _ in range(random.poisson(2)):
        # Rift valleys follow the hills, fracture zones cut them, and margins lie anyhow.
        turn = random.choice([0, np.pi / 2, np.pi / 2, random.uniform(0, np.pi)])
        relief += _lineament(spreading + turn, random)
    relief = np.minimum(relief - np.median(relief), depth_km - SHALLOWEST_KM)
    gravity = free_air_mgal(PROVINCE, relief, depth_km, spread(random, *PLATES_KM))
    return gravity * spread(random, 0.6, 1.2)


def _stretched(angle: float, elongation: float) -> np.ndarray:
    """Return the frequency that shapes features `elongation` times longer across `angle`."""
    along, across = PROVINCE.turned(angle)
    return np.sqrt(along**2 + (elongation * across) ** 2)


def smooth_field(km: float, random: np.random.Generator) -> np.ndarray:
    """Return a field with an RMS of 1 and few wavelengths under `km`, (128, 128)."""
    return PROVINCE.random_field(np.exp(-((PROVINCE.radial * km) ** 2)), random)


def _hills(spreading: float, random: np.random.Generator) -> np.ndarray:
    """Goff and Jordan's (1988) abyssal hills, in km, rougher in some places than in others."""
    frequency = _stretched(spreading, spread(random, 1, 5)) * spread(random, 12, 50)
    hills = PROVINCE.random_field((1 + frequency**2) ** -0.95, random)
    patches = np.exp(0.8 * smooth_field(spread(random, 30, 100), random))
    return spread(random, 0.025, 0.15) * hills * patches


def _lineament(angle: float, random: np.random.Generator) -> np.ndarray:
    """A ridge, valley or scarp, in km, along the contours of a smooth, elongated field."""
    frequency = _stretched(angle, spread(random, 1.5, 10)) * spread(random, 60, 200)
    guide = PROVINCE.random_field(np.exp(-(frequency**2)), random)
    slope = np.sqrt(np.mean(np.square(np.gradient(guide, CELL_KM))) * 2)
    across_km = (guide - random.normal(0, 0.7)) / slope
    across_km += random.uniform(0, 1.5) * smooth_field(20, random)
    width_km, form = spread(random, 1.5, 8), random.uniform(0, 2 * np.pi)
    ridge = 1.5 * np.exp(-np.sqrt((across_km / width_km) ** 2 + 0.1))
    scarp = np.tanh(across_km / width_km) * np.exp(-np.abs(across_km) / spread(random, 10, 60))
    height = spread(random, 0.15, 1.2) * np.sqrt(width_km / 4)
    height *= np.maximum(0.7 + 0.6 * smooth_field(70, random), 0)
    return height * (np.cos(form) * ridge + np.sin(form) * scarp)


def _seamounts(random: np.random.Generator) -> np.ndarray:
    """Elliptical volcanoes with concave, gullied flanks, in km: many small and a few large."""
    relief, side = np.zeros(PROVINCE.shape), PROVINCE.shape[0]
    heights = 0.25 + random.exponential(spread(random, 0.2, 0.8), round(spread(random, 1.5, 60)))
    for height in np.minimum(heights, HIGHEST_KM):
        radius_km, elongation = 1.2 * height / random.uniform(0.12, 0.3), spread(random, 1, 1.6)
        reach = int(elongation * radius_km / CELL_KM) + 2
        cells = np.arange(-reach, reach + 1)
        north, east = (cells + random.random((2, 1))) * CELL_KM
        turned = (east + 1j * north[:, None]) * np.exp(2j * np.pi * random.random())
        distance = np.hypot(turned.real / elongation, turned.imag * np.sqrt(elongation))
        cone = np.minimum(1.2 * np.maximum(1 - distance / radius_km, 0) ** 1.5, 1)
        block = np.ix_(*(cells + random.integers(side, size=(2, 1))) % side)
        relief[block] = np.maximum(relief[block], height * cone)
    gullies = PROVINCE.random_field(1 / (1 + (20 * PROVINCE.radial) ** 2), random)
    return relief * (1 + 0.12 * gullies)
