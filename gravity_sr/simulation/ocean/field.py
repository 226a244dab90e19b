"""The true field, and what a satellite and a global model would make of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike
from scipy import fft, ndimage

from gravity_sr.geometry import COARSE, FINE, KM_PER_DEGREE, Lattice, Region
from gravity_sr.physics.periodic import FLOOR_CONTRAST, PeriodicPlane, free_air_mgal
from gravity_sr.physics.relief import SLAB
from gravity_sr.simulation.ocean.seafloor import DEPTH_KM, PLATE_KM, relief_km

RATIO = FINE // COARSE
MARGIN_CELLS = 64
"""The plane is periodic; this margin keeps its seam away from the region."""

MANTLE_MGAL = 12.0
REFERENCE_BLUR_KM = 28.0


@dataclass(frozen=True)
class Ocean:
    """Grids (lat, lon) in mGal: `truth` at 15″, `satellite` and `reference` at 1′.

    `elevation` is the floor that makes the truth, in metres at 15″. `predicted_elevation` is what
    the satellite grid and sparse soundings would tell of it.
    """

    lattice: Lattice
    truth: xr.DataArray
    satellite: xr.DataArray
    reference: xr.DataArray
    elevation: np.ndarray
    predicted_elevation: np.ndarray

    @property
    def region(self) -> Region:
        """The outer edges of all three grids."""
        return self.lattice.region

    @cached_property
    def _spline(self) -> np.ndarray:
        return ndimage.spline_filter(self.truth.values, mode="reflect")

    def truth_at(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return the true mGal at degrees that broadcast; NaN outside the ocean."""
        index = np.array(np.broadcast_arrays(*self.lattice.index(lon, lat)))
        values = ndimage.map_coordinates(
            self._spline, index.reshape(2, -1), mode="reflect", prefilter=False
        )
        return np.where(self.region.contains(lon, lat), values.reshape(index.shape[1:]), np.nan)


def simulate_ocean(
    region: Region,
    seed: int = 0,
    *,
    blur_km: float = 16.0,
    satellite_noise: float = 1.8,
    satellite_right: bool = False,
) -> Ocean:
    """Simulate a region of up to some ten degrees, taken as flat.

    Args:
        region: Grown to whole 1′ cells.
        seed: The same seed gives the same ocean.
        blur_km: The wavelength at which the satellite keeps half the amplitude.
        satellite_noise: RMS in mGal of the satellite's error at wavelengths it does see.
        satellite_right: Make the truth the satellite's own smooth field, so that only the
            error of interpolating from 1′ is left.
    """
    coarse = Lattice.covering(region, COARSE)
    fine = Lattice.covering(coarse.region, FINE)
    plane = _plane_around(fine)
    rng = np.random.default_rng(seed)

    mantle = plane.random_field((1 + (300 * plane.radial) ** 2) ** -1.5, rng)
    relief = relief_km(plane, rng)
    truth = free_air_mgal(plane, relief, DEPTH_KM, PLATE_KM) + MANTLE_MGAL * mantle
    noise = plane.random_field(_low_pass(plane, 20) * (1 - _low_pass(plane, 80)), rng)
    satellite = plane.filtered(truth, _low_pass(plane, blur_km)) + satellite_noise * noise
    reference = plane.filtered(satellite, _low_pass(plane, REFERENCE_BLUR_KM))
    return Ocean(
        fine,
        _grid(_inside(satellite if satellite_right else truth, fine), fine, "true field"),
        _grid(_at_coarse_centres(plane, satellite, fine), coarse, "satellite grid"),
        _grid(_at_coarse_centres(plane, reference, fine), coarse, "reference field"),
        *(
            (1000 * (_inside(km, fine) - DEPTH_KM)).astype(np.float32)
            for km in (relief, _predicted_km(plane, relief, satellite))
        ),
    )


def _predicted_km(plane: PeriodicPlane, relief: np.ndarray, satellite: np.ndarray) -> np.ndarray:
    """Continue the satellite down to the floor, below 160 km, as Smith and Sandwell (1994) do."""
    long = _low_pass(plane, 160)
    down = np.exp(2 * np.pi * plane.radial * DEPTH_KM) * _low_pass(plane, 12) * (1 - long)
    return plane.filtered(relief, long) + plane.filtered(satellite, down) / (SLAB * FLOOR_CONTRAST)


def gravity_array(values: np.ndarray, lon: np.ndarray, lat: np.ndarray, what: str) -> xr.DataArray:
    """Label mGal (lat, lon) as GMT does, saying that it is simulated."""
    values = values.astype(np.float32)
    return xr.DataArray(
        values,
        coords={
            "lat": ("lat", lat, {"long_name": "latitude", "units": "degrees_north"}),
            "lon": ("lon", lon, {"long_name": "longitude", "units": "degrees_east"}),
        },
        dims=("lat", "lon"),
        name="z",
        attrs={
            "long_name": f"free-air anomaly, simulated {what}",
            "units": "mGal",
            "actual_range": [values.min(), values.max()],
        },
    )


def _grid(values: np.ndarray, lattice: Lattice, what: str) -> xr.DataArray:
    return gravity_array(values, lattice.lon, lattice.lat, what)


def _plane_around(fine: Lattice) -> PeriodicPlane:
    rows, columns = (fft.next_fast_len(n + 2 * MARGIN_CELLS, real=True) for n in fine.shape)
    cell_km = KM_PER_DEGREE / FINE
    return PeriodicPlane((rows, columns), cell_km, cell_km * np.cos(np.radians(fine.lat.mean())))


def _low_pass(plane: PeriodicPlane, half_gain_km: float) -> np.ndarray:
    return 0.5 ** ((plane.radial * half_gain_km) ** 3)


def _inside(field: np.ndarray, fine: Lattice) -> np.ndarray:
    return field[MARGIN_CELLS:, MARGIN_CELLS:][: fine.rows, : fine.columns]


def _at_coarse_centres(plane: PeriodicPlane, field: np.ndarray, fine: Lattice) -> np.ndarray:
    """Sample at 1′ centres, which lie between 15″ ones, by an exact shift of phase."""
    north, east = replace(plane, north_km=1, east_km=1).frequency
    shift = 2j * np.pi * (RATIO - 1) / 2
    shifted = plane.filtered(field, np.exp(shift * north) * np.exp(shift * east))
    return _inside(shifted, fine)[::RATIO, ::RATIO]
