"""Groups of 1° cells that are fused together, and the weights that blend them."""

from dataclasses import dataclass
from itertools import groupby
from math import ceil, cos, radians

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.fusion.collocation import REACH_KM
from gravity_sr.geometry import KM_PER_DEGREE, Region, wrap_longitude

CLAIM_DEGREES = 3
SQUARE_KM = 1.5
"""A cell's fullness is the number of squares of this side that ships have been in."""
BLEND_KM = 1.5 * REACH_KM
"""A cell's weight ends this far outside it."""
MARGIN_KM = 60.0
"""A district is fitted on the readings this close to its cells."""

Cell = tuple[int, int]
"""The south and west edges of a 1° cell."""


def _km_per_degree_east(south: int) -> float:
    """Measure along the cell's shorter parallel, so that distances are never overstated."""
    return KM_PER_DEGREE * max(cos(radians(max(-south, south + 1))), 1e-3)


def _cells_at(lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    south = np.floor(np.asarray(lat, float)).clip(-90, 89)
    return south.astype(int), np.floor(wrap_longitude(lon)).astype(int)


def _block(cell: Cell, rows: int, columns: int) -> set[Cell]:
    columns = min(columns, 180)
    return {
        (cell[0] + row, (cell[1] + column + 180) % 360 - 180)
        for row in range(-rows, rows + 1)
        for column in range(-columns, columns + 1)
    }


def _nearness(cells: tuple[Cell, ...], lon: ArrayLike, lat: ArrayLike, km: float) -> np.ndarray:
    """Sum a smooth bump for each cell: 1 inside it, and 0 from `km` outside."""
    lon, lat = np.asarray(lon, float), np.asarray(lat, float)

    def bump(degrees: np.ndarray, km_per_degree: float) -> np.ndarray:
        outside = ((np.abs(degrees) - 0.5) * km_per_degree / km).clip(0, 1)
        return np.square(np.square(np.square(1 - outside**2)))

    total = np.zeros(np.broadcast_shapes(lon.shape, lat.shape))
    for south, row in groupby(cells, key=lambda cell: cell[0]):
        scale = _km_per_degree_east(south)
        across = sum(bump(wrap_longitude(lon - west - 0.5), scale) for _, west in row)
        total += across * bump(lat - south - 0.5, KM_PER_DEGREE)
    return total


@dataclass(frozen=True)
class District:
    """Occupied cells that share a covariance. Methods take degrees that broadcast."""

    name: str
    cells: tuple[Cell, ...]
    neighbours: tuple[Cell, ...]
    """Other districts' cells whose weight meets this one's."""

    @property
    def region(self) -> Region:
        """A box outside which the weight is zero."""
        south, west = np.array(self.cells).T
        box = Region.around(west, south)
        return Region(box.west, box.east + 1, box.south, box.north + 1).padded(BLEND_KM)

    def owns(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Tell which points lie in the district's own cells."""
        south, west = _cells_at(lon, lat)
        return np.isin(south * 360 + west, [row * 360 + column for row, column in self.cells])

    def uses(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Tell which points the district is fitted on: its own, and a margin."""
        lon, lat = np.broadcast_arrays(lon, lat)
        used = np.array(self.region.padded(MARGIN_KM).contains(lon, lat))
        used[used] = _nearness(self.cells, lon[used], lat[used], MARGIN_KM) > 0
        return used

    def weight(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return the district's share. All districts' shares add up to 1 within reach of ships.

        For a grid, pass a row of longitudes and a column of latitudes, which is much quicker.
        """
        own, others = (_nearness(c, lon, lat, BLEND_KM) for c in (self.cells, self.neighbours))
        at_reach = (1 - (REACH_KM / BLEND_KM) ** 2) ** 8
        return own / np.maximum(own + others, at_reach / 2)


def _by_fullness(lon: np.ndarray, lat: np.ndarray) -> list[Cell]:
    """List the occupied cells, fullest first, in an order that a shift in longitude keeps."""
    south, west = _cells_at(lon, lat)
    across = (wrap_longitude(lon) - west) * np.cos(np.radians(south + 0.5))
    squares = np.floor(np.array([lat, across]) * KM_PER_DEGREE / SQUARE_KM + 1e-4)
    first = np.unique((squares[0] * 100 + squares[1]) * 360 + west, return_index=True)[1]
    south, west, lat = south[first], west[first], lat[first]
    keys, member, counts = np.unique(
        south * 360 + west + 180, return_inverse=True, return_counts=True
    )
    south, west = keys // 360, keys % 360 - 180
    eastward = Region.around(west, south).unwrap(west)
    order = np.lexsort((eastward, np.bincount(member, lat).round(6), -counts))
    return list(zip(south[order].tolist(), west[order].tolist(), strict=True))


def districts(lon: ArrayLike, lat: ArrayLike) -> list[District]:
    """Group the readings' cells: the fullest free cell claims the free cells within about 3°."""
    lon, lat = np.asarray(lon, float), np.asarray(lat, float)
    ordered = _by_fullness(lon, lat) if lon.size else []
    occupied, free, found = set(ordered), set(ordered), []
    for seed in ordered:
        if seed not in free:
            continue
        south, west = seed
        columns = round(CLAIM_DEGREES * KM_PER_DEGREE / _km_per_degree_east(south))
        own = _block(seed, CLAIM_DEGREES, columns) & free
        free -= own
        near: set[Cell] = set()
        for cell in own:
            narrowest = _km_per_degree_east(min(max(-cell[0] - 1, cell[0]) + 2, 89))
            near |= _block(cell, 2, ceil(2 * BLEND_KM / narrowest)) & occupied
        name = f"{abs(south):02d}{'NS'[south < 0]}{abs(west):03d}{'EW'[west < 0]}"
        found.append(District(name, tuple(sorted(own)), tuple(sorted(near - own))))
    return found
