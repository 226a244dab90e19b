"""SDRL's losses, honouring a mask of labelled cells (equations 3 to 5)."""

import copy
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from gravity_sr.sdrl.layers import bicubic, crop
from gravity_sr.sdrl.networks import Dual, with_relief
from gravity_sr.sdrl.settings import SCALE, Objective

SSIM_WINDOW, SSIM_MIN_CELLS = 7, 7
HUBER_MGAL = 4.0
LEAST_RANGE_MGAL = 10.0
TERMS = ("primary", "cycle", "dual", "consistency")


class Batch(NamedTuple):
    """B labelled patches of n x n 1′ cells, followed in `context` by any unlabelled ones."""

    context: Tensor
    """Satellite, mGal, (B or more, 1, m, m): the patches, and the margin that the primary needs.

    Any relief follows it, as two more channels.
    """
    residual: Tensor
    """Ship minus satellite, mGal, (B, 1, 4n, 4n). Ignored, even if NaN, where `weight` is 0."""
    weight: Tensor


def unit_scaling(satellite: Tensor) -> tuple[Tensor, Tensor]:
    """Return the floor and range, (B, 1, 1, 1) mGal, that map satellite patches into [0, 1]."""
    low, high = satellite.amin((2, 3), keepdim=True), satellite.amax((2, 3), keepdim=True)
    span = (high - low).clamp(min=LEAST_RANGE_MGAL)
    return (low + high - span) / 2, span


@cache
def _box(size: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return the matrix that sums each run of SSIM_WINDOW cells; it is quicker than convolving."""
    ones = torch.ones(size - SSIM_WINDOW + 1, size, dtype=dtype, device=device)
    return ones.triu().tril(SSIM_WINDOW - 1)


def masked_ssim(a: Tensor, b: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return each patch's SSIM (B,) and how many windows it averages (equation 4).

    Patches are (B, 1, H, W), scaled to [0, 1]. Statistics use only masked cells of uniform
    7 x 7 windows; a window needs 7 of them. With no such window the SSIM is 1.
    """
    a, b = torch.where(mask, a, 0), torch.where(mask, b, 0)
    down, across = (_box(size, a.dtype, a.device) for size in a.shape[-2:])
    moments = mask.to(a.dtype), a, b, a * a + b * b, a * b
    count, *sums = (down @ (moment[:, 0] @ across.T) for moment in moments)
    valid = count > SSIM_MIN_CELLS - 0.5
    count = count.detach().clamp(min=2)
    mean_a, mean_b, squares, product = (total / count for total in sums)
    unbiased, means = count / (count - 1), mean_a.square() + mean_b.square()
    variances = (unbiased * (squares - means)).clamp(min=0)
    covariance = unbiased * (product - mean_a * mean_b)
    luminance = (2 * mean_a * mean_b + 0.01**2) / (means + 0.01**2)
    structure = ((2 * covariance + 0.03**2) / (variances + 0.03**2)).clamp(-1, 1)
    windows = valid.sum((1, 2))
    return 1 - ((1 - luminance * structure) * valid).sum((1, 2)) / windows.clamp(min=1), windows


class Loss(nn.Module):
    """Equation 5 over a primary and its dual. Holds all that a training step updates."""

    def __init__(self, primary: nn.Module, dual: Dual, objective: Objective) -> None:
        super().__init__()
        self.primary, self.objective = primary, objective
        self.untrained = copy.deepcopy(primary).requires_grad_(False) if objective.anchor else None
        self.dual = None if objective.supervised else dual
        room = max(objective.alpha_max - objective.alpha_min, 1e-9)
        start = torch.tensor((objective.alpha - objective.alpha_min) / room)
        self.alpha_logit = nn.Parameter(start.logit(1e-4))

    @property
    def alpha(self) -> Tensor:
        """Equation 3's weight. It is linear there, so it needs bounds to stay off 0 and 1."""
        low, high = self.objective.alpha_min, self.objective.alpha_max
        return low + (high - low) * self.alpha_logit.sigmoid()

    def distance(self, a: Tensor, b: Tensor, weight: Tensor, satellite: Tensor) -> Tensor:
        """Equation 3 between patches (B, 1, H, W) in mGal, scaled by their `satellite` patch."""
        floor, span = unit_scaling(satellite)
        if self.objective.pixel == "huber":
            error = functional.smooth_l1_loss(a, b, reduction="none", beta=HUBER_MGAL)
        else:
            error = (a - b).abs() / span
        pixel = (error * weight).sum() / weight.sum().clamp(min=1e-9)
        ssim, windows = masked_ssim((a - floor) / span, (b - floor) / span, weight > 0)
        structure = ((1 - ssim) * windows).sum() / windows.sum().clamp(min=1)
        return (1 - self.alpha) * pixel + self.alpha * structure

    def forward(self, context: Tensor, residual: Tensor, weight: Tensor) -> tuple[Tensor, Tensor]:
        """Return the weighted sum, and the four TERMS (4,) unweighted. See `Batch`."""
        labelled = slice(residual.shape[0])
        context, relief = context[:, :1], context[:, 1:]
        context = context - context.mean((2, 3), keepdim=True)
        margin = (context.shape[-1] - residual.shape[-1] // SCALE) // 2
        x, base = crop(context, margin), bicubic(context, margin)
        correction = self.primary(context)
        predicted = base + with_relief(correction, relief)
        # The dual needs a dense field: between tracks it is the prediction, held fixed.
        y = torch.where(weight > 0, base[labelled] + residual, predicted[labelled].detach())
        pairs = [(predicted[labelled], y, weight, x[labelled])]
        if self.dual is not None:
            cycled, seen = self.dual(torch.cat([predicted, y])).split([x.shape[0], y.shape[0]])
            whole = torch.ones_like(x)
            pairs += [
                (cycled, x, whole, x),
                (seen, x[labelled], whole[labelled], x[labelled]),
                (cycled[labelled], seen, whole[labelled], x[labelled]),
            ]
        with torch.autocast(x.device.type, enabled=False):
            terms = [self.distance(*pair) for pair in pairs]
        weighted = [getattr(self.objective, n) * t for n, t in zip(TERMS, terms, strict=False)]
        if self.untrained is not None:
            # Seen in a mirror, it has other quirks, which the primary then unlearns.
            held = self.untrained(context[labelled].mT).mT
            strayed = functional.smooth_l1_loss(correction[labelled], held, beta=HUBER_MGAL)
            weighted.append(self.objective.anchor * strayed)
        logged = functional.pad(torch.stack(terms).detach(), (0, len(TERMS) - len(terms)))
        return torch.stack(weighted).sum(), logged
