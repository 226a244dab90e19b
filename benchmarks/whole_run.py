"""Whole runs through the command: with no ships, with nothing to do, and after a small edit."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gravity_sr
from benchmarks._real import SATELLITE, SHARED, real_recipe
from benchmarks._runs import measured
from gravity_sr.geometry import Region, cartesian_km

UNTRAINED = {"enabled": False}
EDITED, CUT, FAR_KM = "rc2705", 12, 150


def _seconds(*command: object, folder: Path) -> float:
    start = time.perf_counter()
    subprocess.run([*map(str, command)], check=True, cwd=folder, capture_output=True)
    return time.perf_counter() - start


def _without_ships(region: Region, folder: Path) -> dict[str, float]:
    ours = measured(real_recipe(region=list(region.bounds)), folder)["seconds"]
    resample = "gmt", "grdsample", SATELLITE, f"-R{region}", "-I15s", "-r", "-Ggmt.nc"
    again = sys.executable, "-m", "gravity_sr", "run", "recipe.yaml"
    gmt, idle, importing = (
        min(_seconds(*command, folder=folder) for _ in range(3))
        for command in (resample, again, (sys.executable, "-c", "import xarray"))
    )
    return {
        "no_ships_seconds": ours,
        "no_ships_over_grdsample": ours / gmt,
        "nothing_to_do_over_import_xarray": idle / importing,
    }


def _edit(ships: Path, folder: Path) -> dict[str, float]:
    """Cut a few readings from the middle of a survey off Sri Lanka."""
    recipe = real_recipe(region=[78.5, 83, 4, 8], ships=ships, training=UNTRAINED)
    first, result = measured(recipe, folder)["seconds"], gravity_sr.Result(folder / "out")
    with result.grid as grid:
        before = grid["gravity"].load()
    cruise = result.readings.query(f"cruise == '{EDITED}' and flag == 'ok'")
    cut = cruise.iloc[len(cruise) // 2 :][:CUT]
    rule = {"exclude": [{"km": cut["along_km"].iloc[[0, -1]].tolist()}]}
    second = measured(recipe | {"cruises": {EDITED: rule}}, folder)["seconds"]
    cells = cartesian_km(before["lon"], before["lat"].to_numpy()[:, None])
    km = np.linalg.norm(cells - cartesian_km(cut["lon"].mean(), cut["lat"].mean()), axis=-1)
    change = np.abs(result.grid["gravity"] - before).to_numpy()
    return {"edit_over_first_run": second / first, "far_change_mgal": change[km > FAR_KM].max()}


def run(full: bool) -> dict:
    """Print ratios of wall times, so nothing else should be running."""
    region = Region(-140, -110, -40, -10) if full else Region(-140, -135, -15, -10)
    ships = SHARED / "data" / ("train" if full else f"train/{EDITED}.xyz")
    with tempfile.TemporaryDirectory() as name:
        figures = _without_ships(region, Path(name, "open")) | _edit(ships, Path(name, "edit"))
    print(*(f"{name:<36}{value:8.2f}" for name, value in figures.items()), sep="\n")
    return {name: float(value) for name, value in figures.items()}
