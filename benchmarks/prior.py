"""The packaged network's gain and stated error on simulated satellite grids of several makes."""

import numpy as np
import pandas as pd

from gravity_sr.formats import open_grid
from gravity_sr.geometry import Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.geometry.upsampling import interpolated
from gravity_sr.sdrl.prior import Prior
from gravity_sr.simulation.ocean import simulate_ocean

REGION = Region(-126, -122, -37.5, -34.5)
MAKES = [(22, 1.8), (16, 3.0), (16, 1.8), (12, 1.0), (8, 1.0), (4, 0.1)]
"""The wavelength in km at which the grid keeps half the amplitude, and its noise in mGal."""


def _score(seed: int, blur_km: float, noise: float) -> dict[str, float]:
    ocean = simulate_ocean(REGION, seed, blur_km=blur_km, satellite_noise=noise)
    satellite, inner = open_grid(ocean.satellite), ocean.lattice.padded(-100, -100)
    missed = ocean.truth.values[ocean.lattice.slices(inner)] - interpolated(satellite.read, inner)
    mean, error = Prior().fit(Fields(satellite, satellite)).grid(inner)
    fields = {"satellite": missed, "prior": missed - mean, "stated": error}
    row = {name: float(np.sqrt(np.mean(field**2))) for name, field in fields.items()}
    return row | {"within_two": float(np.mean(np.abs(missed - mean) < 2 * error))}


def run(full: bool) -> dict:
    """Print RMS errors in mGal, and the share of cells within two standard errors."""
    rows = {
        f"{km} km, {noise} mGal": pd.DataFrame(
            [_score(seed, km, noise) for seed in range(4 if full else 1)]
        ).mean()
        for km, noise in MAKES
    }
    table = pd.DataFrame(rows).T.round(3)
    print(table.to_string())
    return table.to_dict("index")
