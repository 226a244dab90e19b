"""The local plane, in km, on which ships near one another are fitted."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pyproj import Proj

from gravity_sr.geometry.sphere import RADIUS_KM, cartesian_km

FARTHEST_KM = 1e6
"""The antipode, which the projection sends to infinity, is put this far out."""


@lru_cache(16)
def _stereographic(lon: float, lat: float) -> Proj:
    return Proj(proj="stere", lon_0=lon, lat_0=lat, R=1000 * RADIUS_KM, units="km")


@dataclass(frozen=True)
class Plane:
    """A stereographic projection, true to 0.3% within 700 km of its centre."""

    lon: float
    lat: float

    @classmethod
    def around(cls, lon: ArrayLike, lat: ArrayLike) -> Self:
        """Centre the plane on the points, to half a degree so that a few more do not move it."""
        x, y, z = cartesian_km(lon, lat).mean(axis=0)
        centre = np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
        return cls(*(np.rint(2 * centre + 0.07) / 2).tolist())

    def project(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return km east and north, shape (..., 2), for degrees that broadcast."""
        lon, lat = np.broadcast_arrays(lon, lat)
        xy = _stereographic(self.lon, self.lat)(lon, lat)
        return np.stack(xy, axis=-1).clip(-FARTHEST_KM, FARTHEST_KM).round(6)

    def unproject(self, xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the longitude and latitude of km east and north, shape (..., 2)."""
        return _stereographic(self.lon, self.lat)(xy[..., 0], xy[..., 1], inverse=True)
