"""Rasters of equal km that are fixed to the globe, and the blending of what is made on them.

The globe is cut into strips of latitude, and each strip into panels. A network never gives quite
the same answer on two rasters, so fixing them makes a value independent of what was asked for.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from gravity_sr.geometry import COARSE, Lattice
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.upsampling import FILLING_HALO, resampling_matrix
from gravity_sr.geometry.windows import aspect, filled, smoothstep

PITCH = 240
"""Cells of 1.85 km from one panel to the next."""
BLEND = 32
"""Neighbours share this many cells, over which one gives way to the other."""
CONTEXT = 24
"""Further cells that a panel sees on each side, and gives no value for."""
MARGIN = BLEND // 2 + CONTEXT
SIDE = PITCH + 2 * MARGIN
GLOBE = 360 * COARSE


def _panels_in(strip: int) -> int:
    return round(GLOBE * aspect((strip + 0.5) * PITCH / COARSE - 90) / PITCH)


@dataclass(frozen=True)
class Panel:
    """A raster of SIDE x SIDE cells: the `number`th east of 180° in a strip counted from 90°S."""

    strip: int
    number: int

    @property
    def stretch(self) -> float:
        """The 1′ columns in one of its cells."""
        return GLOBE / (_panels_in(self.strip) * PITCH)

    @property
    def source(self) -> Lattice:
        """The 1′ cells that its raster is made from."""
        west = floor((self.number * PITCH - MARGIN) * self.stretch)
        columns = ceil(SIDE * self.stretch) + 1
        block = Lattice(COARSE, self.strip * PITCH - MARGIN, west, SIDE, columns)
        return block.padded(0, FILLING_HALO)

    @property
    def sea(self) -> np.ndarray:
        """Which of its cells have their centres at sea."""
        return ~is_land(self._centres / COARSE - 180, self.source.lat[:, None])

    @property
    def _centres(self) -> np.ndarray:
        return (self.number * PITCH - MARGIN + np.arange(SIDE) + 0.5) * self.stretch

    def raster(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `values` on `source` in equal km with holes filled, and which cells are known."""
        centres = self._centres - self.source.column
        raster = resampling_matrix(centres - 0.5, values.shape[1]) @ filled(values).T
        return np.ascontiguousarray(raster.T), np.isfinite(values[:, centres.astype(int)])


def blended(block: Lattice, make: Callable[[Panel], np.ndarray], layers: int) -> np.ndarray:
    """Return (layers, rows, columns) on a 1′ block, from each panel's (layers, SIDE, SIDE)."""
    total = np.zeros((layers, *block.shape), np.float32)
    for strip, rows, north, along in _spans(block.row + np.arange(block.rows) + 0.5):
        count = _panels_in(strip)
        centres = (block.column + np.arange(block.columns) + 0.5) * count * PITCH / GLOBE
        for number, columns, east, across in _spans(centres):
            part = make(Panel(strip, number % count))[:, np.rint(north).astype(int)]
            spread = part.reshape(-1, SIDE) @ resampling_matrix(east, SIDE).T
            total[:, rows, columns] += spread.reshape(layers, north.size, -1) * np.outer(
                along, across
            )
    return total


def _spans(centres: np.ndarray) -> Iterator[tuple[int, slice, np.ndarray, np.ndarray]]:
    """Yield each panel along an axis, which `centres` it serves, where in it, and their weights."""
    first, last = (floor(end / PITCH) for end in (centres[0] - BLEND / 2, centres[-1] + BLEND / 2))
    for number in range(first, last + 1):
        offset = centres - number * PITCH
        weight = smoothstep(np.minimum(offset, PITCH - offset) / BLEND + 0.5)
        if (served := np.flatnonzero(weight)).size:
            span = slice(served[0], served[-1] + 1)
            yield number, span, offset[span] + MARGIN - 0.5, weight[span]
