"""The building blocks of SDRL's networks (section 3.4). Tensors are (batch, channels, H, W)."""

from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from gravity_sr.geometry.interpolation import cell_centres, interpolation_matrix
from gravity_sr.sdrl.settings import SCALE

HEAD_WIDTH = 8


@cache
def _upsampler(size: int, margin: int, device: torch.device) -> Tensor:
    positions = cell_centres(size - 2 * margin, SCALE) + margin
    return torch.from_numpy(interpolation_matrix(positions, size, taps=4)).to(device)


@lru_cache(32)
def _blurrer(size: int, sigma: float, device: torch.device) -> Tensor:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(size), np.arange(size)) / sigma) ** 2)
    weights[weights < 1e-4] = 0
    return torch.from_numpy(weights / weights.sum(axis=1, keepdims=True)).float().to(device)


def separable(rows: Tensor, x: Tensor, columns: Tensor) -> Tensor:
    """Apply `rows` (m, H) and `columns` (n, W) to `x` (..., H, W), in float32."""
    with torch.autocast(x.device.type, enabled=False):
        return rows @ x.float() @ columns.T


def bicubic(x: Tensor, margin: int = 0) -> Tensor:
    """Upsample square patches fourfold, leaving out `margin` cells on each side."""
    matrix = _upsampler(x.shape[-1], margin, x.device)
    return separable(matrix, x, matrix)


def blurred(x: Tensor, sigma: float) -> Tensor:
    """Return the Gaussian blur of `sigma` cells, in float32."""
    rows, columns = (_blurrer(size, sigma, x.device) for size in x.shape[-2:])
    return separable(rows, x, columns)


def high_pass(x: Tensor, sigma: float) -> Tensor:
    """Return patches less their Gaussian blur of `sigma` cells."""
    return x - blurred(x, sigma)


def crop(x: Tensor, margin: int) -> Tensor:
    """Leave out `margin` cells on each side."""
    return x[..., margin : x.shape[-2] - margin, margin : x.shape[-1] - margin]


def zeroed(layer: nn.Conv2d) -> nn.Conv2d:
    """Make a last layer start by predicting no correction."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class LiteMLA(nn.Module):
    """Multi-scale linear attention with a ReLU kernel, added to its input."""

    def __init__(self, channels: int, width: int, scales: tuple[int, ...] = (3, 5, 7)) -> None:
        super().__init__()
        qkv = 3 * width
        self.qkv = nn.Conv2d(channels, qkv, 1, bias=False)
        self.scales = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(qkv, qkv, size, padding=size // 2, groups=qkv, bias=False),
                nn.Conv2d(qkv, qkv, 1, groups=qkv // HEAD_WIDTH, bias=False),
            )
            for size in scales
        )
        self.project = nn.Conv2d(width * len(scales), channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        """Return the same shape. The products run in float32: half precision overflows."""
        batch, _, height, width = x.shape
        qkv = self.qkv(x)
        heads = torch.cat([scale(qkv).contiguous() for scale in self.scales], 1)
        with torch.autocast(x.device.type, enabled=False):
            query, key, value = heads.float().view(-1, 3, HEAD_WIDTH, height * width).unbind(1)
            query, key = query.relu(), key.relu()
            summary = torch.cat([value @ key.mT, key.sum(-1)[:, None]], 1)
            mixed, total = (summary @ query).split(HEAD_WIDTH, 1)
            attended = mixed / (total + 1e-4 * height * width)
        return x + self.project(attended.view(batch, -1, height, width))


class RCAB(nn.Module):
    """A residual block whose channels are weighted by their means over the patch."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        squeezed = max(channels // 16, 4)
        self.body = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, channels, 3, padding=1),
        )
        self.gate = nn.Sequential(
            nn.Linear(channels, squeezed), nn.ReLU(), nn.Linear(squeezed, channels), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        """Return the same shape."""
        features = self.body(x)
        return x + features * self.gate(features.mean((2, 3)))[..., None, None]


class Gated(nn.Module):
    """A residual block in which half the channels, such as a roughness, scale the other half."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(width, width, 3, padding=1), nn.GLU(1), nn.Conv2d(width // 2, width, 1)
        )

    def forward(self, x: Tensor) -> Tensor:
        """Return the same shape."""
        return x + self.body(x)


def down_stage(inputs: int, outputs: int) -> nn.Sequential:
    """Halve the height and width."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride=2, padding=1),
        nn.LeakyReLU(0.2, inplace=True),
        nn.Conv2d(outputs, outputs, 3, padding=1),
    )


def up_stage(inputs: int, outputs: int, blocks: int) -> nn.Sequential:
    """Refine with RCABs, then double the height and width, and smooth away the checkerboard."""
    return nn.Sequential(
        *(RCAB(inputs) for _ in range(blocks)),
        nn.Conv2d(inputs, 4 * outputs, 3, padding=1),
        nn.PixelShuffle(2),
        nn.AvgPool2d(2, stride=1, padding=1, count_include_pad=False),
        nn.AvgPool2d(2, stride=1),
    )
