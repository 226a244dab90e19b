"""Whole runs, in one process, with ten times the area and with ten times the readings."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks._real import MODEL, SATELLITE, real_recipe
from benchmarks._runs import measured
from gravity_sr.formats import open_grid
from gravity_sr.geometry import Region, along_track_km
from gravity_sr.simulation.ocean import survey_lines


def _write_survey(path: Path, region: Region, spacing_km: float) -> int:
    """Write lines that see the satellite's field, short waves and noise; return the readings."""
    route = survey_lines(region, spacing_km).T
    turns = along_track_km(*route)
    lon, lat = (np.interp(np.arange(0, turns[-1], 0.3), turns, axis) for axis in route)
    noise = np.random.default_rng(0).normal(size=lon.size)
    with open_grid(SATELLITE) as grid:
        faa = grid.sample(lon, lat) + 4 * np.sin(50 * lon) * np.sin(40 * lat) + noise
    pd.DataFrame({"lon": lon, "lat": lat, "faa": faa}).to_csv(path, index=False)
    return lon.size


def run(full: bool) -> dict:
    """Print each run's cost. Ten times the readings are ten times the track, in the same region."""
    side, rows = 10 if full else 2, {}
    common = real_recipe(model=MODEL, workers=1)
    with tempfile.TemporaryDirectory() as name:
        for label, (wide, tall) in {"area": (1, 1), "10 x area": (5, 2)}.items():
            region = [-150, -150 + wide * side, -45, -45 + tall * side]
            rows[label] = measured(common | {"region": region}, Path(name, label))
        box = Region(-130, -130 + side / 2.5, -40, -40 + side / 2.5)
        for label, spacing_km in {"readings": 90, "10 x readings": 4.7}.items():
            count = _write_survey(ships := Path(name, f"{label}.csv"), box, spacing_km)
            recipe = common | {"region": list(box.bounds), "ships": ships}
            rows[label] = measured(recipe, Path(name, label)) | {"readings": count}
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string(na_rep=""))
    return {
        f"ten_times_the_{what}": (table.loc[f"10 x {what}"] / table.loc[what]).dropna().to_dict()
        for what in ("area", "readings")
    }
