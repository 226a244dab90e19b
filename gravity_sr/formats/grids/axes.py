"""Evenly spaced grid axes, and the maps from longitude and latitude onto them."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.geometry import KM_PER_DEGREE, Region, wrap_longitude

UNEVEN_CELLS = 0.1
"""How far rounding may have moved a coordinate off its axis."""


@dataclass(frozen=True)
class Axis:
    """Increasing node centres. `misfit` is how far, in cells, the file's coordinates strayed."""

    start: float
    step: float
    count: int
    misfit: float = 0.0

    @classmethod
    def fit(cls, nodes: np.ndarray, gaps: bool = False) -> Self:
        """Rebuild an axis from rounded, increasing coordinates; with `gaps`, some are absent."""
        steps = np.diff(nodes)
        strides = np.rint(steps / np.median(steps)) if gaps else np.ones(len(steps))
        index = np.concatenate([[0], strides.cumsum()])
        step, start = np.polyfit(index, nodes, 1)
        misfit = np.abs(start + step * index - nodes).max()
        # Most grids divide the circle evenly, and then the exact numbers are known.
        neat_step = 360 / max(round(360 / step), 1)
        neat_start = round(2 * start / neat_step) * neat_step / 2
        if np.abs(neat_start + neat_step * index - nodes).max() <= 2 * misfit + 1e-9:
            start, step = neat_start, neat_step
        return cls(float(start), float(step), int(index[-1]) + 1, float(misfit / step))

    @property
    def nodes(self) -> np.ndarray:
        """Coordinates of the centres, shape (count,)."""
        return self.start + self.step * np.arange(self.count)

    @property
    def edges(self) -> tuple[float, float]:
        """Half a cell beyond the first and the last node."""
        return self.start - self.step / 2, self.start + self.step * (self.count - 0.5)

    def index(self, coordinate: np.ndarray) -> np.ndarray:
        """Return fractional node numbers."""
        return (coordinate - self.start) / self.step


def mercator_y(lat: ArrayLike) -> np.ndarray:
    """Return the spherical Mercator ordinate, in degrees of the equator."""
    return np.degrees(np.arcsinh(np.tan(np.radians(np.clip(lat, -90, 90)))))


def mercator_latitude(y: ArrayLike) -> np.ndarray:
    """Invert `mercator_y`."""
    return np.degrees(np.arctan(np.sinh(np.radians(y))))


class Frame(Protocol):
    """Where a grid's nodes lie on the Earth."""

    @property
    def x(self) -> Axis:
        """The columns."""

    @property
    def y(self) -> Axis:
        """The rows."""

    @property
    def name(self) -> str:
        """The kind of coordinates."""

    @property
    def wraps(self) -> bool:
        """Whether the last column adjoins the first."""

    @property
    def region(self) -> Region:
        """The box around the outer cell edges."""

    @property
    def spacing(self) -> float:
        """The larger side of a cell, in degrees."""

    def index(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional (row, column)."""

    def position(self, row: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (lon, lat) of nodes."""


@dataclass(frozen=True)
class Geographic:
    """Columns even in longitude; rows even in latitude or, with `mercator`, in Mercator y."""

    x: Axis
    y: Axis
    mercator: bool = False

    @classmethod
    def fit(cls, source: str, lon: np.ndarray, lat: np.ndarray, gaps: bool = False) -> Self:
        """Build the frame from increasing coordinates, keeping one copy of a repeated seam."""
        if np.abs(lat).max() > 90.01 or np.abs(lon).max() > 720 or lon[-1] - lon[0] > 361:
            raise GravityError(
                f"{source}: its coordinates ({lon[0]:g}..{lon[-1]:g}, {lat[0]:g}..{lat[-1]:g}) are "
                "not longitude and latitude: they are swapped, or projected with no CRS in the file"
            )
        x, y, stretched = (Axis.fit(nodes, gaps) for nodes in (lon, lat, mercator_y(lat)))
        mercator = y.misfit > 1e-6 and stretched.misfit < y.misfit / 2
        y = stretched if mercator else y
        check_even(source, x, y)
        circle = round(360 / x.step)
        if x.count > circle and abs(circle - 360 / x.step) < UNEVEN_CELLS:
            x = Axis(x.start, x.step, circle)
        return cls(x, y, mercator)

    @property
    def name(self) -> str:
        """The kind of coordinates."""
        return "Mercator rows" if self.mercator else "longitude and latitude"

    @property
    def wraps(self) -> bool:
        """Whether the last column adjoins the first."""
        return abs(self.x.count - 360 / self.x.step) < UNEVEN_CELLS

    @property
    def region(self) -> Region:
        """The box around the outer cell edges."""
        south, north = mercator_latitude(self.y.edges) if self.mercator else self.y.edges
        west = -180.0 if self.wraps else float(wrap_longitude(round(self.x.edges[0], 9)))
        width = 360.0 if self.wraps else min(self.x.count * self.x.step, 360.0)
        south, north = (round(float(np.clip(edge, -90, 90)), 9) for edge in (south, north))
        return Region(west, round(west + width, 9), south, north)

    @property
    def spacing(self) -> float:
        """The larger side of a cell, in degrees."""
        return max(self.x.step, self.y.step)

    def index(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional (row, column)."""
        middle = sum(self.x.edges) / 2
        lon = lon - 360 * np.floor((lon - middle + 180) / 360)
        return self.y.index(mercator_y(lat) if self.mercator else lat), self.x.index(lon)

    def position(self, row: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (lon, lat) of nodes."""
        y = self.y.start + self.y.step * row
        return self.x.start + self.x.step * column, mercator_latitude(y) if self.mercator else y


class Projected:
    """Rows and columns even in the coordinates of a `pyproj.CRS`."""

    wraps = False

    def __init__(self, x: Axis, y: Axis, crs: Any) -> None:
        from pyproj import Transformer

        self.x, self.y, self.name = x, y, str(crs.name)
        self._to_map = Transformer.from_crs("EPSG:4326", crs, always_xy=True)
        self._to_globe = Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
        km = crs.axis_info[0].unit_conversion_factor / 1000
        self.spacing = float(max(x.step, y.step) * km / KM_PER_DEGREE)
        west, south, east, north = self._to_globe.transform_bounds(
            x.edges[0], y.edges[0], x.edges[1], y.edges[1], densify_pts=101
        )
        self.region = Region.from_bounds(west, east, south, north)

    def index(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional (row, column)."""
        lon, lat = np.broadcast_arrays(wrap_longitude(lon), lat)
        x, y = self._to_map.transform(lon, lat)
        return self.y.index(np.asarray(y)), self.x.index(np.asarray(x))

    def position(self, row: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (lon, lat) of nodes."""
        return self._to_globe.transform(self.x.nodes[column], self.y.nodes[row])


def check_even(source: str, x: Axis, y: Axis) -> None:
    """Refuse axes that rounding cannot explain."""
    for axis, name in ((x, "columns"), (y, "rows")):
        if not axis.misfit <= UNEVEN_CELLS:
            raise GravityError(f"{source}: its {name} are not evenly spaced; resample the grid")


def frame_of(source: str, x: np.ndarray, y: np.ndarray, crs: Any = None) -> Frame:
    """Return the frame for increasing coordinates in a `pyproj.CRS`; None means degrees."""
    if min(len(x), len(y)) < 2:
        raise GravityError(f"{source}: a grid needs at least 2 rows and 2 columns")
    if not all((np.diff(nodes) > 0).all() for nodes in (x, y)):
        raise GravityError(f"{source}: its coordinates repeat, are missing or are out of order")
    if crs is None or crs.is_geographic:
        return Geographic.fit(source, x, y)
    if not crs.is_projected:
        raise GravityError(f"{source}: its CRS, {crs.name}, does not place it on the Earth")
    columns, rows = Axis.fit(x), Axis.fit(y)
    check_even(source, columns, rows)
    return Projected(columns, rows, crs)
