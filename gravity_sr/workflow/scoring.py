"""Score any grid against any ships."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.interpolate import RegularGridInterpolator

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.evaluation import score_grid
from gravity_sr.formats import Cruise, NoGravityError, find_duplicates, open_grid, read_ships
from gravity_sr.geometry import Region, along_track_km
from gravity_sr.products.tiles import Mosaic
from gravity_sr.ships.order import in_track_order
from gravity_sr.workflow.locating import PathLike, located
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.sources import find_ships


def score(
    grid: PathLike | xr.DataArray, ships: PathLike | Sequence[PathLike] | pd.DataFrame
) -> dict[str, Any]:
    """Return grid minus ship in mGal, overall and by cruise. Readings are not filtered or levelled.

    `grid` is a file, a catalog name, a run's output folder, or an array on `lat` and `lon`.
    `ships` are files, folders and globs, or a table of lon, lat and faa with an optional cruise.
    """
    notes: list[str] = []
    if isinstance(ships, pd.DataFrame):
        if missing := {"lon", "lat", "faa"} - set(ships):
            raise GravityError(f"ships: the table has no column {', '.join(sorted(missing))}")
        table = ships.dropna(subset=["lon", "lat", "faa"]).assign(time=pd.NaT)
        groups = table.assign(cruise=table.get("cruise", "ships")).groupby("cruise", observed=True)
        tables = [_readings(str(name), part, gridded=False) for name, part in groups]
    else:
        cruises = _read([ships] if isinstance(ships, Path | str) else ships, notes)
        tables = [_readings(c.name, c.readings, c.gridded) for c in cruises]
    if not tables:
        raise GravityError(f"ships: no readings to score against. {' '.join(notes)}")
    readings = pd.concat(tables, ignore_index=True)
    values = _sampled(grid, readings["lon"].to_numpy(), readings["lat"].to_numpy())
    if np.isnan(values).all():
        name = "the array" if isinstance(grid, xr.DataArray) else grid
        raise GravityError(f"{name}: the grid has no value at any of the ships' readings")
    result = score_grid(readings, values)
    return result | {"notes": notes + result["notes"]}


def _read(ships: Sequence[PathLike], notes: list[str]) -> list[Cruise]:
    cruises = []
    for file in find_ships(Recipe.model_validate({"ships": list(ships)}), Catalog.load()):
        try:
            cruises += [cruise for cruise in read_ships(file.path) if len(cruise.readings)]
        except NoGravityError as error:
            if file.named:
                raise
            notes.append(f"Left out {error}.")
    repeats = find_duplicates([cruise.readings for cruise in cruises])
    notes += [f"Left out {cruises[copy].source}: it repeats another file." for copy in repeats]
    return [cruise for index, cruise in enumerate(cruises) if index not in repeats]


def _readings(name: str, table: pd.DataFrame, gridded: bool) -> pd.DataFrame:
    track = None if gridded else in_track_order(table)
    table = table if track is None else track
    return table[["lon", "lat"]].assign(
        cruise=name,
        observed=table["faa"] + table.get("correction", 0),
        gridded=track is None,
        along_km=0.0 if track is None else along_track_km(table["lon"], table["lat"]),
    )


def _sampled(grid: PathLike | xr.DataArray, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    if isinstance(grid, xr.DataArray):
        grid = grid.sortby(["lat", "lon"]).transpose("lat", "lon")
        axes = grid["lat"].to_numpy(), grid["lon"].to_numpy()
        box = Region(axes[1][0], axes[1][-1], axes[0][0], axes[0][-1])
        bilinear = RegularGridInterpolator(axes, grid.to_numpy(), bounds_error=False)
        return bilinear((lat, box.unwrap(lon)))
    path, values = located(grid), np.full(lon.size, np.nan)
    for file in Mosaic.of(path).tiles.values() if path.is_dir() else [path]:
        with open_grid(file) as opened:
            values = np.where(np.isnan(values), opened.sample(lon, lat), values)
    return values
