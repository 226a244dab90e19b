"""Ship tracks and survey grids on a map."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gravity_sr.geometry import cartesian_km
from gravity_sr.products.plotting.frame import Frame

TRACK_BINS, STIPPLE_BINS, LONE_BINS = 1200, 60, 250
GAP_KM = 10.0
"""A track's line breaks where its readings are farther apart."""


@dataclass(frozen=True)
class Tracks:
    """Map positions (n, 2): lines with NaN between them, and dots for surveys and lone readings."""

    lines: np.ndarray
    dots: np.ndarray

    @classmethod
    def of(cls, readings: pd.DataFrame, frame: Frame) -> Self:
        """Thin the readings in use (lon, lat, flag, gridded) to what a map can show."""
        if readings.empty:
            return cls(np.empty((0, 2)), np.empty((0, 2)))
        lon, lat = readings["lon"].to_numpy(float), readings["lat"].to_numpy(float)
        reach = frame.region.padded(GAP_KM * frame.is_rectangle)  # Whose axes clip the lines.
        used = (readings["flag"] == "ok").to_numpy() & reach.contains(lon, lat)
        gridded = readings["gridded"].to_numpy(bool)
        stipple = _dots(frame, lon[used & gridded], lat[used & gridded], STIPPLE_BINS)
        kept = np.flatnonzero(used & ~gridded)
        bins = _bins(frame, lon[kept], lat[kept], TRACK_BINS)
        moved = np.diff(bins, prepend=np.nan) != 0
        kept = kept[moved | np.roll(moved, -1)]
        points = frame.project(lon[kept], lat[kept])
        apart = np.linalg.norm(np.diff(cartesian_km(lon[kept], lat[kept]), axis=0), axis=1) > GAP_KM
        # A track may cross the projection's seam, or pass behind the globe.
        points[~np.isfinite(points)] = np.nan
        apart |= np.abs(np.diff(points[:, 0])) > 0.9 * (frame.extent[1] - frame.extent[0])
        if "cruise" in readings:
            apart |= np.diff(pd.factorize(readings["cruise"].iloc[kept])[0]) != 0
        lone = kept[(np.r_[True, apart] & np.r_[apart, True])[: len(kept)]]
        lines = np.insert(points, np.flatnonzero(apart) + 1, np.nan, axis=0)
        return cls(lines, np.vstack([stipple, _dots(frame, lon[lone], lat[lone], LONE_BINS)]))

    def draw(self, axes: Axes, colour: str) -> None:
        """Draw on axes in the frame's coordinates."""
        look: dict[str, Any] = {"color": colour, "alpha": 0.75, "scalex": False, "scaley": False}
        if len(self.lines):
            axes.plot(*self.lines.T, "-", linewidth=0.3, gid="tracks", **look)
        if len(self.dots):
            axes.plot(*self.dots.T, "o", markersize=0.9, markeredgewidth=0, gid="dots", **look)


def _dots(frame: Frame, lon: np.ndarray, lat: np.ndarray, across: int) -> np.ndarray:
    """Return map positions (n, 2), one for each occupied bin of about `across` by `across`."""
    inside = frame.region.contains(lon, lat)
    lon, lat = lon[inside], lat[inside]
    first = ~pd.Series(_bins(frame, lon, lat, across)).duplicated().to_numpy()
    return frame.project(lon[first], lat[first])


def _bins(frame: Frame, lon: np.ndarray, lat: np.ndarray, across: int) -> np.ndarray:
    region, stretch = frame.region, np.sqrt(frame.aspect)
    column = ((region.unwrap(lon) - region.west) / region.width * across / stretch).astype(int)
    row = ((lat - region.south) / (region.north - region.south) * across * stretch).astype(int)
    return row * (column.max(initial=0) + 1) + column
