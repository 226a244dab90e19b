"""Boxes of longitude and latitude that may cross 180°."""

from dataclasses import dataclass
from math import cos, isfinite, radians
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.geometry.sphere import KM_PER_DEGREE

SLACK_DEGREES = 1e-6


def wrap_longitude(lon: ArrayLike) -> np.ndarray:
    """Return longitudes within [-180, 180). Those already there are not rounded."""
    lon = np.asarray(lon, float)
    return lon - 360 * np.floor((lon + 180) / 360)


@dataclass(frozen=True)
class Region:
    """A box in degrees. `west` is in [-180, 180), and `east` runs on past 180 where needed."""

    west: float
    east: float
    south: float
    north: float

    @classmethod
    def from_bounds(cls, west: float, east: float, south: float, north: float) -> Self:
        """Build a region from either longitude convention; west > east crosses 180°."""
        name = f"region {west:g}/{east:g}/{south:g}/{north:g}"
        if not all(map(isfinite, (west, east, south, north))):
            raise GravityError(f"{name}: every bound must be a number")
        if not -90 <= south < north <= 90:
            raise GravityError(
                f"{name}: south must be less than north, within -90..90 "
                "(the order is west, east, south, north)"
            )
        width = east - west if east >= west else (east - west) % 360
        if max(abs(west), abs(east)) > 360 or not 0 < width <= 360:
            raise GravityError(f"{name}: longitudes must differ, by 360 at most, within -360..360")
        start = float(wrap_longitude(west)) if width < 360 else -180.0
        return cls(start, start + width, float(south), float(north))

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> Self:
        """Return the narrowest box that holds the points."""
        ordered = np.unique(wrap_longitude(lon))
        gaps = np.diff(ordered, prepend=ordered[-1] - 360)
        first = int(gaps.argmax())
        west, east = ordered[first], ordered[first - 1] + (360 if first else 0)
        lat = np.asarray(lat, float)
        return cls(float(west), float(east), float(lat.min()), float(lat.max()))

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West, east, south and north."""
        return self.west, self.east, self.south, self.north

    @property
    def width(self) -> float:
        """Degrees of longitude."""
        return self.east - self.west

    def unwrap(self, lon: ArrayLike) -> np.ndarray:
        """Return longitudes that are continuous in and around the region."""
        lon = np.asarray(lon, float)
        return lon - 360 * np.floor((lon - (self.west + self.east) / 2 + 180) / 360)

    def contains(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Tell which points lie inside, edges included."""
        lon, lat = self.unwrap(lon), np.asarray(lat)
        return (lon >= self.west) & (lon <= self.east) & (lat >= self.south) & (lat <= self.north)

    def covers(self, other: "Region") -> bool:
        """Tell whether `other` lies wholly inside."""
        offset = (other.west - self.west + SLACK_DEGREES) % 360
        across = self.width >= 360 - SLACK_DEGREES or (
            offset + other.width <= self.width + 2 * SLACK_DEGREES
        )
        return across and max(self.south - other.south, other.north - self.north) <= SLACK_DEGREES

    def overlaps(self, other: "Region") -> bool:
        """Tell whether the two regions share any area."""
        offset = (other.west - self.west) % 360
        across = offset < self.width or offset + other.width > 360
        return across and other.south < self.north and self.south < other.north

    def padded(self, km: float) -> "Region":
        """Return the region grown by at least `km` on every side."""
        step = km / KM_PER_DEGREE
        south, north = max(self.south - step, -90), min(self.north + step, 90)
        sideways = min(step / max(cos(radians(max(-south, north))), 1e-9), (360 - self.width) / 2)
        west = float(wrap_longitude(self.west - sideways))
        return Region(west, west + self.width + 2 * sideways, south, north)

    def __str__(self) -> str:
        return "/".join(f"{bound:g}" for bound in self.bounds)
