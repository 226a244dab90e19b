"""How sharp a satellite grid is, and how wrong, place by place and from the grid alone.

Rasters are in mGal, on square cells of 1.85 km.
"""

import numpy as np

from gravity_sr.geometry.filters import blurred, filtered, frequencies, mean_square
from gravity_sr.geometry.windows import smoothstep

SHORT_KM, LONG_KM = 9.0, 20.0
"""Sharpness is the spectrum's amplitude at the first wavelength over that at the second."""
BLURRED, SHARP = 0.105, 0.17
"""A grid gets all of a correction below the first sharpness, and none above the second."""
BAND_WIDTH = 0.17
"""Each band is a Gaussian of this sigma in the logarithm of the wavelength."""
FAINTEST_MGAL = 0.03
"""A long band that is weaker than this is empty, and the grid is then far from sharp."""
PLACE_KM, PRODUCT_KM = 5.0, 75.0
"""Sigmas of the Gaussians over which one feature, and the make of the grid, are judged."""

ERROR_MGAL = 3.9
"""The standard error where the roughness is 1 mGal. It grows as the roughness to the power 2/3."""
ROUGHNESS_KM = 2.0
"""Roughness is the local RMS of what a Gaussian blur of this sigma takes from the grid."""
LEAST_ROUGHNESS_MGAL = 0.12
CORRECTION_SHARE, CORRECTION_KM = 0.36, 45.0
"""The share of the network's correction that counts as roughness, and the sigma of its RMS."""
SHARP_ERROR_SHARE = 0.5
"""A sharp grid has this share of the error of a blurred one that is as rough."""


def sharpness(satellite: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the typical ratio of the short band to the long, among cells of that `weight`.

    Every place has one vote, so a large smooth seamount does not outweigh the hills around it.
    """
    votes = np.log(band_ratio(satellite, SHORT_KM).clip(BLURRED / 4, SHARP * 4))
    return np.exp(blurred(votes * weight, PRODUCT_KM) / (blurred(weight, PRODUCT_KM) + 1e-5))


def band_ratio(satellite: np.ndarray, km: float) -> np.ndarray:
    """Return the local spectrum's amplitude at that wavelength over its amplitude at LONG_KM."""
    short, long = _band_power(satellite, km), _band_power(satellite, LONG_KM)
    return np.sqrt(short / (long + FAINTEST_MGAL**2)) * km / LONG_KM


def _band_power(satellite: np.ndarray, km: float) -> np.ndarray:
    distance = np.log(frequencies(satellite.shape) * km + 1e-9) / BAND_WIDTH
    return mean_square(filtered(satellite, np.exp(-(distance**2) / 2)), PLACE_KM)


def gain(satellite: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Return the share (0..1) of a correction that the grid still needs."""
    return smoothstep(np.log(SHARP / sharpness(satellite, weight)) / np.log(SHARP / BLURRED))


def standard_error(satellite: np.ndarray, correction: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Return the mGal by which the corrected grid is expected to miss the true field."""
    roughness = (
        LEAST_ROUGHNESS_MGAL**2
        + mean_square(satellite - blurred(satellite, ROUGHNESS_KM), PLACE_KM)
        + mean_square(CORRECTION_SHARE * correction, CORRECTION_KM)
    )
    return ERROR_MGAL * np.cbrt(roughness) * (SHARP_ERROR_SHARE + (1 - SHARP_ERROR_SHARE) * gain)
