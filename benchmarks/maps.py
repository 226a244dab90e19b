"""The map that every run draws, for a small survey and for 30° by 30°, against `gmt grdimage`.

The fields are simulated. Times are CPU seconds, the least of three. Our imports are timed in a
fresh process that has a run's other libraries loaded. We start from fields in memory, with the land
mask loaded, and GMT reads a file and shades one panel into PostScript.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import ndimage

from benchmarks.read_mgd77 import REPEATS, cpu_seconds
from gravity_sr.geometry import Lattice, Region
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.overview import assembled, averaged, overview_lattice
from gravity_sr.products.plotting import draw_map

IMPORTING = """
import time, gravity_sr.workflow.stages.report
start = time.process_time()
import gravity_sr.products.plotting, matplotlib.backends.backend_agg
print(time.process_time() - start)
"""


def seconds(degrees: int, count: int, folder: Path) -> dict[str, float | None]:
    """Time the map of a square with `count` readings, from the fields of its tiles."""
    whole = Lattice.covering(Region(-140, -140 + degrees, -50, -50 + degrees))
    rng, tiles, lattice = np.random.default_rng(0), whole.tiles(5), overview_lattice(whole)
    gravity = 500 * ndimage.gaussian_filter(rng.standard_normal(tiles[0].shape, np.float32), 8)
    fields = {"gravity": gravity, "satellite": ndimage.gaussian_filter(gravity, 8)}
    lon, lat = np.linspace(rng.random((2, 50)), rng.random((2, 50)), count // 50).T.swapaxes(0, 1)
    places = {"lon": -140 + degrees * lon.ravel(), "lat": -50 + degrees * lat.ravel()}
    readings = pd.DataFrame(places).assign(flag="ok", gridded=False)

    def draw() -> None:
        overview = assembled(lattice, (averaged(tile, fields, lattice) for tile in tiles))
        draw_map(overview, readings, folder / "map.png", "Simulated")

    def grdimage() -> None:
        command = ["gmt", "grdimage", "a.nc", "-JM8c", "-Cviridis", "-I+d", "-Baf"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    gmt = None
    if shutil.which("gmt"):
        write_netcdf(folder / "a.nc", whole, ((tile, {"gravity": gravity}) for tile in tiles), {})
        gmt = cpu_seconds(grdimage)
    ours = cpu_seconds(draw)
    return {"seconds": ours, "gmt_seconds": gmt, "share_of_gmt": gmt and ours / gmt}


def run(full: bool) -> dict:
    """Print and return the figures, for 2° and for 30° or, when not `full`, 10°."""
    command = [sys.executable, "-c", IMPORTING]
    figures: dict = {
        "import_seconds": min(float(subprocess.check_output(command)) for _ in range(REPEATS))
    }
    with TemporaryDirectory() as folder:
        for degrees, count in [(2, 10_000), (30, 1_000_000) if full else (10, 100_000)]:
            found = seconds(degrees, count, Path(folder))
            figures |= {f"{name}_at_{degrees}_degrees": value for name, value in found.items()}
    for name, value in figures.items():
        print(f"{name:32}{'needs gmt' if value is None else round(value, 3)}")
    return figures
