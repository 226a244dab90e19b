"""Training data as plain arrays: canvases, the labels on them, and patches cut from them.

A canvas is the satellite field around one 1° block of ocean, resampled to cells of one
arc-minute of latitude (1.85 km) in both directions, so that turning it is physically valid.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from gravity_sr.sdrl.settings import MARGIN, RASTER, RASTER_MARGIN, SCALE

TRAINING, VALIDATION, UNLABELLED = 0, 1, 2


@dataclass(frozen=True)
class PatchSet:
    """C canvases with L labels and P patches."""

    canvas: np.ndarray
    """(C, m, m) mGal, south to north and west to east."""
    label_cell: np.ndarray
    """(L,) increasing flat indices into the canvases upsampled to (C, 4m, 4m)."""
    label_residual: np.ndarray
    """(L,) ship minus satellite, mGal."""
    label_weight: np.ndarray
    canvas_role: np.ndarray
    """(C,) TRAINING, VALIDATION or UNLABELLED."""
    patch: np.ndarray
    """(P, 4) canvas, first row, first column and side, in 1′ cells."""
    relief: np.ndarray | None = None
    """(C, 2, m, m) with bathymetry: its term in mGal, and the share of a correction in that."""

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """Concatenate sets whose canvases have one size."""
        firsts = np.cumsum([0, *(len(part.canvas) for part in parts)])
        cells = (SCALE * parts[0].canvas.shape[-1]) ** 2
        arrays = {name: [getattr(part, name) for part in parts] for name in parts[0]._arrays()}
        for index, part in enumerate(parts):
            arrays["label_cell"][index] = part.label_cell + firsts[index] * cells
            arrays["patch"][index] = part.patch + np.array([firsts[index], 0, 0, 0])
        return cls(**{name: np.concatenate(values) for name, values in arrays.items()})

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        return cls(**load_file(path))

    def save(self, path: Path) -> None:
        """Write one safetensors file."""
        save_file({name: np.ascontiguousarray(v) for name, v in self._arrays().items()}, path)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {name: values for name, values in vars(self).items() if values is not None}

    def patches(self, role: int, side: int) -> np.ndarray:
        """Return the rows of `patch` with that role and side."""
        return self.patch[(self.canvas_role[self.patch[:, 0]] == role) & (self.patch[:, 3] == side)]

    def centres(self, canvases: np.ndarray) -> np.ndarray:
        """Return a patch (C, 4) in the middle of each canvas (C,), for the U-Net's raster."""
        side = RASTER - 2 * RASTER_MARGIN
        first = (self.canvas.shape[-1] - side) // 2
        return np.c_[canvases, np.tile([first, first, side], (len(canvases), 1))]

    def places(self, index: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, ...]:
        """Return the canvas, and the 15″ row and column on it, of labels."""
        size = SCALE * self.canvas.shape[-1]
        return np.unravel_index(self.label_cell[index], (len(self.canvas), size, size))

    def trusted(self) -> Self:
        """Return the set with only the labels in its training patches, which curation has kept."""
        inside = np.zeros(self.canvas.shape, bool)
        for c, i, j, n in self.patch[self.canvas_role[self.patch[:, 0]] == TRAINING]:
            inside[c, i : i + n, j : j + n] = True
        canvas, row, column = self.places()
        kept = inside[canvas, row // SCALE, column // SCALE]
        return replace(
            self,
            label_cell=self.label_cell[kept],
            label_residual=self.label_residual[kept],
            label_weight=self.label_weight[kept],
        )

    def context(self, patches: np.ndarray, margin: int = MARGIN) -> np.ndarray:
        """Return the satellite in and around patches (B, 4): (B, 1, n + 2 margin, n + 2 margin).

        Any `relief` follows it, as two more channels.
        """
        cuts = [
            np.s_[c, :, i - margin : i + n + margin, j - margin : j + n + margin]
            for c, i, j, n in patches
        ]
        layers = [self.canvas[:, None]] + ([] if self.relief is None else [self.relief])
        return np.hstack([np.stack([layer[cut] for cut in cuts]) for layer in layers])

    def labels_in(self, patch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the index, and the 15″ row and column within the patch, of each of its labels."""
        canvas, top, left, side = patch * [1, SCALE, SCALE, SCALE]
        size = SCALE * self.canvas.shape[-1]
        first = (canvas * size + top) * size + left
        start, stop = np.searchsorted(self.label_cell, [first, first + side * size])
        row, column = np.divmod(self.label_cell[start:stop] - first, size)
        inside = np.flatnonzero(column < side)
        return start + inside, row[inside], column[inside]

    def labels(self, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return residual and weight, each (B, 1, 4n, 4n), and 0 where there is no label."""
        side = SCALE * patches[0, 3]
        residual, weight = np.zeros((2, len(patches), 1, side, side), np.float32)
        for k, patch in enumerate(patches):
            index, row, column = self.labels_in(patch)
            residual[k, 0, row, column] = self.label_residual[index]
            weight[k, 0, row, column] = self.label_weight[index]
        return residual, weight
