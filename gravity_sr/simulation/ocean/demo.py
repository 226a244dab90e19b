"""The demo's ocean, written as the files that a real study would start from."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np
import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.simulation.ocean import files
from gravity_sr.simulation.ocean.charts import chart
from gravity_sr.simulation.ocean.field import Ocean, simulate_ocean
from gravity_sr.simulation.ocean.ships import ShipErrors, sail, survey_grid, survey_lines, transit

CENTRE_LON, CENTRE_LAT = -124.0, -36.0
"""In the South Pacific, far from any land."""

LINE_SPACING_KM = 11.0
WRITERS = {
    ".m77t": files.write_mgd77t,
    ".mgd77": files.write_mgd77,
    ".xyz": files.write_xyz,
    ".csv": files.write_csv,
}


@dataclass(frozen=True)
class Demo:
    """The files written (`ships` is a folder), and the region to grid."""

    satellite: Path
    reference: Path
    truth: Path
    bathymetry: Path
    tid: Path
    ships: Path
    region: Region


def write_demo(folder: Path, seed: int = 0, size: float = 8) -> Demo:
    """Simulate an ocean `size` degrees square (1 to 12), and write it into the folder.

    Transits cross all of it. The region to grid, 3/8 by 1/4 of it, holds a line survey and a
    dense survey grid. Those two and every fourth transit also sounded the floor.
    """
    ocean = simulate_ocean(_box(size, -0.5, 0.5, -0.5, 0.5), seed)
    demo = Demo(
        satellite=folder / "satellite.nc",
        reference=folder / "reference.nc",
        truth=folder / "truth.nc",
        bathymetry=folder / "bathymetry.nc",
        tid=folder / "tid.nc",
        ships=folder / "ships",
        region=_box(size, -3 / 16, 3 / 16, -1 / 8, 1 / 8),
    )
    demo.ships.mkdir(parents=True, exist_ok=True)
    files.write_grid(ocean.satellite, demo.satellite)
    files.write_grid(ocean.reference, demo.reference)
    files.write_grid(ocean.truth, demo.truth)
    cruises, box = list(_cruises(ocean, size, seed)), _box(size, 0.08, 0.15, -0.1, -0.04)
    for cruise, (suffix, write) in zip(cruises, cycle(WRITERS.items())):
        write(cruise, demo.ships / f"{cruise.cruise.iloc[0]}{suffix}")
    dense = survey_grid(ocean, box, offset=3.0, seed=seed)
    files.write_grid(dense, demo.ships / "SIMGRID.nc", pixel=False)
    elevation, tid = chart(ocean, cruises[::4], [box])
    files.write_grid(elevation, demo.bathymetry)
    files.write_grid(tid, demo.tid)
    return demo


def _box(size: float, west: float, east: float, south: float, north: float) -> Region:
    """Return a box from shares of the ocean's size, measured from its centre."""
    return Region.from_bounds(
        CENTRE_LON + size * west,
        CENTRE_LON + size * east,
        CENTRE_LAT + size * south,
        CENTRE_LAT + size * north,
    )


def _cruises(ocean: Ocean, size: float, seed: int) -> Iterator[pd.DataFrame]:
    rng = np.random.default_rng([seed, 1])
    lines = survey_lines(_box(size, -0.15, 0.05, -0.09, 0.09), LINE_SPACING_KM)
    errors = ShipErrors(noise=0.8, offset=-6.0, drift=3.0, spikes=0.001, line=0.5)
    yield sail(ocean, lines, errors, name="SIMLINES", seed=seed)
    for number in range(1, max(3, round(1.5 * size)) + 1):
        errors = ShipErrors(
            noise=rng.uniform(0.7, 2.0),
            offset=rng.normal(0, 8),
            drift=rng.normal(0, 5),
            spikes=0.002,
        )
        route_seed, meter_seed = rng.integers(2**32, size=2).tolist()
        route = transit(ocean.region, route_seed)
        yield sail(ocean, route, errors, name=f"SIM{number:02}", seed=meter_seed, step_km=0.9)
