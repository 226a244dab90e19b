"""Regions, lattices and distances: the only code that knows about 180° and registration."""

from gravity_sr.geometry.lattice import COARSE, FINE, Lattice
from gravity_sr.geometry.region import Region, wrap_longitude
from gravity_sr.geometry.sphere import KM_PER_DEGREE, along_track_km, cartesian_km, nearest_km

__all__ = [
    "COARSE",
    "FINE",
    "KM_PER_DEGREE",
    "Lattice",
    "Region",
    "along_track_km",
    "cartesian_km",
    "nearest_km",
    "wrap_longitude",
]
