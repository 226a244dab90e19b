"""How the network is shown the ships, in its simulated examples and in use."""

import numpy as np

MOST_SAMPLES = 4.0
"""A cell counts no more than this, however many cruises pass."""


def ship_raster(cells: np.ndarray, misfit: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Spread samples at rows and columns (2, n) bilinearly, in single precision.

    Returns (2, *shape): the samples in each cell, and the sum of their misfits in mGal.
    """
    corner, raster = np.floor(cells).astype(int), np.zeros((2, shape[0] * shape[1]), np.float32)
    for step in np.ndindex(2, 2):
        node = corner + np.array(step)[:, None]
        weight, index = (1 - np.abs(cells - node)).prod(0), np.ravel_multi_index(tuple(node), shape)
        raster += [np.bincount(index, v, raster.shape[1]) for v in (weight, weight * misfit)]
    return (raster / np.maximum(raster[0] / MOST_SAMPLES, 1)).reshape(2, *shape)
