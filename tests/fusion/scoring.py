"""Compare a fusion with the simulated truth."""

import numpy as np

from benchmarks._surveys import satellite_at
from gravity_sr.geometry import Lattice, Region

BOX = Region(10, 10.6, -30, -29.5)


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def against_truth(fusion, ocean, region=BOX):
    """Return the grid's error, the satellite's error and the stated uncertainty."""
    lattice = Lattice.covering(region)
    truth = ocean.truth_at(lattice.lon, lattice.lat[:, None])
    satellite = satellite_at(ocean, lattice.lon, lattice.lat[:, None])
    grid = fusion.grid(lattice, satellite, satellite, satellite)
    return grid["gravity"] - truth, satellite - truth, grid["uncertainty"]


def over_zero(fusion, lattice):
    zero = np.zeros(lattice.shape)
    return fusion.grid(lattice, zero, zero, zero)
