"""Simulated batches for the seafloor branch, as pure functions of the seed and the step."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from gravity_sr.physics.relief import Plane
from gravity_sr.sdrl.altimeter import Altimeter
from gravity_sr.sdrl.settings import STEP
from gravity_sr.simulation.training.provinces import CELL_KM, PROVINCE, province_mgal

NODES = Plane((PROVINCE.shape[0] // STEP,) * 2, STEP * CELL_KM, STEP * CELL_KM)
PROVINCES_PER_STEP = 4
MOST_PROVINCES, COMPARED_PROVINCES = 4000, 100


class PracticeBatches(Dataset[tuple[Tensor, Tensor]]):
    """Provinces as the satellite of `canvases` (C, m, m) would see them, and what it would miss.

    Each comes several times, moved, turned and with new noise. Both are (B, 1, 64, 64) mGal.
    """

    def __init__(self, canvases: np.ndarray, steps: int, seed: int, rank: int = 0) -> None:
        self.steps, self.seed, self.rank = steps, seed, rank
        self.truths: dict[int, np.ndarray] = {}
        self.altimeter = Altimeter.fit(canvases, _compared())

    def __len__(self) -> int:
        return self.steps

    def _truth(self, index: int) -> np.ndarray:
        """Return a province at the nodes, less the wavelengths that they would alias."""
        if index not in self.truths:
            gravity = province_mgal(np.random.default_rng([self.seed, 3, index]))
            gravity = PROVINCE.filtered(gravity, PROVINCE.radial < 0.46 / NODES.east_km)
            self.truths[index] = gravity[::STEP, ::STEP].astype(np.float32)
        return self.truths[index]

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        random, pairs = np.random.default_rng([self.seed, 4, step, self.rank]), []
        for index in random.integers(min(self.steps, MOST_PROVINCES), size=PROVINCES_PER_STEP):
            truth = np.roll(self._truth(index), random.integers(NODES.shape), (0, 1))
            truth = np.rot90(truth, int(random.integers(4)))
            satellite = self.altimeter.observe(truth, NODES, random)
            pairs.append([satellite, truth - satellite])
        both = torch.from_numpy(np.array(pairs, np.float32))
        return both[:, :1], both[:, 1:]


@cache
def _compared() -> np.ndarray:
    """Return the provinces whose spectrum stands for that of the true field."""
    random = np.random.default_rng(0)
    return np.array([province_mgal(random) for _ in range(COMPARED_PROVINCES)])
