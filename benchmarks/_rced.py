"""R-CED (Park and Lee 2016), the SSLMF paper's rival on the spectrogram."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks._budget import train_for
from benchmarks._sslmf_grids import Picture
from gravity_sr.sdrl.layers import zeroed

FILTERS = (12, 16, 20, 24, 32, 24, 20, 16, 12)
WIDTHS = (13, 11, 9, 7, 7, 7, 9, 11, 13)
BINS, FRAMES, BATCH = 129, 8, 32


class Rced(nn.Module):
    """Ten convolutions along frequency, with no pooling and a skip from every other layer."""

    def __init__(self, inputs: int = FRAMES) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(before, after, (1, width), padding=(0, width // 2)),
                nn.ReLU(),
                nn.BatchNorm2d(after),
            )
            for before, after, width in zip((inputs, *FILTERS), FILTERS, WIDTHS, strict=False)
        )
        self.last = nn.Conv2d(FILTERS[-1], 1, (1, BINS), padding=(0, BINS // 2))

    def forward(self, frames: Tensor) -> Tensor:
        """Map noisy frames (B, inputs, BINS) to one clean frame (B, BINS)."""
        x, skipped = frames[:, :, None].contiguous(memory_format=torch.channels_last), {}
        for index, layer in enumerate(self.layers):
            x = layer(x)
            if index in skipped:
                x = x + skipped[index]
            elif index % 2:
                skipped[len(self.layers) - 1 - index] = x
        return self.last(x)[:, 0, 0]


def rced_estimate(picture: Picture, seconds: float, rate: float, seed: int) -> np.ndarray:
    """Train R-CED at its published size on the labelled frames, with a squared error.

    So that it has what SSLMF has, it is given both fidelities, its eight frames lie around the
    one to restore and not before it, and it starts from the mean of the two.
    """
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    grids, level, spread = picture.standardised()
    padded = functional.pad(grids[:2], (FRAMES // 2, FRAMES // 2 - 1), mode="replicate")
    frames = padded.unfold(2, FRAMES, 1).permute(2, 0, 3, 1).flatten(1, 2)
    start, labelled = grids[:2].mean(0).T, np.flatnonzero(grids[3, 0])
    network = Rced(2 * FRAMES).to(memory_format=torch.channels_last)
    zeroed(network.last)

    def loss(_: int) -> Tensor:
        chosen = random.choice(labelled, BATCH)
        return functional.mse_loss(network(frames[chosen]) + start[chosen], grids[2].T[chosen])

    train_for(seconds, network, loss, rate)
    with torch.no_grad():
        return (network(frames) + start).T.numpy() * spread + level
