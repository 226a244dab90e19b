"""Stopping data that are not a free-air anomaly in mGal at the stated place.

Values that follow the reference pass at once. Otherwise each usual mistake is undone in turn, and
one is named if that brings agreement too close for chance. Chance is judged by the number of the
reference's own features that the data cross, so a short track or a smooth model raises no alarm.
"""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid
from gravity_sr.formats.axes import mercator_latitude
from gravity_sr.geometry import KM_PER_DEGREE, Region, cartesian_km, wrap_longitude

SAMPLES = 2000
CLUSTERS = 50
NEIGHBOUR_DEGREES = 0.06
SHARP_KM = 45
"""A reference with features this small matches real data to a few mGal."""

SIGNIFICANT = 6.0
"""Student's t for a verdict; high, because neighbouring features are not independent."""

CLOSE_MGAL = 5
SHIP_OFFSET_MGAL, SATELLITE_OFFSET_MGAL = 100, 25
LARGEST_MGAL = 1100
"""No free-air anomaly on Earth is larger."""

Points = tuple[np.ndarray, np.ndarray]

_FACTORS = {
    10: "the values are 10 times the reference's: 0.1 mGal or µm/s² taken as mGal",
    100: "the values are 100 times the reference's: 0.01 mGal taken as mGal",
    1000: "the values are 1000 times the reference's: µGal taken as mGal",
    -1: "the sign is flipped, here or in the reference",
    -10: "the sign is flipped, and the values are in 0.1 mGal or µm/s²",
    0.1: "the values are a tenth of the reference's: it, or this, is in the wrong units",
    1e-3: "the values are a thousandth of the reference's: Gal taken as mGal",
    1e-5: "the values are 1e-5 of the reference's: m/s² taken as mGal",
}


class WrongDataError(GravityError):
    """Readable data that the reference shows to be something else, or somewhere else."""


class Field(Protocol):
    """Anything that gives mGal at points, and NaN where it has none."""

    def sample(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return mGal in the shape of the positions."""


@dataclass(frozen=True)
class _Fit:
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


def check_ships(
    name: str,
    lon: ArrayLike,
    lat: ArrayLike,
    faa: ArrayLike,
    reference: Field,
    expected: ArrayLike | None = None,
) -> None:
    """Raise WrongDataError if a track or a ship grid is not a free-air anomaly in mGal.

    `expected` is the reference at each reading, if already sampled. A reference that is itself
    impossible raises a plain GravityError, so that no cruise is left out on its account.
    """
    lon, lat, faa = (np.asarray(column, float).ravel() for column in (lon, lat, faa))
    rows = np.flatnonzero(np.isfinite(faa))
    if len(rows) > SAMPLES:  # At random, as a stride could follow one column of a grid.
        rows = np.random.default_rng(0).choice(rows, SAMPLES, replace=False)
    if len(rows):
        known = None if expected is None else np.asarray(expected, float).ravel()[rows]
        _check(name, lon[rows], lat[rows], faa[rows], reference, known, SHIP_OFFSET_MGAL)


def check_satellite(name: str, grid: Grid, reference: Field, region: Region | None = None) -> None:
    """Raise WrongDataError if the grid, in and around the region, is not a free-air anomaly."""
    box = grid.region
    if region is not None and (around := region.padded(500)).overlaps(box):
        box = min(box, around, key=lambda part: part.width * (part.north - part.south))
    lon, lat = _scattered(box)
    values = grid.sample(lon, lat, order=1)
    if (kept := np.isfinite(values)).any():
        _check(name, lon[kept], lat[kept], values[kept], reference, None, SATELLITE_OFFSET_MGAL)


def _scattered(box: Region) -> tuple[np.ndarray, np.ndarray]:
    """Return points in clusters a degree wide, so that few blocks of a global grid are read."""
    rng = np.random.default_rng(0)

    def spread(low: float, high: float) -> np.ndarray:
        size = min(1.0, (high - low) / 4)
        corners = rng.uniform(low, high - size, (CLUSTERS, 1))
        return (corners + rng.uniform(0, size, (CLUSTERS, SAMPLES // CLUSTERS))).ravel()

    return spread(box.west, box.east), spread(box.south, box.north)


def _check(
    name: str,
    lon: np.ndarray,
    lat: np.ndarray,
    values: np.ndarray,
    reference: Field,
    expected: np.ndarray | None,
    offset_limit: float,
) -> None:
    lon = wrap_longitude(lon)
    expected = np.asarray(reference.sample(lon, lat) if expected is None else expected, float)
    known = np.abs(expected[np.isfinite(expected)])
    if known.size and np.percentile(known, 90) > LARGEST_MGAL:
        raise GravityError(
            f"reference: it reaches {known.max():,.0f} where {name} lies, so it is not a free-air "
            "anomaly in mGal (depths, full gravity or other units?)"
        )
    fit = _Fit.of(values, expected)
    follows = fit.correlation > 0.7 and 0.7 < fit.slope < 1.4 and abs(fit.offset) < offset_limit
    if follows and _local_misfit(lon, lat, values - expected) < CLOSE_MGAL:
        return
    if cause := _diagnose(lon, lat, values, expected, reference, offset_limit):
        raise WrongDataError(f"{name} disagrees with the reference ({fit}): {cause}")


def _diagnose(
    lon: np.ndarray,
    lat: np.ndarray,
    values: np.ndarray,
    expected: np.ndarray,
    reference: Field,
    offset_limit: float,
) -> str:
    """Return the likely mistake, or "" if there is no proof of one. Samples the reference once."""
    moves = _moves(lon, lat)
    rng = np.random.default_rng(0)
    near_lon, near_lat = (rng.choice(v, 300) + rng.uniform(-1, 1, 300) for v in (lon, lat))
    near = (near_lon, np.clip(near_lat, -90, 90))
    sampled = _sample_each(reference, [near, *_ring(*near), *_ring(lon, lat), *moves.values()])
    feature_km = _feature_km(sampled[0], np.array(sampled[1:5]))
    features, sharp = _features(lon, lat, feature_km), feature_km < SHARP_KM
    fit = _Fit.of(values, expected)
    # What a model of this resolution leaves out is far smaller than this, in mGal.
    gross = fit.misfit > (max(60, 3 * fit.spread) if sharp else 100 + 100 / np.sqrt(features))

    for factor, cause in _FACTORS.items():
        undone = _Fit.of(values / factor, expected)
        closer = undone.misfit < 0.7 * fit.misfit and abs(undone.offset) < 2 * offset_limit
        settled = gross and factor == 10 and undone.misfit < 40 and fit.correlation > 0.3
        if closer and (undone.is_match(features) or settled) and np.median(values / factor) > -400:
            return cause
    local = _local_misfit(lon, lat, values - expected)
    for (cause, place), there in zip(moves.items(), sampled[9:], strict=True):
        moved = _Fit.of(values, there)
        tighter = _local_misfit(lon, lat, values - there) < 0.7 * local - 1
        closer = not moved.misfit > (0.9 if tighter else 0.5) * fit.misfit
        if closer and moved.is_match(_features(*place, feature_km) / (1 + sharp)):
            return cause
    # A smooth reference leaves out hundreds of mGal at one place, and little on average.
    limit = offset_limit + (0 if sharp else 300 / np.sqrt(features))
    if abs(fit.offset) > limit or abs(np.median(values)) > 600:
        return _offset_cause(values)
    peaks = _Fit.of(values, expected - np.mean(sampled[5:9], axis=0))
    unrelated = gross or fit.is_unrelated(features)
    likeness = peaks.correlation - fit.correlation
    if sharp and ((unrelated and likeness > 0.1) or (features > 100 and likeness > 0.2)):
        return "it holds only short wavelengths, like a vertical gravity gradient in Eötvös"
    if unrelated:
        return (
            "it may be another quantity (a gradient, a Bouguer or magnetic anomaly, depth, an "
            "error grid), in other units or misplaced; or else the reference is the wrong one"
        )
    return ""


def _moves(lon: np.ndarray, lat: np.ndarray) -> dict[str, Points]:
    """Return where the points would really be after each usual mistake."""
    return {
        "longitude and latitude are swapped": (lat, np.where(np.abs(lon) <= 90, lon, np.nan)),
        "Mercator y is taken as latitude": (lon, mercator_latitude(lat)),
        "the longitudes have the wrong sign (west must be negative)": (-lon, lat),
        "the latitudes have the wrong sign (south must be negative)": (lon, -lat),
        "the longitudes are off by 180°": (lon + 180, lat),
        "the rows are upside down": (lon, lat.min() + lat.max() - lat),
    }


def _ring(lon: np.ndarray, lat: np.ndarray) -> list[Points]:
    """Return each point's neighbours to the east, west, north and south."""
    step = NEIGHBOUR_DEGREES
    east = step / np.maximum(np.cos(np.radians(lat)), 0.05)
    north, south = np.minimum(lat + step, 90), np.maximum(lat - step, -90)
    return [(lon + east, lat), (lon - east, lat), (lon, north), (lon, south)]


def _local_misfit(lon: np.ndarray, lat: np.ndarray, residual: np.ndarray) -> float:
    """Return the mean size of residuals about their mean in 2° squares, which drift leaves alone."""
    known = np.isfinite(residual)
    if not known.any():
        return np.nan
    square = np.unique((lon[known] // 2) * 1000 + lat[known] // 2, return_inverse=True)[1]
    residual = np.clip(residual[known], *np.percentile(residual[known], [2, 98]))
    means = np.bincount(square, residual) / np.bincount(square)
    return float(np.abs(residual - means[square]).mean())


def _offset_cause(values: np.ndarray) -> str:
    low, middle, high = np.percentile(values, [2, 50, 98])
    if middle > 900_000:
        return "the values are observed gravity, not an anomaly"
    if abs(middle) > 500 or high < -200:
        return f"values of {low:,.0f} to {high:,.0f} look like depths in metres, or wrong units"
    return (
        "it may be a Bouguer anomaly, depths, in other units or on a wrong base tie; "
        "or else the reference is the wrong one"
    )


def _sample_each(reference: Field, places: list[Points]) -> list[np.ndarray]:
    """Return the reference at each set of positions, in one call."""
    lon, lat = (np.concatenate(axis) for axis in zip(*places, strict=True))
    values, real = np.full(lon.shape, np.nan), np.isfinite(lat)
    values[real] = reference.sample(wrap_longitude(lon[real]), lat[real])
    return np.split(values, np.cumsum([len(place[0]) for place in places[:-1]]))


def _feature_km(centre: np.ndarray, ring: np.ndarray) -> float:
    """Return the reference's typical half wavelength, from its slope over its curvature."""
    slopes = np.hypot(ring[0] - ring[1], ring[2] - ring[3]) / 2
    curvatures = 4 * np.abs(centre - ring.mean(axis=0))
    both = np.isfinite(slopes + curvatures)
    if not both.any():
        return 100.0
    ratio = (np.median(slopes[both]) + 1e-6) / (np.median(curvatures[both]) + 1e-9)
    return float(np.clip(2 * ratio * NEIGHBOUR_DEGREES * KM_PER_DEGREE, 15, 200))


def _features(lon: np.ndarray, lat: np.ndarray, size_km: float) -> int:
    """Count the squares of that size which the points visit."""
    real = np.isfinite(lat)
    if not real.any():
        return 1
    points = cartesian_km(lon[real], lat[real])
    return len(np.unique(np.rint((points - points.mean(axis=0)) / size_km), axis=0))
