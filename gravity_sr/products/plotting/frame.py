"""A region in a projection, and the pixels of its map."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from contourpy import contour_generator
from numpy.typing import ArrayLike
from pyproj import Proj
from scipy import ndimage

from gravity_sr.errors import GravityError
from gravity_sr.geometry import FINE, Region, wrap_longitude
from gravity_sr.geometry.land import is_land

Conversion = Callable[[np.ndarray, np.ndarray], Any]
"""Takes two arrays of one shape and returns two, not finite where there is no answer."""

Extent = tuple[float, float, float, float]

POINTS_PER_LINE = 121
INSIDE = 1e-9
"""Of a region's width: keeps both ends of a full circle on their own sides of the map."""


@dataclass(frozen=True)
class Frame:
    """`extent` is the left, right, bottom and top of the map, in the projection's own units."""

    region: Region
    projection: str
    forward: Conversion
    inverse: Conversion
    extent: Extent

    @property
    def aspect(self) -> float:
        """Height over width."""
        left, right, bottom, top = self.extent
        return (top - bottom) / (right - left)

    @property
    def is_wide(self) -> bool:
        """Whether maps are flat enough to go one above another, each the page's full width."""
        return self.aspect < 0.52

    @property
    def is_rectangle(self) -> bool:
        """Whether longitude depends on x alone, and latitude on y."""
        return self.projection == "merc"

    @property
    def outline(self) -> np.ndarray:
        """The region's edge in map coordinates, shape (n, 2)."""
        lon, lat = edges(self.region)
        sides = [(lon, lat[0]), (lon[-1], lat), (lon[::-1], lat[-1]), (lon[0], lat[::-1])]
        if self.region.width == 360 and self.projection == "stere":
            sides = sides[:1] if self.region.south > 0 else sides[2:3]
        return np.vstack([self.project(*side) for side in sides])

    def project(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return map coordinates (n, 2) for degrees that broadcast to (n,)."""
        lon, lat = np.broadcast_arrays(wrap_longitude(lon), np.asarray(lat, float))
        return np.column_stack(self.forward(lon, lat))


def edges(region: Region) -> tuple[np.ndarray, np.ndarray]:
    """Return longitudes and latitudes that run across the region."""
    share = np.linspace(INSIDE, 1 - INSIDE, POINTS_PER_LINE)
    return region.west + share * region.width, region.south + share * (region.north - region.south)


def frame_for(region: Region) -> Frame:
    """Use polar stereographic near a pole, Equal Earth for vast regions, and else Mercator."""
    nearest, farthest = sorted([abs(region.south), abs(region.north)])
    one_side = region.south * region.north > 0
    name, pole = "merc", 0
    if one_side and (nearest > 30 if farthest > 78 else nearest > 50 and region.width > 60):
        name, pole = "stere", 90 if region.south > 0 else -90
    elif farthest > 78 or region.north - region.south > 80:
        name = "eqearth"
    middle = float(wrap_longitude(region.west + region.width / 2))
    forward = Proj(f"+proj={name} +lon_0={middle} +lat_0={pole} +ellps=WGS84")
    return Frame(region, name, forward, partial(forward, inverse=True), _box(region, forward))


def frame_in(region: Region, projection: Any, view: Extent) -> Frame:
    """Return the part of a region that a cartopy projection shows within `view`."""
    from cartopy.crs import Geodetic

    def convert(to: Any, source: Any, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.moveaxis(to.transform_points(source, x, y)[..., :2], -1, 0)

    degrees = Geodetic()
    forward, inverse = partial(convert, projection, degrees), partial(convert, degrees, projection)
    box = _box(region, forward)
    (left, bottom), (right, top) = np.maximum(box, view)[::2], np.minimum(box, view)[1::2]
    if not (left < right and bottom < top):
        raise GravityError(f"the axes show no part of the region {region}")
    return Frame(region, "", forward, inverse, (left, right, bottom, top))


def _box(region: Region, forward: Conversion) -> Extent:
    lon, lat = edges(region)
    x, y = forward(*np.meshgrid(wrap_longitude(lon[::2]), lat[::2]))
    seen = np.isfinite(x) & np.isfinite(y)
    x, y = x[seen], y[seen]
    return (x.min(), x.max(), y.min(), y.max()) if seen.any() else (0, 0, 0, 0)


class Pixels:
    """A frame cut into (rows, columns), from the bottom left. `lon` and `lat` broadcast to that."""

    def __init__(self, frame: Frame, columns: int) -> None:
        left, right, bottom, top = frame.extent
        self.frame, self.shape = frame, (max(round(columns * frame.aspect), 2), max(columns, 2))
        self.x = left + (np.arange(self.shape[1]) + 0.5) / self.shape[1] * (right - left)
        self.y = bottom + (np.arange(self.shape[0]) + 0.5) / self.shape[0] * (top - bottom)
        if frame.is_rectangle:
            self.lon = frame.inverse(self.x, 0 * self.x)[0][None, :]
            self.lat = frame.inverse(0 * self.y, self.y)[1][:, None]
            self.inside = np.ones(self.shape, bool)
            return
        x, y = np.meshgrid(self.x, self.y)
        self.lon, self.lat = np.nan_to_num(frame.inverse(x, y), posinf=0, neginf=0)
        # Beyond the edge of the world, some projections answer with a place elsewhere.
        back_x, back_y = frame.forward(self.lon, self.lat)
        self.inside = np.hypot(back_x - x, back_y - y) < self.x[1] - self.x[0]
        self.inside &= frame.region.contains(self.lon, self.lat)

    @cached_property
    def _land_share(self) -> np.ndarray:
        """The land mask, blurred so that its own 15″ cells leave no steps in the coast."""
        land = is_land(self.lon, self.lat).astype(np.float32)
        if land[self.inside].all() or not land.any():
            return 0 * land  # A map of nothing but land shows the values under it.
        region = self.frame.region
        per_cell = self.shape[0] / ((region.north - region.south) * FINE)
        return ndimage.gaussian_filter(land, np.clip(0.6 * per_cell, 0.7, 12))

    @cached_property
    def land(self) -> np.ndarray:
        """Which pixels are land."""
        return (self._land_share > 0.5) & self.inside

    @cached_property
    def coast(self) -> list[Any]:
        """Lines (n, 2) in map coordinates."""
        if not self.land.any():
            return []
        return [*contour_generator(self.x, self.y, self.masked(self._land_share)).lines(0.5)]

    def masked(self, values: np.ndarray) -> np.ndarray:
        """Return the values, with NaN outside the region."""
        return np.where(self.inside, values, np.nan)
