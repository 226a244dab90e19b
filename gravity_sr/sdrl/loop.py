"""The one training loop. It resumes, and keeps the weights with the least validation error."""

import copy
import math
import multiprocessing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader

from gravity_sr.files import atomic
from gravity_sr.sdrl.processes import Processes

Progress = Callable[[str, int, int], None]
"""Called with the task's name, the steps done and the steps in all."""


def cosine(done: float) -> float:
    """Return the share of the learning rate at `done` (0..1): a warm-up, then half a cosine."""
    return min(done / 0.05, 1) * (1 + math.cos(math.pi * done)) / 2


@dataclass(frozen=True)
class Task:
    """What to train. `loss(*batch)` returns the loss and its named `terms`, as tensors."""

    name: str
    loss: nn.Module
    """On its device already."""
    terms: Sequence[str]
    batches: Any
    """A batch for each step, by index."""
    optimisers: Sequence[torch.optim.Optimizer]
    validate: Callable[[], dict[str, float]]
    """Returns at least validation_rms."""
    validations: int
    rate: Callable[[float], float] = cosine
    largest_gradient: float = 5.0
    loaders: int = 4
    """Processes that make batches for a GPU."""


class Stepper:
    """Takes optimiser steps without waiting for the device, in bfloat16 on GPUs that have it."""

    def __init__(self, task: Task, processes: Processes) -> None:
        self.task, self.device = task, processes.device
        self.loss = processes.shared(task.loss)
        self.half = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)

    def __call__(self, step: int, batch: Sequence[torch.Tensor]) -> torch.Tensor:
        """Return the loss followed by its terms, still on the device."""
        task = self.task
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.half):
            total, terms = self.loss(*(part.to(self.device, non_blocking=True) for part in batch))
        self.loss.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(self.loss.parameters(), task.largest_gradient, foreach=True)
        share = task.rate((step + 1) / (len(task.batches) + 1))
        for optimiser in task.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = share * group.setdefault("initial_lr", group["lr"])
            optimiser.step()
        return torch.cat([total.detach()[None], terms])


def run_task(
    task: Task, processes: Processes, checkpoint: Path | None, progress: Progress
) -> tuple[list[dict[str, Any]], bool]:
    """Train, leave the best weights in `task.loss`, and return its curves and if it diverged.

    The checkpoint is written at every validation, and read if it is there already.
    """
    stepper, steps = Stepper(task, processes), len(task.batches)
    history: list[dict[str, Any]] = []
    best = copy.deepcopy(task.loss.state_dict())
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location=processes.device, weights_only=True)
        task.loss.load_state_dict(state["weights"])
        for optimiser, saved in zip(task.optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        history, best = state["history"], state["best"]
    start, on_gpu = history[-1]["step"] if history else 0, processes.device.type == "cuda"
    # A dask worker is a daemon, which may start no processes.
    loaders = task.loaders if on_gpu and not multiprocessing.current_process().daemon else 0
    loader = DataLoader(
        task.batches, None, sampler=range(start, steps), num_workers=loaders, pin_memory=on_gpu
    )
    every, losses, diverged = max(-(-steps // task.validations), 1), [], False
    for done, batch in enumerate(loader, start + 1):
        losses.append(stepper(done - 1, batch))
        progress(task.name, done, steps)
        if done % every and done < steps:
            continue
        means = processes.mean(torch.stack(losses).mean(0)).tolist()
        row = dict(zip(["loss", *task.terms], means, strict=True)) | task.validate()
        if diverged := not all(map(math.isfinite, row.values())):
            break
        if all(row["validation_rms"] < earlier["validation_rms"] for earlier in history):
            best = copy.deepcopy(task.loss.state_dict())
        history.append({"phase": task.name, "step": done, **row})
        losses.clear()
        if checkpoint and processes.rank == 0:
            state = {"weights": task.loss.state_dict(), "history": history, "best": best}
            with atomic(checkpoint) as partial, partial.open("wb") as file:
                torch.save(state | {"optimisers": [o.state_dict() for o in task.optimisers]}, file)
    task.loss.load_state_dict(best)
    return history, diverged
