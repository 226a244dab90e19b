"""Readings averaged over about 1.5 km and laid on a plane."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gravity_sr.geometry import cartesian_km
from gravity_sr.geometry.sphere import RADIUS_KM
from gravity_sr.ships.crossovers import GAP_KM, number_lines, on_tracks

BIN_KM = 1.5
SQUARE_KM = 30.0
"""Side of the squares that stand for stretches where readings form no track."""


@dataclass(frozen=True)
class Plane:
    """A stereographic projection, true to 0.3% within 700 km of its centre."""

    lon: float
    lat: float

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> Self:
        """Centre the plane on the points."""
        x, y, z = cartesian_km(lon, lat).mean(axis=0)
        return cls(
            float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, np.hypot(x, y))))
        )

    def project(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return km east and north, shape (..., 2), for degrees that broadcast."""
        x, east, z = np.moveaxis(cartesian_km(np.subtract(lon, self.lon), lat), -1, 0)
        sin, cos = np.sin(np.radians(self.lat)), np.cos(np.radians(self.lat))
        scale = 2 * RADIUS_KM / np.maximum(RADIUS_KM + x * cos + z * sin, 1.0)
        return np.stack([east * scale, (z * cos - x * sin) * scale], axis=-1).round(6)

    def unproject(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the longitude and latitude of km east and north, shape (..., 2)."""
        east, north = np.moveaxis(xy, -1, 0) / RADIUS_KM
        up = 1 - (east**2 + north**2) / 4
        sin, cos = np.sin(np.radians(self.lat)), np.cos(np.radians(self.lat))
        x, z = up * cos - north * sin, up * sin + north * cos
        lon, lat = np.degrees([np.arctan2(east, x), np.arctan2(z, np.hypot(x, east))])
        return self.lon + lon, lat


@dataclass(frozen=True)
class Samples:
    """Where n averages lie and how they were measured. Arrays have length n."""

    xy: np.ndarray
    """km on the plane, shape (n, 2)."""
    cruise: np.ndarray
    along_km: np.ndarray
    line: np.ndarray
    """Numbers the straight runs of track."""
    turning: np.ndarray
    """True on either side of a change of line, where the error may be that of either."""
    stretch: np.ndarray
    """Numbers the pieces that validation leaves out together, across all cruises."""
    scattered: np.ndarray
    """True for ship grids and unordered points, whose errors correlate in space."""
    slope: np.ndarray
    """The satellite field's gradient along the track, mGal per km; 0 where there is no track."""

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, rows: np.ndarray) -> "Samples":
        """Return those rows."""
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))


def average_readings(
    readings: pd.DataFrame, cruise: np.ndarray, plane: Plane
) -> tuple[Samples, np.ndarray]:
    """Return the samples, and the sample that each reading falls in.

    `cruise` numbers each reading's cruise. Tracks are averaged along the track, so that two passes
    over a place keep their own errors. Anything else is averaged in squares.
    """
    xy = plane.project(readings.lon.to_numpy(), readings.lat.to_numpy())
    scattered = ~on_tracks(readings)
    along = readings.along_km.to_numpy(float)
    square = np.floor(xy / BIN_KM + 0.5)
    keys = pd.DataFrame(
        {
            "cruise": cruise,
            "first": np.where(scattered, square[:, 0], np.floor(along / BIN_KM + 1e-6)),
            "second": np.where(scattered, square[:, 1], 0),
        }
    )
    member = keys.groupby(list(keys)).ngroup().to_numpy()
    first = np.unique(member, return_index=True)[1]
    xy = np.column_stack([mean_by(member, axis) for axis in xy.T]).round(6)
    cruise, scattered = cruise[first], scattered[first]
    square = np.floor(xy / SQUARE_KM)
    stretch = np.where(scattered, square[:, 0], readings.stretch.to_numpy()[first])
    pieces = np.column_stack([cruise, stretch, square[:, 1] * scattered])
    stretch = np.unique(pieces, axis=0, return_inverse=True)[1]
    line = np.full(len(xy), -1)
    line[~scattered] = number_lines(xy[~scattered], cruise[~scattered])
    turn = (np.diff(line) != 0) & (np.diff(cruise) == 0)
    turning = np.r_[turn, False] | np.r_[False, turn]
    along = mean_by(member, along)
    slope = _slope(along, mean_by(member, readings.satellite), cruise) * ~scattered
    return Samples(xy, cruise, along, line, turning, stretch, scattered, slope), member


def _slope(along_km: np.ndarray, values: np.ndarray, cruise: np.ndarray) -> np.ndarray:
    """Differentiate between each sample's neighbours, but not across a gap or between cruises."""
    km = np.diff(along_km)
    sailed = (np.diff(cruise) == 0) & (km < GAP_KM)
    rise, run = (
        np.convolve(np.r_[steps * sailed, 0], [1, 1])[:-1] for steps in (np.diff(values), km)
    )
    return rise / np.maximum(run, BIN_KM / 2)


def mean_by(member: np.ndarray, values: ArrayLike) -> np.ndarray:
    """Average the readings' values within each sample."""
    return np.bincount(member, np.asarray(values, float)) / np.bincount(member)
