"""Blocks of the global pixel-registered lattices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from math import ceil, floor
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.geometry.region import Region

COARSE, FINE = 60, 240
"""Cells per degree at 1′ and at 15″."""

SLACK_CELLS = 0.02
"""A bound typed to four decimals still counts as a cell's edge."""


@dataclass(frozen=True)
class Lattice:
    """A block of cells. Row 0 starts at 90°S and column 0 at 180°W; columns run on past 180°."""

    per_degree: int
    row: int
    column: int
    rows: int
    columns: int

    @classmethod
    def covering(cls, region: Region, per_degree: int = FINE) -> Self:
        """Return the smallest block that covers the region."""
        row = floor((region.south + 90) * per_degree + SLACK_CELLS)
        column = floor((region.west + 180) * per_degree + SLACK_CELLS)
        rows = ceil((region.north + 90) * per_degree - SLACK_CELLS) - row
        columns = ceil((region.east + 180) * per_degree - SLACK_CELLS) - column
        return cls(per_degree, row, column, max(rows, 1), min(max(columns, 1), 360 * per_degree))

    @classmethod
    def joining(cls, tiles: list[Self]) -> Self | None:
        """Return the block that the tiles fill exactly, or None if there are gaps."""
        per_degree, globe = tiles[0].per_degree, 360 * tiles[0].per_degree
        widths = {tile.column: tile.columns for tile in tiles}
        starts = set(widths) - {(column + width) % globe for column, width in widths.items()}
        row, north = min(t.row for t in tiles), max(t.row + t.rows for t in tiles)
        whole = cls(per_degree, row, min(starts, default=0), north - row, sum(widths.values()))
        full = sum(tile.rows * tile.columns for tile in tiles) == whole.rows * whole.columns
        return whole if full and len(starts) <= 1 else None

    @property
    def shape(self) -> tuple[int, int]:
        """Rows (south to north) and columns (west to east)."""
        return self.rows, self.columns

    @property
    def lat(self) -> np.ndarray:
        """Latitudes of the cell centres, shape (rows,)."""
        return (self.row + np.arange(self.rows) + 0.5) / self.per_degree - 90

    @property
    def lon(self) -> np.ndarray:
        """Increasing longitudes of the cell centres, shape (columns,)."""
        return (self.column + np.arange(self.columns) + 0.5) / self.per_degree - 180

    @property
    def region(self) -> Region:
        """The outer edges."""
        n = self.per_degree
        column = self.column % (360 * n)
        return Region(
            column / n - 180,
            (column + self.columns) / n - 180,
            self.row / n - 90,
            (self.row + self.rows) / n - 90,
        )

    def index(self, lon: ArrayLike, lat: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional (row, column) within the block; whole numbers are cell centres."""
        region = self.region
        return (
            (np.asarray(lat, float) - region.south) * self.per_degree - 0.5,
            (region.unwrap(lon) - region.west) * self.per_degree - 0.5,
        )

    def padded(self, rows: int, columns: int) -> Self:
        """Return the block grown by that many cells on each side."""
        return replace(
            self,
            row=self.row - rows,
            column=self.column - columns,
            rows=self.rows + 2 * rows,
            columns=self.columns + 2 * columns,
        )

    def tiles(self, degrees: int) -> list["Lattice"]:
        """Cut at every multiple of `degrees`, a divisor of 180. Tiles stay within -180..180."""
        size, globe = degrees * self.per_degree, 360 * self.per_degree

        def spans(start: int, count: int) -> list[tuple[int, int]]:
            cuts = range((start // size + 1) * size, start + count, size)
            return [(a, b - a) for a, b in pairwise([start, *cuts, start + count])]

        return [
            Lattice(self.per_degree, row, column % globe, rows, columns)
            for row, rows in spans(self.row, self.rows)
            for column, columns in spans(self.column, self.columns)
        ]

    def slices(self, part: "Lattice") -> tuple[slice, slice]:
        """Return where `part`, a block inside this one, lies in an array of this shape."""
        row = part.row - self.row
        column = (part.column - self.column) % (360 * self.per_degree)
        return slice(row, row + part.rows), slice(column, column + part.columns)

    def gathered(
        self, blocks: Iterable["Lattice"], read: Callable[["Lattice", "Lattice"], np.ndarray]
    ) -> np.ndarray:
        """Fill this window with `read(block, part)` of each block's part in it, and NaN elsewhere.

        The window may run past 180°, and round the globe more than once.
        """
        values, globe = np.full(self.shape, np.nan, np.float32), 360 * self.per_degree
        for block in blocks:
            south = max(self.row, block.row)
            rows = min(self.row + self.rows, block.row + block.rows) - south
            first = (block.column + block.columns - 1 - self.column) % globe + 1 - block.columns
            for start in range(first, self.columns if rows > 0 else first, globe):
                west, east = max(start, 0), min(start + block.columns, self.columns)
                part = Lattice(
                    self.per_degree, south, block.column + west - start, rows, east - west
                )
                values[south - self.row : south - self.row + rows, west:east] = read(block, part)
        return values
