"""How far each method is believed, and how large the errors are, judged on withheld stretches."""

from dataclasses import dataclass

import numpy as np

SHIP_MGAL = 1.0
"""The part of a withheld misfit that is put down to the ship, where its noise is not stated."""
GAIN_SIGMA = 0.35
INPAINTING_SHARE, INPAINTING_SIGMA = 0.65, 0.2
SSLMF_SIGMA = 0.15
ALIKE_SAMPLES = 4
"""Misfits are correlated over about this many samples."""
FLOOR_SHARE = 0.9
"""The floor stays below this share of the prior's own error."""


@dataclass(frozen=True)
class Weights:
    """The choices that turn collocation and SSLMF into gravity and its uncertainty."""

    prior_sigma: float
    """The uncertainty far from ships, mGal."""
    prior_trust: float = 1.0
    """The share of prior minus satellite that is kept near ships."""
    inpainting: float = 0.0
    """The share of that prior which the inpainter's field replaces."""
    gain: float = 1.0
    """The factor on collocation between the tracks. It rises to 1 on them."""
    sslmf: float = 0.0
    """SSLMF's share of the result. Collocation has the rest."""
    variance_scale: float = 1.0
    floor: float = 0.0
    """Error in mGal that collocation's variance misses, such as drift that looks like signal."""

    @property
    def prior_share(self) -> float:
        """The share of prior minus satellite that is left near ships."""
        return self.prior_trust * (1 - self.inpainting)

    def shrink(self, signal: np.ndarray, left: np.ndarray) -> np.ndarray:
        """Apply the gain, given the share of the signal's variance left unexplained."""
        return signal * (1 - (1 - self.gain) * left)

    def uncertainty(self, variance: np.ndarray, nearness: np.ndarray) -> np.ndarray:
        """Return the standard error in mGal, from collocation's variance and nearness (0..1)."""
        near = self.variance_scale * variance + self.floor**2
        return np.sqrt(nearness * near + (1 - nearness) * self.prior_sigma**2)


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
    misfit: np.ndarray, variance: np.ndarray, ship: np.ndarray, prior_sigma: float
) -> tuple[float, float]:
    """Return the scale on `variance` and the floor (mGal) that best explain withheld misfits.

    `ship` is the variance put down to each sample's own noise. Maximum likelihood on a grid of
    candidates, with a prior that keeps the scale near 1.
    """
    every = slice(None, None, len(misfit) // 5000 + 1)
    scales = np.geomspace(1, 3, 16)[:, None]
    floors = np.linspace(0.1, FLOOR_SHARE * prior_sigma, 24)
    total = scales[..., None] * variance[every] + floors[:, None] ** 2 + ship[every]
    cost = (np.log(total) + misfit[every] ** 2 / total).sum(axis=2) / 10 + (
        np.log(scales) / 0.5
    ) ** 2
    belief = np.exp((cost.min() - cost) / 2)
    belief /= belief.sum()
    return float((belief * scales).sum()), float((belief * floors).sum())
