"""Land and sea from the GSHHG shoreline, rasterised at 15″ in roaring-landmask."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from roaring_landmask import LandmaskProvider, RoaringMask

from gravity_sr.geometry import wrap_longitude

EDGE_DEGREES = 1e-6
"""Keeps the poles and 180° inside the raster."""


@cache
def _mask() -> RoaringMask:
    return RoaringMask.new(LandmaskProvider.Gshhg)


def is_land(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Tell which points are on land, for degrees that broadcast, in any longitude convention."""
    lon, lat = np.broadcast_arrays(
        np.clip(wrap_longitude(lon), EDGE_DEGREES - 180, 180 - EDGE_DEGREES),
        np.clip(np.asarray(lat, float), EDGE_DEGREES - 90, 90 - EDGE_DEGREES),
    )
    return _mask().contains_many(lon.ravel(), lat.ravel()).reshape(lon.shape)
