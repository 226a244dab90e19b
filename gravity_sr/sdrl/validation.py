"""Errors on the validation blocks, and whether a gain there could be luck."""

from collections.abc import Callable
from typing import Self

import numpy as np
import torch
from torch import Tensor

from gravity_sr.sdrl.networks import with_relief
from gravity_sr.sdrl.patchset import VALIDATION, PatchSet
from gravity_sr.sdrl.settings import MARGIN, RASTER_MARGIN, SCALE

SQUARE = 10 * SCALE
"""A square of this many 15″ cells, 18 km across, has errors of its own."""
FULL_SQUARE = 12.0
"""The labels' weight in a square that one ordinary track crosses."""
CELLS_AT_ONCE = 100_000


class Validator:
    """Scores a network at the labels of validation windows (W, 4), but for those in their rims.

    The network sees `margin` 1′ cells around each window, and `rim` is in 15″ cells.
    """

    def __init__(
        self, data: PatchSet, windows: np.ndarray, margin: int, rim: int, device: torch.device
    ) -> None:
        self.data, self.margin, self.device = data, margin, device
        labelled, self.cells, indices = [], [], []
        for window in windows:
            (index, row, column), side = data.labels_in(window), SCALE * window[3]
            central = (np.minimum(row, column) >= rim) & (np.maximum(row, column) < side - rim)
            if central.any():
                labelled.append(window)
                self.cells.append((row * side + column)[central])
                indices.append(index[central])
        self.windows, self.index = np.array(labelled), np.concatenate(indices)
        self.residual, self.weight = data.label_residual[self.index], data.label_weight[self.index]
        self.blocks = np.unique(self.windows[:, 0]).size
        canvas, row, column = data.places(self.index)
        squares = np.c_[canvas, row // SQUARE, column // SQUARE]
        self.square = np.unique(squares, axis=0, return_inverse=True)[1].ravel()

    @classmethod
    def of_blocks(cls, data: PatchSet, device: torch.device) -> Self:
        """Score the U-Net, on one large raster around each block."""
        windows = data.centres(np.flatnonzero(data.canvas_role == VALIDATION))
        return cls(data, windows, RASTER_MARGIN, 0, device)

    @classmethod
    def of_windows(cls, data: PatchSet, side: int, device: torch.device) -> Self:
        """Score the paper's network, in the middle half of windows that overlap by half."""
        return cls(data, data.patches(VALIDATION, side), MARGIN, SCALE * side // 4, device)

    @torch.no_grad()
    def corrections(self, network: Callable[[Tensor], Tensor]) -> np.ndarray:
        """Return the network's correction at the labels, with any relief, in mGal."""
        values, count = [], CELLS_AT_ONCE // (self.windows[0, 3] + 2 * self.margin) ** 2
        for start in range(0, len(self.windows), count):
            context = self.data.context(self.windows[start : start + count], self.margin)
            satellite, relief = torch.from_numpy(context).to(self.device).tensor_split([1], 1)
            fields = with_relief(network(satellite), relief).flatten(1).cpu().numpy()
            values += [f[cells] for f, cells in zip(fields, self.cells[start:], strict=False)]
        return np.concatenate(values)

    def rms(self, correction: np.ndarray | float = 0.0) -> float:
        """Return the weighted RMS of ship minus corrected satellite, in mGal."""
        return float(np.sqrt(np.average((self.residual - correction) ** 2, weights=self.weight)))

    def sigmas_of_gain(self, old: np.ndarray, new: np.ndarray) -> float:
        """Test the relative fall in error by its scatter between squares: a normal score."""
        before, after = (
            np.bincount(self.square, self.weight * np.abs(self.residual - correction))
            for correction in (old, new)
        )
        # A square that a track only clips says little, and a dense survey's is still one square.
        trust = np.minimum(np.bincount(self.square, self.weight) / FULL_SQUARE, 1)
        gains = trust * (before - after) / (before + after + 1e-9)
        if gains.size < 3:
            return 0.0
        # Wallace's (1959) conversion of Student's t.
        score = np.sqrt((gains.size - 1) * np.log1p(gains.mean() ** 2 / (gains.var() + 1e-12)))
        return float(np.copysign(score, gains.mean()))
