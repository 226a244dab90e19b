"""Whether a grid holds elevations or depths, in what unit, or something else altogether."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import ndimage

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import DEEPEST_M, is_fill
from gravity_sr.formats.depths.layout import DepthLayout
from gravity_sr.formats.grids.grid import BAND_CELLS, Grid
from gravity_sr.formats.grids.tiles import GMT_TILES
from gravity_sr.formats.tables.names import matching
from gravity_sr.formats.units import find_units, metres_per_unit, stated_metres
from gravity_sr.geometry import KM_PER_DEGREE

SAMPLES = 4000
ONE_SIGN = 0.9
"""The share of the sea that must lie on one side of zero. A shoreline is never exact."""
USUAL_MGAL = 300
OFFSHORE_KM = 40
"""Water this far from any land is hardly ever under 11 m deep all over."""
CODE_JUMP_M = 500
"""999 and 9999 are real depths beside a value this close, and else codes for "missing"."""


def as_elevation(stored: Grid, layout: DepthLayout) -> Grid:
    """Return a grid of stored values as metres above sea level, or refuse it with the cause."""
    if stored.format == GMT_TILES:  # These are known, and a sample would fetch the globe.
        return stored
    if not layout.units:
        _check_label(stored)
    sample = Sample.of(stored)
    metres = metres_per_unit(layout.units or "") or stated_metres(*stored.label)
    sign = {"up": 1, "down": -1}.get(layout.positive or "") or sample.sign(stored)
    if not (metres or layout.positive or _is_named_depth(stored)):
        sample.check_size(stored)
    metres = metres or sample.metres(stored)
    if (deepest := np.percentile(np.abs(sample.values), 90) * metres) > DEEPEST_M:
        raise GravityError(
            f"{stored.source}: its values reach {deepest:,.0f} m, which no sea floor does; if "
            "they are depths, set `units` or `missing` in the recipe"
        )
    zeros = sample.has_false_zeros(metres)
    notes = [f"{'elevations' if sign > 0 else 'positive depths'} in units of {metres:g} m"]
    notes += ["zeros at sea were taken to mean missing"] * zeros
    return _in_metres(replace(stored, notes=(*stored.notes, *notes)), sign * metres, zeros)


def _is_named_depth(grid: Grid) -> bool:
    return bool(re.search(r"(?i)depth|bathy|elev|topo|height|altitude|relief", grid.label.name))


def _check_label(grid: Grid) -> None:
    name, units = grid.label.name, grid.label.units
    listed = "meters, mGal" in f"{name} {units}"  # img2grd lists every unit that it might be.
    if (find_units(f"{name} {units}")[1] and not listed) or (
        name and matching([name], "gravity") and not stated_metres(name, units)
    ):
        raise GravityError(f"{grid.source}: it holds gravity ({grid.label}), not depths")
    if re.fullmatch(r"(?i)tid|sid", name):
        raise GravityError(
            f"{grid.source}: it says which cells were sounded, and holds no depths; give it as "
            f"`{name.lower()}` beside the depth grid's `path`"
        )
    if re.search(r"(?i)\b(nt|e.tv.s|[uµμ]?rad(ians?)?)\b", units):
        raise GravityError(f"{grid.source}: its values are in {units!r}, so they are not depths")


@dataclass(frozen=True)
class Sample:
    """Stored values (n,) from all over a grid, with their degrees, and which are at sea."""

    lon: np.ndarray
    lat: np.ndarray
    values: np.ndarray
    at_sea: np.ndarray

    @classmethod
    def of(cls, grid: Grid) -> Self:
        """Take the same cells every time, reading little of a large grid."""
        from gravity_sr.geometry.land import is_land

        rows, columns = grid.shape
        windows = [(slice(0, rows), slice(0, columns))]
        if rows * columns > BAND_CELLS:
            windows = [(r, c) for r in _spread(rows) for c in _spread(columns)]
        found = [_known(r.start, c.start, grid.values(r, c)) for r, c in windows]
        if sum(len(part[0]) for part in found) < 100 and len(windows) > 1:
            for first, band in grid.bands():
                found.append(_known(first, 0, band))
                if sum(len(part[0]) for part in found) >= SAMPLES:
                    break
        row, column, values = map(np.concatenate, zip(*found, strict=True))
        if not values.size:
            raise GravityError(f"{grid.source}: no depths: no cell has a value")
        kept = np.random.default_rng(0).permutation(len(values))[:SAMPLES]
        lon, lat = grid.frame.position(row[kept], column[kept])
        return cls(lon, lat, values[kept], ~is_land(lon, lat))

    @property
    def sea(self) -> np.ndarray:
        """The values at sea, but for zeros."""
        return self.values[self.at_sea & (self.values != 0)]

    def sign(self, grid: Grid) -> int:
        """Return 1 for elevations and -1 for depths: the sea floor is under water."""
        sea, land = self.sea, self.values[~self.at_sea & (self.values != 0)]
        if len(sea) < 0.05 * len(land):  # A map of land, whose few cells at sea are its shore.
            return 1 if np.median(land) >= 0 else -1
        if not sea.size:
            raise GravityError(f"{grid.source}: no depths: every value at sea is 0")
        if max(below := np.mean(sea < 0), 1 - below) < ONE_SIGN:
            raise GravityError(
                f"{grid.source}: it looks like gravity or another anomaly, not depths: at sea, "
                f"{below:.0%} of its values ({sea.min():,.4g} to {sea.max():,.4g}) are negative "
                "and the rest positive. If they are depths, check its position, or set "
                "`positive: up` or `positive: down` in the recipe"
            )
        return 1 if below > 0.5 else -1

    def check_size(self, grid: Grid) -> None:
        """Refuse unnamed values that are as likely to be gravity as a shallow sea."""
        if DEEPEST_M / 1000 < np.abs(self.values).max() < USUAL_MGAL:
            raise GravityError(
                f"{grid.source}: it may be gravity: nothing says that its values "
                f"({self.values.min():.4g} to {self.values.max():.4g}) are depths. If they are, "
                "set `units: m` in the recipe"
            )

    def metres(self, grid: Grid) -> float:
        """Return the metres in a unit that nothing states."""
        from gravity_sr.geometry.land import is_land

        if (largest := np.abs(self.values).max()) > DEEPEST_M / 1000:
            return 1.0
        turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)[:, None]
        step = OFFSHORE_KM / KM_PER_DEGREE * np.array([0.5, 1])[:, None, None]
        lon = self.lon + step * np.cos(turn) / np.cos(np.radians(self.lat))
        offshore = self.at_sea & ~is_land(lon, self.lat + step * np.sin(turn)).any(axis=(0, 1))
        if offshore.mean() > 0.1 and np.any(self.values % 1):
            return 1000.0
        raise GravityError(
            f"{grid.source}: its values reach only {largest:.3g}, so they could be km or metres; "
            "set `units: km` or `units: m` in the recipe"
        )

    def has_false_zeros(self, metres: float) -> bool:
        """Tell whether zeros fill the holes of a survey in deep water."""
        zeros = np.count_nonzero(self.at_sea & (self.values == 0))
        shallow = np.count_nonzero(np.abs(self.sea) * metres < 50)
        return bool(self.sea.size and zeros > 3 * shallow + 0.01 * self.sea.size)


def _spread(count: int, parts: int = 7, size: int = 96) -> list[slice]:
    starts = np.unique((np.arange(parts) + 0.5) / parts * max(count - size, 0) // 1).astype(int)
    return [slice(start, min(start + size, count)) for start in starts.tolist()]


def _known(row: int, column: int, values: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the rows, columns and values of some of a window's cells that have one."""
    cells = np.flatnonzero(np.isfinite(values))
    cells = np.random.default_rng(0).choice(cells, min(len(cells), 4 * SAMPLES), replace=False)
    cells = cells[~is_fill(values.flat[cells])]
    return row + cells // values.shape[1], column + cells % values.shape[1], values.flat[cells]


def _in_metres(stored: Grid, factor: float, false_zeros: bool) -> Grid:
    def window(rows: slice, columns: slice) -> np.ndarray:
        first = max(rows.start - 1, 0), max(columns.start - 1, 0)
        last = min(rows.stop + 1, stored.shape[0]), min(columns.stop + 1, stored.shape[1])
        values = stored.values(slice(first[0], last[0]), slice(first[1], last[1]))
        size = np.abs(values)
        values[(size > DEEPEST_M / abs(factor)) | (false_zeros & (size == 0))] = np.nan
        for code in (999, 9999):
            if (coded := (size >= code) & (size < code + 1)).any():
                coded[coded] = is_fill(values[coded])
                near = ~coded & (np.abs(size - code) < CODE_JUMP_M / abs(factor))
                values[coded & ~ndimage.maximum_filter(near, 3)] = np.nan
        return values[
            rows.start - first[0] : rows.stop - first[0],
            columns.start - first[1] : columns.stop - first[1],
        ]

    return replace(stored, window=window, scale=factor, missing=None)
