"""Batches as pure functions of the seed and the step, so that training repeats and resumes."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from gravity_sr.sdrl.dense import SAMPLES
from gravity_sr.sdrl.losses import Batch
from gravity_sr.sdrl.patchset import TRAINING, UNLABELLED, PatchSet
from gravity_sr.sdrl.settings import SCALE, STEP, Settings

PLACES_PER_STEP = 256


def _turned(patches: np.ndarray, symmetry: np.ndarray) -> Tensor:
    """Apply one of the square's eight symmetries (B,) to each patch (B, 1, n, n), in place."""
    for patch, k in zip(patches, symmetry, strict=False):
        patch[0] = np.rot90(patch[0].T if k >= 4 else patch[0], k)
    return torch.from_numpy(patches)


class PatchBatches(Dataset[Batch]):
    """One process's batches. Across processes, every labelled patch comes once an epoch."""

    def __init__(self, data: PatchSet, settings: Settings, rank: int = 0, world: int = 1) -> None:
        self.data, self.rank, self.world = data, rank, world
        self.seed, self.supervised = settings.schedule.seed, settings.objective.supervised
        labelled = (data.patches(TRAINING, side) for side in settings.patch_sizes)
        self.labelled = [patches for patches in labelled if len(patches) >= world]
        self.unlabelled = {side: data.patches(UNLABELLED, side) for side in settings.patch_sizes}
        self.counts = [-(-len(patches) // settings.schedule.batch) for patches in self.labelled]
        self.steps_per_epoch = sum(self.counts)
        self.steps = min(settings.schedule.steps, settings.schedule.epochs * self.steps_per_epoch)

    def __len__(self) -> int:
        return self.steps

    @lru_cache(1)  # noqa: B019
    def _epoch(self, epoch: int) -> list[np.ndarray]:
        random = np.random.default_rng([self.seed, 0, epoch])
        batches = [
            batch
            for patches, count in zip(self.labelled, self.counts, strict=True)
            for batch in np.array_split(random.permutation(patches), count)
        ]
        return [batches[k] for k in random.permutation(len(batches))]

    def chosen(self, step: int) -> np.ndarray:
        """Return this process's labelled patches (B, 4) at that step."""
        epoch, index = divmod(step, self.steps_per_epoch)
        return self._epoch(epoch)[index][self.rank :: self.world]

    def __getitem__(self, step: int) -> Batch:
        random = np.random.default_rng([self.seed, 1, step, self.rank])
        patches = self.chosen(step)
        residual, weight = self.data.labels(patches)
        if not self.supervised:
            pool = self.unlabelled[patches[0, 3]]
            # An ocean that is surveyed throughout offers its labelled patches, without labels.
            patches = np.r_[patches, random.choice(pool if len(pool) else patches, len(patches))]
        symmetry = random.integers(8, size=len(patches))
        arrays = self.data.context(patches), residual, weight
        return Batch(*(_turned(array, symmetry) for array in arrays))


class PlaceBatches(Dataset[tuple[Tensor, Tensor]]):
    """Labelled places drawn by weight, each with the dense branch's samples at any angle."""

    def __init__(self, data: PatchSet, settings: Settings) -> None:
        self.data, self.seed = data, settings.schedule.seed
        self.places = data.places(TRAINING)
        self.cumulative = data.label_weight[self.places].cumsum(dtype=np.float64)
        # A unit of weight is about one independent reading.
        useful = int(settings.schedule.epochs * self.cumulative[-1] / PLACES_PER_STEP) + 1
        self.steps = min(settings.schedule.dense_steps, useful)

    def __len__(self) -> int:
        return self.steps

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor]:
        random = np.random.default_rng([self.seed, 2, step])
        draw, turn, mirror = random.random((3, PLACES_PER_STEP))
        index = self.places[np.searchsorted(self.cumulative, draw * self.cumulative[-1])]
        samples = samples_around(self.data, index, turn * 2 * np.pi, mirror < 0.5)
        return samples, torch.from_numpy(self.data.label_residual[index])


def samples_around(
    data: PatchSet, index: np.ndarray, angle: np.ndarray, mirror: np.ndarray
) -> Tensor:
    """Return (N, 15, 15) satellite values around labels (N,), turned by `angle` radians."""
    size = data.canvas.shape[-1]
    canvas, *fine = np.unravel_index(
        data.label_cell[index], (len(data.canvas), *[SCALE * size] * 2)
    )
    sign = np.where(mirror, -1, 1)
    steps = [np.cos(angle), np.sin(angle) * sign, -np.sin(angle), np.cos(angle) * sign]
    centre = (np.array(fine) + 0.5) / SCALE - 0.5
    row, column, a, b, c, d = torch.from_numpy(np.r_[centre, steps]).float()[..., None, None]
    k = (torch.arange(SAMPLES) - SAMPLES // 2) * STEP
    row, column = (row + a * k[:, None]) + b * k, (column + c * k[:, None]) + d * k
    top, left = row.int(), column.int()
    corner = (top * size + left).long() + torch.from_numpy(canvas * size**2)[:, None, None]
    values = torch.from_numpy(data.canvas)
    south, north = (
        torch.lerp(values.take(first), values.take(first + 1), column - left)
        for first in (corner, corner + size)
    )
    return torch.lerp(south, north, row - top)
