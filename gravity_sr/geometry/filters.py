"""Filters for rasters of square cells of 1.85 km, which are mirrored at their edges."""

from functools import lru_cache

import numpy as np
from scipy.fft import dctn, idctn

from gravity_sr.geometry import COARSE, KM_PER_DEGREE

CELL_KM = KM_PER_DEGREE / COARSE
ROUNDS_KM = np.geomspace(60, 12, 30).tolist()
"""The shortest wavelength that each round of bridging leaves in a hole."""
MOMENTUM = 0.8


@lru_cache(4)
def frequencies(shape: tuple[int, ...]) -> np.ndarray:
    """Return the cycles per km of each term of a raster's cosine transform."""
    north, east = (np.arange(size, dtype=np.float32) / (2 * size * CELL_KM) for size in shape)
    return np.hypot(north[:, None], east)


def filtered(raster: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Return the raster with each of its `frequencies` scaled by `gain`."""
    return idctn(dctn(raster) * gain)


def blurred(raster: np.ndarray, km: float) -> np.ndarray:
    """Return the mean under a Gaussian of that sigma."""
    return filtered(raster, _gaussian(raster.shape, km))


@lru_cache(32)
def _gaussian(shape: tuple[int, ...], km: float) -> np.ndarray:
    return np.exp(-2 * (np.pi * km * frequencies(shape)) ** 2)


def mean_square(raster: np.ndarray, km: float) -> np.ndarray:
    """Return the mean square under a Gaussian of that sigma."""
    return np.maximum(blurred(raster**2, km), 0)


def bridged(raster: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Carry the slopes around each hole, which is already filled somehow, smoothly into it."""
    cycles, before = frequencies(known.shape), raster
    for km in ROUNDS_KM:
        smooth = filtered(raster + MOMENTUM * (raster - before), 1 / (1 + (cycles * km) ** 8))
        before, raster = raster, np.where(known, raster, smooth)
    return raster
