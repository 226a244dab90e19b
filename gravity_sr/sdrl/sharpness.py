"""How sharp a satellite grid is, place by place, from the grid alone. Rasters are in equal km."""

import numpy as np
from scipy.ndimage import gaussian_filter

from gravity_sr.geometry.windows import smoothstep

BLURRED, SHARP = 0.15, 0.3


def local_mean(values: np.ndarray, weight: np.ndarray, cells: float) -> np.ndarray:
    """Return the weighted mean under a Gaussian of that sigma, and 0 far from any weight."""
    total, count = gaussian_filter([values * weight, weight], cells, mode="constant", axes=(1, 2))
    return total / (count + 1e-6)


def high_pass(values: np.ndarray, cells: float) -> np.ndarray:
    """Return a raster less its Gaussian blur of that sigma."""
    return values - gaussian_filter(values, cells)


def gain(satellite: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the share (0..1) of a correction that the grid still needs."""
    middle = high_pass(high_pass(satellite, 2), 2)
    short = high_pass(high_pass(high_pass(middle, 1), 1), 1)
    ratio = np.sqrt(local_mean(short**2, weight, 20) / (local_mean(middle**2, weight, 20) + 1e-6))
    return smoothstep((SHARP - ratio) / (SHARP - BLURRED))
