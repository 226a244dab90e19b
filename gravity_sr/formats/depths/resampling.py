"""A grid on a lattice: averaged over each cell where it is finer, and else by cubic spline.

A cell's value depends only on the nodes around it, never on the window that was asked for.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from math import ceil
from typing import Any, Self

import numpy as np
from scipy import ndimage, sparse

from gravity_sr.formats.grids.axes import Axis, Geographic
from gravity_sr.formats.grids.grid import COINCIDENT_CELLS, Grid
from gravity_sr.geometry import Lattice

LEAST_COVER = 0.3
"""A cell has a value if the grid has values in this share of it."""
FINER = 1.4
"""From this many nodes across a cell, they are averaged."""
REACH = 8
"""Nodes to either side that the spline weighs. The next would weigh 0.00002."""
PART_NODES = 1500
SUBCELLS = 3


def resampled(grid: Grid, lattice: Lattice, *, smooth: bool = True) -> np.ndarray:
    """Return float32 (rows, columns), NaN in holes. Unless `smooth`, the nodes are flat cells."""
    values = np.full(lattice.shape, np.nan, np.float32)
    resample = _by_axes if isinstance(grid.frame, Geographic) else _by_points
    for where, part in _parts(grid, lattice):
        values[where] = resample(grid, part, smooth)
    return values


def _parts(grid: Grid, lattice: Lattice) -> Iterator[tuple[tuple[slice, slice], Lattice]]:
    """Yield the blocks that the grid touches, each small enough to read at once."""
    box, cell = grid.region, 1 / lattice.per_degree
    size = max(int(PART_NODES * min(grid.spacing / cell, 1)), 1)
    size = size if isinstance(grid.frame, Geographic) else min(size, PART_NODES // 6)
    lon = box.unwrap(lattice.lon)
    north = (lattice.lat > max(box.south - cell, -90)) & (lattice.lat < min(box.north + cell, 90))
    east = (lon > box.west - cell) & (lon < box.east + cell)
    for rows, columns in product(_spans(north, lattice.lat, size), _spans(east, lon, size)):
        corner = lattice.row + rows.start, lattice.column + columns.start
        shape = rows.stop - rows.start, columns.stop - columns.start
        yield (rows, columns), Lattice(lattice.per_degree, *corner, *shape)


def _spans(inside: np.ndarray, degrees: np.ndarray, size: int) -> Iterator[slice]:
    cells = np.flatnonzero(inside)
    breaks = np.flatnonzero((np.diff(cells) > 1) | (np.diff(degrees[cells]) < 0)) + 1
    for run in np.split(cells, breaks):
        for start in range(0, len(run), size):
            yield slice(int(run[start]), int(run[start : start + size][-1]) + 1)


@dataclass(frozen=True)
class _Weights:
    """Sparse (cells, nodes) along one axis: of each node's value, and of its area alone."""

    nodes: np.ndarray
    value: Any
    area: Any
    interpolates: bool

    @classmethod
    def of(cls, edges: np.ndarray, finer: bool, smooth: bool) -> Self:
        """Weigh the nodes for cells with these edges, in fractional node numbers."""
        low, high = edges[:-1, None], edges[1:, None]
        width = high - low
        aligned = np.abs(edges % 1 - 0.5).max() < COINCIDENT_CELLS
        if aligned:
            low, high = np.floor(low) + 0.5, np.floor(high) + 0.5
        interpolates = smooth and not aligned and not finer
        reach = REACH if interpolates else 1
        near = np.floor(low).astype(int) + np.arange(-reach, ceil(width.max()) + reach + 2)
        area = value = np.clip(high - near, -0.5, 0.5) - np.clip(low - near, -0.5, 0.5)
        if interpolates:
            value = _cardinal((low + high) / 2 - near)
        elif smooth and not aligned:  # Flat cells would leave a moiré on every slope.
            value = _ramp(high - near) - _ramp(low - near)
        margin = REACH * interpolates  # For the nearest value to a hole that the spline reaches.
        used = near[value != 0]
        nodes = np.arange(used.min() - margin, used.max() + margin + 1)

        def matrix(weights: np.ndarray) -> Any:
            kept, shares = weights != 0, weights / weights.sum(axis=1, keepdims=True)
            where = np.nonzero(kept)[0], near[kept] - nodes[0]
            return sparse.csr_array((shares[kept], where), (len(low), len(nodes)), np.float32)

        return cls(nodes, matrix(value), matrix(area), interpolates)


def _cardinal(offset: np.ndarray) -> np.ndarray:
    """Return the cubic spline through a lone 1 among zeros."""
    lone = np.eye(1, 6 * REACH + 1, 3 * REACH)[0]
    spline = ndimage.map_coordinates(lone, [offset + 3 * REACH], order=3)
    return np.where(np.abs(offset) < REACH, spline, 0)


def _ramp(offset: np.ndarray) -> np.ndarray:
    """Return the integral of linear interpolation's weight."""
    offset = np.clip(offset, -1, 1)
    return offset - offset * np.abs(offset) / 2


def _by_axes(grid: Grid, part: Lattice, smooth: bool) -> np.ndarray:
    frame, cell = grid.frame, 1 / part.per_degree
    lat = np.r_[part.lat - cell / 2, part.lat[-1] + cell / 2]
    row_edges, first = frame.index(part.lon[:1], lat)
    column_edges = first + (np.arange(part.columns + 1) - 0.5) * cell / frame.x.step
    rows = _Weights.of(row_edges, cell / frame.y.step >= FINER, smooth)
    columns = _Weights.of(column_edges, cell / frame.x.step >= FINER, smooth)

    def weighed(down: Any, nodes: np.ndarray, across: Any) -> np.ndarray:
        if nodes.shape[0] > part.rows:
            return (across @ (down @ nodes).T).T
        return down @ (across @ nodes.T).T

    nodes = grid.nodes(rows.nodes, columns.nodes)
    if not (holes := np.isnan(nodes)).any():
        return weighed(rows.value, nodes, columns.value)
    if holes.all():
        return np.full(part.shape, np.nan)
    known = (~holes).astype(np.float32)
    if rows.interpolates or columns.interpolates:
        values = weighed(rows.value, _continued(nodes, holes), columns.value)
    else:
        nodes[holes] = 0
        weight = weighed(rows.value, known, columns.value)
        values = weighed(rows.value, nodes, columns.value) / np.maximum(weight, 1e-9)
    return np.where(weighed(rows.area, known, columns.area) > LEAST_COVER, values, np.nan)


def _continued(nodes: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """Fill holes by odd reflection in the nearest node, which keeps the slope at their edge."""
    cells = np.nonzero(holes)
    nearest = [index[cells] for index in ndimage.distance_transform_edt(holes, None, False, True)]
    across = np.ravel_multi_index(tuple(2 * np.array(nearest) - cells), nodes.shape, "clip")
    edge = nodes[tuple(nearest)]
    nodes[cells] = edge + np.nan_to_num(edge - nodes.flat[across])
    return nodes


def _by_points(grid: Grid, part: Lattice, smooth: bool) -> np.ndarray:
    """Average a projected grid's values at a few points in each cell."""
    across = 1 / (grid.spacing * part.per_degree)
    count = SUBCELLS if across >= FINER else 1
    fine = Lattice(*(count * n for n in (part.per_degree, part.row, part.column, *part.shape)))
    coarse = _coarsened(grid, round(across / SUBCELLS)) if across >= 1.5 * SUBCELLS else grid
    points = coarse.sample(fine.lon, fine.lat[:, None], 3 if smooth else 0)
    return _block_means(points, count, LEAST_COVER)


def _coarsened(grid: Grid, factor: int) -> Grid:
    frame: Any = copy.copy(grid.frame)
    frame.x, frame.y = (
        Axis(a.start + a.step * (factor - 1) / 2, a.step * factor, ceil(a.count / factor))
        for a in (grid.frame.x, grid.frame.y)
    )

    def window(rows: slice, columns: slice) -> np.ndarray:
        across = np.arange(columns.start * factor, columns.stop * factor)
        down = np.arange(rows.start * factor, rows.stop * factor)
        height = factor * max(PART_NODES**2 // (factor * len(across)), 1)
        bands = np.split(down, range(height, len(down), height))
        return np.vstack([_block_means(grid.nodes(band, across), factor, 0) for band in bands])

    return replace(grid, frame=frame, window=window, scale=1.0)


def _block_means(values: np.ndarray, size: int, least_cover: float) -> np.ndarray:
    blocks = values.reshape(len(values) // size, size, -1, size)
    count = np.isfinite(blocks).sum(axis=(1, 3))
    means = np.nansum(blocks, axis=(1, 3)) / np.maximum(count, 1)
    return np.where(count > least_cover * size**2, means, np.nan)
