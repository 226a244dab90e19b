"""Draw the map of a run's output folder, or of a grid in memory."""

from pathlib import Path

import pandas as pd
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.products.overview import assembled, overview_lattice, reduced
from gravity_sr.products.plotting import draw_map
from gravity_sr.products.plotting.arrays import overview_of
from gravity_sr.products.plotting.layers import Scene
from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.locating import PathLike, as_path, new_file
from gravity_sr.workflow.result import Result, output_folder


def draw_run(output: Path, readings: pd.DataFrame | None, path: Path, title: str | None) -> None:
    """Draw a run's tiles, with its own readings unless others are given."""
    mosaic = Mosaic.of(output)
    lattice, names = overview_lattice(mosaic.lattice), ["gravity", "satellite"]
    parts = (reduced(file, tile, names, lattice) for tile, file in mosaic.tiles.items())
    if readings is None:
        readings = Result(next(iter(mosaic.tiles.values())).parents[1]).readings
    heading = f"Free-air anomaly, {mosaic.lattice.region}. {mosaic.provenance['comment']}"
    draw_map(assembled(lattice, parts), _tracks(readings), path, title or heading)


def draw_array(
    data: xr.Dataset | xr.DataArray, readings: pd.DataFrame | None, path: Path, title: str | None
) -> None:
    """Draw a Dataset with the variables of a tile, or any one grid of gravity."""
    overview, comment = overview_of(data), data.attrs.get("comment")
    heading = f"Free-air anomaly, {Scene(overview).frame.region}" + f". {comment}" * bool(comment)
    tracks = pd.DataFrame() if readings is None else _tracks(readings)
    draw_map(overview, tracks, path, title or heading)


def _tracks(readings: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(readings, pd.DataFrame) or not {"lon", "lat"} <= set(readings):
        raise GravityError("readings: expected a DataFrame with the columns lon and lat")
    gridded = False
    if {"cruise", "along_km"} <= set(readings):
        gridded = readings.groupby("cruise")["along_km"].transform("max") == 0
    return readings[["lon", "lat"]].assign(flag=readings.get("flag", "ok"), gridded=gridded)


def plot(
    output: PathLike | Result | xr.Dataset | xr.DataArray,
    path: PathLike,
    title: str | None = None,
    *,
    readings: pd.DataFrame | None = None,
    overwrite: bool = False,
) -> Path:
    """Draw the satellite grid, the result and their difference, with the tracks and the coast.

    `output` is a run's folder or Result, a Dataset of its variables, or a DataArray of gravity.
    `readings` are the tracks to draw (lon, lat and optionally flag); a run has its own.
    """
    path = as_path(path, "path")
    with new_file(path, (".png", ".pdf", ".svg", ".jpg"), overwrite) as partial:
        if isinstance(output, xr.Dataset | xr.DataArray):
            draw_array(output, readings, partial, title)
        else:
            expected = "a run's output folder, its Result, a Dataset or a DataArray"
            draw_run(output_folder(output, expected), readings, partial, title)
    return path
