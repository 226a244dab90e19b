"""Depth grids as one sea floor, with later grids laid over earlier ones."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from gravity_sr.formats.depths.resampling import resampled
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.geometry import KM_PER_DEGREE, Lattice

BLEND_KM = 8.0
"""An earlier grid is bent to meet a later one within this distance of the later one's edge."""
LEAST_BLEND_CELLS = 3


@dataclass(frozen=True)
class Layer:
    """Metres above sea level, and what was sounded: a grid of 0 and 1, or one answer for all."""

    elevation: Grid
    sounded: Grid | bool | None = None

    def sounded_on(self, lattice: Lattice) -> np.ndarray | float:
        """Return the share of each cell, NaN where that is not known."""
        if isinstance(self.sounded, Grid):
            return resampled(self.sounded, lattice, smooth=False).clip(0, 1)
        return np.nan if self.sounded is None else float(self.sounded)


@dataclass(frozen=True)
class Layers:
    """A `Seafloor`. Each layer keeps its values wherever no later one has any near."""

    layers: tuple[Layer, ...]

    @property
    def per_degree(self) -> float:
        """The cells in a degree of the finest grid."""
        return 1 / min(layer.elevation.spacing for layer in self.layers)

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return the elevation in metres, float32 (rows, columns), NaN where there is none."""
        top, below = self.layers[-1].elevation, Layers(self.layers[:-1])
        if not below.layers:
            return resampled(top, lattice)
        kernel = _kernel(lattice.per_degree, (top.region.south + top.region.north) / 2)
        rows, columns = (size // 2 for size in kernel.shape)
        wider, inner = lattice.padded(rows, columns), np.s_[rows:-rows, columns:-columns]
        upper = resampled(top, wider)
        holes = np.isnan(upper)
        if not holes[inner].any():
            return upper[inner]
        if holes.all():
            return below.read(lattice)
        lower = below.read(wider)
        lower += _carried(upper - lower, kernel)
        return np.where(holes, lower, upper)[inner]

    def sounded(self, lattice: Lattice) -> np.ndarray:
        """Return the share (0..1) of each cell that was sounded, NaN where no grid says."""
        share = np.full(lattice.shape, np.nan, np.float32)
        for layer in self.layers:
            if layer.sounded is not None or not np.isnan(share).all():
                holes = np.isnan(resampled(layer.elevation, lattice))
                np.copyto(share, layer.sounded_on(lattice), where=~holes)
        return share


def _kernel(per_degree: int, lat: float) -> np.ndarray:
    """Return Shepard's weights, by inverse distance to the fourth, fading out at BLEND_KM."""
    reach = max(BLEND_KM / KM_PER_DEGREE * per_degree, LEAST_BLEND_CELLS)
    aspect = max(np.cos(np.radians(lat)), 0.2)
    rows, columns = ceil(reach), ceil(reach / aspect)
    north, east = np.ogrid[-rows : rows + 1, -columns : columns + 1]
    square = np.maximum(north**2 + (east * aspect) ** 2, aspect**2) / reach**2
    return np.clip(1 - square, 0, 1) ** 2 / square**2 * aspect / reach**2


def _carried(difference: np.ndarray, kernel: np.ndarray) -> np.ndarray:
    """Return the difference carried beyond the cells that have one, and dying away there."""
    from scipy.signal import fftconvolve

    known, carried = np.isfinite(difference), np.zeros_like(difference)
    if known.any():
        box = tuple(
            slice(max(cells[0] - size // 2, 0), cells[-1] + size // 2 + 1)
            for cells, size in zip(
                (np.flatnonzero(known.any(axis)) for axis in (1, 0)), kernel.shape, strict=True
            )
        )
        total, weight = (
            fftconvolve(values.astype(float), kernel, "same")
            for values in (np.nan_to_num(difference[box]), known[box])
        )
        # Beside a straight edge the weight is 1 at about two fifths of the reach.
        carried[box] = total / (weight + 1)
    return carried
