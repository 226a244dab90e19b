"""Whole runs with no ships: what a simulated 15″ depth grid adds, and four times the area."""

import tempfile
from pathlib import Path

import pandas as pd

from benchmarks._real import real_recipe
from benchmarks._runs import measured
from benchmarks.depths import write_floor
from gravity_sr.geometry import FINE, Region


def run(full: bool) -> dict:
    """Print each run's cost. A first, small run fills the caches."""
    side, common = 10 if full else 3, real_recipe(workers=1)
    small, large = (Region(-140, -140 + n * side, -40, -40 + n * side) for n in (1, 2))
    with tempfile.TemporaryDirectory() as name:
        floor = {"bathymetry": write_floor(Path(name, "floor.nc"), large.padded(200), FINE)}
        runs = {
            "first": (Region(-140, -139, -40, -39), floor),
            "without": (small, {}),
            "with": (small, floor),
            "without, 4 x area": (large, {}),
            "with, 4 x area": (large, floor),
        }
        rows = {
            label: measured(common | keys | {"region": list(region.bounds)}, Path(name, label))
            for label, (region, keys) in runs.items()
        }
    table = pd.DataFrame(rows).T.drop("first")
    print(table.round(2).to_string())
    return {
        "with_over_without": [
            table.cpu_seconds[f"with{size}"] / table.cpu_seconds[f"without{size}"]
            for size in ("", ", 4 x area")
        ],
        "memory_at_four_times_the_area": table.peak_gb["with, 4 x area"] / table.peak_gb["with"],
    }
