"""How the variance of the signal changes from place to place."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

PIXEL_KM = 4.0
MARGIN_KM = 60.0
SCALES = ((25.0, 6.0), (9.0, 4.0))
"""Broad, then local: a Gaussian's sigma in km, and the degrees of freedom of the level above."""
SURE = 100.0
"""Degrees of freedom that outweigh those."""


@dataclass(frozen=True)
class Roughness:
    """A raster of the factor on the signal's variance: large on a seamount, small on a plain."""

    origin: np.ndarray
    factor: np.ndarray

    @classmethod
    def uniform(cls) -> Self:
        """Return a factor of one everywhere."""
        return cls(np.zeros(2), np.ones((1, 1)))

    @classmethod
    def estimate(cls, xy: np.ndarray, energy: np.ndarray, freedom: np.ndarray) -> Self:
        """Divide the signal's energy near each place by the degrees of freedom that it took.

        Each level is drawn towards the broader one as by an inverse-gamma prior, which gives the
        signal the heavy tails of Student's t.
        """
        origin = (xy.min(axis=0) - MARGIN_KM) // PIXEL_KM * PIXEL_KM
        shape = tuple(((xy.max(axis=0) + MARGIN_KM - origin) / PIXEL_KM + 1.5).astype(int))
        pixel = np.ravel_multi_index(tuple(((xy - origin) / PIXEL_KM + 0.5).astype(int).T), shape)
        sums = np.stack(
            [np.bincount(pixel, v, shape[0] * shape[1]).reshape(shape) for v in (energy, freedom)]
        )
        factor = np.ones(shape)
        for sigma_km, prior in SCALES:
            sigma = sigma_km / PIXEL_KM
            smooth = gaussian_filter(sums, sigma, mode="constant", truncate=3, axes=(1, 2))
            near_energy, near_freedom = np.maximum(smooth, 0) * 2 * np.pi * sigma**2
            factor = (near_energy + prior * factor) / (near_freedom + prior)
        return cls(origin, factor)

    @classmethod
    def mean_of(cls, xy: np.ndarray, variances: np.ndarray) -> Self:
        """Return the local mean of variances (n,) that are known at the samples."""
        return cls.estimate(xy, SURE * variances, np.full(len(xy), SURE))

    def at(self, xy: np.ndarray) -> np.ndarray:
        """Return the factor at points (n, 2) in km."""
        pixels = ((xy - self.origin) / PIXEL_KM).T
        # Taken as a spline's coefficients, the pixels stay positive and leave no crease.
        return map_coordinates(self.factor, pixels, order=3, mode="nearest", prefilter=False)
