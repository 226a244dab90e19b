"""A resumable training loop that keeps the weights with the least validation error."""

import copy
import math
import multiprocessing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from accelerate import Accelerator
from torch import nn
from torch.utils.data import DataLoader

from gravity_sr.files import atomic

Progress = Callable[[str, int, int], None]
"""Called with the phase's name, the steps done and the steps in all."""


@dataclass(frozen=True)
class Phase:
    """One network's training. `loss(*batch)` returns the loss and its named `terms`, as tensors."""

    name: str
    loss: nn.Module
    terms: Sequence[str]
    batches: Any
    validate: Callable[[], dict[str, float]]
    """Returns at least validation_rms."""
    learning_rate: float
    weight_decay: float
    validations: int
    keeps_last: bool = False
    """Hand on the last sound weights, because a later phase will mend their faults."""

    def rate(self, step: int) -> float:
        """Return the learning rate: a short warm-up, then half a cosine."""
        done = (step + 1) / (len(self.batches) + 1)
        return self.learning_rate * min(done / 0.05, 1) * (1 + math.cos(math.pi * done)) / 2


class Stepper:
    """Takes optimiser steps without waiting for the device."""

    def __init__(self, phase: Phase, accelerator: Accelerator) -> None:
        self.phase, self.accelerator = phase, accelerator
        parameters = list(phase.loss.to(accelerator.device).parameters())
        groups = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": phase.weight_decay},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(groups, fused=True)
        self.loss = accelerator.prepare(phase.loss)

    def __call__(self, step: int, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        """Return the loss followed by its terms, still on the device."""
        for group in self.optimiser.param_groups:
            group["lr"] = self.phase.rate(step)
        device = self.accelerator.device
        total, terms = self.loss(*(part.to(device, non_blocking=True) for part in batch))
        self.optimiser.zero_grad()
        self.accelerator.backward(total)
        nn.utils.clip_grad_norm_(self.loss.parameters(), 5.0, foreach=True)
        self.optimiser.step()
        return torch.cat([total.detach()[None], terms])


def run_phase(
    phase: Phase, accelerator: Accelerator, checkpoints: Path | None, progress: Progress
) -> tuple[list[dict[str, Any]], bool]:
    """Train, leave the best weights in `phase.loss`, and return its curves and if it diverged.

    The untrained network is a candidate too. A checkpoint is written at every validation.
    """
    stepper, steps = Stepper(phase, accelerator), len(phase.batches)
    path = checkpoints / f"{phase.name}.pt" if checkpoints else None
    if path and path.exists():
        state = torch.load(path, map_location=accelerator.device, weights_only=True)
        phase.loss.load_state_dict(state["weights"])
        stepper.optimiser.load_state_dict(state["optimiser"])
        history, best = state["history"], state["best"]
    else:
        history = [{"phase": phase.name, "step": 0, **phase.validate()}]
        best = copy.deepcopy(phase.loss.state_dict())
    start, on_gpu = history[-1]["step"], accelerator.device.type == "cuda"
    # A dask worker is a daemon, which may start no processes.
    loaders = 4 if on_gpu and not multiprocessing.current_process().daemon else 0
    loader = DataLoader(
        phase.batches, None, sampler=range(start, steps), num_workers=loaders, pin_memory=on_gpu
    )
    every, sums, diverged = max(-(-steps // phase.validations), 1), torch.zeros(()), False
    for done, batch in enumerate(loader, start + 1):
        sums = sums + stepper(done - 1, batch)
        progress(phase.name, done, steps)
        if done % every and done < steps:
            continue
        means = (accelerator.reduce(sums, "mean") / (done - history[-1]["step"])).tolist()
        row = dict(zip(["loss", *phase.terms], means, strict=True)) | phase.validate()
        if diverged := not all(map(math.isfinite, row.values())):
            break
        least = min(earlier["validation_rms"] for earlier in history)
        if phase.keeps_last or row["validation_rms"] < least:
            best = copy.deepcopy(phase.loss.state_dict())
        history.append({"phase": phase.name, "step": done, **row})
        sums = torch.zeros(())
        if path and accelerator.is_main_process:
            state = {"weights": phase.loss.state_dict(), "history": history, "best": best}
            with atomic(path) as partial, partial.open("wb") as file:
                torch.save(state | {"optimiser": stepper.optimiser.state_dict()}, file)
    phase.loss.load_state_dict(best)
    return history, diverged
