"""Train a rival for as many CPU seconds as our method took."""

from collections.abc import Callable
from itertools import count
from time import process_time

import torch
from torch import Tensor, nn

from gravity_sr.sdrl.loop import cosine


def train_for(
    seconds: float, network: nn.Module, loss: Callable[[int], Tensor], rate: float
) -> int:
    """Run Adam on `loss(step)`, with the rate falling as the time runs out; return the steps."""
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=True)
    start = process_time()
    network.train()
    for step in count():
        if (done := (process_time() - start) / seconds) >= 1:
            break
        optimiser.param_groups[0]["lr"] = rate * cosine(done)
        optimiser.zero_grad()
        loss(step).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0, foreach=True)
        optimiser.step()
    network.eval()
    return step
