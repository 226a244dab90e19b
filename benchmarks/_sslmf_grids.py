"""What the image and spectrogram experiments share: the networks and their scores."""

import time
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from skimage.metrics import structural_similarity

from benchmarks._mfdnn import Mfdnn
from gravity_sr.sslmf import SSLMF, Architecture, Schedule

CONVOLUTIONAL = replace(Architecture.for_grids((8, 16, 32, 16, 8)), linear_widths=(4, 4))
"""The paper's five layers at an eighth of their width, to suit a CPU."""

DENSE = Architecture(widths=(32, 32, 32), activation="silu", residual=True)
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Picture:
    """Grids (rows, columns) within about 0..1. `truth` may be read only where `known`."""

    low: np.ndarray
    medium: np.ndarray
    truth: np.ndarray
    known: np.ndarray
    validation: np.ndarray

    @property
    def x(self) -> np.ndarray:
        """Row and column, shape (rows, columns, 2)."""
        return np.moveaxis(np.indices(self.truth.shape, float), 0, -1)

    @property
    def high(self) -> np.ndarray:
        """The labels, NaN where hidden."""
        return np.where(self.known, self.truth, np.nan)

    def standardised(self) -> tuple[torch.Tensor, float, float]:
        """Return (4, rows, columns) for a rival, and the level and spread that were taken out.

        They are low, medium, the labels that SSLMF trains on (0 elsewhere), and their mask.
        """
        level, spread = float(self.medium.mean()), float(self.medium.std())
        low, medium, high = (np.array([self.low, self.medium, self.high]) - level) / spread
        labelled = self.known & ~self.validation
        grids = np.array([low, medium, np.where(labelled, high, 0), labelled], np.float32)
        return torch.from_numpy(grids), level, spread

    def score(self, estimate: np.ndarray) -> dict[str, float]:
        """Return PSNR in dB on the hidden cells, and SSIM with the known cells put back."""
        filled = np.where(self.known, self.truth, estimate.reshape(self.truth.shape).clip(0, 1))
        return {
            "psnr": float(-10 * np.log10(np.square(filled - self.truth)[~self.known].mean())),
            "ssim": float(structural_similarity(filled, self.truth, data_range=1)),
        }


def sslmf_scores(
    picture: Picture, shape: Architecture, steps: int, rate: float, seed: int
) -> tuple[dict[str, float], dict[str, float]]:
    """Score SSLMF on the labels alone, then with pseudo-labels; add the CPU seconds so far."""
    grids = picture.x, picture.low, picture.medium, picture.high, picture.validation
    if not shape.convolutional:
        grids = tuple(grid.reshape(-1, *grid.shape[2:]) for grid in grids)
    batch = 4096 if shape.convolutional else 1024
    schedule = Schedule(steps, rate, 0, steps // 8, rate / 4, patience=1, batch=batch)
    model, scores, seconds = SSLMF(shape, seed=seed), [], 0.0
    for resume in False, True:
        model.schedule = replace(schedule, steps=0, rounds=3) if resume else schedule
        start = time.process_time()
        model.fit(*grids, resume=resume)
        seconds += time.process_time() - start
        scores.append(picture.score(model.predict(*grids[:3])) | {"cpu_seconds": seconds})
    return scores[0], scores[1]


def mfdnn_score(picture: Picture, window: int, steps: int, rate: float, seed: int) -> dict:
    """Score MFDNN given the position and both lower fidelities in a square of `window` cells."""
    squares = [
        sliding_window_view(np.pad(grid, window // 2, "reflect"), (window, window))
        for grid in (picture.low, picture.medium)
    ]
    count, known = picture.truth.size, picture.known.ravel()
    inputs = np.hstack([part.reshape(count, -1) for part in (picture.x, *squares)], dtype="f4")
    baseline = Mfdnn(DENSE.widths, DENSE.activation, 1e-5, 0.25, steps, rate)
    labels = picture.high.ravel()[None, known]
    return picture.score(baseline.estimate(inputs[None, known], labels, inputs[None], 2, seed))


def network_scores(picture: Picture, steps: int, rate: float, seed: int) -> dict[str, dict]:
    """Score each network. The fully connected ones take more of their much cheaper steps."""
    scores = {}
    for name, shape, length in ("sslmf", CONVOLUTIONAL, steps), ("sslmf_dense", DENSE, 2 * steps):
        before, after = sslmf_scores(picture, shape, length, rate, seed)
        scores |= {name: after, f"{name}_labels_only": before}
    for name, window in ("mfdnn", 1), ("mfdnn_5x5", 5):
        scores[name] = mfdnn_score(picture, window, 4 * steps, rate, seed)
    return scores
