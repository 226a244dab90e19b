"""SDRL's primary and dual networks (section 3.4). All fields are in mGal, on equal-km cells."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gravity_sr.sdrl.layers import LiteMLA, bicubic, crop, down_stage, high_pass, up_stage, zeroed
from gravity_sr.sdrl.settings import MARGIN, RASTER_MARGIN, SCALE, Architecture
from gravity_sr.sdrl.tempering import tempered
from gravity_sr.sdrl.unet import Inpainter

UNIT_MGAL = 4.0
"""A typical correction. Features and outputs are scaled by constants, never by the labels."""

STEM = 7


class Primary(nn.Module):
    """P as published: an encoder and decoder, predicting a correction to the bicubic input."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        f, self.enlarge_first, self.window = shape.width, shape.enlarge_first, shape.window
        self.stem = nn.Conv2d(3, f, STEM)
        self.down1 = nn.Sequential(LiteMLA(f, shape.attention_width), down_stage(f, 2 * f))
        self.down2 = nn.Sequential(LiteMLA(2 * f, shape.attention_width), down_stage(2 * f, 4 * f))
        self.up2 = up_stage(4 * f, 2 * f, shape.blocks)
        self.up1 = up_stage(4 * f, f, shape.blocks)
        self.tail = zeroed(nn.Conv2d(2 * f, 1 if self.enlarge_first else SCALE**2, 3, padding=1))

    def forward(self, context: Tensor) -> Tensor:
        """Map (B, 1, n + 2 MARGIN, n + 2 MARGIN) at 1′ to a correction (B, 1, 4n, 4n)."""
        context = context - context.mean((2, 3), keepdim=True)
        bands = [high_pass(context, sigma) / unit for sigma, unit in ((1.5, 1), (3, 4), (8, 16))]
        x = torch.cat(bands, 1)
        if self.enlarge_first:
            x = crop(bicubic(x, MARGIN - 1), SCALE - STEM // 2)
        else:
            x = crop(x, MARGIN - STEM // 2)
        full = functional.leaky_relu(
            self.stem(x.contiguous(memory_format=torch.channels_last)), 0.2
        )
        half = self.down1(full)
        half = torch.cat([self.up2(self.down2(half)), half], 1)
        correction = self.tail(torch.cat([self.up1(half), full], 1)).float() * UNIT_MGAL
        return correction if self.enlarge_first else _shuffle_smoothly(correction)


def _shuffle_smoothly(parts: Tensor) -> Tensor:
    """PixelShuffle fourfold, then average over one 1′ cell, which removes the checkerboard."""
    x = functional.pad(functional.pixel_shuffle(parts, SCALE), (2, 2, 2, 2), mode="replicate")
    for axis in (2, 3):
        for shift in (1, 1, 2):
            length = x.shape[axis] - shift
            x = x.narrow(axis, 0, length) + x.narrow(axis, shift, length)
    return x / 64


class Unaided(nn.Module):
    """P by default: the U-Net, shown no ships, as the prior applies it."""

    def __init__(self, unet: Inpainter) -> None:
        super().__init__()
        self.unet = unet

    def forward(self, context: Tensor) -> Tensor:
        """Map (B, 1, m, m) at 1′ to a correction at 15″, leaving out RASTER_MARGIN cells a side."""
        missed = self.unet(functional.pad(context, (0, 0, 0, 0, 0, 2)))
        return bicubic(tempered(missed), RASTER_MARGIN)


def with_relief(correction: Tensor, relief: Tensor) -> Tensor:
    """Combine a correction (B, 1, 4n, 4n) as the prior does with `PatchSet.relief` (B, 2, m, m).

    So a network is trained on what the relief leaves, and only where it is going to be used.
    Without bathymetry, `relief` has no channels.
    """
    if not relief.shape[1]:
        return correction
    margin = (relief.shape[-1] - correction.shape[-1] // SCALE) // 2
    term, overlap = bicubic(relief, margin).split(1, dim=1)
    return term + (1 - overlap) * correction


class Dual(nn.Module):
    """D: what the satellite would see of a 15″ field. It starts as the mean of each 1′ cell."""

    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        f = shape.dual_width
        self.stem = nn.Sequential(
            nn.PixelUnshuffle(SCALE), nn.Conv2d(SCALE**2, f, 3, padding=1), nn.LeakyReLU(0.2)
        )
        self.attention = nn.Sequential(
            down_stage(f, f), LiteMLA(f, shape.attention_width), nn.Upsample(scale_factor=2)
        )
        self.tail = zeroed(nn.Conv2d(f, 1, 3, padding=1))

    def forward(self, fine: Tensor) -> Tensor:
        """Map (B, 1, 4n, 4n) to (B, 1, n, n)."""
        coarse = functional.avg_pool2d(fine, SCALE)
        features = self.stem((fine - bicubic(coarse - high_pass(coarse, 3))) / UNIT_MGAL)
        return coarse + self.tail(features + self.attention(features)).float() * UNIT_MGAL
