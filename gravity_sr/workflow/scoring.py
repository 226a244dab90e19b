"""Score any grid against any ships."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.evaluation import score_grid
from gravity_sr.formats import Cruise, Grid, open_grid
from gravity_sr.formats.grids.axes import Axis, Geographic
from gravity_sr.geometry import along_track_km
from gravity_sr.products.tiles import Mosaic, read_tile
from gravity_sr.ships.order import in_track_order
from gravity_sr.workflow.inputs import read_cruises
from gravity_sr.workflow.locating import located
from gravity_sr.workflow.recipe.file import checked_entry
from gravity_sr.workflow.result import Result


def score(grid: Any, ships: Any) -> dict[str, Any]:
    """Return grid minus ship in mGal, overall and by cruise. Readings are not filtered or levelled.

    `grid` is a file, a catalog name, a run's output folder or Result, or a DataArray.
    `ships` is what a recipe's key takes: files, folders, globs, entries and DataFrames.
    """
    with _opened(grid) as opened:
        cruises, left_out = read_cruises(ships)
        notes = [f"Left out {entry['source']}: {entry['reason']}." for entry in left_out]
        if not cruises:
            raise GravityError(f"ships: no readings to score against. {' '.join(notes)}")
        readings = pd.concat(map(_readings, cruises), ignore_index=True)
        values = opened.sample(readings["lon"], readings["lat"])
    if np.isnan(values).all():
        raise GravityError(f"{opened.source}: the grid has no value at any of the ships' readings")
    result = score_grid(readings, values)
    return result | {"notes": notes + result["notes"]}


def _readings(cruise: Cruise) -> pd.DataFrame:
    track = None if cruise.gridded else in_track_order(cruise.readings)
    table = cruise.readings if track is None else track
    return table[["lon", "lat"]].assign(
        cruise=cruise.name,
        observed=table["faa"] + table["correction"],
        gridded=track is None,
        along_km=0.0 if track is None else along_track_km(table["lon"], table["lat"]),
    )


def _opened(grid: Any) -> Grid:
    if isinstance(grid, Result):
        return _joined(Mosaic.of(grid.output), str(grid.output))
    entry = checked_entry(grid, "grid")
    source = located(entry.path) if isinstance(entry.path, str) else entry.given
    if isinstance(source, Path) and source.is_dir():
        return _joined(Mosaic.of(source), str(source))
    return open_grid(source, entry.layout)


def _joined(mosaic: Mosaic, source: str) -> Grid:
    """Return the tiles' gravity as one grid, so that interpolation runs across their edges."""
    whole = mosaic.lattice

    def window(rows: slice, columns: slice) -> np.ndarray:
        values = np.empty((rows.stop - rows.start, columns.stop - columns.start), np.float32)
        for tile, path in mosaic.tiles.items():
            wanted, held = [], []
            for asked, part in zip((rows, columns), whole.slices(tile), strict=True):
                start, stop = max(asked.start, part.start), min(asked.stop, part.stop)
                wanted.append(slice(start - asked.start, stop - asked.start))
                held.append(slice(start - part.start, stop - part.start))
            if all(part.start < part.stop for part in held):
                values[*wanted] = gravity(path)[*held]
        return values

    @lru_cache(16)
    def gravity(path: Path) -> np.ndarray:
        return read_tile(path, ["gravity"])["gravity"]

    x, y = (Axis(nodes[0], 1 / whole.per_degree, len(nodes)) for nodes in (whole.lon, whole.lat))
    return Grid(source, "tiles", Geographic(x, y), window)
