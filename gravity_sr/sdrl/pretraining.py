"""Make the packaged weights from simulations: `python -m gravity_sr.sdrl.pretraining FILE`."""

import argparse
import os
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import StackDataset

from gravity_sr.device import torch_device
from gravity_sr.files import atomic
from gravity_sr.sdrl.layers import blurred, crop
from gravity_sr.sdrl.loop import Task, run_task
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.unet import Inpainter
from gravity_sr.simulation.training.examples import Examples

STEPS, BATCH, NEW_PROVINCES = 10_000, 128, 2
REMEMBERED_STEPS = 1500
LEARNING_RATE, WEIGHT_DECAY = 2e-3, 0.05
EDGE_CELLS = 8


def error_ratio(predicted: Tensor, examples: Tensor) -> Tensor:
    """Return the mean ratio of the error near ships to the satellite's, allowing 1 mGal to both."""
    weight = crop(blurred(examples[:, 1:2].clamp(max=1), 8.0).sqrt() + 0.01, EDGE_CELLS)
    after, before = (
        1 + (weight * crop(error, EDGE_CELLS) ** 2).sum((1, 2, 3)) / weight.sum((1, 2, 3))
        for error in (examples[:, 3:] - predicted, examples[:, 3:])
    )
    return (after / before).sqrt().mean()


class _PooledLoss(nn.Module):
    """Draws from recent examples and turns them, since a GPU uses them faster than they come."""

    def __init__(self, network: Inpainter, batch: int, steps: int) -> None:
        super().__init__()
        self.network, self.batch, self.remembered = network, batch, min(steps, REMEMBERED_STEPS)
        self.step = 0

    def forward(self, fresh: Tensor) -> tuple[Tensor, Tensor]:
        step = self.step
        if step == 0:
            self.pool = fresh.new_empty(self.remembered, *fresh.shape)
        self.pool[step % self.remembered] = fresh
        filled = self.pool[: step + 1].flatten(0, 1)
        batch = filled[torch.randint(len(filled), (self.batch,), device=fresh.device)]
        batch = batch.rot90(step, (2, 3))
        batch = (batch.flip(3) if step // 4 % 2 else batch).contiguous()
        self.step += 1
        loss = error_ratio(self.network(batch[:, :3]), batch)
        return loss, loss.new_empty(0)


def _optimisers(network: Inpainter) -> list[torch.optim.Optimizer]:
    """Muon trains the hidden kernels, through views of them as matrices, and AdamW the rest."""
    kernels = [p for p in network.body.parameters() if p.ndim == 4]
    matrices = [kernel.detach().permute(0, 2, 3, 1).flatten(1) for kernel in kernels]
    rest = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]

    def pass_gradients(*_: object) -> None:
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).flatten(1)  # type: ignore[union-attr]

    muon = torch.optim.Muon(matrices, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
    muon.register_step_pre_hook(pass_gradients)
    return [muon, torch.optim.AdamW(rest, LEARNING_RATE, weight_decay=0, fused=True)]


def pretraining_task(network: Inpainter, fresh: Any, held_out: Tensor, batch: int) -> Task:
    """Return the task of a step for each item of `fresh`.

    Those and `held_out` are examples (N, 4, H, W): the network's inputs, then its target.
    """
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.no_grad()
    def validate() -> dict[str, float]:
        return {"validation_rms": error_ratio(network(held_out[:, :3]), held_out).item()}

    return Task(
        "pretraining",
        _PooledLoss(network, batch, len(fresh)),
        (),
        StackDataset(fresh),
        _optimisers(network),
        validate,
        validations=10,
        rate=lambda done: min(done / 0.03, 1, (1 - done) / 0.7),
        largest_gradient=1.0,
        loaders=min(os.cpu_count() or 1, 10),
    )


def main() -> None:
    """Train, and write the weights in half precision. An interrupted run carries on."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--batch", type=int, default=BATCH)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    network, checkpoint = (
        Inpainter().to(device := torch_device()),
        arguments.file.with_suffix(".pt"),
    )
    held_out = Examples(1, NEW_PROVINCES, seed=2)[0].to(device)
    fresh = Examples(arguments.steps, NEW_PROVINCES, seed=0)
    task = pretraining_task(network, fresh, held_out, arguments.batch)
    for row in run_task(task, Processes(device), checkpoint, lambda *_: None)[0]:
        print("step {step}: error ratio {loss:.4f}, held out {validation_rms:.4f}".format(**row))
    with atomic(arguments.file) as partial:
        save_file({k: v.half().contiguous() for k, v in network.state_dict().items()}, partial)
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()
