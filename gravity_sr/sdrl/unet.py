"""A U-Net from the satellite grid and the ships' misfit to it, to what the satellite misses."""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from gravity_sr.sdrl.layers import Gated, blurred, high_pass, zeroed
from gravity_sr.simulation.training.raster import ship_raster

WEIGHTS = Path(__file__).with_name("weights.safetensors")
LEVELS = ((64, 3), (96, 3), (128, 4))
"""Channels and blocks on cells of 3.7, 7.4 and 15 km."""
AMPLITUDE_CELLS = 8.0


class _Level(nn.Module):
    """Halves the raster, works on it and on the coarser levels, and doubles it again."""

    def __init__(self, inputs: int, outputs: int, levels: tuple[tuple[int, int], ...]) -> None:
        super().__init__()
        (width, blocks), coarser = levels[0], levels[1:]
        self.down = nn.Conv2d(inputs, width, 4, stride=2, padding=1)
        self.before = nn.Sequential(*(Gated(width) for _ in range(blocks)))
        self.inner = _Level(width, width, coarser) if coarser else None
        self.after = nn.Sequential(*(Gated(width) for _ in range(blocks * bool(coarser))))
        self.up = nn.ConvTranspose2d(width, outputs, 4, stride=2, padding=1)

    def forward(self, x: Tensor) -> Tensor:
        x = self.before(self.down(x))
        return self.up(x if self.inner is None else self.after(x + self.inner(x)))


class Inpainter(nn.Module):
    """Works in units of the local amplitude, so that one network serves plains and trenches."""

    def __init__(self, levels: tuple[tuple[int, int], ...] = LEVELS) -> None:
        super().__init__()
        self.body = _Level(8, 8, levels)
        self.tail = zeroed(nn.Conv2d(16, 1, 3, padding=1))

    def forward(self, rasters: Tensor) -> Tensor:
        """Map the satellite and `ship_raster` (B, 3, H, W) to a correction (B, 1, H, W) in mGal."""
        satellite, count, total = rasters.split(1, dim=1)
        satellite = satellite - satellite.mean((2, 3), keepdim=True)
        short, misfit = high_pass(satellite, 1.6), total / (count + 0.1)
        parts = torch.cat([short**2, total * misfit, count], 1)
        seen, sailed, near = blurred(parts, AMPLITUDE_CELLS).split(1, dim=1)
        amplitude = (1 + seen + 0.5 * sailed / (near + 0.02)).sqrt()
        signals = [
            3 * high_pass(short, 1.6),
            short,
            high_pass(satellite, 5) / 4,
            high_pass(satellite, 14) / 10,
            2 * misfit,
        ]
        geometry = [2 * count / (count + 0.1), 2 * count.log1p(), amplitude.log() - 1]
        x = torch.cat([torch.cat(signals, 1) / amplitude, *geometry], 1)
        x = x.contiguous(memory_format=torch.channels_last)
        features = self.body(x)
        return self.tail(torch.cat([features, x.to(features.dtype)], 1)).float() * amplitude


def with_weights(tensors: dict[str, Tensor]) -> Inpainter:
    """Return the U-Net that has these weights."""
    with torch.device("meta"):
        network = Inpainter()
    network.load_state_dict(tensors, assign=True)
    return network.float().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@cache
def packaged() -> Inpainter:
    """Return the pretrained U-Net. All callers share it, so copy it before changing it."""
    return with_weights(load_file(WEIGHTS))


@torch.no_grad()
def inpaint(satellite: np.ndarray, cells: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """Return what the satellite misses, in mGal, given ship minus satellite at `cells` (2, n).

    `satellite` has square cells of 1.85 km, and a multiple of eight along each side.
    """
    ships = ship_raster(cells, misfit, satellite.shape)
    rasters = torch.from_numpy(np.concatenate([satellite[None], ships], dtype=np.float32))
    return packaged()(rasters[None])[0, 0].numpy()
