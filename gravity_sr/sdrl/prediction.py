"""Apply a `Primary` over one global lattice of half-overlapping, tapered windows.

Attention pools over a whole window, so two windows never agree exactly. Fixing them to the globe
makes a cell's value independent of the region and the tiling.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from scipy import ndimage

from gravity_sr.device import torch_device
from gravity_sr.geometry import COARSE, FINE, Lattice, Region
from gravity_sr.geometry.interpolation import interpolation_matrix
from gravity_sr.geometry.upsampling import Reader, coarse_block, upsampled
from gravity_sr.geometry.windows import aspect, equal_km_columns, filled
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import MARGIN, SCALE

BATCH = 16
FADE_CELLS = 12
"""The correction fades over this many 1′ cells towards the grid's edge or a hole."""


def _taper(position: np.ndarray, size: int) -> np.ndarray:
    return np.sin(np.pi * (position + 0.5) / size).astype(np.float32) ** 2


@lru_cache(256)
def _onto_lattice(window: int, lat: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the tapered matrix from a window's 15″ columns to the lattice's, and the taper."""
    size = SCALE * window
    half = int(size / 2 / aspect(lat))
    position = (np.arange(-half, half) + 0.5) * aspect(lat) + size / 2 - 0.5
    taper = _taper(position, size)
    return interpolation_matrix(position, size, taps=4).T * taper, taper


@dataclass(frozen=True)
class WindowRow:
    """Windows centred on the corner of the 1′ cells (row, each of columns)."""

    row: int
    columns: np.ndarray

    @property
    def lat(self) -> float:
        """Latitude of the centres."""
        return self.row / COARSE - 90


def window_rows(block: Lattice, window: int) -> Iterator[WindowRow]:
    """Yield the windows that touch a block of 1′ cells. Their lattice repeats every degree."""
    half = window // 2
    for row in range(block.row // half * half, block.row + block.rows + half, half):
        reach = half / aspect(row / COARSE - 90)
        step = max(d for d in range(1, COARSE + 1) if COARSE % d == 0 and d <= reach)
        first = (int(np.floor((block.column - reach) / step)) + 1) * step
        yield WindowRow(
            row, np.arange(first, block.column + block.columns + reach, step, dtype=int)
        )


class Predictor:
    """A `Primary`'s correction to a satellite grid, in mGal."""

    def __init__(self, network: Primary, read: Reader, device: torch.device | None = None) -> None:
        self.device = device or torch_device()
        self.network = network.eval().to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.read, self.window = read, network.window

    def on(self, lattice: Lattice, wanted: np.ndarray | None = None) -> np.ndarray:
        """Return the correction on a 15″ block. It is right only where `wanted`, if given."""
        block, side = coarse_block(lattice), self.window + 2 * MARGIN
        rows = list(window_rows(block, self.window))
        reach = max(equal_km_columns(side, row.lat)[0] for row in rows)
        source = block.padded(side, 2 * reach)
        values = self.read(source)
        satellite, size = filled(values), SCALE * self.window
        total, weight = np.zeros((2, *lattice.shape), np.float32)
        for row in rows:
            to_lattice, across = _onto_lattice(self.window, row.lat)
            tops, lefts = SCALE * row.row - size // 2, SCALE * row.columns - across.size // 2
            here, there = _overlap(tops - lattice.row, size, lattice.rows)
            spans = [
                _overlap(left - lattice.column, across.size, lattice.columns) for left in lefts
            ]
            needed = [k for k, s in enumerate(spans) if wanted is None or wanted[here, s[0]].any()]
            if not needed:
                continue
            fields = self._forward(satellite, source, WindowRow(row.row, row.columns[needed]))
            along = _taper(np.arange(size), size)[there, None]
            summed = np.zeros(lattice.columns, np.float32)
            for k, field in zip(needed, (fields[:, there] * along) @ to_lattice, strict=True):
                total[here, spans[k][0]] += field[:, spans[k][1]]
                summed[spans[k][0]] += across[spans[k][1]]
            weight[here] += along * summed
        total /= np.maximum(weight, 1e-9)
        if (holes := np.isnan(values)).any():
            inside = np.minimum(ndimage.distance_transform_edt(~holes) / FADE_CELLS, 1)
            total *= upsampled(ndimage.gaussian_filter(inside, 1.5), source, lattice)
        return total

    def at(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the correction at points (n,), bilinearly from the 15″ cells."""
        result = np.zeros(lon.size)
        groups = np.floor(lat / 10) * 100 + np.floor(lon / 10)
        for group in np.unique(groups):
            points = groups == group
            lattice = Lattice.covering(Region.around(lon[points], lat[points]), FINE).padded(2, 2)
            row, column = lattice.index(lon[points], lat[points])
            wanted = np.zeros(lattice.shape, bool)
            for north, east in np.ndindex(2, 2):
                wanted[row.astype(int) + north, column.astype(int) + east] = True
            field = self.on(lattice, wanted)
            result[points] = ndimage.map_coordinates(field, [row, column], order=1)
        return result

    @torch.no_grad()
    def _forward(self, satellite: np.ndarray, source: Lattice, row: WindowRow) -> np.ndarray:
        """Return the network's output for each window, (windows, 4n, 4n)."""
        side = self.window + 2 * MARGIN
        reach, to_equal_km = equal_km_columns(side, row.lat)
        band = satellite[row.row - source.row - side // 2 :][:side]
        cuts = np.stack([band[:, c - reach : c + reach] for c in row.columns - source.column])
        context = torch.from_numpy(cuts @ to_equal_km)[:, None].to(self.device)
        return torch.cat([self.network(part) for part in context.split(BATCH)])[:, 0].cpu().numpy()


def _overlap(start: int, size: int, limit: int) -> tuple[slice, slice]:
    """Return the part of start..start+size within 0..limit, in each one's own indices."""
    low = min(max(start, 0), limit)
    high = max(min(start + size, limit), low)
    return slice(low, high), slice(max(low - start, 0), max(low - start, 0) + high - low)
