"""The excursions of one track from the reference, and whether sea floor could cause them.

Gravity measured above the sea floor is smooth: an anomaly is at least as wide as its source is
deep, and it rises through intermediate values. Spikes are narrower, and tares begin with a jump.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from gravity_sr.ships.bins import first_rows, mean_by

BIN_KM = 0.5
NARROWEST_KM = 3.0
"""The least width of relief at half its height."""
SEARCH_KM = 150.0
GAP_KM = 10.0
LARGEST_JUMP = 0.7
"""The share of its height that relief may gain from one bin to the next."""
FOOT_SHARE = 0.1
"""An excursion ends where it has fallen to this share of its height, or to one deviation."""


@dataclass(frozen=True)
class Excursion:
    """A run of flagged readings, with its flanks. Rows count in the readings given."""

    crest: int
    height: float
    """mGal, with its sign."""
    width: float
    """km at half height."""
    possible: bool
    """Whether its shape is one that relief can have."""
    flagged: np.ndarray
    """The flagged rows that follow its curve. The others are spikes in any case."""
    whole: slice


def find_excursions(
    along_km: np.ndarray, departure: np.ndarray, flagged: np.ndarray, sigma: float
) -> Iterator[Excursion]:
    """Yield the excursions in `departure` (n,), whose usual size is `sigma` mGal."""
    member = np.unique(np.floor(along_km / BIN_KM + 1e-6), return_inverse=True)[1]
    km, starts = mean_by(member, along_km), np.r_[first_rows(member), len(member)]
    if len(km) < 3:
        return
    medians = pd.Series(departure).groupby(member).median().to_numpy()
    curve = ndimage.median_filter(medians, 3, mode="mirror")
    off_curve = np.abs(departure - np.interp(along_km, km, curve))
    noise = 1.4826 * float(np.median(mean_by(member, off_curve)))
    for (run,) in ndimage.find_objects(ndimage.label(mean_by(member, flagged) > 0)[0]):
        crest = run.start + int(np.abs(curve[run]).argmax())
        height, rows = abs(curve[crest]), np.arange(starts[run.start], starts[run.stop])
        # The median clips a sparsely sampled crest, so the allowance grows with the spacing.
        spacing = np.median(np.diff(km[max(crest - 2, 0) : crest + 3]))
        allowance = max(3 * noise, min(0.2 + spacing / 6, 0.8) * height)
        rows = rows[flagged[rows] & (off_curve[rows] < allowance)]
        if not rows.size or height < sigma:
            continue
        near = slice(*np.searchsorted(km, km[crest] + np.r_[-1, 1] * SEARCH_KM))
        shape, full_height = curve[near] / curve[crest], np.abs(departure[rows]).max()
        width, possible = _form(km[near], shape, crest - near.start, full_height / height)
        raised = (shape > max(FOOT_SHARE, sigma / height)) & (
            np.abs(km[near] - km[crest]) < 1.5 * width
        )
        first, last = near.start + np.array(_run_around(raised, crest - near.start))
        whole = slice(starts[first], starts[last + 1])
        yield Excursion(starts[crest], curve[crest], width, possible, rows, whole)


def _run_around(inside: np.ndarray, index: int) -> tuple[int, int]:
    """Return the first and last of the unbroken run of true values around an index."""
    out = np.flatnonzero(~inside)
    return out[out < index].max(initial=-1) + 1, out[out > index].min(initial=inside.size) - 1


def _form(km: np.ndarray, shape: np.ndarray, crest: int, full_height: float) -> tuple[float, bool]:
    """Return the width of a despiked `shape` that is 1 at `crest`, and if relief can have it."""
    first, last = _run_around(shape >= 0.5, crest)
    flanked = slice(max(first - 1, 0), last + 2)
    steps, jumps = np.diff(km[flanked]), np.abs(np.diff(shape[flanked]))
    sailed = steps < GAP_KM
    if not sailed.any():
        return BIN_KM, False
    flanks = int(first > 0 and sailed[0]) + int(last < shape.size - 1 and sailed[-1])
    # With one flank lost in a gap, take the relief to be symmetric.
    width = (km[last] - km[first]) * (2 if flanks == 1 else 1) + np.median(steps[sailed])
    limit = np.minimum(LARGEST_JUMP, 0.3 + steps / 4) * max(full_height, 1)
    ahead = np.interp(km + width / 8, km, shape)
    plateau = np.abs(ahead - shape)[np.abs(km - km[crest]) < width].max() > 0.75
    smooth = (jumps <= limit)[sailed].all() and not plateau
    return float(width), bool(flanks and width >= NARROWEST_KM and smooth)
