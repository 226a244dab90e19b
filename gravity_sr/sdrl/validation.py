"""Errors on the validation blocks, and the mix of branches that makes them least."""

from collections.abc import Callable
from itertools import product

import numpy as np
import torch
from torch import Tensor

from gravity_sr.sdrl.patchset import VALIDATION, PatchSet
from gravity_sr.sdrl.settings import SCALE


class Validator:
    """Scores corrections at the labels in the middle half of each validation window."""

    def __init__(self, data: PatchSet, side: int, device: torch.device) -> None:
        self.data, self.device = data, device
        patches, self.cells, indices, squares = [], [], [], []
        for patch in data.patches(VALIDATION, side):
            index, row, column = data.labels_in(patch)
            central = (np.minimum(row, column) >= side) & (np.maximum(row, column) < 3 * side)
            if central.any():
                patches.append(patch)
                self.cells.append((row * SCALE * side + column)[central])
                indices.append(index[central])
                squares.append((16 * len(patches) + 4 * (row // side) + column // side)[central])
        self.patches, self.index = np.array(patches), np.concatenate(indices)
        self.residual, self.weight = data.label_residual[self.index], data.label_weight[self.index]
        self.blocks = np.unique(self.patches[:, 0]).size
        # A quarter of a window's middle, 18 km across by default, has errors of its own.
        self.square = np.unique(np.concatenate(squares), return_inverse=True)[1]

    @torch.no_grad()
    def corrections(self, network: Callable[[Tensor], Tensor]) -> np.ndarray:
        """Return each of the network's output channels at the labels: (labels, channels) mGal."""
        values = []
        for start in range(0, len(self.patches), 32):
            context = torch.from_numpy(self.data.context(self.patches[start : start + 32]))
            fields = network(context.to(self.device)).flatten(2).cpu().numpy()
            values += [f[:, c].T for f, c in zip(fields, self.cells[start:], strict=False)]
        return np.concatenate(values)

    def rms(self, correction: np.ndarray | float = 0.0) -> float:
        """Return the weighted RMS of ship minus corrected satellite, in mGal."""
        return float(np.sqrt(np.average((self.residual - correction) ** 2, weights=self.weight)))

    def best_mix(self, corrections: np.ndarray) -> np.ndarray:
        """Return weights (channels,) in tenths, summing to 1 at most, with the least error.

        A gain on a few blocks may be luck, so the weights shrink towards the satellite. They are
        zero unless it is two standard errors, and whole from three.
        """
        tenths = [m for m in product(range(11), repeat=corrections.shape[1]) if sum(m) <= 10]
        best = min(np.array(tenths) / 10, key=lambda mix: self.rms(corrections @ mix))
        belief = np.clip(self._sigmas_of_gain(corrections @ best) - 2, 0, 1)
        return best * belief * self.blocks / (self.blocks + 1)

    def _sigmas_of_gain(self, correction: np.ndarray) -> float:
        """Test the relative fall in error by its scatter between squares: a normal score."""
        before, after = (
            np.bincount(self.square, self.weight * np.abs(error))
            for error in (self.residual, self.residual - correction)
        )
        gains = (before - after) / (before + after + 1e-9)
        if gains.size < 3 or gains.mean() <= 0:
            return 0.0
        # Wallace's (1959) conversion of Student's t, which keeps scipy out of the trainer.
        return float(
            np.sqrt((gains.size - 1) * np.log1p(gains.mean() ** 2 / (gains.var() + 1e-12)))
        )
