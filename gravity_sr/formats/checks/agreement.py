"""How well values follow a reference, and how much of that could be chance."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from gravity_sr.geometry import KM_PER_DEGREE, cartesian_km, wrap_longitude

NEIGHBOUR_DEGREES = 0.06
SIGNIFICANT = 6.0
"""Student's t for a verdict; high, because neighbouring features are not independent."""

Points = tuple[np.ndarray, np.ndarray]


class Field(Protocol):
    """Anything that gives mGal at points, and NaN where it has none."""

    def sample(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return mGal in the shape of the positions."""


@dataclass(frozen=True)
class Fit:
    """Robust statistics of values against expected values, in mGal."""

    offset: float
    misfit: float
    spread: float
    slope: float
    correlation: float

    @classmethod
    def of(cls, values: np.ndarray, expected: np.ndarray) -> Self:
        """Compare where both exist. With too few such points every statistic is NaN."""
        both = np.isfinite(expected)
        if both.sum() < max(len(both) / 10, 1):
            return cls(*[np.nan] * 5)
        values, expected = values[both], expected[both]
        offset = np.median(values - expected)
        a, b = (np.clip(v, *np.percentile(v, [4, 96])) for v in (values, expected))
        a, b = a - a.mean(), b - b.mean()
        misfit = np.percentile(np.abs(values - expected - offset), 75) / 1.15
        slope = a @ b / (b @ b + 1e-30)
        return cls(offset, misfit, b.std(), slope, slope * b.std() / (a.std() + 1e-30))

    def __str__(self) -> str:
        if np.isnan(self.offset):
            return "which has no values there"
        return (
            f"offset {self.offset:+.0f} mGal, scatter {self.misfit:.0f} mGal, "
            f"correlation {self.correlation:.2f}"
        )

    def is_match(self, features: float) -> bool:
        """Tell whether the agreement is one to one, and too close for chance."""
        t = self.correlation * np.sqrt(max(features - 3, 0) / (1.01 - self.correlation**2))
        return bool(t > SIGNIFICANT and 0.6 < self.slope < 1.6)

    def is_unrelated(self, features: float) -> bool:
        """Tell whether the values surely lack the reference's features."""
        error = self.misfit / (self.spread * np.sqrt(features) + 1e-30)
        return bool(self.spread > 5 and self.slope < 0.35 and 1 - self.slope > 5 * error)


def neighbours(lon: np.ndarray, lat: np.ndarray) -> list[Points]:
    """Return each point's neighbours to the east, west, north and south."""
    step = NEIGHBOUR_DEGREES
    east = step / np.maximum(np.cos(np.radians(lat)), 0.05)
    north, south = np.minimum(lat + step, 90), np.maximum(lat - step, -90)
    return [(lon + east, lat), (lon - east, lat), (lon, north), (lon, south)]


def local_misfit(lon: np.ndarray, lat: np.ndarray, residual: np.ndarray) -> float:
    """Return the mean scatter of residuals within 2° squares, which drift leaves alone."""
    known = np.isfinite(residual)
    if not known.any():
        return np.nan
    square = np.unique((lon[known] // 2) * 1000 + lat[known] // 2, return_inverse=True)[1]
    residual = np.clip(residual[known], *np.percentile(residual[known], [2, 98]))
    means = np.bincount(square, residual) / np.bincount(square)
    return float(np.abs(residual - means[square]).mean())


def sample_each(reference: Field, places: list[Points]) -> list[np.ndarray]:
    """Return the reference at each set of positions, in one call."""
    lon, lat = (np.concatenate(axis) for axis in zip(*places, strict=True))
    values, real = np.full(lon.shape, np.nan), np.isfinite(lat)
    values[real] = reference.sample(wrap_longitude(lon[real]), lat[real])
    return np.split(values, np.cumsum([len(place[0]) for place in places[:-1]]))


def feature_size(centre: np.ndarray, ring: np.ndarray) -> float:
    """Return the reference's typical half wavelength, from its slope over its curvature."""
    slopes = np.hypot(ring[0] - ring[1], ring[2] - ring[3]) / 2
    curvatures = 4 * np.abs(centre - ring.mean(axis=0))
    both = np.isfinite(slopes + curvatures)
    if not both.any():
        return 100.0
    ratio = (np.median(slopes[both]) + 1e-6) / (np.median(curvatures[both]) + 1e-9)
    return float(np.clip(2 * ratio * NEIGHBOUR_DEGREES * KM_PER_DEGREE, 15, 200))


def count_features(lon: np.ndarray, lat: np.ndarray, size_km: float) -> int:
    """Count the squares of that size which the points visit."""
    real = np.isfinite(lat)
    if not real.any():
        return 1
    points = cartesian_km(lon[real], lat[real])
    return len(np.unique(np.rint((points - points.mean(axis=0)) / size_km), axis=0))
