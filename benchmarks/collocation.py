"""Collocation against GMT's surface on simulated surveys: error against the truth, and time."""

import shutil
import time

import numpy as np
import pandas as pd

from benchmarks._gmt import surface
from benchmarks._surveys import cleaned, satellite_at
from gravity_sr.fusion import fuse
from gravity_sr.geometry import Lattice, Region
from gravity_sr.simulation.ocean import ShipErrors, sail, simulate_ocean, survey_lines

MODERN = ShipErrors(noise=1, offset=5, drift=3, line=0.5)
CASES = {
    "lines 6 km apart": (6, MODERN, False),
    "lines 20 km apart": (20, MODERN, False),
    "10 mGal line errors": (12, ShipErrors(noise=1, line=10), False),
    "satellite already right": (12, MODERN, True),
}


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _score(degrees: float, spacing_km: float, errors: ShipErrors, right: bool) -> dict[str, float]:
    region = Region(10, 10 + degrees, -30, -30 + degrees)
    ocean = simulate_ocean(region.padded(15), seed=100, satellite_right=right)
    readings = cleaned(ocean, sail(ocean, survey_lines(region, spacing_km), errors, seed=100))
    lattice = Lattice.covering(region)
    truth = ocean.truth_at(lattice.lon, lattice.lat[:, None])
    satellite = satellite_at(ocean, lattice.lon, lattice.lat[:, None])
    start = time.process_time()
    grid = fuse(readings, 3.5, use_sslmf=False)[0].grid(lattice, satellite, satellite, satellite)
    row = {
        "seconds": time.process_time() - start,
        "km": readings.along_km.max(),
        "satellite": _rms(satellite - truth),
        "gravity": _rms(grid["gravity"] - truth),
        "error_in_sigmas": _rms((grid["gravity"] - truth) / grid["uncertainty"]),
    }
    if shutil.which("gmt"):
        correction, row["gmt_seconds"] = surface(readings, region)
        row["gmt"] = _rms(satellite + correction - truth)
    return row


def run(full: bool) -> dict:
    """Print RMS errors in mGal and CPU seconds. In full, also time ten times the survey."""
    rows = {name: _score(2 if full else 1, *case) for name, case in CASES.items()}
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string())
    figures: dict = {"cases": table.round(3).to_dict("index")}
    if "gmt_seconds" in table:
        figures["time_over_gmt"] = round(table.seconds.sum() / table.gmt_seconds.sum(), 2)
    if full:
        small, large = (_score(degrees, 12, MODERN, False) for degrees in (1.5, 4.75))
        figures["time_for_ten_times_the_area"] = round(large["seconds"] / small["seconds"], 1)
    return figures
