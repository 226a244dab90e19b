"""How far each method is believed, and how large the errors are, judged on withheld stretches."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

SCALES, SCALE_SIGMA = (0.05, 4.0), 1.4
"""The range of the variance's scale, and the spread of its logarithm."""
FLOOR_SIGMA = 0.2
"""The floor's likely size, as a share of the signal's."""
INDEPENDENT_SAMPLES = 8
"""The sizes of misfits are alike over about this many samples."""
INPAINTING_SHARE, INPAINTING_SIGMA = 0.65, 0.2
SSLMF_SIGMA = 0.15
RELIEF_SIGMA = 0.2
ALIKE_SAMPLES = 4
"""Misfits are correlated over about this many samples."""


@dataclass(frozen=True)
class Weights:
    """The choices that turn collocation and SSLMF into gravity and its uncertainty."""

    inpainting: float = 0.0
    """The share of the prior's correction which the inpainter's field replaces."""
    sslmf: float = 0.0
    """SSLMF's share of the result. Collocation has the rest."""
    variance_scale: float = 1.0
    """The factor on the signal's variance: under 1 where the inpainter foresees much of it."""
    floor: float = 0.0
    """Error in mGal that collocation's variance misses, such as drift that looks like signal."""
    relief: float = 1.0
    """The ships' factor, from 0 to 2, on the relief's term in the prior."""

    def variance(
        self, signal: np.ndarray, unexplained: np.ndarray, level: np.ndarray
    ) -> np.ndarray:
        """Return the error's variance from the signal's, its unexplained share, and the level's.

        The field follows the ships' level as far as it follows them. Variances are in mGal².
        """
        doubt = (1 - unexplained) * level * signal / np.hypot(level, signal + 1e-9)
        return _posterior(signal, unexplained, self.variance_scale) + self.floor**2 + doubt


def _posterior(signal: np.ndarray, unexplained: np.ndarray, scale: ArrayLike) -> np.ndarray:
    """Add the ships' precision to that of a signal whose variance is `scale` times as large."""
    return signal * unexplained / (unexplained / scale + 1 - unexplained)


def share_of(
    change: np.ndarray, misfit: np.ndarray, stretch: np.ndarray, sigma: float, prior: float = 0.0
) -> float:
    """Return how much of `change` (0..1) best removes `misfit`, drawn to `prior` ± `sigma`.

    The estimate's own error comes from its scatter between stretches, which are near enough
    independent, unlike neighbouring samples.
    """
    group = np.unique(stretch, return_inverse=True)[1]
    products, squares = np.bincount(group, change * misfit), np.bincount(group, change**2)
    if len(squares) < 3 or squares.sum() < 1e-9:
        return prior
    slope = products.sum() / squares.sum()
    variance = np.sum((products - slope * squares) ** 2) / squares.sum() ** 2
    variance *= len(squares) / (len(squares) - 2)
    # A few stretches can agree by luck, so the scatter has a floor.
    variance = max(variance, np.sum(misfit**2) / squares.sum() / len(misfit) * ALIKE_SAMPLES)
    return float(np.clip(prior + (slope - prior) * sigma**2 / (sigma**2 + variance), 0, 1))


def calibrate(
    misfit: np.ndarray, signal: np.ndarray, unexplained: np.ndarray, ship: np.ndarray
) -> tuple[float, float]:
    """Return the variance's scale and the floor (mGal) that best explain withheld misfits (n,).

    `ship` is the variance of each sample's own error, which is no part of the grid's. The results
    are posterior means, under a prior that keeps the scale near 1 and the floor small.
    """
    every = slice(None, None, len(misfit) // 5000 + 1)
    scales = np.geomspace(*SCALES, 24)[:, None]
    likely = FLOOR_SIGMA * np.sqrt(np.median(signal)) + 1e-9
    floors = np.linspace(0, 4 * likely, 16)
    variance = _posterior(signal[every], unexplained[every], scales[..., None])
    total = variance + floors[:, None] ** 2 + ship[every]
    cost = (np.log(total) + misfit[every] ** 2 / total).sum(axis=2) / INDEPENDENT_SAMPLES
    cost += (np.log(scales) / SCALE_SIGMA) ** 2 + (floors / likely) ** 2
    belief = np.exp((cost.min() - cost) / 2)
    belief /= belief.sum()
    return float((belief * scales).sum()), float((belief * floors).sum())
