"""The simulated ocean's relief: abyssal hills, a fracture zone and seamounts."""

import numpy as np

from gravity_sr.physics.periodic import PeriodicPlane

DEPTH_KM = 3.1
PLATE_KM = 8.0
SEAMOUNTS_PER_KM2 = 1 / 2500
SEAMOUNT_SLOPE = 0.22


def relief_km(plane: PeriodicPlane, rng: np.random.Generator) -> np.ndarray:
    """Return heights above the mean seafloor. The fracture zone cuts the hills at right angles."""
    spreading = rng.uniform(0.2, 0.6)
    relief = _abyssal_hills(plane, spreading, rng) + _fracture_zone(plane, spreading)
    return np.minimum(relief + _seamounts(plane, rng), DEPTH_KM - 0.5)


def _abyssal_hills(plane: PeriodicPlane, spreading: float, rng: np.random.Generator) -> np.ndarray:
    """Hills 300 m RMS, four times longer than wide: Goff and Jordan's (1988) spectrum."""
    across, along = plane.turned(spreading)
    return 0.3 * plane.random_field((1 + (11 * across) ** 2 + (44 * along) ** 2) ** -0.95, rng)


def _fracture_zone(plane: PeriodicPlane, spreading: float) -> np.ndarray:
    """A valley through the middle, with a ridge on its younger side."""
    north, east = plane.position
    across = north * np.cos(spreading) - east * np.sin(spreading) + 4 * np.sin(east / 45)
    return 0.6 * np.exp(-(((across - 11) / 7) ** 2)) - 1.1 * np.exp(-((across / 5) ** 2))


def _seamounts(plane: PeriodicPlane, rng: np.random.Generator) -> np.ndarray:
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
