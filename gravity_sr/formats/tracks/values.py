"""Stored anomalies that are not readings: codes for "missing", and zeros in place of them."""

from collections.abc import Iterable

import numpy as np

from gravity_sr.formats.base import DEEPEST_M, NoGravityError, is_fill

LEAST_ZEROS, LEAST_ZEROS_AFTER_JUMP = 10, 3


def in_mgal(
    source: str, stored: np.ndarray, scale: float, codes: Iterable[float | None]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return mGal, with NaN for these and the usual codes for "missing", and notes on those."""
    stored = stored.copy()
    for named in codes:
        if named is not None:
            stored[np.isclose(stored, named, rtol=1e-7, atol=0)] = np.nan
    known, notes = stored[np.isfinite(stored)], []
    for code in np.unique(known[is_fill(known)]):
        if abs(code * scale) >= 999 or _stands_apart(known * scale, known == code):
            count = np.count_nonzero(known == code)
            notes.append(f"{code:g} was taken to mean missing ({count:,} times)")
            stored[stored == code] = np.nan
    faa = stored * scale
    known = faa[np.isfinite(faa)]
    if known.size and 970_000 < np.median(known) < 990_000:
        raise NoGravityError(
            f"{source}: no gravity anomaly: it holds observed gravity (about "
            f"{np.median(known):,.0f} mGal), from which normal gravity has not been taken"
        )
    return faa, tuple(notes)


def water_depths(stored: np.ndarray, metres: float | None = None) -> np.ndarray | None:
    """Return soundings of either sign as metres below the sea, NaN for codes; None if all are."""
    depth = stored * (metres or 1)
    known = (np.abs(depth) < DEEPEST_M) & (depth != 0)
    nines = np.flatnonzero(known & (np.abs(stored) >= 9999))
    known[nines] = ~is_fill(stored[nines])
    if not known.any():
        return None
    depth = depth if 2 * np.count_nonzero(depth[known] > 0) >= known.sum() else -depth
    return np.where(known & (depth > 0), depth, np.nan)


def _stands_apart(mgal: np.ndarray, chosen: np.ndarray) -> bool:
    """Tell whether a value such as -99 is always jumped to, as a code is and the field is not."""
    jumps = np.abs(np.diff(mgal))
    into = np.diff(chosen)
    if np.count_nonzero(chosen) < 3 or not into.any() or into.all():
        return False
    return bool(np.percentile(jumps[into], 10) > max(20, 5 * np.percentile(jumps[~into], 90)))


def false_zeros(mgal: np.ndarray) -> np.ndarray:
    """Tell which readings along a track are zeros that stand for no reading.

    A real field also rests at zero, if rounded or sampled finely, but no longer than at other
    values, and it does not jump there.
    """
    zero = mgal == 0
    if np.count_nonzero(zero) < LEAST_ZEROS_AFTER_JUMP:
        return np.zeros(len(mgal), bool)
    starts = np.flatnonzero(np.r_[True, np.diff(mgal) != 0])
    lengths, levels = np.diff(starts, append=len(mgal)), mgal[starts]
    others = levels != 0
    if not others.any():
        return zero & (len(mgal) >= LEAST_ZEROS)
    steps = np.abs(np.diff(levels[others]))
    jump = max(5.0, 3 * np.percentile(steps, 90)) if steps.size else 5.0
    nearest = np.fmin(np.abs(np.r_[np.nan, levels[:-1]]), np.abs(np.r_[levels[1:], np.nan]))
    jumped = ~others & (nearest > jump)
    long = lengths >= max(LEAST_ZEROS, 3 * np.percentile(lengths[others], 99))
    # GMT writes 0 for each absent value, so zeros may also lie one by one between the readings.
    if np.count_nonzero(jumped) >= LEAST_ZEROS and zero.mean() > 0.2:
        return zero
    return np.repeat(~others & (long | (jumped & (lengths >= LEAST_ZEROS_AFTER_JUMP))), lengths)
