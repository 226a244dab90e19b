"""Set any grids, such as SWOT's, beside ours on the readings that a recipe holds out.

With no recipe, it simulates an ocean and a sharper satellite, which says nothing about SWOT.
"""

import tempfile
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

import gravity_sr
from benchmarks._shown import shown
from gravity_sr.errors import GravityError
from gravity_sr.evaluation import score_grid
from gravity_sr.evaluation.images import stretch_metrics
from gravity_sr.formats import open_grid
from gravity_sr.simulation.ocean import files, simulate_ocean, write_demo
from gravity_sr.workflow.opened import Opened
from gravity_sr.workflow.recipe.file import load_recipe

OURS = {"ours, the prior": "sdrl", "ours, with ships": "gravity"}
COLUMNS = ["readings", "rms", "bias", "spread", "psnr", "snr", "ssim", "mse", "mae", "mre"]


def add_options(parser: ArgumentParser) -> None:
    """Declare `run`'s other arguments."""
    parser.add_argument(
        "--recipe", type=Path, help="a recipe with a `holdout`; it is run if need be"
    )
    parser.add_argument("--grids", type=Path, nargs="+", default=(), metavar="FILE", help="in mGal")


def side_by_side(readings: pd.DataFrame, estimates: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Score the satellite and each estimate (readings,) where all of them have a value.

    `rms`, `bias` and `spread` (the RMS about each cruise's own bias) are in mGal. The six metrics
    are on stretches of 30 km, scaled to [0, 1] alike for every row.
    """
    estimates = {"satellite": readings["satellite"].to_numpy(), **estimates}
    shared = np.isfinite([*estimates.values()]).all(axis=0)
    if not shared.any():
        counts = ", ".join(f"{name}: {np.isfinite(v).sum():,}" for name, v in estimates.items())
        raise GravityError(f"no withheld reading has a value in every grid ({counts})")
    table = readings[shared].assign(observed=readings["levelled"][shared])
    rows = {
        name: score_grid(table, values[shared])
        | stretch_metrics(table.assign(grid=values[shared]), "grid")
        for name, values in estimates.items()
    }
    return pd.DataFrame(rows).T[COLUMNS].astype(float).astype({"readings": int})


def compared(recipe_file: Path, grids: Sequence[Path]) -> pd.DataFrame:
    """Run the recipe, and score its tiles and the grids on its cleaned and levelled holdout."""
    recipe = load_recipe(recipe_file)
    if not (recipe.holdout.cruises or recipe.holdout.box):
        raise GravityError(f"{recipe_file}: add a `holdout`, or our grid has seen every reading")
    readings = Opened(recipe).cleaned(recipe).query("fold == 'holdout' and flag == 'ok'")
    if readings.empty:
        raise GravityError(f"{recipe_file}: its `holdout` holds no sound reading")

    def sampled(source: object) -> np.ndarray:
        with open_grid(source) as grid:
            return grid.sample(readings["lon"], readings["lat"])

    theirs = {str(path): sampled(path) for path in grids}
    side_by_side(readings, theirs)  # Refuse a grid of another place before the long run.
    tiles = gravity_sr.run(recipe_file, quiet=True).grid
    return side_by_side(readings, {name: sampled(tiles[v]) for name, v in OURS.items()} | theirs)


def simulated(folder: Path, full: bool) -> tuple[Path, Path]:
    """Write a recipe that holds out two transits, and a satellite twice as sharp and as quiet."""
    demo = write_demo(folder, size=4 if full else 2)
    with open_grid(demo.truth) as truth:
        region = truth.region
    sharper = simulate_ocean(region, blur_km=8.0, satellite_noise=0.9).satellite
    files.write_grid(sharper, folder / "sharper.nc")
    recipe = {name: str(getattr(demo, name)) for name in ("satellite", "reference", "ships")}
    recipe |= {"region": [float(edge) for edge in region.bounds], "output": "out"}
    recipe |= {"holdout": {"cruises": ["SIM01", "SIM02"]}, "training": {"enabled": full}}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder / "recipe.yaml", folder / "sharper.nc"


def run(full: bool, recipe: Path | None = None, grids: Sequence[Path] = ()) -> dict:
    """Print each grid's error in mGal, and the SDRL paper's six metrics."""
    if bool(recipe) != bool(grids):
        raise GravityError("give both --recipe and --grids, or neither for a simulation")
    if recipe:
        return shown({"withheld": compared(recipe, grids).round(5)})
    with tempfile.TemporaryDirectory() as folder:
        recipe, sharper = simulated(Path(folder), full)
        table = compared(recipe, [sharper]).rename({str(sharper): "a sharper satellite"})
    return shown({"simulated": table.round(5)})
