"""A band right round the globe, with the trained model and the 53 real cruises."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import gravity_sr
from benchmarks._real import MODEL, SHARED, real_recipe
from benchmarks._runs import measured


def add_options(parser: argparse.ArgumentParser) -> None:
    """Declare the band's width, and an earlier release to set beside this one."""
    parser.add_argument("--degrees", type=float, default=10, help="to each side, with --full")
    help = "a checkout of another release, and a model that it trained"
    parser.add_argument("--beside", type=Path, nargs=2, metavar=("CODE", "MODEL"), help=help)


def run(full: bool, degrees: float, beside: list[Path] | None) -> dict:
    """Print the cost, and the roughness of the correction across 180° beside that near it."""
    half = degrees if full else 0.25
    ships = SHARED / "data" / ("train" if full else "train/v3305.xyz")
    recipe = real_recipe(region=[-180, 180, -half, half], model=MODEL, ships=ships)
    with tempfile.TemporaryDirectory() as name:
        figures = _figures(recipe, Path(name, "ours"))
        if beside:
            code, model = (path.resolve() for path in beside)
            other = measured(recipe | {"model": model}, Path(name, "other"), code)
            figures["time_over_other_release"] = figures["seconds"] / other["seconds"]
    print(*(f"{name:<26}{value:10.3f}" for name, value in figures.items()), sep="\n")
    return figures


def _figures(recipe: dict, folder: Path) -> dict[str, float]:
    figures = measured(recipe, folder)
    files = [path for path in folder.rglob("*") if path.is_file()]
    figures["tiles_gb"] = sum(f.stat().st_size for f in files if f.parent.name == "tiles") / 1e9
    figures["folder_gb"] = sum(file.stat().st_size for file in files) / 1e9
    edge = gravity_sr.open_tiles(folder / "out").isel(lon=np.r_[-24:24])
    bends = np.diff((edge["gravity"] - edge["satellite"]).to_numpy(), 2).std(axis=0)
    figures["bend_at_180_over_nearby"] = float(bends[22:24].mean() / np.median(bends))
    return figures
