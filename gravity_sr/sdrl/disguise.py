"""Make holes and land look like the sea around them, for the network's eyes only.

The network reads a grid's noise from its quietest parts, up to 150 km away. Grids fill land from a
smoother source, and beside it the network would take the sea's noise for detail and magnify it.
Rasters are in mGal, on square cells of 1.85 km.
"""

import numpy as np
from scipy.fft import dctn, idctn
from scipy.ndimage import gaussian_filter

from gravity_sr.geometry.filters import blurred, bridged, filtered, frequencies, mean_square
from gravity_sr.geometry.windows import smoothstep

HOLE_TEXTURE_KM, LAND_TEXTURE_KM = 30.0, 17.0
"""The longest waves that are added."""
SHORE_KM, POWER_KM = 4.0, 10.0
"""Sigmas of the Gaussians that soften the shore, and over which texture is measured."""


def disguised(satellite: np.ndarray, known: np.ndarray, sea: np.ndarray) -> np.ndarray:
    """Return a raster, whose holes are already filled somehow, as the network is to see it."""
    if not known.all():
        satellite = _textured(bridged(satellite, known), known, HOLE_TEXTURE_KM)
    return _textured(satellite, sea & known, LAND_TEXTURE_KM)


def _textured(satellite: np.ndarray, genuine: np.ndarray, km: float) -> np.ndarray:
    """Add noise like the `genuine` cells' waves under `km` to the others, if they lack them."""
    if genuine.all():
        return satellite
    share = blurred(genuine.astype(np.float32), SHORE_KM)
    if not (within := share > 0.9).any():
        return satellite
    short = filtered(satellite, smoothstep(3 * (frequencies(share.shape) * km - 1)))
    power = mean_square(short, POWER_KM)
    lacking = np.sqrt(np.maximum(np.median(power[within]) - power, 0))
    spectrum = np.sqrt(gaussian_filter(dctn(short * share**2) ** 2, 3))
    noise = idctn(spectrum * np.random.default_rng(0).standard_normal(share.shape, np.float32))
    return satellite + noise / (noise.std() + 1e-12) * lacking * smoothstep(1 - 2 * share)
