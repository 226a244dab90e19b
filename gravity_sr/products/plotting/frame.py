"""A region in a projection that suits it: its pixels, outline, coast and graticule."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import cartopy.crs as ccrs
import numpy as np
from cartopy.mpl.geoaxes import GeoAxes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.typing import ArrayLike

from gravity_sr.geometry import Region, wrap_longitude
from gravity_sr.geometry.land import is_land
from gravity_sr.products.plotting.style import INK

DEGREES = ccrs.Geodetic()
PIXELS = 330_000
LONGEST_SIDE = 1500
POINTS_PER_LINE = 121
STEPS_DEGREES = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 90)
INSIDE = 1e-9
"""Of a region's width: keeps both ends of a full circle on their own sides of the map."""


def projection_for(region: Region) -> ccrs.Projection:
    """Return polar stereographic near a pole, Equal Earth for vast regions, or else Mercator."""
    middle = float(wrap_longitude(region.west + region.width / 2))
    nearest, farthest = sorted([abs(region.south), abs(region.north)])
    one_side = region.south * region.north > 0
    if one_side and (nearest > 30 if farthest > 78 else nearest > 50 and region.width > 60):
        return (ccrs.NorthPolarStereo if region.south > 0 else ccrs.SouthPolarStereo)(middle)
    if farthest > 78 or region.north - region.south > 80:
        return ccrs.EqualEarth(central_longitude=middle)
    return ccrs.Mercator(central_longitude=middle)


def project(projection: ccrs.Projection, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Return map coordinates (n, 2) for degrees that broadcast to (n,)."""
    lon, lat = np.broadcast_arrays(wrap_longitude(lon), np.asarray(lat, float))
    return projection.transform_points(DEGREES, lon, lat)[:, :2]


@dataclass(frozen=True)
class Frame:
    """What all maps of a region share. `lon`, `lat` and `land` are (rows, columns) of pixels."""

    region: Region
    projection: ccrs.Projection
    outline: np.ndarray
    extent: tuple[float, float, float, float]
    lon: np.ndarray
    lat: np.ndarray
    land: np.ndarray

    @property
    def aspect(self) -> float:
        """Height over width."""
        left, right, bottom, top = self.extent
        return (top - bottom) / (right - left)

    @property
    def is_wide(self) -> bool:
        """Whether maps are flat enough to go one above another, each the page's full width."""
        return self.aspect < 0.52

    def add_axes(self, figure: Figure, box: tuple[float, ...], image: np.ndarray) -> GeoAxes:
        """Show an image of the frame's pixels with coast and graticule, in a box of the figure."""
        axes = GeoAxes(figure, box, projection=self.projection)
        figure.add_axes(axes)
        axes.set_boundary(Path(self.outline, closed=True), transform=axes.transData)
        axes.imshow(image, extent=self.extent, origin="lower", interpolation="nearest")
        if self.land.any() and not self.land.all():
            axes.contour(self.land, [0.5], extent=self.extent, colors=INK, linewidths=0.5)
        axes.set(xlim=self.extent[:2], ylim=self.extent[2:])
        self._draw_graticule(axes, box[2] * figure.get_figwidth())
        return axes

    def _draw_graticule(self, axes: GeoAxes, width_inches: float) -> None:
        """Draw meridians and parallels, labelled beyond their first ends.

        Cartopy's own gridliner takes longer than all the rest of a map.
        """
        lines = list(self._graticule(width_inches))
        paths = [line for _, line, _ in lines]
        axes.add_collection(LineCollection(paths, colors=INK, linewidths=0.4, alpha=0.25))
        for label, line, outward in lines:
            x, y = outward / max(np.hypot(*outward), 1e-9)
            axes.annotate(
                label,
                line[0],
                (4 * x, 4 * y),
                textcoords="offset points",
                ha=("right", "center", "left")[round(x) + 1],
                va=("top", "center", "bottom")[round(y) + 1],
                fontsize=9,
                annotation_clip=False,
            )

    def _graticule(self, width_inches: float) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """Yield each line's label, its points, and the direction in which the label stands off."""
        region = self.region
        lon, lat = _edges(region)
        if isinstance(self.projection, ccrs.SouthPolarStereo):
            lat = lat[::-1]
        inches = width_inches / (self.extent[1] - self.extent[0])

        def length(line: np.ndarray) -> float:
            return inches * np.linalg.norm(np.diff(line, axis=0), axis=1).sum()

        room = length(project(self.projection, lon, lat[0])) / 0.9
        for meridian in _round_values(region.west, region.east, room):
            if meridian < region.west + 360:
                line = project(self.projection, np.clip(meridian, lon[0], lon[-1]), lat)
                yield _label(float(wrap_longitude(meridian)), "WE"), line, line[0] - line[-1]
        room = length(project(self.projection, lon[len(lon) // 2], lat)) / 0.25
        for parallel in _round_values(region.south, region.north, room):
            if abs(parallel) < 90:
                line = project(self.projection, lon, parallel)
                yield _label(parallel, "SN"), line, line[0] - line[1]


@lru_cache(maxsize=1)
def frame_for(region: Region) -> Frame:
    """Project a region. The last frame is kept, so the map and the report share it."""
    projection = projection_for(region)
    lon, lat = _edges(region)
    sides = [(lon, lat[0]), (lon[-1], lat), (lon[::-1], lat[-1]), (lon[0], lat[::-1])]
    outline = np.vstack([project(projection, *side) for side in sides])
    low, high = outline.min(axis=0), outline.max(axis=0)
    size = high - low
    pixel = max(np.sqrt(size.prod() / PIXELS), size.max() / LONGEST_SIDE)
    counts = np.maximum(size // pixel, 2).astype(int)
    x, y = np.meshgrid(
        *(a + (np.arange(n) + 0.5) * d / n for a, d, n in zip(low, size, counts, strict=True))
    )
    degrees = DEGREES.transform_points(projection, x, y)
    degrees = np.nan_to_num(degrees, posinf=0, neginf=0)
    lon, lat = region.unwrap(degrees[..., 0]), degrees[..., 1]
    extent = (low[0], high[0], low[1], high[1])
    return Frame(region, projection, outline, extent, lon, lat, is_land(lon, lat))


def _edges(region: Region) -> tuple[np.ndarray, np.ndarray]:
    share = np.linspace(INSIDE, 1 - INSIDE, POINTS_PER_LINE)
    return region.west + share * region.width, region.south + share * (region.north - region.south)


def _round_values(low: float, high: float, room: float) -> np.ndarray:
    """Return round numbers of degrees that cut a range into at most `room` parts (1 to 8)."""
    least = (high - low) / np.clip(room, 1, 8)
    step = next((step for step in STEPS_DEGREES if step >= least), STEPS_DEGREES[-1])
    return step * np.arange(np.ceil(low / step - 1e-3), np.floor(high / step + 1e-3) + 1)


def _label(degrees: float, sides: str) -> str:
    size = abs(round(degrees, 6))
    return f"{size:g}°{sides[int(degrees > 0)] if size % 180 else ''}"
