"""Simulated seas for the tests of the in-memory API. Places are km east and north of the centre."""

from dataclasses import dataclass, replace

import numpy as np

import gravity_sr
from gravity_sr.geometry import KM_PER_DEGREE, Region, wrap_longitude
from gravity_sr.simulation.ocean import Ocean, ShipErrors, sail, simulate_ocean

OPEN_PACIFIC = (-123.25, -36.0)


def rms(values):
    return float(np.sqrt(np.mean(np.square(np.asarray(values)))))


def lines(half_km, spacing_km):
    """Return the corners of a square of east-west lines, with one diagonal tie line."""
    rows = np.arange(-half_km, half_km + 0.01, spacing_km)
    corners = [(side * half_km * (-1) ** k, y) for k, y in enumerate(rows) for side in (-1, 1)]
    return [*corners, (-corners[-1][0], -half_km)]


def turned(corners, radians=1.4):
    """Turn a route about the centre. A second ship on the very same line would be a repeat."""
    cos, sin = np.cos(radians), np.sin(radians)
    return np.asarray(corners) @ [[cos, sin], [-sin, cos]]


def bell(km, sigma_km):
    return np.exp(-0.5 * (np.asarray(km) / sigma_km) ** 2)


@dataclass(frozen=True)
class Sea:
    ocean: Ocean
    centre: tuple[float, float]

    @classmethod
    def of(cls, seed, east_km=110, north_km=110, centre=OPEN_PACIFIC, **options):
        """Simulate that far to either side. `options` are those of `simulate_ocean`."""
        box = Region(*cls(None, centre).box(east_km, north_km))
        return cls(simulate_ocean(box, seed, **options), centre)

    @property
    def km_per_degree(self):
        return KM_PER_DEGREE * np.cos(np.radians(self.centre[1])), KM_PER_DEGREE

    def degrees(self, x, y):
        east, north = self.km_per_degree
        return self.centre[0] + np.asarray(x) / east, self.centre[1] + np.asarray(y) / north

    def km(self, data):
        """Return x and y of a table's rows or of a grid's axes."""
        east, north = self.km_per_degree
        lon = data.lon - data.lon + wrap_longitude(data.lon.to_numpy() - self.centre[0])
        return lon * east, (data.lat - self.centre[1]) * north

    def box(self, east_km, north_km=None):
        north_km = north_km or east_km
        return np.ravel(self.degrees([-east_km, east_km], [-north_km, north_km])).tolist()

    def changed(self, change, names=("truth", "satellite", "reference")):
        """Return the sea with `change(grid, x, y)` in place of each of those grids."""
        grids = {name: getattr(self.ocean, name) for name in names}
        new = {k: g.copy(data=change(g, *self.km(g)).transpose(*g.dims)) for k, g in grids.items()}
        return replace(self, ocean=replace(self.ocean, **new))

    def scaled(self, factor):
        return self.changed(lambda grid, *_: factor * grid)

    def with_hill(self, mgal, sigma_km, blur_km=None, at=(0, 0)):
        """Add a round anomaly, which the satellite and the reference show blurred or not at all."""

        def hill(sigma):
            height = mgal * (sigma_km / sigma) ** 2
            return lambda grid, x, y: (
                grid + height * np.exp(-((x - at[0]) ** 2 + (y - at[1]) ** 2) / 2 / sigma**2)
            )

        sea = self.changed(hill(sigma_km), ["truth"])
        if blur_km is None:
            return sea
        return sea.changed(hill(np.hypot(sigma_km, blur_km)), ["satellite", "reference"])

    def ship(self, corners, name="a", seed=0, step_km=0.6, **errors):
        """Return cruise, lon, lat and faa along straight legs, with those `ShipErrors`."""
        route = np.column_stack(self.degrees(*np.transpose(corners)))
        table = sail(self.ocean, route, ShipErrors(**errors), name=name, seed=seed, step_km=step_km)
        return table[["cruise", "lon", "lat", "faa"]]

    def clean(self, ships, **settings):
        return gravity_sr.clean(ships, self.ocean.satellite, self.ocean.reference, **settings)

    def fusion(self, readings=None, *, sslmf=False, **options):
        grids = self.ocean.satellite, self.ocean.reference
        return gravity_sr.Fusion(*grids, sslmf=sslmf, device="cpu", **options).fit(readings)

    def truth(self, data):
        """Return the true mGal at a table's rows, at points, or on a grid."""
        lon, lat = data.lon.to_numpy(), data.lat.to_numpy()
        return self.ocean.truth_at(lon, lat[:, None] if "lat" in getattr(data, "dims", ()) else lat)

    def error(self, data, name="gravity"):
        return data[name].to_numpy() - self.truth(data)
