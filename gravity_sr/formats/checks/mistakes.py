"""Naming the mistake that best explains values which do not follow the reference."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gravity_sr.formats.checks.agreement import (
    Field,
    Fit,
    Points,
    count_features,
    feature_size,
    local_misfit,
    neighbours,
    sample_each,
)
from gravity_sr.formats.grids.axes import mercator_latitude

SHARP_KM = 45
"""A reference with features this small matches real data to a few mGal."""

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


@dataclass(frozen=True)
class Comparison:
    """Values at n points, with the reference at them, around them and after each move."""

    lon: np.ndarray
    lat: np.ndarray
    values: np.ndarray
    expected: np.ndarray
    around: np.ndarray
    moved: list[np.ndarray]
    fit: Fit
    feature_km: float
    features: int

    @classmethod
    def sampled(
        cls,
        lon: np.ndarray,
        lat: np.ndarray,
        values: np.ndarray,
        expected: np.ndarray,
        reference: Field,
    ) -> Self:
        """Sample the reference once, for all the mistakes and for its own resolution."""
        rng = np.random.default_rng(0)
        near_lon, near_lat = (rng.choice(v, 300) + rng.uniform(-1, 1, 300) for v in (lon, lat))
        near = (near_lon, np.clip(near_lat, -90, 90))
        places = [near, *neighbours(*near), *neighbours(lon, lat), *_moves(lon, lat).values()]
        found = sample_each(reference, places)
        size = feature_size(found[0], np.array(found[1:5]))
        around, fit = np.mean(found[5:9], axis=0), Fit.of(values, expected)
        features = count_features(lon, lat, size)
        return cls(lon, lat, values, expected, around, found[9:], fit, size, features)

    @property
    def sharp(self) -> bool:
        """Whether the reference resolves most of what a ship sees."""
        return self.feature_km < SHARP_KM

    @property
    def gross(self) -> bool:
        """Whether the scatter is far more than a model of this resolution can leave out."""
        if self.sharp:
            return self.fit.misfit > max(60, 3 * self.fit.spread)
        return bool(self.fit.misfit > 100 + 100 / np.sqrt(self.features))

    @property
    def locally_alike(self) -> bool:
        """Whether the short features match, as they still do when drift hides the long ones."""
        left = local_misfit(self.lon, self.lat, self.values - self.expected)
        return left < 0.6 * local_misfit(self.lon, self.lat, self.expected)

    def mistake(self, offset_limit: float) -> str:
        """Return the likely mistake, or "" if there is no proof of one."""
        return self._scale(offset_limit) or self._place() or self._quantity(offset_limit)

    def _scale(self, offset_limit: float) -> str:
        fit = self.fit
        for factor, cause in _FACTORS.items():
            undone = Fit.of(self.values / factor, self.expected)
            closer = undone.misfit < 0.7 * fit.misfit and abs(undone.offset) < 2 * offset_limit
            settled = self.gross and factor == 10 and undone.misfit < 40 and fit.correlation > 0.3
            if closer and (undone.is_match(self.features) or settled) and not self.locally_alike:
                return cause
        return ""

    def _place(self) -> str:
        local = local_misfit(self.lon, self.lat, self.values - self.expected)
        moves = _moves(self.lon, self.lat).items()
        for (cause, place), there in zip(moves, self.moved, strict=True):
            moved = Fit.of(self.values, there)
            tighter = local_misfit(self.lon, self.lat, self.values - there) < 0.7 * local - 1
            closer = not moved.misfit > (0.9 if tighter else 0.5) * self.fit.misfit
            features = count_features(*place, self.feature_km) / (2 if self.sharp else 1)
            if closer and moved.is_match(features):
                return cause
        return ""

    def _quantity(self, offset_limit: float) -> str:
        level = abs(np.median(self.values))
        unrelated = self.gross or (self.fit.is_unrelated(self.features) and not self.locally_alike)
        peaks = Fit.of(self.values, self.expected - self.around).correlation
        gain = peaks - self.fit.correlation
        poor = self.features > 100 and peaks > 0.6 and self.fit.misfit > max(8, self.fit.spread / 2)
        if self.sharp and gain > 0.05 and level < 30 and (poor or (unrelated and peaks > 0.4)):
            return "it holds only short wavelengths, like a vertical gravity gradient in Eötvös"
        # A smooth reference leaves out hundreds of mGal at one place, and little on average.
        limit = offset_limit + (0 if self.sharp else 300 / np.sqrt(self.features))
        if abs(self.fit.offset) > limit or level > 600:
            return _offset_cause(self.values)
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
