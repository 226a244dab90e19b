"""Batches as pure functions of the seed and the step, so that training repeats and resumes."""

from functools import cached_property, lru_cache

import numpy as np
import torch
from torch.utils.data import Dataset

from gravity_sr.sdrl.losses import Batch
from gravity_sr.sdrl.patchset import TRAINING, UNLABELLED, PatchSet
from gravity_sr.sdrl.settings import RASTER, RASTER_MARGIN, Settings

FULL_RASTER = 300.0
"""Labels that weigh more than this, about 450 km of track, teach no more from one raster."""
LABELLED_PER_UNLABELLED = 4


def _turned(random: np.random.Generator, *arrays: np.ndarray) -> Batch:
    """Give each patch of a batch's arrays one of the square's eight symmetries, in place."""
    symmetry = random.integers(8, size=len(arrays[0]))
    for patches in arrays:
        for patch, k in zip(patches, symmetry, strict=False):
            patch[:] = np.rot90(patch.mT if k >= 4 else patch, k, (1, 2))
    return Batch(*map(torch.from_numpy, arrays))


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
        return _turned(random, self.data.context(patches), residual, weight)


class RasterBatches(Dataset[Batch]):
    """One process's large rasters for the U-Net, each with the labels of its curated patches.

    A raster costs the same however few labels it has, so blocks are drawn by their labels' weight,
    and every raster then counts alike. Each process takes one at least.
    """

    def __init__(self, data: PatchSet, settings: Settings, rank: int = 0, world: int = 1) -> None:
        self.data, self.rank, self.world = data.trusted(), rank, world
        self.seed, self.supervised = settings.schedule.seed, settings.objective.supervised
        self.batch = max(settings.schedule.batch, world)
        weight = np.bincount(self.data.places()[0], self.data.label_weight, len(data.canvas))
        self.cumulative = np.minimum(weight, FULL_RASTER).cumsum()
        free = np.unique(data.patch[data.canvas_role[data.patch[:, 0]] == UNLABELLED, 0])
        # An ocean that is surveyed throughout offers its labelled blocks, without labels.
        self.unlabelled = free if free.size else np.flatnonzero(weight)
        useful = -(-settings.schedule.epochs * np.count_nonzero(weight) // self.batch)
        self.steps = min(settings.schedule.steps, int(useful))

    def __len__(self) -> int:
        return self.steps

    @cached_property
    def _drawn(self) -> np.ndarray:
        """The canvases (steps, batch). Even draws give each its due, with none repeated by luck."""
        random, count = np.random.default_rng([self.seed, 0]), self.steps * self.batch
        draws = (random.permutation(count) + random.random()) / count * self.cumulative[-1]
        return np.searchsorted(self.cumulative, draws, "right").reshape(self.steps, -1)

    def chosen(self, step: int) -> np.ndarray:
        """Return this process's labelled canvases (B,) at that step."""
        return self._drawn[step, self.rank :: self.world]

    def __getitem__(self, step: int) -> Batch:
        random = np.random.default_rng([self.seed, 1, step, self.rank])
        canvases = self.chosen(step)
        others = 0 if self.supervised else -(-canvases.size // LABELLED_PER_UNLABELLED)
        patches = self.data.centres(np.r_[canvases, random.choice(self.unlabelled, others)])
        slack = (self.data.canvas.shape[-1] - RASTER) // 2
        patches[:, 1:3] += random.integers(-slack, slack, (len(patches), 2))
        residual, weight = self.data.labels(patches[: canvases.size])
        weight /= np.maximum(weight.sum((2, 3), keepdims=True), 1e-9)
        return _turned(random, self.data.context(patches, RASTER_MARGIN), residual, weight)
