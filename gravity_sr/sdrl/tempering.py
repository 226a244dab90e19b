"""Hold the U-Net's correction to the size and the wavelengths at which it can be believed."""

import torch
from torch import Tensor

from gravity_sr.sdrl.layers import blurred
from gravity_sr.simulation.training.provinces import CELL_KM

SHORTEST_KM, LONGEST_KM = 8.0, 100.0
"""Shorter waves in the output are its checkerboard, and no satellite misses longer ones."""
LARGEST_MGAL, PLACE_KM = 15.0, 5.0
"""The correction's RMS, under a Gaussian of that sigma, levels off towards this."""


def tempered(missed: Tensor) -> Tensor:
    """Return the part of the U-Net's output (..., H, W) that is used, in mGal."""
    rows, columns = missed.shape[-2:]
    limited = missed * (1 + blurred(missed**2, PLACE_KM / CELL_KM) / LARGEST_MGAL**2).rsqrt()
    for axis in (-2, -1):
        limited = torch.cat([limited, limited.flip(axis)], axis)
    cycles = torch.hypot(
        torch.fft.fftfreq(2 * rows, CELL_KM, device=missed.device)[:, None],
        torch.fft.rfftfreq(2 * columns, CELL_KM, device=missed.device),
    )
    gain = (-((cycles * SHORTEST_KM) ** 6)).clamp(min=-30).exp()
    gain *= 1 - (-((cycles * LONGEST_KM) ** 2)).clamp(min=-30).exp()
    return torch.fft.irfft2(torch.fft.rfft2(limited) * gain)[..., :rows, :columns]
