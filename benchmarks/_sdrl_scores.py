"""Score a correction on patches, in the SDRL paper's six metrics and in mGal."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from gravity_sr.evaluation import image_metrics
from gravity_sr.sdrl.layers import bicubic, crop
from gravity_sr.sdrl.losses import unit_scaling
from gravity_sr.sdrl.patchset import PatchSet
from gravity_sr.sdrl.settings import MARGIN, RASTER_MARGIN, SCALE

METRICS = ["psnr", "snr", "ssim", "mse", "mae", "mre", "rms_mgal"]

Correct = Callable[[PatchSet, np.ndarray], Tensor]
"""Maps patches (B, 4) of a set to mGal (B, 1, 4n, 4n), to be added to the bicubic input."""


def by_patch(network: nn.Module) -> Correct:
    """Apply a network to each patch and its MARGIN."""
    return lambda data, patches: torch.cat(
        [network(part) for part in torch.from_numpy(data.context(patches)).split(4)]
    )


def by_raster(network: nn.Module) -> Correct:
    """Apply the U-Net to the large raster around each patch's block, and cut the patch from it."""

    def correct(data: PatchSet, patches: np.ndarray) -> Tensor:
        cuts = {}
        for centre in data.centres(np.unique(patches[:, 0])):
            field = network(torch.from_numpy(data.context(centre[None], RASTER_MARGIN)))[0]
            for index in np.flatnonzero(patches[:, 0] == centre[0]):
                row, column = SCALE * (patches[index, 1:3] - centre[1:3])
                side = SCALE * patches[index, 3]
                cuts[index] = field[:, row : row + side, column : column + side]
        return torch.stack([cuts[index] for index in range(len(patches))])

    return correct


def drawn(data: PatchSet, patches: np.ndarray, count: int) -> np.ndarray:
    """Return a fixed draw of the patches that a track crosses from side to side."""
    patches = patches[[data.labels_in(patch)[0].size >= patch[3] for patch in patches]]
    return np.random.default_rng(0).permutation(patches)[:count]


@torch.no_grad()
def score(correct: Correct, data: PatchSet, patches: np.ndarray) -> dict[str, dict]:
    """Return the METRICS of the input and of the network."""
    context = torch.from_numpy(data.context(patches))
    residual, weight = data.labels(patches)
    floor, span = (part.numpy() for part in unit_scaling(crop(context, MARGIN)))
    base = bicubic(context, MARGIN).numpy() - floor
    return {
        name: image_metrics((base + change) / span, (base + residual) / span, weight)
        | {"rms_mgal": float(np.average((residual - change) ** 2, weights=weight) ** 0.5)}
        for name, change in (("input", 0), ("network", correct(data, patches).numpy()))
    }
