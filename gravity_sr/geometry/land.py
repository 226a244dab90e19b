"""Land and sea from the GSHHG shoreline, rasterised at 15″ in roaring-landmask."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from roaring_landmask import LandmaskProvider, RoaringMask
from scipy.ndimage import convolve1d, grey_erosion

from gravity_sr.geometry import COARSE, FINE, KM_PER_DEGREE, Lattice, wrap_longitude
from gravity_sr.geometry.upsampling import (
    HALO,
    blocks_around,
    coarse_block,
    upsampled,
    upsampled_at,
)
from gravity_sr.geometry.windows import LEAST_ASPECT

EDGE_DEGREES = 1e-6
"""Keeps the poles and 180° inside the raster, and our cells' centres off the edges of its own."""

INLAND_KM = 10.0
"""`sea_share` is a half this far from a straight shore. A smaller island leaves no trace in it."""
FADE_KM = 8.0
"""It falls from 1 to 0 within this distance to either side."""
RIPPLE = 0.003
"""Upsampling rings by less than this, which is cut off so that 0 and 1 are exact."""
CELL_KM = KM_PER_DEGREE / COARSE


@cache
def load_shores_meanwhile() -> Future[RoaringMask]:
    """Start to unpack the mask on another core. It takes a second."""
    return ThreadPoolExecutor(1).submit(RoaringMask.new, LandmaskProvider.Gshhg)


def is_land(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Tell which points are on land, for degrees that broadcast, in any longitude convention."""
    lon, lat = np.broadcast_arrays(
        np.clip(wrap_longitude(lon) + EDGE_DEGREES, EDGE_DEGREES - 180, 180 - EDGE_DEGREES),
        np.clip(np.asarray(lat, float) + EDGE_DEGREES, EDGE_DEGREES - 90, 90 - EDGE_DEGREES),
    )
    mask = load_shores_meanwhile().result()
    return mask.contains_many(lon.ravel(), lat.ravel()).reshape(lon.shape)


def sea_share(lattice: Lattice) -> np.ndarray:
    """Return a smooth weight (rows, columns): 1 at sea and on the shore, 0 from 20 km inland."""
    block = coarse_block(lattice).padded(HALO, HALO)
    if np.ptp(share := _coarse_share(block)) == 0:
        return np.full(lattice.shape, _exact(share[0, 0]), np.float32)
    return _exact(upsampled(share, block, lattice))


def sea_share_at(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return the surface of `sea_share` at points (n,)."""
    share, land = np.ones(lon.size), np.flatnonzero(is_land(lon, lat))
    for points, block in blocks_around(lon[land], lat[land]):
        here = land[points]
        share[here] = _exact(upsampled_at(_coarse_share(block), block, lon[here], lat[here]))
    return share


def _exact(share: np.ndarray) -> np.ndarray:
    return np.clip((share - RIPPLE) / (1 - 2 * RIPPLE), 0, 1)


def _coarse_share(block: Lattice) -> np.ndarray:
    """Grow the sea by INLAND_KM and blur its edge, on 1′ cells."""
    rows = int((INLAND_KM + FADE_KM) / CELL_KM) + 2
    east_km = CELL_KM * np.maximum(np.cos(np.radians(block.padded(rows, 0).lat)), LEAST_ASPECT)
    columns = int((INLAND_KM + CELL_KM + FADE_KM) / east_km.min()) + 2
    sea = _holds_sea(block.padded(rows, columns))
    if sea.all() or not sea.any():
        return np.full(block.shape, sea.any(), np.float32)
    grown = np.clip((INLAND_KM - _km_from(sea, east_km)) / CELL_KM + 0.5, 0, 1)
    across = [
        np.convolve(row, _bell(km), "same")[columns:-columns]
        for row, km in zip(grown, east_km, strict=True)
    ]
    return convolve1d(across, _bell(CELL_KM), axis=0)[rows:-rows].astype(np.float32)


def _holds_sea(block: Lattice) -> np.ndarray:
    """Tell which 1′ cells hold any 15″ cell of sea."""
    sea = np.zeros(block.shape, bool)
    offsets = (np.arange(FINE // COARSE) + 0.5) / FINE - 0.5 / COARSE
    for north, east in product(offsets, offsets):
        row, column = np.nonzero(~sea)
        sea[row, column] = ~is_land(block.lon[column] + east, block.lat[row] + north)
    return sea


def _km_from(sea: np.ndarray, east_km: np.ndarray) -> np.ndarray:
    """Return the distance to the sea, exact to beyond INLAND_KM, for rows of cells that wide."""
    index = np.arange(sea.shape[1], dtype=np.float32)
    west = index - np.maximum.accumulate(np.where(sea, index, -np.inf), axis=1)
    east = np.minimum.accumulate(np.where(sea, index, np.inf)[:, ::-1], axis=1)[:, ::-1] - index
    along_row = (np.minimum(west, east) * east_km[:, None]) ** 2
    reach = int(INLAND_KM / CELL_KM) + 1
    cost = (CELL_KM * np.arange(-reach, reach + 1)[:, None]) ** 2
    return np.sqrt(grey_erosion(along_row, structure=-cost, mode="nearest"))


def _bell(cell_km: float) -> np.ndarray:
    reach = int(FADE_KM / cell_km)
    weights = np.cos(np.pi / 2 * np.arange(-reach, reach + 1) * cell_km / FADE_KM) ** 2
    return weights / weights.sum()
