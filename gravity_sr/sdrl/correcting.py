"""What the prior makes of one raster of the satellite grid, in cells of 1.85 km."""

from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from torch import nn

from gravity_sr.device import torch_device
from gravity_sr.geometry.filters import CELL_KM
from gravity_sr.geometry.upsampling import Reader
from gravity_sr.geometry.windows import smoothstep
from gravity_sr.sdrl import sharpness, unet
from gravity_sr.sdrl.disguise import disguised
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.prediction import Predictor
from gravity_sr.sdrl.storage import load_network
from gravity_sr.sdrl.tempering import tempered

FADE_KM = 11.0
"""The correction fades as holes fill a Gaussian of this sigma, to none at a quarter."""
LAND_WEIGHT = 0.02
"""Grids fill land from another source, which says little about their sharpness at sea."""
STRIDE = 8


@dataclass(frozen=True)
class Networks:
    """A U-Net, and the model that gives the correction in its place if that is of another kind."""

    unet: nn.Module
    primary: Primary | None
    device: torch.device

    def windows(self, read: Reader) -> Predictor | None:
        """Return the model on that satellite grid, if it is one that works in windows."""
        return Predictor(self.primary, read, self.device) if self.primary else None

    def layers(self, satellite: np.ndarray, known: np.ndarray, sea: np.ndarray) -> np.ndarray:
        """Return (3, H, W): the correction, the logarithm of the standard error, and the gain."""
        box = _box_within(known)
        seen = np.zeros(known.shape, np.float32)
        seen[box] = known[box]
        inside = smoothstep(4 * gaussian_filter(seen, FADE_KM / CELL_KM, mode="constant") - 3)
        if seen.any():
            satellite = satellite.copy()
            satellite[box] = disguised(satellite[box], known[box], sea[box])
        gain = sharpness.gain(satellite, inside**4 * np.where(sea, 1, np.float32(LAND_WEIGHT)))
        correction = gain * inside
        if correction[sea].any():
            correction[box] *= self._missed(satellite[box])
        else:
            correction[:] = 0
        error = sharpness.standard_error(satellite, correction, gain)
        return np.array([correction, np.log(error), gain], np.float32)

    @torch.no_grad()
    def _missed(self, satellite: np.ndarray) -> np.ndarray:
        rasters = torch.zeros(1, 3, *satellite.shape, device=self.device)
        rasters[0, 0] = torch.from_numpy(satellite)
        return tempered(self.unet(rasters))[0, 0].cpu().numpy()


def _box_within(known: np.ndarray) -> tuple[slice, ...]:
    """Return the box of the known cells, trimmed to whole cells of the U-Net's coarsest level.

    The U-Net was trained with edges. Any padding misleads it about the grid's noise, far inwards.
    """
    box = []
    for axis in (1, 0):
        cells = np.flatnonzero(known.any(axis))
        first, size = (cells[0], np.ptp(cells) + 1) if cells.size else (0, 0)
        first += size % STRIDE // 2
        box.append(slice(first, first + size // STRIDE * STRIDE))
    return tuple(box)


@lru_cache(2)
def networks(model: Path | None, key: str, device: str) -> Networks:
    """Load a model, or the packaged network. `key` tells apart what a folder has held."""
    where = torch_device(device)
    network = load_network(model) if model else None
    if network is None or isinstance(network, Primary):
        return Networks(deepcopy(unet.packaged()).to(where), network, where)
    return Networks(network.to(where), None, where)
