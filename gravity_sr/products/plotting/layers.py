"""Turn an overview's grids and the ship readings into what a map shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from scipy import ndimage

from gravity_sr.geometry import FINE, Region
from gravity_sr.products.plotting.frame import Frame, frame_for, project

LAND_GREY, NO_DATA_GREY = 0.86, 0.62
RELIEF = 0.3
"""The most that a slope lightens or darkens its colour."""

CLIPPED_PERCENT = 0.3


@dataclass(frozen=True)
class Layer:
    """An image of a frame's pixels, uint8 (rows, columns, 3), with its title and colour scale."""

    title: str
    image: np.ndarray
    colours: ScalarMappable
    label: str
    extend: str


@dataclass(frozen=True)
class Scene:
    """An overview (1-D lat and increasing lon, evenly spaced) seen in its frame."""

    overview: xr.Dataset

    @cached_property
    def frame(self) -> Frame:
        """The projected region, out to the edges of the cells."""
        (west, east), (south, north) = map(_outer_edges, (self.overview.lon, self.overview.lat))
        east = min(east, west + 360)
        return frame_for(Region.from_bounds(west, east, max(south, -90), min(north, 90)))

    def field(self, name: str, title: str) -> Layer:
        """Return gravity lit from the north-west. All fields take the result's scale and light."""
        scale, steep = self._field_scales
        light = RELIEF * np.tanh(np.nan_to_num(self._pixels(_slope(self._grid(name)))) / steep)
        colours = ScalarMappable(scale, "viridis")
        image = self._paint(self._grid(name), colours, light)
        return Layer(title, image, colours, "free-air anomaly, mGal", "both")

    def difference(self, name: str, title: str) -> Layer:
        """Return an estimate less the satellite. All differences take the result's scale."""
        colours = ScalarMappable(self._difference_scale, "RdBu_r")
        image = self._paint(self._grid(name) - self._grid("satellite"), colours)
        return Layer(title, image, colours, "difference, mGal", "both")

    def magnitude(self, name: str, title: str, palette: str, label: str) -> Layer:
        """Return a variable on a scale from zero, in colours light enough to draw on."""
        light = ListedColormap(colormaps[palette](np.linspace(0.03, 0.62, 256)))
        colours = ScalarMappable(Normalize(0, self._range(self._grid(name))[1]), light)
        return Layer(title, self._paint(self._grid(name), colours), colours, label, "max")

    def dots(self, readings: pd.DataFrame, across: int) -> np.ndarray:
        """Return map positions (n, 2) for the readings, one for each occupied bin.

        The region is cut into about `across` by `across` bins, so any number of readings will do.
        """
        region = self.frame.region
        lon, lat = readings.lon.to_numpy(float), readings.lat.to_numpy(float)
        inside = region.contains(lon, lat)
        lon, lat = region.unwrap(lon[inside]), lat[inside]
        stretch = np.sqrt(self.frame.aspect)
        column = ((lon - region.west) / region.width * across / stretch).astype(int)
        row = ((lat - region.south) / (region.north - region.south) * across * stretch).astype(int)
        first = ~pd.Series(row * (column.max(initial=0) + 1) + column).duplicated().to_numpy()
        return project(self.frame.projection, lon[first], lat[first])

    def _grid(self, name: str) -> np.ndarray:
        return self.overview[name].transpose("lat", "lon").to_numpy().astype(np.float32, copy=False)

    @cached_property
    def _field_scales(self) -> tuple[Normalize, float]:
        """The result's range in mGal, and the slope that counts as steep."""
        gravity = self._grid("gravity")
        return Normalize(*self._range(gravity)), self._range(np.abs(_slope(gravity)), 3)[1]

    @cached_property
    def _difference_scale(self) -> Normalize:
        limit = self._range(np.abs(self._grid("gravity") - self._grid("satellite")))[1]
        return Normalize(-limit, limit)

    @cached_property
    def _index(self) -> np.ndarray:
        """Each pixel's fractional row and column in the overview, shape (2, rows, columns)."""
        pairs = [(self.frame.lat, self.overview.lat), (self.frame.lon, self.overview.lon)]
        return np.array([np.interp(at, axis, np.arange(len(axis))) for at, axis in pairs])

    def _pixels(self, grid: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(grid, self._index, order=1, mode="nearest")

    def _range(self, grid: np.ndarray, percent: float = CLIPPED_PERCENT) -> tuple[float, float]:
        """Return limits that hold nearly all the values at sea, at least 0.1 apart."""
        row, column = self._index[:, ::3, ::3].round().astype(int)
        values = grid[row, column][~self.frame.land[::3, ::3]]
        values = values[np.isfinite(values)]
        low, high = np.percentile(values, [percent, 100 - percent]) if len(values) else (0, 0)
        return float(low), float(max(high, low + 0.1))

    def _paint(
        self, grid: np.ndarray, colours: ScalarMappable, light: np.ndarray | None = None
    ) -> np.ndarray:
        values = self._pixels(grid)
        rgb = colours.to_rgba(values, bytes=True)[..., :3]
        rgb[np.isnan(values)] = 255 * NO_DATA_GREY
        rgb[self.frame.land] = 255 * LAND_GREY
        if light is None:
            return rgb
        white, black = np.maximum(light, 0)[..., None], np.maximum(-1.5 * light, 0)[..., None]
        return (rgb * (1 - white - black) + 255 * white).astype(np.uint8)


def _outer_edges(axis: xr.DataArray) -> tuple[float, float]:
    first, last = float(axis[0]), float(axis[-1])
    step = (last - first) / (len(axis) - 1) if len(axis) > 1 else 1 / FINE
    return round(first - step / 2, 6), round(last + step / 2, 6)


def _slope(grid: np.ndarray) -> np.ndarray:
    """Return how much each cell faces the north-west."""
    return ndimage.correlate(grid, [[0, 1, 1], [-1, 0, 1], [-1, -1, 0]], mode="nearest")
