"""From any global lattice to a finer one, or to points, so that a value depends on its place alone.

The kernel is a windowed sinc. It keeps waves longer than four cells, and the copies of them that
interpolation makes are under 1e-4 of their size, so the coarse cells show in no derivative.
"""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.sparse import csr_array

from gravity_sr.geometry.lattice import COARSE, Lattice
from gravity_sr.geometry.region import wrap_longitude
from gravity_sr.geometry.windows import filled

Reader = Callable[[Lattice], np.ndarray]
"""Gives a field's values on a lattice, (rows, columns), NaN where it has none."""

HALO = 6
"""The coarse cells that the kernel reaches on each side."""
FILLING_HALO = 15
"""Also holds the nearest value to every hole that the kernel reaches."""
KAISER_BETA = 10.0
PHASES = 4096
GROUP_DEGREES = 4
CHUNK = 16384


@cache
def _kernel() -> np.ndarray:
    """Return the weights (PHASES + 1, 2 HALO) for each fraction of a cell from 0 to 1."""
    offset = np.linspace(0, 1, PHASES + 1)[:, None] - np.arange(1 - HALO, HALO + 1)
    weights = np.sinc(offset) * np.i0(KAISER_BETA * np.sqrt(1 - (offset / HALO) ** 2))
    return weights / weights.sum(axis=1, keepdims=True)


def _taps(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first sample (n,) that each position uses, and the weights (n, 2 HALO)."""
    whole, fraction = np.divmod(positions, 1)
    phase = np.minimum((fraction * PHASES).astype(int), PHASES - 1)
    below, above = _kernel()[phase], _kernel()[phase + 1]
    weights = below + (fraction * PHASES - phase)[:, None] * (above - below)
    return whole.astype(int) + 1 - HALO, weights


def resampling_matrix(positions: np.ndarray, size: int) -> csr_array:
    """Return M (n, size), so that M @ samples interpolates at fractional `positions` (n,).

    End samples are repeated outwards.
    """
    first, weights = _taps(positions)
    samples = np.clip(first[:, None] + np.arange(2 * HALO), 0, size - 1)
    starts = 2 * HALO * np.arange(positions.size + 1)
    entries = weights.astype(np.float32).ravel(), samples.ravel(), starts
    return csr_array(entries, (positions.size, size))


def coarse_block(fine: Lattice, per_degree: int = COARSE) -> Lattice:
    """Return the cells of a coarser lattice that hold a block. Pad it by HALO to upsample."""
    row, column = (first * per_degree // fine.per_degree for first in (fine.row, fine.column))
    north, east = (
        -(-end * per_degree // fine.per_degree)
        for end in (fine.row + fine.rows, fine.column + fine.columns)
    )
    return Lattice(per_degree, row, column, north - row, east - column)


def upsampled(values: np.ndarray, coarse: Lattice, fine: Lattice) -> np.ndarray:
    """Interpolate `values` on `coarse` to `fine`, a block inside it. Holes keep their size."""
    step = coarse.per_degree / fine.per_degree
    rows = (fine.row + np.arange(fine.rows) + 0.5) * step - coarse.row - 0.5
    columns = (fine.column + np.arange(fine.columns) + 0.5) * step - coarse.column - 0.5
    globe = 360 * coarse.per_degree
    columns += globe * round(((coarse.columns - 1) / 2 - columns.mean()) / globe)
    across = resampling_matrix(columns, coarse.columns) @ filled(values).T
    result = resampling_matrix(rows, coarse.rows) @ across.T
    if (holes := np.isnan(values)).any():
        result[holes[np.ix_(_nearest(rows, coarse.rows), _nearest(columns, coarse.columns))]] = (
            np.nan
        )
    return result


def upsampled_at(
    values: np.ndarray, coarse: Lattice, lon: np.ndarray, lat: np.ndarray
) -> np.ndarray:
    """Return the surface of `upsampled` at points (n,) inside the block."""
    row, column = coarse.index(lon, lat)
    row, column = row.clip(-1, coarse.rows - 0.5), column.clip(-1, coarse.columns - 0.5)
    windows = sliding_window_view(np.pad(filled(values), HALO, "edge"), (2 * HALO, 2 * HALO))
    result = np.empty(row.size)
    for start in range(0, row.size, CHUNK):
        part = slice(start, start + CHUNK)
        (south, along), (west, across) = _taps(row[part]), _taps(column[part])
        near = windows[south + HALO, west + HALO]
        result[part] = (along[:, None] @ near @ across[..., None]).ravel()
    result[np.isnan(values[_nearest(row, coarse.rows), _nearest(column, coarse.columns)])] = np.nan
    return result


def _nearest(positions: np.ndarray, size: int) -> np.ndarray:
    return np.floor(positions + 0.5).astype(int).clip(0, size - 1)


def blocks_around(
    lon: np.ndarray, lat: np.ndarray, halo: int = HALO
) -> Iterator[tuple[np.ndarray, Lattice]]:
    """Yield the indices of neighbouring points, and the 1′ block that holds them with a halo.

    Points without a position are left out.
    """
    placed = np.flatnonzero(np.isfinite(lon) & np.isfinite(lat))
    cells = np.stack([lat[placed] + 90, wrap_longitude(lon[placed]) + 180]) * COARSE
    cells = np.floor(cells).astype(int)
    north, east = cells // (GROUP_DEGREES * COARSE)
    groups = 360 * north + east
    order = np.argsort(groups, kind="stable")
    for part in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        if part.size:
            corner, size = cells[:, part].min(axis=1), np.ptp(cells[:, part], axis=1) + 1
            yield placed[part], Lattice(COARSE, *corner.tolist(), *size.tolist()).padded(halo, halo)


def interpolated(read: Reader, fine: Lattice) -> np.ndarray:
    """Return a 1′ field on a finer block, (rows, columns)."""
    coarse = coarse_block(fine).padded(FILLING_HALO, FILLING_HALO)
    return upsampled(read(coarse), coarse, fine)


def interpolated_at(read: Reader, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return the surface of `interpolated` at points (n,) anywhere on the globe."""
    result = np.full(lon.size, np.nan)
    for points, block in blocks_around(lon, lat, FILLING_HALO):
        result[points] = upsampled_at(read(block), block, lon[points], lat[points])
    return result
