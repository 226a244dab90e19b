"""Values on square cells of 1.85 km, turned on a district's plane to lie along its tracks."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.ndimage import map_coordinates, spline_filter

from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.geometry.fields import Field
from gravity_sr.geometry.plane import Plane
from gravity_sr.geometry.upsampling import HALO, Reader, upsampled_at
from gravity_sr.simulation.training.provinces import CELL_KM

BLOCK_CELLS = 8
"""The inpainter's coarsest cell. A raster starts and ends on a multiple of it."""
ORDER = 4
"""Of the spline. A cubic one leaves a trace of the cells in the spectrum."""
ANGLES = np.radians(np.arange(0, 90, 15))
TURNING_COST = 1.4
"""A turned raster must be this much smaller, so that a compact survey's stays upright."""


def _turn(angle: float) -> np.ndarray:
    """Return the matrix from km east and north to rows and columns."""
    sin, cos = np.sin(angle), np.cos(angle)
    return np.array([[-sin, cos], [cos, sin]]) / CELL_KM


@dataclass(frozen=True)
class Raster:
    """A `spline` (rows, columns), whose first cell lies `corner` cells from the plane's centre."""

    turn: np.ndarray
    corner: np.ndarray
    spline: np.ndarray

    @classmethod
    def around(cls, xy: np.ndarray, margin_km: float) -> Self:
        """Return zeros that cover the points (n, 2) and a margin."""
        candidates, margin = [], margin_km / CELL_KM
        for angle in ANGLES:
            cells = xy @ _turn(angle).T
            first = np.floor((cells.min(axis=0) - margin) / BLOCK_CELLS) * BLOCK_CELLS
            last = np.ceil((cells.max(axis=0) + margin) / BLOCK_CELLS) * BLOCK_CELLS
            candidates.append(cls(_turn(angle), first, np.zeros((last - first).astype(int))))
        costs = np.where(ANGLES, TURNING_COST, 1) * [raster.spline.size for raster in candidates]
        return candidates[costs.argmin()]

    @property
    def xy(self) -> np.ndarray:
        """Every cell's km east and north, (rows, columns, 2)."""
        cells = np.moveaxis(np.indices(self.spline.shape), 0, -1) + self.corner
        return cells @ np.linalg.inv(self.turn).T

    def cells(self, xy: np.ndarray) -> np.ndarray:
        """Return the rows and columns (2, n) of points (n, 2)."""
        return (xy @ self.turn.T - self.corner).T

    def sampled(self, field: Field, plane: Plane) -> np.ndarray:
        """Return a 1′ field at the cells, (rows, columns), NaN where it has no value."""
        return self.resampled(field.read, plane)

    def resampled(self, read: Reader, plane: Plane) -> np.ndarray:
        """Return `sampled` for a field that can only be read by blocks."""
        lon, lat = (axis.ravel() for axis in plane.unproject(self.xy))
        block = Lattice.covering(Region.around(lon, lat), COARSE).padded(HALO, HALO)
        return upsampled_at(read(block), block, lon, lat).reshape(self.spline.shape)

    def holding(self, values: np.ndarray) -> Self:
        """Return these cells with a field that passes through `values`."""
        return replace(self, spline=spline_filter(values, ORDER, np.float32))

    def at(self, xy: np.ndarray) -> np.ndarray:
        """Return the field at points (n, 2). It is zero off the raster."""
        return map_coordinates(self.spline, self.cells(xy), float, ORDER, prefilter=False)
