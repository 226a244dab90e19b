"""What a reader is asked for, and what it gives: a grid or cruises."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gravity_sr.formats.base import MAX_READINGS, check_size
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.layout import AsStored, TableLayout
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum

Content = Grid | list[Cruise]
Wanted = Literal["ships", "grid"] | None


@dataclass(frozen=True)
class Request:
    """What the caller wants, and what the headers and archives around a file add to that."""

    layout: TableLayout
    wanted: Wanted
    datums: dict[str, Datum] = field(default_factory=dict)
    depth: int = 0


def as_cruises(content: Content) -> list[Cruise]:
    """Return the content as cruises, closing a grid."""
    if not isinstance(content, Grid):
        return content
    with content as grid:
        check_size(grid.source, grid.shape[0] * grid.shape[1], MAX_READINGS, "cells in a ship grid")
        parts = []
        for first, band in grid.bands():
            row, column = np.nonzero(~np.isnan(band))
            parts.append((*grid.frame.position(first + row, column), band[row, column]))
        lon, lat, faa = (np.concatenate(part, dtype=float) for part in zip(*parts, strict=True))
        (cruise,) = cruises_of(Records(lon, lat, faa), grid.source, grid.format, grid.notes)
        return [replace(cruise, gridded=True, records=grid.shape[0] * grid.shape[1])]


def as_laid_out(grid: Grid, layout: TableLayout) -> Grid:
    """Give a grid of stored values the recipe's units and its code for "missing"."""
    scale, is_gravity = layout.scale or grid.scale, not isinstance(layout, AsStored)
    return replace(grid, scale=scale, missing=layout.missing, usual_codes=is_gravity)
