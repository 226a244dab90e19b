"""A convolutional branch of the primary network that first learns from simulated sea floor.

Ships label too few places to teach what a seamount or a scarp looks like through the satellite.
A simulation labels every cell, and leaves the ships only its faults to mend.
"""

import torch
from torch import Tensor, nn

from gravity_sr.sdrl.layers import Gated, from_nodes, high_pass, zeroed
from gravity_sr.sdrl.settings import STEP

BLOCKS = 5


class SeafloorBranch(nn.Module):
    """Gated convolutions on a lattice of every second node. `width` is even."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, width, 6, stride=2, padding=2),
            *(Gated(width) for _ in range(BLOCKS)),
            zeroed(nn.Conv2d(width, 4, 3, padding=1)),
            nn.PixelShuffle(2),
        )

    def on_nodes(self, nodes: Tensor) -> Tensor:
        """Map the satellite (B, 1, m, m) to its correction at the same nodes, in mGal."""
        short = high_pass(nodes := nodes - nodes.mean((2, 3), keepdim=True), 0.8)
        bands = torch.cat([high_pass(short, 0.8), short / 2, high_pass(nodes, 3) / 10], 1)
        return self.layers(bands.contiguous(memory_format=torch.channels_last)).float() * 2

    def forward(self, context: Tensor) -> Tensor:
        """Map (B, 1, n + 2 MARGIN, n + 2 MARGIN) at 1′ to a correction (B, 1, 4n, 4n)."""
        return from_nodes(self.on_nodes(context[..., ::STEP, ::STEP]), context.shape[-1])
