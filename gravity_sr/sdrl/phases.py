"""How each part of the primary network is trained: its loss, batches and validation."""

import copy

import numpy as np
import torch
from accelerate import Accelerator
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import Subset

from gravity_sr.sdrl.batches import PatchBatches, PlaceBatches, samples_around
from gravity_sr.sdrl.dense import DenseBranch
from gravity_sr.sdrl.layers import crop
from gravity_sr.sdrl.loop import Phase
from gravity_sr.sdrl.losses import HUBER_MGAL, TERMS, Loss
from gravity_sr.sdrl.networks import Dual, Primary
from gravity_sr.sdrl.practice import PracticeBatches
from gravity_sr.sdrl.seafloor import SeafloorBranch
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.validation import Validator

AVERAGED_SHARE = 0.125
"""The dense branch is a running mean over about this share of its steps."""
EDGE_NODES = 5
PRACTICE_PER_TUNING = 5


class _PlaceLoss(nn.Module):
    """Trains a copy of the branch, and keeps the branch at the copy's recent mean weights.

    One step's weights are noisy, and validation would pick the luckiest rather than the best.
    """

    taken: Tensor

    def __init__(self, branch: DenseBranch, steps: int) -> None:
        super().__init__()
        self.learner, self.branch = copy.deepcopy(branch), branch.requires_grad_(False)
        self.horizon = max(steps * AVERAGED_SHARE, 1)
        self.register_buffer("taken", torch.zeros(()))

    def forward(self, samples: Tensor, residual: Tensor) -> tuple[Tensor, Tensor]:
        share = 1 / self.taken.add_(1).clamp(max=self.horizon)
        for mean, new in zip(self.branch.parameters(), self.learner.parameters(), strict=True):
            mean.lerp_(new.detach(), share)
        loss = functional.smooth_l1_loss(self.learner.at(samples), residual, beta=HUBER_MGAL)
        return loss, loss.new_empty(0)


class _PracticeLoss(nn.Module):
    """The seafloor branch's error on simulated provinces, away from their edges."""

    def __init__(self, branch: SeafloorBranch) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, satellite: Tensor, missed: Tensor) -> tuple[Tensor, Tensor]:
        predicted, missed = (crop(x, EDGE_NODES) for x in (self.branch.on_nodes(satellite), missed))
        loss = functional.smooth_l1_loss(predicted, missed, beta=HUBER_MGAL / 2)
        return loss, loss.new_empty(0)


class _PatchLoss(nn.Module):
    """The seafloor branch's error at the ships. See `Batch`."""

    def __init__(self, branch: SeafloorBranch) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, context: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        predicted = self.branch(context[: len(residual)])
        error = functional.smooth_l1_loss(predicted, residual, reduction="none", beta=HUBER_MGAL)
        loss = (error * weight).sum() / weight.sum().clamp(min=1e-9)
        return loss, loss.new_empty(0)


def trunk_phase(
    primary: Primary, validator: Validator, settings: Settings, accelerator: Accelerator
) -> Phase:
    """Return the training of the trunk and its dual by equation 5."""
    loss = Loss(primary.trunk, Dual(settings.architecture), settings.objective)
    loss.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rank, world, schedule = accelerator.process_index, accelerator.num_processes, settings.schedule

    def validate() -> dict[str, float]:
        rms = validator.rms(validator.corrections(primary.trunk)[:, 0])
        return {"validation_rms": rms, "alpha": loss.alpha.item()}

    return Phase(
        "trunk",
        loss,
        TERMS,
        PatchBatches(validator.data, settings, rank, world),
        validate,
        schedule.learning_rate,
        schedule.weight_decay,
        schedule.validations,
    )


def dense_phase(branch: DenseBranch, validator: Validator, settings: Settings) -> Phase:
    """Return the training of the dense branch at labelled places."""

    @torch.no_grad()
    def validate() -> dict[str, float]:
        values = []
        for index in np.array_split(validator.index, validator.index.size // 4096 + 1):
            upright = np.zeros(index.size)
            samples = samples_around(validator.data, index, upright, upright > 0)
            values.append(branch.at(samples.to(validator.device)).cpu().numpy())
        return {"validation_rms": validator.rms(np.concatenate(values))}

    batches, validations = PlaceBatches(validator.data, settings), settings.schedule.validations
    loss = _PlaceLoss(branch, len(batches))
    return Phase("dense", loss, (), batches, validate, 1e-3, 0.2, validations)


def seafloor_phases(
    branch: SeafloorBranch, validator: Validator, settings: Settings, accelerator: Accelerator
) -> list[Phase]:
    """Return the branch's practice on simulated sea floor, as long as the trunk's training.

    Its tuning on the ships follows, short and slow: any more and it learns their errors.
    """
    branch.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    rank, schedule = accelerator.process_index, settings.schedule

    def validate() -> dict[str, float]:
        return {"validation_rms": validator.rms(validator.corrections(branch)[:, 0])}

    patches = PatchBatches(validator.data, settings, rank, accelerator.num_processes)
    practice = PracticeBatches(validator.data.canvas, len(patches), schedule.seed, rank)
    tuning = Subset(patches, range(-(-len(patches) // PRACTICE_PER_TUNING)))
    checks = -(-schedule.validations // 3)
    loss = _PracticeLoss(branch)
    return [
        Phase("simulation", loss, (), practice, validate, 4e-3, 0.02, checks, keeps_last=True),
        Phase("seafloor", _PatchLoss(branch), (), tuning, validate, 3e-4, 0.0, checks),
    ]


def all_phases(
    primary: Primary, validator: Validator, settings: Settings, accelerator: Accelerator
) -> list[Phase]:
    """Return the phases of every part that the network has, in order."""
    phases = [] if primary.dense is None else [dense_phase(primary.dense, validator, settings)]
    if primary.seafloor is not None:
        phases += seafloor_phases(primary.seafloor, validator, settings, accelerator)
    return [*phases, trunk_phase(primary, validator, settings, accelerator)]
