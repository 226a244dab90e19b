"""MFDNN (Meng and Karniadakis 2020), the SSLMF paper's baseline.

Its first network only imitates the low fidelity. The experiments give every method the exact
lower fidelities wherever it predicts, so that network is replaced by the values themselves.
"""

from dataclasses import dataclass
from math import cos, pi

import numpy as np
import torch

from gravity_sr.sslmf.network import Architecture, branch
from gravity_sr.sslmf.training import Adam


@dataclass(frozen=True)
class Mfdnn:
    """An affine head plus a nonlinear head, with weight decay on the nonlinear one only."""

    widths: tuple[int, ...] = (10, 10)
    activation: str = "tanh"
    weight_decay: float = 1e-3
    coordinate_spread: float = 1.0
    steps: int = 2000
    rate: float = 1e-2
    batch: int = 1024

    def estimate(
        self, inputs: np.ndarray, high: np.ndarray, queries: np.ndarray, axes: int, seed: int = 0
    ) -> np.ndarray:
        """Fit independent problems at once and return their estimates, shape (problems, m).

        Args:
            inputs: Coordinates, then lower fidelities, shape (problems, n, channels).
            high: Labels, shape (problems, n).
            queries: The inputs at which to predict, shape (problems, m, channels).
            axes: How many of the channels are coordinates.
            seed: Fixes the starting weights and the batches.
        """
        centre, scale = queries.mean(axis=1, keepdims=True), queries.std(axis=1, keepdims=True)
        scale[..., :axes] /= self.coordinate_spread
        level, spread = high.mean(axis=1, keepdims=True), high.std(axis=1, keepdims=True)
        known, asked = (torch.tensor((a - centre) / scale).float() for a in (inputs, queries))
        target = torch.tensor((high - level) / spread).float()[..., None]

        random = torch.Generator().manual_seed(seed)
        shape, channels = Architecture(members=len(inputs)), inputs.shape[-1]
        affine = branch(shape, (channels,), None, random)
        nonlinear = branch(shape, (channels, *self.widths), self.activation, random)
        parameters = list(nonlinear.parameters())
        optimisers = [
            Adam(parameters[::2], self.weight_decay),
            Adam([*parameters[1::2], *affine.parameters()], 0),
        ]
        for step in range(self.steps):
            rows = torch.arange(known.shape[1])
            if len(rows) > self.batch:
                rows = torch.randint(len(rows), (self.batch,), generator=random)
            batch = known[:, rows]
            (affine(batch) + nonlinear(batch) - target[:, rows]).square().mean(1).sum().backward()
            for optimiser in optimisers:
                optimiser.step(self.rate * (1 + cos(pi * step / self.steps)) / 2)
        with torch.no_grad():
            parts = [affine(part) + nonlinear(part) for part in asked.split(4096, dim=1)]
        return torch.cat(parts, dim=1)[..., 0].numpy() * spread + level
