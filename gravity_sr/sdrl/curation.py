"""Screen training patches by SSIM and RMSE between ship and satellite (SDRL, section 4.1)."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gravity_sr.sdrl.layers import bicubic, crop
from gravity_sr.sdrl.losses import masked_ssim, unit_scaling
from gravity_sr.sdrl.patchset import TRAINING, UNLABELLED, PatchSet
from gravity_sr.sdrl.settings import MARGIN, Curation

LEAST_LABELS_PER_SIDE = 1.0
"""A labelled patch of n x n 1′ cells needs n labelled 15″ cells."""


def agreement(data: PatchSet, patches: np.ndarray) -> np.ndarray:
    """Return SSIM and RMSE, (B, 2), on patches (B, 4) of one size scaled to [0, 1].

    SSIM is NaN where the labels are too scattered to fill any window.
    """
    context = torch.from_numpy(data.context(patches)[:, :1])
    residual, weight = map(torch.from_numpy, data.labels(patches))
    floor, span = unit_scaling(crop(context, MARGIN))
    satellite, mask = (bicubic(context, MARGIN) - floor) / span, weight > 0
    ssim, windows = masked_ssim(satellite, satellite + residual / span, mask)
    rmse = ((residual / span).square().sum((1, 2, 3)) / mask.sum((1, 2, 3))).sqrt()
    return torch.stack([ssim.where(windows > 0, torch.nan), rmse], 1).numpy()


def verdicts(ssim: np.ndarray, rmse: np.ndarray, limits: Curation) -> np.ndarray:
    """Return "kept", or the first limit that each patch breaks."""
    return np.select(
        [np.isnan(rmse), rmse >= limits.rmse_max, ssim < limits.ssim_min, ssim > limits.ssim_max],
        ["too few labels", "RMSE too high", "SSIM too low", "SSIM too high"],
        "kept",
    )


def curate(data: PatchSet, limits: Curation) -> tuple[PatchSet, pd.DataFrame]:
    """Return the set without rejected training patches, and each one's ssim, rmse and verdict.

    Validation patches are never screened. Unlabelled patches that turn out to hold labels go.
    """
    role = data.canvas_role[data.patch[:, 0]]
    count = np.array([data.labels_in(patch)[0].size for patch in data.patch], int)
    sides, candidate = data.patch[:, 3], (role == TRAINING) & (count > 0)
    scores = np.full((role.size, 2), np.nan)
    for side in np.unique(sides):
        chosen = np.flatnonzero(
            candidate & (sides == side) & (count >= LEAST_LABELS_PER_SIDE * side)
        )
        for start in range(0, chosen.size, 16):
            batch = chosen[start : start + 16]
            scores[batch] = agreement(data, data.patch[batch])
    table = pd.DataFrame(scores, columns=["ssim", "rmse"])
    table["verdict"] = verdicts(scores[:, 0], scores[:, 1], limits)
    keep = np.select(
        [role == TRAINING, role == UNLABELLED], [table["verdict"] == "kept", count == 0], count > 0
    )
    return replace(data, patch=data.patch[keep]), table[candidate]
