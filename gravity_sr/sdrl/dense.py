"""A wide, fully connected branch of the primary network.

Tracks label under 1% of a patch. This branch can be evaluated at labelled places alone, so it
sees hundreds of independent places a step where the trunk sees a few dozen.
"""

import torch
from torch import Tensor, nn

from gravity_sr.sdrl.layers import crop, from_nodes, high_pass
from gravity_sr.sdrl.settings import STEP

SAMPLES = 15
"""It sees 15 x 15 samples, STEP cells apart."""

REACH = SAMPLES // 2 * STEP


class DenseBranch(nn.Module):
    """A perceptron on the satellite field around a place, giving the correction there."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, last = nn.Linear(2 * SAMPLES**2, width), nn.Linear(width, 1)
        nn.init.zeros_(last.weight)
        nn.init.zeros_(last.bias)
        self.rest = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU(), last)

    @staticmethod
    def _features(samples: Tensor) -> Tensor:
        """Map (N, 15, 15) mGal linearly to (N, 450): the relief, and its short wavelengths."""
        relief = samples - crop(samples, SAMPLES // 2)
        return torch.cat([relief.flatten(1) / 40, high_pass(relief, 1.5).flatten(1) / 4], 1)

    def at(self, samples: Tensor) -> Tensor:
        """Return the correction (N,) at the centres of `samples` (N, 15, 15), in mGal."""
        return self.rest(self.first(self._features(samples)))[:, 0].float() * 4

    def forward(self, context: Tensor) -> Tensor:
        """Map (B, 1, n + 2 MARGIN, n + 2 MARGIN) at 1′ to a correction (B, 1, 4n, 4n)."""
        x = (context - context.mean((2, 3), keepdim=True))[..., ::STEP, ::STEP]
        windows = x.unfold(2, SAMPLES, 1).unfold(3, SAMPLES, 1)
        # The features are linear, so they fold into the first layer's weights.
        basis = torch.eye(SAMPLES**2, device=x.device).view(-1, SAMPLES, SAMPLES)
        weight = self._features(basis) @ self.first.weight.T
        hidden = torch.addmm(self.first.bias, windows.reshape(-1, SAMPLES**2), weight)
        nodes = self.rest(hidden).view(windows.shape[:4]) * 4
        return from_nodes(nodes, context.shape[-1], REACH)
