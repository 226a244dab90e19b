"""The gravity of the sea floor's relief at the sea surface, on a flat Earth.

It is measured against an Earth of rock up to sea level, so it is the complete Bouguer correction:
-2πG Δρ d over a flat floor at depth d. A column of depth d has the spectrum (exp(-kd) - 1) / k
(Parker 1973). Parker's power series in d diverges from trench to shore, so the spectrum is
expanded in Chebyshev polynomials of log d, with as many terms as the range of depths needs.

Land pulls upwards on the sea beside it, which is exact. The values on land itself only keep the
field continuous: they are right for level ground, and up to twice too rough among mountains.
A hole acts as the nearest known depth, and is NaN.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from gravity_sr.geometry import Lattice
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.geometry.upsampling import interpolated_at
from gravity_sr.geometry.windows import filled
from gravity_sr.physics.convolution import Expansion, convolved, fast_sized, filtered
from gravity_sr.physics.zones import HAYFORD, WAVENUMBERS, Zone

WATER, CRUST = 1030.0, 2730.0
"""Densities, kg/m³."""

SLAB = 2 * np.pi * 6.6743e-11 * 1e8
"""2πG, in mGal per km of thickness and per kg/m³."""

REACH_KM = HAYFORD.reach_km + 30
"""No depth farther from a cell than this is read for it."""

TOLERANCE_MGAL = 0.002
NODES = 20
SHALLOW_KM = 0.5
"""Added to depths before their logarithm is taken."""


@dataclass(frozen=True)
class ReliefGravity:
    """The relief's gravity in mGal, as a field. Densities are in kg/m³.

    Relief counts out to 166.7 km, and is taken to go on as it ends there. Windows that overlap
    agree to about 0.005 mGal.
    """

    seafloor: Seafloor
    contrast: float = CRUST - WATER
    land_density: float = CRUST
    below_km: float = 0.0
    """Lowers the relief to an interface that follows the sea floor, such as the Moho."""

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return the values at the cell centres, float32 (rows, columns), from cells that size."""
        return convolved(self.seafloor.read, lattice, self._expansion, HAYFORD)

    def sample(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return the surface through the 1′ cells at degrees that broadcast."""
        lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
        return interpolated_at(self.read, lon.ravel(), lat.ravel()).reshape(lon.shape)

    def _expansion(self, elevation_m: np.ndarray, zone: Zone) -> Expansion:
        def gains(depth: np.ndarray) -> np.ndarray:
            return zone.gains(
                lambda r: (1 / np.hypot(r, depth) - 1 / r) / (2 * np.pi),
                lambda k: _column_gain(k, depth),
                zone is HAYFORD,
            )

        if self.below_km:
            elevation_m = np.minimum(elevation_m, 0) - np.float32(1000 * self.below_km)
        return _expanded(elevation_m, gains, self.contrast, self.land_density, zone.inner is None)


def relief_mgal(
    elevation_m: np.ndarray,
    north_km: float,
    east_km: float,
    contrast: float = CRUST - WATER,
    land_density: float = CRUST,
    margin_km: float = 30.0,
) -> np.ndarray:
    """Return the relief's gravity on a plane raster (rows, columns) of cells that size, float32.

    The edge is carried outwards for `margin_km`, and beyond that the raster repeats.
    """
    rows, columns = round(margin_km / north_km), round(margin_km / east_km)
    values = np.pad(filled(elevation_m), ((rows, rows), (columns, columns)), "edge")
    values = fast_sized(values) if margin_km else values.astype(np.float32)
    expansion = _expanded(
        values, lambda depth: _column_gain(WAVENUMBERS, depth), contrast, land_density, True
    )
    (plane,) = filtered(expansion, values.shape, north_km, [east_km])
    inside = plane[rows:, columns:][: elevation_m.shape[0], : elevation_m.shape[1]]
    return np.where(np.isnan(elevation_m), np.float32(np.nan), inside)


def _column_gain(k: np.ndarray, depth: np.ndarray) -> np.ndarray:
    k = np.maximum(k, 1e-12)
    return np.expm1(-k * depth) / k


def _expanded(
    elevation_m: np.ndarray,
    gains: Callable[[np.ndarray], np.ndarray],
    contrast: float,
    land_density: float,
    beneath: bool,
) -> Expansion:
    """Expand `gains` (n, WAVENUMBERS) of columns (n, 1) km tall over a raster's elevations.

    `beneath` says that the gains take in the cell under each station.
    """
    land = elevation_m > 0
    ashore = bool(land.any())
    x = np.log(np.abs(elevation_m) * np.float32(1e-3) + np.float32(SHALLOW_KM))
    low, high = float(np.log(SHALLOW_KM) if ashore else x.min()), float(x.max())
    middle, half = (high + low) / 2, max((high - low) / 2, 1e-3)
    nodes = np.cos(np.pi * (np.arange(NODES) + 0.5) / NODES)[:, None]
    series = fft.dct(gains(np.exp(middle + half * nodes) - SHALLOW_KM), axis=0) * (SLAB / NODES)
    series[0] /= 2
    matters = np.abs(series[1:]) * (max(contrast, land_density * ashore) / TOLERANCE_MGAL) > 1
    series = series[: np.flatnonzero(matters.any(axis=1)).max(initial=0) + 2]
    x -= np.float32(middle)
    x /= np.float32(half)
    if not ashore:
        highest = WAVENUMBERS[np.flatnonzero(matters.any(axis=0)).max(initial=0)]
        polynomials = _chebyshev(x, np.float32(1), len(series))
        next(polynomials)
        return Expansion(polynomials, contrast * series[1:], contrast * series[0, 0], highest)
    density = np.where(land, np.float32(land_density), np.float32(contrast))
    rasters = _chebyshev(x, density, len(series))
    # Climbing from sea level to the ground turns the slab's pull from upwards to downwards.
    climb = np.maximum(elevation_m, 0) * np.float32(2e-3 * SLAB * land_density) if beneath else 0.0
    return Expansion(rasters, series, climb)


def _chebyshev(x: np.ndarray, scale: ArrayLike, count: int) -> Iterator[np.ndarray]:
    """Yield the first `count` polynomials of x, times `scale`."""
    twice, current = 2 * x, np.asarray(scale)
    before = current * x
    for _ in range(count):
        yield current
        before, current = current, twice * current - before
