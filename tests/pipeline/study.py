"""Recipes, runs and synthetic inputs for the tests of whole runs."""

import subprocess
import sys

import numpy as np
import pandas as pd
import xarray as xr
import yaml

import gravity_sr
from gravity_sr.geometry import COARSE, Lattice, Region, wrap_longitude
from gravity_sr.simulation.ocean.field import gravity_array
from gravity_sr.simulation.ocean.files import write_grid

REGION = [-124.25, -123.75, -36.25, -35.75]
SMALLER = [-124.2, -123.9, -36.2, -36.1]
RECIPE = {
    "region": REGION,
    "satellite": "satellite.nc",
    "reference": "reference.nc",
    "truth": "truth.nc",
    "ships": ["ships"],
    "training": {"steps": 4, "batch": 2, "validations": 1},
    "tile_degrees": 1,
}
COMMAND = [sys.executable, "-m", "gravity_sr"]


def write_recipe(folder, **changes):
    (folder / "recipe.yaml").write_text(yaml.safe_dump(RECIPE | changes))
    return folder / "recipe.yaml"


def command(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, **options)


def tiles(folder):
    return {path.name: xr.load_dataset(path) for path in (folder / "out" / "tiles").iterdir()}


def assert_same_tiles(folder, other, atol=0.0):
    ours, theirs = tiles(folder), tiles(other)
    assert ours.keys() == theirs.keys()
    for name in ours:
        xr.testing.assert_allclose(ours[name], theirs[name], atol=atol, rtol=0)


def waves(east, lat):
    """A smooth field in mGal, `east` degrees from its centre."""
    return 30 * np.sin(9 * east + 4 * lat) + 15 * np.cos(23 * east - 17 * lat)


def write_waves(folder, centre, half_width=2):
    """Write the field around (centre, 38°S), and return a recipe without ships."""
    folder.mkdir(exist_ok=True)
    cells = Lattice.covering(Region(centre - half_width, centre + half_width, -40, -36), COARSE)
    values = waves(cells.lon - centre, cells.lat[:, None])
    write_grid(gravity_array(values, cells.lon, cells.lat, "waves"), folder / "satellite.nc")
    grid = folder / "satellite.nc"
    return {"satellite": grid, "reference": grid, "output": folder / "out"}


def write_track(path, centre, start=-0.5, length=1.0):
    """Write a zigzag that sees a short wave which the satellite lacks."""
    east = start + np.linspace(0, length, int(600 * length) + 2)
    lat = -38 + 0.3 * np.abs((east - start) * 4 % 2 - 1) - 0.15
    noise = np.random.default_rng(0).normal(0, 0.5, east.size)
    faa = waves(east, lat) + 4 * np.sin(45 * east) * np.cos(40 * lat) + noise + 7
    table = pd.DataFrame({"lon": wrap_longitude(centre + east), "lat": lat, "faa": faa})
    table.to_csv(path, index=False)
    return path


def grid_of(recipe, until="fuse"):
    return gravity_sr.run(recipe, until, quiet=True).grid.load()
