"""The three SSLMF modules. Tensors are (members, ..., channels): an ensemble runs as one batch."""

from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import torch
from torch import Tensor, nn

ACTIVATIONS = {"relu": nn.ReLU, "silu": nn.SiLU, "tanh": nn.Tanh}


@dataclass(frozen=True)
class Architecture:
    """The shape of each module. The widths default to the paper's (SSLMF, section 4.1).

    Attributes:
        widths: Hidden layers of the nonlinear network.
        linear_widths: Hidden layers of the linear network.
        activation: Of the nonlinear network.
        convolutional: Use 3 × 3 convolutions on a grid in place of fully connected layers.
        residual: Have each module correct its input, for fidelities that are alike.
        members: Networks with different starting weights, whose predictions are averaged.
    """

    widths: tuple[int, ...] = (60, 60, 60, 60, 60)
    linear_widths: tuple[int, ...] = (10, 10)
    activation: Literal["relu", "silu", "tanh"] = "relu"
    convolutional: bool = False
    residual: bool = False
    members: int = 1

    @classmethod
    def for_grids(cls, widths: tuple[int, ...] = (64, 128, 256, 128, 64)) -> Self:
        """Return the five-layer convolutional form (SSLMF, section 4.1)."""
        return cls(widths, convolutional=True, residual=True)


class Dense(nn.Module):
    """One fully connected layer for each member: (members, n, inputs) to (members, n, outputs)."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(members, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, values: Tensor) -> Tensor:
        """Apply each member's layer to its own rows."""
        return torch.baddbmm(self.bias, values, self.weight)


class Convolutions(nn.Module):
    """A stack for each member: (members, n, rows, columns, inputs) to (..., 1)."""

    def __init__(self, members: int, sizes: tuple[int, ...], activation: str | None) -> None:
        super().__init__()
        stacks = [nn.Sequential() for _ in range(members)]
        for stack in stacks:
            for inputs, outputs in pairwise(sizes):
                stack.append(nn.Conv2d(inputs, outputs, 3, padding=1))
                if activation:
                    stack.extend([nn.BatchNorm2d(outputs), ACTIVATIONS[activation]()])
            stack.append(nn.Conv2d(sizes[-1], 1, 1))
        self.stacks = nn.ModuleList(stacks)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, values: Tensor) -> Tensor:
        """Convolve; the permuted input is already channels-last in memory."""
        grids = values.movedim(-1, 2)
        outputs = [stack(grid) for stack, grid in zip(self.stacks, grids, strict=True)]
        return torch.stack(outputs).movedim(2, -1)


def branch(
    shape: Architecture, sizes: tuple[int, ...], activation: str | None, random: torch.Generator
) -> nn.Module:
    """Return a seeded network with one output, which starts at zero. `sizes` omits that layer."""
    network: nn.Module
    if shape.convolutional:
        network = Convolutions(shape.members, sizes, activation)
    else:
        layers: list[nn.Module] = []
        for inputs, outputs in pairwise(sizes):
            layers.append(Dense(shape.members, inputs, outputs))
            layers.extend([ACTIVATIONS[activation]()] if activation else [])
        network = nn.Sequential(*layers, Dense(shape.members, sizes[-1], 1))
    weighted = [layer for layer in network.modules() if isinstance(layer, Dense | nn.Conv2d)]
    for index, layer in enumerate(weighted):
        depth = index % len(sizes)
        fan_in = sizes[depth] * (9 if shape.convolutional else 1)
        bound = (3 / fan_in) ** 0.5 if depth < len(sizes) - 1 else 0
        nn.init.uniform_(layer.weight, -bound, bound, generator=random)
        if layer.bias is not None:
            nn.init.uniform_(layer.bias, -bound / 2, bound / 2, generator=random)
    return network


class Mixture(nn.Module):
    """ρ · linear + (1 − ρ) · nonlinear, with ρ learnt from 0.5 (SSLMF, equation 7)."""

    def __init__(self, shape: Architecture, inputs: int, random: torch.Generator) -> None:
        super().__init__()
        self.linear = branch(shape, (inputs, *shape.linear_widths), None, random)
        self.nonlinear = branch(shape, (inputs, *shape.widths), shape.activation, random)
        self.rho = nn.Parameter(torch.full((shape.members,), 0.5))

    def forward(self, *inputs: Tensor) -> Tensor:
        """Join the inputs' channels and return one channel in float32."""
        values = torch.cat(inputs, dim=-1)
        rho = self.rho.view(-1, *[1] * (values.ndim - 1))
        return torch.lerp(self.nonlinear(values).float(), self.linear(values).float(), rho)


class Network(nn.Module):
    """L2H and M2H feed H2H, and each estimates the high fidelity (SSLMF, equations 15 to 20)."""

    def __init__(self, shape: Architecture, coordinates: int, seed: int) -> None:
        super().__init__()
        random = torch.Generator().manual_seed(seed)
        self.shape = shape
        self.l2h = Mixture(shape, coordinates + 1, random)
        self.m2h = Mixture(shape, coordinates + 1, random)
        self.h2h = Mixture(shape, coordinates + 2, random)

    def forward(self, inputs: Tensor) -> Tensor:
        """Map channels (coordinates..., low, medium) to (L2H, M2H, H2H)."""
        x, low, medium = inputs[..., :-2], inputs[..., -2:-1], inputs[..., -1:]
        half = self.training and inputs.is_cuda and torch.cuda.is_bf16_supported(False)
        with torch.autocast("cuda", torch.bfloat16) if half else nullcontext():
            from_low, from_medium = self.l2h(x, low), self.m2h(x, medium)
            if self.shape.residual:
                from_low, from_medium = from_low + low, from_medium + medium
            fused = self.h2h(x, from_low, from_medium)
        if self.shape.residual:
            fused = fused + (from_low + from_medium) / 2
        return torch.cat([from_low, from_medium, fused], dim=-1)

    @torch.no_grad()
    def estimate(self, inputs: Tensor) -> Tensor:
        """Return the members' mean H2H for points (n, channels) or a grid (rows, columns, ...)."""
        self.eval()
        if not self.shape.convolutional:
            return torch.cat([self._mean(part) for part in inputs.split(4096)])
        halo, rows = max(len(self.shape.widths), len(self.shape.linear_widths)) * 2, 128
        strips = []
        for top in range(0, len(inputs), rows):
            start = max(top - halo, 0)
            strip = self._mean(inputs[None, start : top + rows + halo])[0]
            strips.append(strip[top - start :][:rows])
        return torch.cat(strips)

    def _mean(self, inputs: Tensor) -> Tensor:
        return self(inputs.expand(self.shape.members, *inputs.shape))[..., -1].mean(dim=0)
