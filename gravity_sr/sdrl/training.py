"""Train SDRL on a patch set: tune the packaged U-Net, or train the paper's network from scratch."""

import copy
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gravity_sr.sdrl.batches import PatchBatches, RasterBatches
from gravity_sr.sdrl.loop import Progress, Task, run_task
from gravity_sr.sdrl.losses import TERMS, Loss
from gravity_sr.sdrl.networks import Dual, Primary, Unaided
from gravity_sr.sdrl.patchset import PatchSet
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.unet import Inpainter, packaged
from gravity_sr.sdrl.validation import Validator

SURE_SIGMAS = 2.0
"""A gain in validation of fewer standard errors could be luck."""
FRESH_RATE = 2e-3
"""The learning rate of the dual and of α beside a pretrained primary, as they know nothing yet."""


def sdrl_task(data: PatchSet, settings: Settings, processes: Processes) -> tuple[Task, Validator]:
    """Return the training of a primary network and its dual by equation 5, and its judge."""
    schedule, device = settings.schedule, processes.device
    torch.manual_seed(schedule.seed)
    primary: Unaided | Primary
    batches: RasterBatches | PatchBatches
    if settings.tunes:
        primary, fresh_rate = Unaided(copy.deepcopy(packaged())), FRESH_RATE
        batches = RasterBatches(data, settings, processes.rank, processes.count)
        validator = Validator.of_blocks(data, device)
    else:
        primary, fresh_rate = Primary(settings.architecture), schedule.learning_rate
        batches = PatchBatches(data, settings, processes.rank, processes.count)
        validator = Validator.of_windows(data, primary.window, device)
    loss = Loss(primary, Dual(settings.architecture), settings.objective)
    loss.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    groups = [
        {
            "params": [parameter],
            "lr": schedule.learning_rate if name.startswith("primary.") else fresh_rate,
            "weight_decay": schedule.weight_decay * (parameter.ndim > 1),
        }
        for name, parameter in loss.named_parameters()
        if parameter.requires_grad
    ]

    def validate() -> dict[str, float]:
        rms = validator.rms(validator.corrections(primary))
        return {"validation_rms": rms, "alpha": loss.alpha.item()}

    name, optimiser = (
        "tuning" if settings.tunes else "training",
        torch.optim.AdamW(groups, fused=True),
    )
    return Task(name, loss, TERMS, batches, [optimiser], validate, schedule.validations), validator


def train(
    data: PatchSet,
    settings: Settings,
    processes: Processes,
    checkpoint: Path | None = None,
    progress: Progress = lambda *_: None,
) -> tuple[Inpainter | Primary, dict[str, Any]]:
    """Return the primary network, and a record of its training.

    It is the network at its best on the validation blocks, if that surely beats the untrained one
    there, and otherwise the untrained one. With a `checkpoint`, an interrupted call carries on
    and ends with the same weights.
    """
    task, validator = sdrl_task(data, settings, processes)
    primary: nn.Module = task.loss.get_submodule("primary")
    untrained, before = copy.deepcopy(primary), validator.corrections(primary)
    curves, diverged = run_task(task, processes, checkpoint, progress)
    after = validator.corrections(primary)
    sigmas = validator.sigmas_of_gain(before, after)
    sure = sigmas >= SURE_SIGMAS and validator.rms(after) < validator.rms(before)
    kept = (primary if sure else untrained).cpu().eval()
    network = kept.unet if isinstance(kept, Unaided) else kept
    assert isinstance(network, Inpainter | Primary)
    return network, {
        "parameters": sum(parameter.numel() for parameter in network.parameters()),
        "device": processes.device.type,
        "validation": {
            "readings": round(float(validator.weight.sum())),
            "blocks": validator.blocks,
            "satellite_rms": validator.rms(),
            "untrained_rms": validator.rms(before),
            "trained_rms": validator.rms(after),
            "sigmas_of_gain": sigmas,
            "kept": "trained" if sure else "packaged" if settings.tunes else "satellite",
            "sdrl_rms": validator.rms(after if sure else before),
        },
        "diverged": diverged,
        "history": [
            {"phase": task.name, "step": 0, "validation_rms": validator.rms(before)},
            *curves,
        ],
    }
