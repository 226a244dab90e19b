"""The gravity of a simulated sea floor at 15″, against `gmt gravfft`. Prisms are the truth."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import fft

from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.formats.depths import Layer, Layers
from gravity_sr.formats.layout import AsStored
from gravity_sr.geometry import FINE, KM_PER_DEGREE, Lattice, Region
from gravity_sr.physics.relief import CRUST, SLAB, WATER, ReliefGravity
from gravity_sr.products.netcdf import Description, write_netcdf

CONTRAST, FLOOR_M = CRUST - WATER, -4500.0
STATIONS = 24
ELEVATION = {"z": Description({"units": "m", "long_name": "elevation"}, 1 / 16)}


def _floor(cells: Lattice, rng: np.random.Generator) -> np.ndarray:
    """Return hills, seamounts up to 100 m deep and a trench, fading to FLOOR_M at the edges."""
    north, east = (
        (np.arange(count) - count / 2 + 0.5) * KM_PER_DEGREE / FINE for count in cells.shape
    )
    k = np.hypot(fft.fftfreq(cells.rows)[:, None], fft.rfftfreq(cells.columns))
    spectrum = fft.rfft2(rng.standard_normal(cells.shape)) / (k**2 + 0.02**2)
    hills = fft.irfft2(spectrum, cells.shape)
    relief = 200 * hills / hills.std() - 3500 * np.exp(-(((east - east[-1] / 3) / 25) ** 2))
    for y, x in rng.uniform(-0.7, 0.7, (cells.rows // 120, 2)) * east[-1]:
        radius, height = rng.uniform(8, 20), rng.uniform(1500, 4500)
        bells = (np.exp(-((km / radius) ** 2)) for km in (north - y, east - x))
        relief += height * np.outer(*bells)
    fade = [np.sin(np.pi / 2 * np.clip((km[-1] - abs(km)) / 40, 0, 1)) ** 2 for km in (north, east)]
    return np.minimum(FLOOR_M + relief * np.outer(*fade), -100)


def _prisms(cells: Lattice, floor: np.ndarray, row: int, column: int) -> float:
    """Return the mGal at one cell of a prism in every cell, as wide as those at its latitude."""
    import harmonica

    north = 1000 * KM_PER_DEGREE / FINE
    east = north * np.cos(np.radians(cells.lat[row]))
    y, x = np.indices(cells.shape)
    x, y, top = (x - column) * east, (y - row) * north, floor
    near = np.hypot(x, y) < 40e3
    sides = (x - east / 2, x + east / 2, y - north / 2, y + north / 2)
    prisms = [side[near] for side in (*sides, np.minimum(top, FLOOR_M), np.maximum(top, FLOOR_M))]
    density = CONTRAST * np.sign(top[near] - FLOOR_M)
    pull = harmonica.prism_gravity(
        (0, 0, 0), np.column_stack(prisms), density, "g_z", parallel=False
    )
    # Beyond 40 km a prism is a vertical line, to one part in 10,000.
    r2 = x[~near] ** 2 + y[~near] ** 2
    lines = ((r2 + top[~near] ** 2) ** -0.5 - (r2 + FLOOR_M**2) ** -0.5).sum() * east * north
    return float(pull) + SLAB / (2000 * np.pi) * CONTRAST * lines


def _ours(folder: Path, cells: Lattice) -> None:
    gravity = ReliefGravity(Layers((Layer(open_grid(folder / "floor.nc", AsStored())),)))
    parts = ((tile, {"z": gravity.read(tile)}) for tile in cells.tiles(5))
    write_netcdf(folder / "out.nc", cells, parts, {}, {"z": Description({"units": "mGal"})})


def run(full: bool) -> dict:
    """Time each from a file to a file, in CPU seconds. Errors are mGal, less their mean."""
    if not shutil.which("gmt"):
        raise GravityError("gmt: not on the PATH")
    half, rng = 5 if full else 2, np.random.default_rng(0)
    cells = Lattice.covering(Region(-half, half, -half, half))
    floor = _floor(cells, rng)
    by_depth = np.argsort(floor, axis=None)
    ranks = np.r_[0, np.geomspace(1, floor.size, STATIONS // 2) - 1].astype(int)
    stations = np.r_[by_depth[-1 - ranks], rng.choice(floor.size, STATIONS // 2)]
    truth = [_prisms(cells, floor, *divmod(station, cells.columns)) for station in stations]
    rows = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_netcdf(folder / "floor.nc", cells, [(cells, {"z": floor})], {}, ELEVATION)
        for terms in (0, 4, 8):
            start = time.process_time() + sum(os.times()[2:4])
            if terms:
                command = f"gmt gravfft floor.nc -D{CONTRAST} -E{terms} -fg -N+a -Gout.nc"
                subprocess.run(command.split(), check=True, cwd=folder, capture_output=True)
            else:
                _ours(folder, cells)
            seconds = time.process_time() + sum(os.times()[2:4]) - start
            error = xr.load_dataset(folder / "out.nc").z.to_numpy().ravel()[stations] - truth
            rows[f"gravfft -E{terms}" if terms else "gravity-sr"] = {
                "cpu_seconds": seconds,
                "rms": error.std(),
                "largest": np.abs(error - error.mean()).max(),
            }
    table = pd.DataFrame(rows).T
    table["times_ours"] = table.cpu_seconds / table.cpu_seconds["gravity-sr"]
    print(table.round(3).to_string())
    return table.T.to_dict()
