"""Training on labels, then on refreshed pseudo-labels (SSLMF, section 3.2.1)."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from math import cos, inf, pi, prod

import torch
from torch import Tensor
from torch.nn.functional import huber_loss
from torch.optim.adam import adam

from gravity_sr.sslmf.network import Network

logger = logging.getLogger(__name__)

CHECK_STEPS = 50
"""Steps between the checks for a non-finite loss, the only times that the host waits."""


@dataclass(frozen=True)
class Schedule:
    """How long and how fast to train. Each rate falls to zero along a cosine.

    Attributes:
        steps: Adam steps on the labels alone; 0 takes a resumed fit straight to the rounds.
        rate: Their learning rate, the paper's α.
        rounds: Most rounds of pseudo-labels; 0 trains on the labels alone.
        round_steps: Adam steps in a round.
        round_rate: Their learning rate, the paper's β.
        patience: Rounds in a row that may fail to improve the validation error.
        weight_decay: L2 penalty on the weights; biases and ρ are free.
        huber: Scaled error beyond which the loss grows linearly; infinite is the paper's MSE.
        batch: Points in a step, or cells of a grid.
        crop: Side of the squares in which a grid's cells are drawn.
    """

    steps: int = 1000
    rate: float = 3e-3
    rounds: int = 5
    round_steps: int = 100
    round_rate: float = 1e-3
    patience: int = 2
    weight_decay: float = 1e-5
    huber: float = inf
    batch: int = 4096
    crop: int = 32


@dataclass(frozen=True)
class Round:
    """The record of one round; round 0 is the training on labels alone. The loss is scaled."""

    pseudo_labels: int
    validation_loss: float | None
    kept: bool
    diverged: bool


@dataclass(frozen=True)
class Samples:
    """Scaled `inputs` (..., channels) and `high` (...), with masks that do not overlap."""

    inputs: Tensor
    high: Tensor
    labelled: Tensor
    validation: Tensor
    unlabelled: Tensor


class Adam:
    """State for torch's Adam function. Its class imports the compiler, which outlasts a fit."""

    def __init__(self, parameters: Sequence[Tensor], weight_decay: float) -> None:
        self.parameters, self.weight_decay = list(parameters), weight_decay
        self.means, self.squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
        self.counts = [p.new_zeros(()) for p in parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Apply the gradients and clear them."""
        gradients = [p.grad for p in self.parameters if p.grad is not None]
        adam(
            *(self.parameters, gradients, self.means, self.squares, [], self.counts),
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=0.9,
            beta2=0.999,
            eps=1e-8,
            lr=rate,
            weight_decay=self.weight_decay,
        )
        for parameter in self.parameters:
            parameter.grad = None


class Trainer:
    """Trains a network in place, and leaves it with the best finite weights."""

    def __init__(self, network: Network, samples: Samples, schedule: Schedule, seed: int) -> None:
        self.network, self.samples, self.schedule = network, samples, schedule
        self.device = samples.inputs.device
        self.random = torch.Generator(self.device).manual_seed(seed)
        parameters = dict(network.named_parameters())
        decayed = {n for n, p in parameters.items() if n.endswith("weight") and p.ndim > 1}
        self.optimisers = [
            Adam([p for n, p in parameters.items() if n in decayed], schedule.weight_decay),
            Adam([p for n, p in parameters.items() if n not in decayed], 0),
        ]

    def run(self, cap: int) -> list[Round]:
        """Train with at most `cap` pseudo-labels a round; return one record a round."""
        samples, schedule = self.samples, self.schedule
        history: list[Round] = []
        best, best_loss, failures = self._weights(), inf, 0
        for index in range(schedule.rounds + 1):
            if index == 0:
                pseudo = torch.zeros_like(samples.labelled)
                sound = self._descend(samples.high, samples.labelled, schedule.steps, schedule.rate)
            else:
                pseudo = self._choose_unlabelled(cap)
                target = torch.where(pseudo, self.network.estimate(samples.inputs), samples.high)
                used = samples.labelled | pseudo
                sound = self._descend(target, used, schedule.round_steps, schedule.round_rate)
            checked = self._validation_loss()
            kept = index == 0 or (sound and (checked is None or checked < best_loss))
            history.append(Round(int(pseudo.sum()), checked, kept, diverged=not sound))
            if kept:
                best, best_loss = self._weights(), inf if checked is None else checked
            failures = 0 if kept else failures + 1
            if not sound:
                logger.warning("SSLMF: the loss is not finite; keeping the last good weights")
            if not sound or failures >= schedule.patience or not samples.unlabelled.any():
                break
        self.network.load_state_dict(best)
        return history

    def _descend(self, target: Tensor, used: Tensor, steps: int, rate: float) -> bool:
        """Minimise the three modules' error (equations 8 and 12).

        If the loss stops being finite, go back to the last weights that gave a finite one and
        return False.
        """
        table = torch.cat([self.samples.inputs, target[..., None], used[..., None]], dim=-1)
        places = used.nonzero()
        self.network.train()
        good = self._weights()
        for step in range(steps):
            batch = self._batch(table, places)
            weight = batch[..., -1:].flatten(1, -2)
            errors = self._errors(self.network(batch[..., :-2]), batch[..., -2:-1]).flatten(1, -2)
            loss = ((errors * weight).sum(dim=1) / weight.sum(dim=1)).sum()
            if step % CHECK_STEPS == 0 or step == steps - 1:
                state = [loss.detach(), *self.network.state_dict().values()]
                if not torch.stack([value.isfinite().all() for value in state]).all():
                    self.network.load_state_dict(good)
                    return False
                good = self._weights()
            loss.backward()
            for optimiser in self.optimisers:
                optimiser.step(rate * (1 + cos(pi * step / steps)) / 2)
        return True

    def _batch(self, table: Tensor, places: Tensor) -> Tensor:
        """Draw each member's points, or crops round some of them, without leaving the device."""
        shape, size = self.network.shape, self.schedule.batch
        if not shape.convolutional and len(places) <= size:
            return table[places[:, 0]].expand(shape.members, -1, -1)
        sides = [min(self.schedule.crop, length) for length in table.shape[:-1]]
        count = (shape.members, max(size // prod(sides), 1) if shape.convolutional else size)
        drawn = places[torch.randint(len(places), count, generator=self.random, device=self.device)]
        if not shape.convolutional:
            return table[drawn[..., 0]]
        spans = []
        for axis, side in enumerate(sides):
            start = (drawn[..., axis] - side // 2).clamp(0, table.shape[axis] - side)
            spans.append(start[..., None] + torch.arange(side, device=self.device))
        return table[spans[0][..., :, None], spans[1][..., None, :]]

    def _errors(self, estimate: Tensor, target: Tensor) -> Tensor:
        if self.schedule.huber == inf:
            return (estimate - target).square()
        return 2 * huber_loss(
            estimate, target.expand_as(estimate), reduction="none", delta=self.schedule.huber
        )

    def _choose_unlabelled(self, cap: int) -> Tensor:
        """Return a fresh random mask of at most `cap` unlabelled samples."""
        candidates = self.samples.unlabelled.flatten().nonzero()[:, 0]
        order = torch.randperm(len(candidates), generator=self.random, device=self.device)
        chosen = torch.zeros(self.samples.high.numel(), dtype=torch.bool, device=self.device)
        chosen[candidates[order[:cap]]] = True
        return chosen.view(self.samples.high.shape)

    def _validation_loss(self) -> float | None:
        inputs, mask = self.samples.inputs, self.samples.validation
        if not mask.any():
            return None
        if self.network.shape.convolutional:
            estimate = self.network.estimate(inputs)[mask]
        else:
            estimate = self.network.estimate(inputs[mask])
        return float(self._errors(estimate, self.samples.high[mask]).mean())

    def _weights(self) -> dict[str, Tensor]:
        return {name: value.clone() for name, value in self.network.state_dict().items()}
