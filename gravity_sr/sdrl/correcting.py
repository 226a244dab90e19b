"""What the prior makes of one raster of the satellite grid, in cells of 1.85 km."""

from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt, gaussian_filter
from torch import nn

from gravity_sr.device import torch_device
from gravity_sr.geometry.upsampling import Reader
from gravity_sr.geometry.windows import smoothstep
from gravity_sr.sdrl import sharpness, unet
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.prediction import Predictor
from gravity_sr.sdrl.storage import load_network

FADE_CELLS = 12
"""The correction fades over this distance towards the grid's edge or a hole."""


@dataclass(frozen=True)
class Networks:
    """A U-Net, and the model that gives the correction in its place if that is of another kind."""

    unet: nn.Module
    primary: Primary | None
    device: torch.device

    def windows(self, read: Reader) -> Predictor | None:
        """Return the model on that satellite grid, if it is one that works in windows."""
        return Predictor(self.primary, read, self.device) if self.primary else None

    def layers(self, satellite: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return (4, H, W): correction, log of the standard error, gain, and the share kept."""
        inside = np.ones_like(satellite)
        if not known.all():
            inside = smoothstep(distance_transform_edt(known) / FADE_CELLS).astype(np.float32)
        gain = sharpness.gain(satellite, inside)
        kept = gain * inside
        correction = kept * self._missed(satellite) if kept.any() else kept
        short = sharpness.local_mean(sharpness.high_pass(satellite, 2) ** 2, inside, 12)
        variance = 2 + 0.5 * short + 3 * gaussian_filter(correction**2, 2)
        return np.array([correction, np.log(variance) / 2, gain, kept], np.float32)

    @torch.no_grad()
    def _missed(self, satellite: np.ndarray) -> np.ndarray:
        rasters = torch.zeros(1, 3, *satellite.shape, device=self.device)
        rasters[0, 0] = torch.from_numpy(satellite)
        return self.unet(rasters)[0, 0].cpu().numpy()


@lru_cache(2)
def networks(model: Path | None, key: str, device: str) -> Networks:
    """Load a model, or the packaged network. `key` tells apart what a folder has held."""
    where = torch_device(device)
    network = load_network(model) if model else None
    if network is None or isinstance(network, Primary):
        return Networks(deepcopy(unet._trained()).to(where), network, where)
    return Networks(network.to(where), None, where)
