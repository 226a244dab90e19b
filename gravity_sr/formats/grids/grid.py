"""A grid on disk, read a window at a time."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import is_fill
from gravity_sr.formats.grids.axes import Frame, Geographic
from gravity_sr.formats.netcdf_lock import netcdf_lock
from gravity_sr.geometry import Lattice, Region

Window = Callable[[slice, slice], np.ndarray]
"""Gives the stored values of (rows, columns), both increasing, with NaN for holes."""

BLOCK = 128
HALO = 12
"""A cubic spline's reach decays by 0.268 a cell, so to 1.4e-7 here."""

BAND_CELLS = 4_000_000
COINCIDENT_CELLS = 1e-3


def oriented(window: Window, shape: tuple[int, int], flip: tuple[bool, bool]) -> Window:
    """Return `window` with the rows and/or the columns of a stored array reversed."""

    def read(rows: slice, columns: slice) -> np.ndarray:
        rows, columns = (
            slice(size - part.stop, size - part.start) if reverse else part
            for part, size, reverse in zip((rows, columns), shape, flip, strict=True)
        )
        return window(rows, columns)[:: -1 if flip[0] else 1, :: -1 if flip[1] else 1]

    return read


class Label(NamedTuple):
    """What a file calls its values."""

    name: str = ""
    units: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass(frozen=True)
class Grid:
    """Values in mGal on rows from south to north. `scale` turns stored values into mGal.

    `missing` is a stored value that means "no reading", besides NaN and the usual codes. A depth
    grid has `usual_codes` false, as -999 m is a real elevation.
    """

    source: str
    format: str
    frame: Frame
    window: Window
    scale: float = 1.0
    notes: tuple[str, ...] = ()
    resources: ExitStack = field(default_factory=ExitStack)
    missing: float | None = None
    label: Label = field(default_factory=Label)
    usual_codes: bool = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the file."""
        with netcdf_lock():
            self.resources.close()

    @property
    def region(self) -> Region:
        """The box covered, to half a cell beyond the outer nodes."""
        return self.frame.region

    @property
    def spacing(self) -> float:
        """The larger side of a cell, in degrees."""
        return self.frame.spacing

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.frame.y.count, self.frame.x.count

    def bands(self) -> Iterator[tuple[int, np.ndarray]]:
        """Yield (first row, values) for bands of whole rows that together make the grid."""
        rows, columns = self.shape
        height = max(BAND_CELLS // columns, 1)
        for row in range(0, rows, height):
            yield row, self.values(slice(row, min(row + height, rows)), slice(0, columns))

    def sample(self, lon: ArrayLike, lat: ArrayLike, order: int = 3) -> np.ndarray:
        """Return mGal at points, by cubic spline or bilinearly (order 1).

        A point outside the grid, or in a cell without a value, gives NaN. Blocks are fixed to the
        grid, so a point's value does not depend on which other points are asked for.
        """
        with np.errstate(invalid="ignore"):
            index = self.frame.index(np.asarray(lon, float), np.asarray(lat, float))
        shape = np.broadcast_shapes(index[0].shape, index[1].shape)
        row, column = (np.broadcast_to(part, shape).ravel() for part in index)
        rows, columns = self.shape
        inside = np.flatnonzero(
            (np.abs(row - (rows - 1) / 2) <= rows / 2 + 1e-6)
            & (np.abs(column - (columns - 1) / 2) <= columns / 2 + 1e-6)
        )
        across = columns // BLOCK + 1
        blocks = row[inside].astype(int) // BLOCK * across + column[inside].astype(int) // BLOCK
        ranks = np.argsort(blocks, kind="stable")
        values = np.full(row.size, np.nan)
        for part in np.split(ranks, np.flatnonzero(np.diff(blocks[ranks])) + 1):
            if part.size:
                points = inside[part]
                block = divmod(int(blocks[part[0]]), across)
                values[points] = self._interpolate(block, row[points], column[points], order)
        return values.reshape(shape)

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return float32 mGal on the lattice, shape (rows, columns), NaN beyond the grid."""
        if isinstance(self.frame, Geographic):
            row, column = self.frame.index(lattice.lon, lattice.lat)
            same_step = abs(self.frame.x.step * lattice.per_degree - 1) < 1e-4
            offsets = np.concatenate([row - np.rint(row), column - np.rint(column)])
            if same_step and np.abs(offsets).max() < COINCIDENT_CELLS:
                rows, columns = np.rint(row).astype(int), np.rint(column).astype(int)
                if (np.diff(rows) == 1).all():
                    return self.nodes(rows, columns)
        return self.sample(lattice.lon, lattice.lat[:, None]).astype(np.float32)

    def values(self, rows: slice, columns: slice) -> np.ndarray:
        """Return a window that lies within the grid, scaled, as float32."""
        try:
            values = np.array(self.window(rows, columns), np.float32)
        except (OSError, RuntimeError) as error:
            raise GravityError(f"{self.source}: damaged or cut off ({error})") from error
        if self.missing is not None:
            values[np.isclose(values, self.missing)] = np.nan
        if self.usual_codes and (large := np.abs(values) >= 999 / self.scale).any():
            values[large] = np.where(is_fill(values[large]), np.nan, values[large])
        if self.scale != 1:
            values *= self.scale
        return values

    def nodes(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the values at consecutive rows and any columns, NaN where there is no node."""
        values = np.full((len(rows), len(columns)), np.nan, np.float32)
        if self.frame.wraps:
            columns = columns % self.shape[1]
        for row_to, row_from in _runs(rows, self.shape[0]):
            for column_to, column_from in _runs(columns, self.shape[1]):
                values[row_to, column_to] = self.values(row_from, column_from)
        return values

    def _interpolate(
        self, block: tuple[int, int], row: np.ndarray, column: np.ndarray, order: int
    ) -> np.ndarray:
        rows, columns = (np.arange(k * BLOCK - HALO, (k + 1) * BLOCK + HALO) for k in block)
        rows = rows[(rows >= 0) & (rows < self.shape[0])]
        if not self.frame.wraps:
            columns = columns[(columns >= 0) & (columns < self.shape[1])]
        nodes = self.nodes(rows, columns).astype(float)
        holes = np.isnan(nodes)
        where = np.stack([row - rows[0], column - columns[0]])
        if holes.all():
            return np.full(len(row), np.nan)
        if holes.any():
            nodes = nodes[tuple(ndimage.distance_transform_edt(holes, None, False, True))]
        # Odd reflection carries the slope across the grid's edge; a mirror would flatten it.
        padded = np.pad(nodes, HALO, "reflect", reflect_type="odd")
        values = ndimage.map_coordinates(padded, where + HALO, order=order, mode="mirror")
        if holes.any():
            values[ndimage.map_coordinates(holes, where, order=0, mode="nearest")] = np.nan
        return values


def _runs(index: np.ndarray, count: int) -> Iterator[tuple[slice, slice]]:
    """Yield (positions, nodes) for each run of consecutive node numbers within 0..count-1."""
    valid = np.flatnonzero((index >= 0) & (index < count))
    breaks = np.flatnonzero((np.diff(valid) != 1) | (np.diff(index[valid]) != 1)) + 1
    for run in np.split(valid, breaks):
        if run.size:
            yield slice(run[0], run[-1] + 1), slice(int(index[run[0]]), int(index[run[-1]]) + 1)
