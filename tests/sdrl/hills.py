"""A made-up field of Gaussian hills, and satellite grids of it."""

import numpy as np
import xarray as xr
from scipy.fft import dctn, idctn

from gravity_sr.formats import open_grid
from gravity_sr.geometry import COARSE, KM_PER_DEGREE, Lattice, Region

PACIFIC = Region(-125.5, -122.5, -37.25, -34.75)


class Hills:
    """`true` is in mGal on the 1′ cells of the region."""

    def __init__(self, seed, mgal=5.0, region=PACIFIC, seamount=(0, 1)):
        self.lattice, self.random = Lattice.covering(region, COARSE), np.random.default_rng(seed)
        self.cell_km = KM_PER_DEGREE / COARSE * np.cos(np.radians([0, self.lattice.lat.mean()]))
        north, east = (
            (np.arange(size) - size // 2) * km
            for size, km in zip(self.lattice.shape, self.cell_km, strict=True)
        )
        self.km = np.hypot(north[:, None], east)
        height, sigma_km = seamount
        self.true = 12 * self.rough(15) + mgal * self.rough(2.5)
        self.true += height * np.exp(-(self.km**2) / 2 / sigma_km**2)

    def blurred(self, field, km):
        north, east = (
            np.arange(size) / (2 * size * cell)
            for size, cell in zip(field.shape, self.cell_km, strict=True)
        )
        return idctn(dctn(field) * np.exp(-2 * (np.pi * km * np.hypot(north[:, None], east)) ** 2))

    def rough(self, km):
        field = self.blurred(self.random.standard_normal(self.lattice.shape), km)
        return field / field.std()

    def array(self, blur_km=3.0, noise=0.0):
        values = self.blurred(self.true, blur_km)
        values += noise * self.random.standard_normal(values.shape)
        coordinates = {"lat": self.lattice.lat, "lon": self.lattice.lon}
        return xr.DataArray(values.astype("f4"), coordinates, name="z", attrs={"units": "mGal"})

    def grid(self, blur_km=3.0, noise=0.0):
        return open_grid(self.array(blur_km, noise))


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
