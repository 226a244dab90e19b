"""Radial filters of fields on the global lattices, in equal km and whatever the window."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil
from typing import NamedTuple

import numpy as np
from scipy import fft

from gravity_sr.geometry import KM_PER_DEGREE, Lattice
from gravity_sr.geometry.upsampling import HALO, Reader, coarse_block, upsampled
from gravity_sr.geometry.windows import aspect, filled
from gravity_sr.physics.zones import WAVENUMBERS, Zone

PIECE_CELLS = 700
ASPECT_STEP = 0.05
"""Filters are made for cells whose widths are this share apart, and blended between them."""


class Expansion(NamedTuple):
    """The sum of m rasters filtered by their gains (m, WAVENUMBERS), and of what needs none."""

    rasters: Iterable[np.ndarray]
    gains: np.ndarray
    constant: float | np.ndarray = 0.0
    highest_wavenumber: float = np.inf


Operator = Callable[[np.ndarray, Zone], Expansion]
"""Expands what a raster without holes contributes from within a zone."""


def convolved(read: Reader, lattice: Lattice, operator: Operator, outermost: Zone) -> np.ndarray:
    """Return the operator's sum over all zones, float32 (rows, columns).

    Holes act as the nearest value, and are NaN in the result.
    """
    result = np.full(lattice.shape, np.nan, np.float32)
    for piece in _pieces(lattice):
        result[lattice.slices(piece)] = _within(read, piece, operator, _innermost(outermost))
    zone = outermost
    while zone.inner is not None and zone.per_degree and not np.isnan(result).all():
        coarse = coarse_block(lattice, zone.per_degree).padded(HALO, HALO)
        part = np.empty(coarse.shape, np.float32)
        for piece in _pieces(coarse):
            row, column = piece.row - coarse.row, piece.column - coarse.column
            part[row : row + piece.rows, column : column + piece.columns] = _within(
                read, piece, operator, zone
            )
        result += upsampled(part, coarse, lattice)
        zone = zone.inner
    return result


def _innermost(zone: Zone) -> Zone:
    return _innermost(zone.inner) if zone.inner else zone


def _pieces(lattice: Lattice) -> Iterator[Lattice]:
    rows, columns = (
        np.linspace(0, count, ceil(count / PIECE_CELLS) + 1).astype(int).tolist()
        for count in lattice.shape
    )
    for south, north in pairwise(rows):
        for west, east in pairwise(columns):
            corner = lattice.row + south, lattice.column + west
            yield Lattice(lattice.per_degree, *corner, north - south, east - west)


def _within(read: Reader, piece: Lattice, operator: Operator, zone: Zone) -> np.ndarray:
    north_km = KM_PER_DEGREE / piece.per_degree
    steps = np.log([aspect(lat) for lat in piece.lat]) / ASPECT_STEP
    nodes = np.arange(np.floor(steps.min()), np.ceil(steps.max()) + 1)
    east_km = north_km * np.exp(ASPECT_STEP * nodes)
    rows, columns = ceil(zone.reach_km / north_km), ceil(zone.reach_km / east_km[0])
    values = _read_to_the_poles(read, piece.padded(rows, columns))
    inside = slice(rows, rows + piece.rows), slice(columns, columns + piece.columns)
    holes = np.isnan(values[inside]) & (zone.inner is None)
    if holes.all():
        return values[inside]
    values = fast_sized(filled(values))
    planes = filtered(operator(values, zone), values.shape, north_km, east_km.tolist())
    weights = np.maximum(1 - np.abs(steps - nodes[:, None]), 0).astype(np.float32)
    result = np.zeros(piece.shape, np.float32)
    for plane, weight in zip(planes, weights, strict=True):
        result += plane[inside] * weight[:, None]
    result[holes] = np.nan
    return result


def _read_to_the_poles(read: Reader, window: Lattice) -> np.ndarray:
    """Read a window, repeating the last row beyond a pole."""
    south = max(-window.row, 0)
    north = max(window.row + window.rows - 180 * window.per_degree, 0)
    values = read(replace(window, row=window.row + south, rows=window.rows - south - north))
    return np.pad(values, ((south, north), (0, 0)), "edge") if south or north else values


def fast_sized(values: np.ndarray) -> np.ndarray:
    """Return float32 values with the last row and column repeated to a size that FFTs like."""
    extra = [(0, fft.next_fast_len(count, real=True) - count) for count in values.shape]
    return np.pad(values.astype(np.float32, copy=False), extra, "edge")


def filtered(
    expansion: Expansion, shape: tuple[int, ...], north_km: float, east_km: Sequence[float]
) -> Iterator[np.ndarray]:
    """Yield the expansion's sum on a periodic plane, for each width of cell in `east_km`."""
    rows, columns = shape
    north, east = _radians_per_cell(rows)[:, None] / north_km, _radians_per_cell(columns)
    east = east[east <= expansion.highest_wavenumber * max(east_km)]
    lookups = [_lookup(np.hypot(north, east / km)) for km in east_km]
    mirrored = np.minimum(np.arange(rows), rows - np.arange(rows))
    totals = np.zeros((len(east_km), rows, east.size), np.complex64)
    for raster, gain in zip(expansion.rasters, expansion.gains.astype(np.float32), strict=True):
        spectrum = fft.fft(fft.rfft(raster)[:, : east.size], axis=0)
        slope = np.diff(gain, append=gain[-1])
        for total, (index, fraction) in zip(totals, lookups, strict=True):
            total += spectrum * (gain.take(index) + fraction * slope.take(index))[mirrored]
    for total in totals:
        plane = fft.irfft(fft.ifft(total, axis=0, overwrite_x=True), columns)
        plane += expansion.constant
        yield plane


def _radians_per_cell(count: int) -> np.ndarray:
    """Return an axis's wavenumbers, levelling off for waves under 2.7 cells long.

    A gain that still slopes at the Nyquist frequency has a kink there, and rings for ever.
    """
    share = 2 * fft.rfftfreq(count)
    return np.pi * (share - np.maximum(4 * share - 3, 0) ** 3 / 12)


def _lookup(k: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the entry of WAVENUMBERS below each of `k`, and the fraction of a step beyond it."""
    position = np.sqrt(np.minimum(k / WAVENUMBERS[-1], 1)) * (WAVENUMBERS.size - 1)
    index = position.astype(np.intp)
    return index, (position - index).astype(np.float32)
