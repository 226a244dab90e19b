"""Make the inpainter's weights: `python -m gravity_sr.sdrl.pretraining FILE MINUTES`."""

import argparse
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.utils.data import DataLoader

from gravity_sr.files import atomic
from gravity_sr.sdrl.layers import blurred, crop
from gravity_sr.sdrl.unet import Inpainter
from gravity_sr.simulation.training.examples import Examples

BATCH, NEW_PROVINCES = 128, 2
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


def _batches(fresh: Iterable[Tensor], size: int, device: torch.device) -> Iterator[Tensor]:
    """Draw from recent examples and turn them, since a GPU uses them faster than they are made."""
    for step, new in enumerate(fresh):
        if step == 0:
            pool = torch.empty(REMEMBERED_STEPS, *new.shape, device=device)
        pool[step % REMEMBERED_STEPS].copy_(new, non_blocking=True)
        filled = pool[: step + 1].flatten(0, 1)
        batch = filled[torch.randint(len(filled), (size,), device=device)].rot90(step, (2, 3))
        yield (batch.flip(3) if step // 4 % 2 else batch).contiguous()


def train(
    network: Inpainter, fresh: Iterable[Tensor], progress: Iterable[float], batch: int
) -> Iterator[Tensor]:
    """Take a step for each item of `fresh` and of `progress` (0..1), and yield its loss.

    Muon trains the hidden kernels, through views of them as matrices, and AdamW the rest.
    """
    device = next(network.parameters()).device
    network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    kernels = [p for p in network.body.parameters() if p.ndim == 4]
    matrices = [kernel.detach().permute(0, 2, 3, 1).flatten(1) for kernel in kernels]
    rest = [p for p in network.parameters() if all(p is not kernel for kernel in kernels)]
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, weight_decay=0, fused=True),
    )
    for examples, done in zip(_batches(fresh, batch, device), progress, strict=False):
        with torch.autocast("cuda", torch.bfloat16, enabled=examples.is_cuda):
            loss = error_ratio(network(examples[:, :3]), examples)
        network.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        for matrix, kernel in zip(matrices, kernels, strict=True):
            matrix.grad = kernel.grad.permute(0, 2, 3, 1).flatten(1)  # type: ignore[union-attr]
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(done / 0.03, 1, (1 - done) / 0.7)
            optimiser.step()
        yield loss.detach()


def _clock(seconds: float) -> Iterator[float]:
    """Yield the share of the time that has passed, until it is up."""
    start = time.monotonic()
    while (done := (time.monotonic() - start) / seconds) < 1:
        yield done


def _save(network: Inpainter, file: Path) -> None:
    with atomic(file) as partial:
        save_file({k: v.half().contiguous() for k, v in network.state_dict().items()}, partial)


def main() -> None:
    """Train for the time given, writing the weights in half precision every 1000 steps."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("minutes", type=float)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    network, losses = Inpainter().to("cuda" if torch.cuda.is_available() else "cpu"), []
    examples, workers = Examples(10**9, NEW_PROVINCES, 0), min(os.cpu_count() or 1, 10)
    fresh = DataLoader(examples, None, num_workers=workers, pin_memory=torch.cuda.is_available())
    for loss in train(network, fresh, _clock(60 * arguments.minutes), BATCH):
        losses.append(loss)
        if len(losses) % 1000 == 0:
            print(f"step {len(losses)}: error ratio {torch.stack(losses[-1000:]).mean():.4f}")
            _save(network, arguments.file)
    _save(network, arguments.file)
    print(f"{len(losses)} steps")


if __name__ == "__main__":
    main()
