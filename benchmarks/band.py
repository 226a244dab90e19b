"""A band right round the globe, with the trained model and the 53 real cruises."""

import numpy as np

import gravity_sr
from benchmarks._real import MODEL, SHARED, real_recipe
from benchmarks._runs import measured
from gravity_sr.catalog.cache import cache_folder


def run(full: bool) -> dict:
    """Print the cost, and the roughness of the correction across 180° beside that near it.

    The run stays in the cache folder, under benchmarks/. Delete it there to measure again.
    """
    half, folder = (10 if full else 0.25), cache_folder() / "benchmarks" / f"band-{full}"
    ships = SHARED / "data" / ("train" if full else "train/v3305.xyz")
    recipe = real_recipe(region=[-180, 180, -half, half], model=MODEL, ships=ships)
    figures = measured(recipe, folder)
    files = [path for path in folder.rglob("*") if path.is_file()]
    figures["tiles_gb"] = sum(f.stat().st_size for f in files if f.parent.name == "tiles") / 1e9
    figures["folder_gb"] = sum(file.stat().st_size for file in files) / 1e9
    edge = gravity_sr.open_tiles(folder / "out").isel(lon=np.r_[-24:24])
    bends = np.diff((edge["gravity"] - edge["satellite"]).to_numpy(), 2).std(axis=0)
    figures["bend_at_180_over_nearby"] = float(bends[22:24].mean() / np.median(bends))
    print(*(f"{name:<26}{value:10.3f}" for name, value in figures.items()), sep="\n")
    return figures
