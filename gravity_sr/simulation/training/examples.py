"""Simulated examples: a province, a satellite grid of any make, and a cruise over it.

Fields are held as their `rfft2` spectra.
"""

import numpy as np
import torch
from scipy.fft import irfft2, rfft2
from torch import Tensor
from torch.utils.data import Dataset

from gravity_sr.simulation.training.provinces import CELL_KM, PROVINCE, province_mgal, spread
from gravity_sr.simulation.training.raster import ship_raster
from gravity_sr.simulation.training.ridges import ridge_mgal
from gravity_sr.simulation.training.voyages import voyage

VIEWS = 8
"""Examples made from one province."""
RIDGE_SHARE = 0.25
FREQUENCY = PROVINCE.radial.astype(np.float32)
_ROWS, _COLUMNS = (3 / (2 + np.cos(2 * np.pi * CELL_KM * f)) for f in PROVINCE.frequency)
SPLINE = (_ROWS * _COLUMNS).astype(np.float32)
"""The gain from a field to the coefficients of its cubic spline."""


def _field(amplitude: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a Gaussian field with that amplitude spectrum and an RMS near 1."""
    white = random.standard_normal((*FREQUENCY.shape, 2), np.float32).view(np.complex64)[..., 0]
    return white * (amplitude * PROVINCE.shape[0] / np.sqrt(2 * np.mean(amplitude**2)))


def _patchy(field: np.ndarray, most: float, random: np.random.Generator) -> np.ndarray:
    """Scale a field by a smooth factor whose logarithm has an RMS of up to `most`."""
    smooth = irfft2(_field(np.exp(-((FREQUENCY * spread(random, 60, 200)) ** 2)), random))
    return rfft2(irfft2(field) * np.exp(random.uniform(0, most) * (smooth - smooth.mean())))


def _buried(random: np.random.Generator) -> np.ndarray:
    """Return the gravity of buried masses, whose shapes cannot be guessed."""
    depth_km, size_km = random.uniform(1.5, 7), spread(random, 15, 150)
    amplitude = np.exp(-2 * np.pi * depth_km * FREQUENCY) / (1 + FREQUENCY * size_km)
    return spread(random, 0.5, 10) * _field(amplitude, random)


def _truth(province: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Vary a province's height and depth, and add what lies beneath it."""
    shallower = np.exp(2 * np.pi * np.minimum(FREQUENCY, 0.15) * random.uniform(0, 0.9))
    floor = province * spread(random, 0.8, 3.2) + _buried(random)
    return floor * shallower + _patchy(_buried(random), 1.2, random)


def _altimetry(truth: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a satellite grid of the true field.

    Grids from altimetry fade out gently, and those from spherical harmonics end sharply. The
    network is told neither the filter nor the noise, and has to read them from the grid.
    """
    frequency = FREQUENCY * (spread(random, 0.4, 1.8) if random.random() < 0.2 else 1)
    gain = 1 / (1 + (frequency * spread(random, 9, 22)) ** spread(random, 2.5, 8))
    if random.random() < 0.5:
        gain *= (1 - np.tanh((frequency * spread(random, 12, 26) - 1) * spread(random, 8, 60))) / 2
    slopes = gain * (1 - np.exp(-((FREQUENCY * spread(random, 25, 150)) ** 2)))
    across = np.abs(PROVINCE.turned(random.uniform(0, np.pi))[0]) / (FREQUENCY + 1e-9)
    striped = _field(slopes * (1 + random.uniform(0, 2) * across.astype(np.float32)), random)
    coastal = _field(gain / (1 + (FREQUENCY * spread(random, 20, 120)) ** 2), random)
    noise = spread(random, 0.4, 2.5) * _patchy(striped, 0.4, random)
    noise += spread(random, 0.1, 2) * _patchy(coastal, 1.0, random)
    rounding = spread(random, 0.01, 0.15) * _field(np.ones_like(gain), random)
    return truth * (gain + random.normal(0, 0.04) * slopes) + noise * gain**0.25 + rounding


class Examples(Dataset[Tensor]):
    """Each item is (provinces * VIEWS, 4, 128, 128): the network's inputs, then its target."""

    def __init__(self, items: int, provinces: int, seed: int) -> None:
        self.items, self.provinces, self.seed = items, provinces, seed

    def __len__(self) -> int:
        return self.items

    def __getitem__(self, index: int) -> Tensor:
        random, examples = np.random.default_rng([self.seed, index]), []
        for _ in range(self.provinces):
            make = ridge_mgal if random.random() < RIDGE_SHARE else province_mgal
            province = rfft2(make(random).astype(np.float32))
            examples += [_example(_truth(province, random), random) for _ in range(VIEWS)]
        return torch.from_numpy(np.array(examples, np.float32))


def _example(true: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
    seen = _altimetry(true, random)
    satellite, missed, *splines = irfft2([seen, true - seen, true * SPLINE, seen * SPLINE])
    ships = ship_raster(*voyage(splines[0], splines[1], random), PROVINCE.shape)
    return [satellite, *ships, missed]
