"""The fusion against GMT's surface on simulated surveys: error against the truth, and time."""

import shutil
import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import gravity_sr
from benchmarks._gmt import surface
from gravity_sr.geometry import Region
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
    ocean = simulate_ocean(region.padded(60), seed=100, satellite_right=right)
    ship = sail(ocean, survey_lines(region, spacing_km), errors, seed=100)[["lon", "lat", "faa"]]
    start = time.process_time()
    readings = gravity_sr.clean(ship, ocean.satellite, ocean.reference)
    fusion = gravity_sr.Fusion(ocean.satellite, ocean.reference, sslmf=False, device="cpu")
    grid = fusion.fit(readings).grid(region.bounds)
    seconds = time.process_time() - start
    truth = ocean.truth_at(grid.lon.values, grid.lat.values[:, None])
    satellite, error = grid.satellite.values, grid.gravity.values - truth
    row = {
        "seconds": seconds,
        "km": readings.along_km.max(),
        "satellite": _rms(satellite - truth),
        "gravity": _rms(error),
        "error_in_sigmas": _rms(error / grid.uncertainty.values),
    }
    if shutil.which("gmt"):
        correction, row["gmt_seconds"] = surface(readings.query("flag == 'ok'"), region)
        row["gmt"] = _rms(satellite + correction - truth)
    return row


def run(full: bool) -> dict:
    """Print RMS errors in mGal and CPU seconds. In full, also time ten times the survey."""
    with threadpool_limits(1):  # As GMT runs. Idle threads spin, which would count as work.
        _score(0.2, 6, MODERN, False)  # This loads torch, the weights and the shoreline.
        return _figures(full)


def _figures(full: bool) -> dict:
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
