"""RCAN (Zhang et al. 2018), the SSLMF paper's rival on the image."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks._budget import train_for
from benchmarks._sslmf_grids import Picture
from gravity_sr.sdrl.layers import RCAB, zeroed

CROP, CROPS = 32, 4
"""A step sees as many cells as one of SSLMF's."""


def _convolution(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1)


class _Skipped(nn.Sequential):
    """Some blocks and a convolution, added to their input."""

    def __init__(self, width: int, blocks: list[nn.Module]) -> None:
        super().__init__(*blocks, _convolution(width, width))

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Rcan(nn.Sequential):
    """Groups of RCABs with short skips, in one long skip. The defaults are the published × 4."""

    def __init__(
        self,
        inputs: int = 3,
        outputs: int = 3,
        doublings: int = 2,
        width: int = 64,
        groups: int = 10,
        blocks: int = 20,
    ) -> None:
        body = [_Skipped(width, [RCAB(width) for _ in range(blocks)]) for _ in range(groups)]
        up = [
            nn.Sequential(_convolution(width, 4 * width), nn.PixelShuffle(2))
            for _ in range(doublings)
        ]
        head, tail = _convolution(inputs, width), _convolution(width, outputs)
        super().__init__(head, _Skipped(width, body), *up, tail)


def rcan_estimate(
    picture: Picture, both: bool, seconds: float, rate: float, seed: int
) -> np.ndarray:
    """Train a small RCAN on the labels, with its paper's L1 loss, turns and flips.

    It enlarges the low fidelity fourfold or, with `both`, works on both fidelities at full size.
    Like SSLMF, it starts from the mean of what it is given.
    """
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    grids, level, spread = picture.standardised()
    given, doublings = (2, 0) if both else (1, 2)
    network = Rcan(given * 4**doublings, 1, doublings, width=16, groups=2, blocks=2)
    zeroed(network[-1])
    network.to(memory_format=torch.channels_last)

    def estimate(batch: Tensor) -> Tensor:
        inputs = functional.pixel_unshuffle(batch[:, :given], 2**doublings)
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        return network(inputs)[:, 0] + batch[:, :given].mean(1)

    def loss(step: int) -> Tensor:
        corners = random.integers(np.array(grids.shape[1:]) - CROP + 1, size=(CROPS, 2))
        batch = torch.stack([grids[:, i : i + CROP, j : j + CROP] for i, j in corners])
        batch = (batch.mT if step % 8 >= 4 else batch).rot90(step, (2, 3))
        return ((estimate(batch) - batch[:, 2]).abs() * batch[:, 3]).sum() / batch[:, 3].sum()

    train_for(seconds, network, loss, rate)
    with torch.no_grad():
        return estimate(grids[None])[0].numpy() * spread + level
