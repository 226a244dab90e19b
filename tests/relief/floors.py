"""A made-up sea floor, its gravity by the linear formula, and satellite grids of that."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.fft import dctn, idctn

from gravity_sr.formats import open_grid
from gravity_sr.formats.depths import Layer, Layers
from gravity_sr.geometry import FINE, KM_PER_DEGREE, Lattice, Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.geometry.upsampling import interpolated

MGAL_PER_METRE = 0.04193 * 1.7
CELL_KM = KM_PER_DEGREE / FINE


def gentle(half_km):
    return lambda cycles: 1 / (1 + (half_km * cycles) ** 4)


def abrupt(km):
    return lambda cycles: (1 - np.tanh(40 * (km * cycles - 1))) / 2


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


class Floor:
    """Arrays are on the 15″ cells of 2.5° near the equator. `inner` is the middle degree."""

    def __init__(self, seed=0, depth_m=2600, hills_m=220, lon=-138.0, lat=0.0):
        self.whole, self.inner = (
            Lattice.covering(Region(lon - half, lon + half, lat - half, lat + half))
            for half in (1.25, 0.5)
        )
        self.cells, self.random = self.whole.slices(self.inner), np.random.default_rng(seed)
        steps = np.arange(self.whole.rows)
        self.cycles = np.hypot(steps[:, None], steps) / (2 * steps.size * CELL_KM)
        self.north, self.east = (np.indices(self.whole.shape) - steps.mean()) * CELL_KM
        self.depth_m, self.hills = depth_m, hills_m * self.rough()
        self.elevation, self.true = self.hills - depth_m, self.gravity_of(self.hills)

    def filtered(self, field, gain):
        return idctn(dctn(field) * gain)

    def rough(self):
        white = self.random.standard_normal(self.whole.shape)
        field = self.filtered(white, (1 + (25 * self.cycles) ** 2) ** -0.95)
        return field / field.std()

    def gravity_of(self, hills):
        return self.filtered(
            hills, MGAL_PER_METRE * np.exp(-2e-3 * np.pi * self.depth_m * self.cycles)
        )

    def array(self, values, units):
        coordinates = {"lat": self.whole.lat, "lon": self.whole.lon}
        return xr.DataArray(values.astype("f4"), coordinates, name="z", attrs={"units": units})

    def satellite(self, passed=None):
        """Return the field as an altimeter sees it, with noise, at 1′."""
        gain = (passed or gentle(15))(self.cycles)
        white = np.random.default_rng(9).standard_normal(self.whole.shape)
        noise = self.filtered(white, gain * np.exp(-((14 * self.cycles) ** 2)))
        seen = self.filtered(self.true, gain) + 0.5 * noise / noise.std()
        return self.array(seen, "mGal").coarsen(lat=4, lon=4).mean()

    def fields(self, elevation, passed=None, sounded=None):
        satellite = open_grid(self.satellite(passed))
        if elevation is None:
            return Fields(satellite, satellite)
        codes = None if sounded is None else open_grid(self.array(sounded, ""))
        return Fields(
            satellite, satellite, Layers((Layer(open_grid(self.array(elevation, "")), codes),))
        )

    def missed(self, fields):
        return self.true[self.cells] - interpolated(fields.satellite.read, self.inner)

    def predicted(self):
        """Return depths as they are predicted from the satellite, which have nothing new."""
        k_depth = np.minimum(2e-3 * np.pi * self.depth_m * self.cycles, 20)
        wiener = 1 / (1 + 9500 * self.cycles**4 * np.exp(2 * k_depth))
        seen = self.filtered(self.true, gentle(15)(self.cycles) * wiener * np.exp(k_depth))
        return seen / MGAL_PER_METRE - self.depth_m

    def survey(self, every=24):
        """Return east-west lines over the middle, with noise."""
        rows, columns = (np.arange(part.start, part.stop) for part in self.cells)
        lines = [
            (np.full(columns.size, r), columns[:: (-1) ** k]) for k, r in enumerate(rows[::every])
        ]
        row, column = np.hstack(lines)
        faa = self.true[row, column] + 0.5 * self.random.standard_normal(row.size)
        return pd.DataFrame({"lon": self.whole.lon[column], "lat": self.whole.lat[row], "faa": faa})
