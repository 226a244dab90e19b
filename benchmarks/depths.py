"""Depth grids put on the 15″ lattice: against GMT's modules, and at four times the area.

The grids are simulated. Times are CPU seconds, the least of three, from NetCDF to an array for us
and to an uncompressed file for GMT.
"""

import subprocess
import tracemalloc
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import xarray as xr

from benchmarks.read_mgd77 import cpu_seconds
from gravity_sr.catalog import Catalog
from gravity_sr.geometry import Lattice, Region
from gravity_sr.simulation.ocean.files import write_grid
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.stages.depth_sources import open_seafloor


def write_floor(path: Path, region: Region, per_degree: int, holes: bool = False) -> Path:
    """Write rolling elevations, with `holes` between swaths."""
    cells = Lattice.covering(region, per_degree)
    lon, lat = cells.lon.astype(np.float32), cells.lat.astype(np.float32)[:, None]
    metres = 500 * np.sin(31 * lon) * np.cos(23 * lat) - 4000
    if holes:
        metres[np.sin(15 * (lon + lat)) < 0] = np.nan
    write_grid(xr.DataArray(metres, {"lat": cells.lat, "lon": cells.lon}, name="z"), path)
    return path


def _case(files: list[Path], region: Region, module: str) -> dict[str, float]:
    floor = open_seafloor(load_recipe({"bathymetry": files}), Catalog.load())
    assert floor is not None
    cells, folder = Lattice.covering(region), files[0].parent
    command = f"gmt {module} -R{region} -I15s -fg -Ggmt.nc --IO_NC4_DEFLATION_LEVEL=0 -Ve"
    ours = cpu_seconds(lambda: floor.read(cells))
    gmt = cpu_seconds(lambda: subprocess.run(command.split(), cwd=folder, check=True))
    tracemalloc.start()
    size = floor.read(cells).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return {"seconds": ours, "times_faster_than_gmt": gmt / ours, "extra_mb": (peak - size) / 1e6}


def run(full: bool) -> dict:
    """Print and return the figures, for 10° square or, when not `full`, 5°."""
    size = 10 if full else 5
    wide, box, survey, part = (
        Region(-130, -130 + k * size, -45, -45 + k * size) for k in (1.1, 1, 0.4, 0.2)
    )
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        coarse = write_floor(folder / "1m.nc", wide, 60)
        base = write_floor(folder / "15s.nc", wide, 240)
        fine = write_floor(folder / "3s.nc", survey, 1200, holes=True)
        figures = {
            "1′ interpolated": _case([coarse], box, "grdsample 1m.nc"),
            "3″ averaged": _case([fine], survey, "grdfilter 3s.nc -Fb0.4633 -D1"),
            "3″ averaged, a quarter": _case([fine], part, "grdfilter 3s.nc -Fb0.4633 -D1"),
            "3″ over 15″": _case([base, fine], box, "grdblend 3s.nc 15s.nc -Cf"),
        }
    for name, row in figures.items():
        print(f"{name:24}", *(f"{key} {value:.3g} " for key, value in row.items()))
    return figures
