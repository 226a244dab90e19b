"""The network of format 1 and 2 models: the paper's, mixed with two branches. None is trained."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from gravity_sr.geometry.interpolation import cell_centres, interpolation_matrix
from gravity_sr.sdrl.layers import Gated, crop, high_pass, separable
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import MARGIN, SCALE, Architecture

STEP = 2
"""1′ cells between the nodes (3.7 km) on which the branches work."""
SAMPLES = 15
"""The dense branch sees 15 x 15 nodes."""


def _from_nodes(nodes: Tensor, size: int, inset: int = 0) -> Tensor:
    """Interpolate to a patch's 15″ cells from nodes that start `inset` cells into its context.

    The context is `size` 1′ cells across.
    """
    positions = (cell_centres(size - 2 * MARGIN, SCALE) + MARGIN - inset) / STEP
    matrix = torch.from_numpy(interpolation_matrix(positions, nodes.shape[-1], taps=12))
    return separable(matrix := matrix.to(nodes.device), nodes, matrix)


class _Dense(nn.Module):
    """A perceptron on the satellite field around each node."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(2 * SAMPLES**2, width)
        self.rest = nn.Sequential(
            nn.SiLU(), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, 1)
        )

    def forward(self, context: Tensor) -> Tensor:
        x = (context - context.mean((2, 3), keepdim=True))[..., ::STEP, ::STEP]
        windows = x.unfold(2, SAMPLES, 1).unfold(3, SAMPLES, 1)
        # Its features are linear in the samples, so they fold into the first layer's weights.
        basis = torch.eye(SAMPLES**2, device=x.device).view(-1, SAMPLES, SAMPLES)
        relief = basis - crop(basis, SAMPLES // 2)
        features = torch.cat([relief.flatten(1) / 40, high_pass(relief, 1.5).flatten(1) / 4], 1)
        weight = features @ self.first.weight.T
        hidden = torch.addmm(self.first.bias, windows.reshape(-1, SAMPLES**2), weight)
        nodes = self.rest(hidden).view(windows.shape[:4]) * 4
        return _from_nodes(nodes, context.shape[-1], SAMPLES // 2 * STEP)


class _Seafloor(nn.Module):
    """Gated convolutions on every second node."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, width, 6, stride=2, padding=2),
            *(Gated(width) for _ in range(5)),
            nn.Conv2d(width, 4, 3, padding=1),
            nn.PixelShuffle(2),
        )

    def forward(self, context: Tensor) -> Tensor:
        nodes = context[..., ::STEP, ::STEP]
        short = high_pass(nodes := nodes - nodes.mean((2, 3), keepdim=True), 0.8)
        bands = torch.cat([high_pass(short, 0.8), short / 2, high_pass(nodes, 3) / 10], 1)
        nodes = self.layers(bands.contiguous(memory_format=torch.channels_last)).float() * 2
        return _from_nodes(nodes, context.shape[-1])


class Mixture(Primary):
    """The paper's network and the branches whose width is not 0, each with its share in `mix`."""

    mix: Tensor

    def __init__(self, shape: Architecture, dense_width: int, seafloor_width: int) -> None:
        super().__init__(shape)
        self.dense = _Dense(dense_width) if dense_width else None
        self.seafloor = _Seafloor(seafloor_width) if seafloor_width else None
        self.register_buffer("mix", torch.zeros(1 + bool(dense_width) + bool(seafloor_width)))

    @classmethod
    def stored(cls, version: int, sizes: dict[str, Any], tensors: dict[str, Tensor]) -> Self:
        """Return the network that a card's architecture and its weights describe."""
        sizes = dict(sizes)
        dense_width = sizes.pop("dense_width")
        seafloor_width = sizes.pop("seafloor_width") if version > 1 else 0
        network = cls(Architecture(**sizes), dense_width, seafloor_width)
        tensors = {name.removeprefix("trunk."): tensor for name, tensor in tensors.items()}
        if version == 1:  # It holds a share for the dense branch even where there is none.
            tensors["mix"] = tensors["mix"][: len(network.mix)]
        network.load_state_dict(tensors)
        return network

    def forward(self, context: Tensor) -> Tensor:
        """Map (B, 1, n + 2 MARGIN, n + 2 MARGIN) at 1′ to the correction (B, 1, 4n, 4n)."""
        side = SCALE * (context.shape[-1] - 2 * MARGIN)
        correction = context.new_zeros(len(context), 1, side, side)
        parts = [part for part in (super().forward, self.dense, self.seafloor) if part is not None]
        for share, part in zip(self.mix.tolist(), parts, strict=True):
            if share:
                correction.add_(part(context), alpha=share)
        return correction
