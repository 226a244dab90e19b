"""Surveys cleaned as the pipeline would, for the fusion's benchmarks and tests."""

import numpy as np
import pandas as pd
from scipy.ndimage import map_coordinates

from gravity_sr.geometry import COARSE, Lattice
from gravity_sr.ships.cleaning import Cleaning
from gravity_sr.simulation.ocean import Ocean


def satellite_at(ocean: Ocean, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Sample the ocean's satellite grid with a cubic spline."""
    index = np.broadcast_arrays(*Lattice.covering(ocean.region, COARSE).index(lon, lat))
    return map_coordinates(ocean.satellite.values, index, float, mode="reflect")


def usable(cruise: pd.DataFrame, *, gridded: bool = False) -> pd.DataFrame:
    """Return the usable readings of one cruise, with its `satellite` column as their prior."""
    raw = cruise.assign(reference=cruise.satellite, correction=0.0, suspect=False, excluded=False)
    table = Cleaning().apply(raw.reset_index(drop=True), gridded=gridded)
    return table.assign(prior=table.satellite, noise=np.nan, exempt=False).query("flag == 'ok'")


def cleaned(ocean: Ocean, cruise: pd.DataFrame, *, gridded: bool = False) -> pd.DataFrame:
    """Return the usable readings of a cruise on a simulated ocean."""
    satellite = satellite_at(ocean, cruise.lon.to_numpy(), cruise.lat.to_numpy())
    return usable(cruise.assign(satellite=satellite), gridded=gridded)
