"""Every cruise's offset and drift, solved together with the signal and the crossings.

It is generalised least squares on ship minus satellite. Passes over one place share its signal,
so a crossing ties two levels together, and rough sea floor says little about either. A drift is a
random walk along the track, as large as the evidence for it: a steady meter gets none.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import splu

from gravity_sr.geometry import cartesian_km
from gravity_sr.ships.bins import bin_numbers, first_rows, mean_by
from gravity_sr.ships.filters import detrended
from gravity_sr.ships.whitening import SAMPLE_KM, whitening

STEPS_MGAL = np.geomspace(0.1, 30, 60)
"""The sizes that are tried for a drift's step from knot to knot."""
STEADY_MGAL = 1e-3
LEAST_LOG_RATIO = 3.0
"""The log-likelihood by which a drift must beat a steady meter."""
ROUNDS = 3
WIDEST_MGAL = 1e4


def levels(readings: pd.DataFrame, use: np.ndarray) -> pd.DataFrame:
    """Return `level` (offset plus drift) and `level_error` for every reading, in mGal.

    Only those in `use` (n,) have any part in it. A cruise with none of them gets NaN, unless its
    level is known. `readings` has the columns of `ships.table`.
    """
    cruise = pd.factorize(readings["cruise"])[0]
    known = readings["known_offset"].to_numpy(float)
    result = pd.DataFrame({"level": known, "level_error": 0 * known}, readings.index)
    free = np.isnan(known) & (np.bincount(cruise, use) > 0)[cruise]
    if not free.any():
        return result
    basis, owner = _basis(readings, cruise, free)
    given, misfit = (
        readings[use],
        readings["corrected"] - readings["satellite"] - np.nan_to_num(known),
    )
    member = bin_numbers(given, SAMPLE_KM)
    samples = pd.DataFrame(
        {
            "cruise": cruise[use][first_rows(member)],
            "along_km": mean_by(member, given["along_km"]),
            "misfit": mean_by(member, misfit[use]),
            "noise": mean_by(member, given["noise"]),
            "curvature": mean_by(member, given["curvature"]),
        }
    )
    samples["departure"] = np.concatenate(
        [
            detrended(
                part["along_km"].to_numpy(), part["misfit"].to_numpy(), np.ones(len(part), bool)
            )
            for _, part in samples.groupby("cruise", sort=False)
        ]
    )
    whiten = whitening(samples, mean_by(member, cartesian_km(given["lon"], given["lat"])))
    count = np.bincount(member)
    average = sparse.csr_array((1 / count[member], (member, np.arange(len(member)))))
    sampled = average @ basis[use]
    design = whiten @ sampled
    normal, pull = (design.T @ design).tocsr(), design.T @ (whiten @ samples["misfit"].to_numpy())
    knots, errors = _solve(normal, pull, owner, sampled.sum(axis=0))
    result.loc[free, "level"] = (basis @ knots)[free]
    result.loc[free, "level_error"] = (basis @ errors)[free]
    return result.round(4)


def _basis(
    readings: pd.DataFrame, cruise: np.ndarray, free: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return the linear interpolation from knots to the `free` readings, and each knot's cruise.

    A cruise without drift, whose `drift_km` is infinite, has one knot.
    """
    position = np.where(free, readings["along_km"] / readings["drift_km"], 0)
    last = np.ceil(pd.Series(position).groupby(cruise).max().to_numpy()).astype(int)
    counts = (last + 1) * (np.bincount(cruise, free) > 0)
    rows, before = np.flatnonzero(free), np.floor(position[free])
    first, share = (counts.cumsum() - counts)[cruise[free]], position[free] - before
    columns = np.r_[first + before, first + np.ceil(position[free])].astype(int)
    entries = np.r_[1 - share, share], (np.r_[rows, rows], columns)
    return sparse.csr_array(entries, (len(free), counts.sum())), np.arange(len(last)).repeat(counts)


def _solve(
    normal: sparse.csr_array, pull: np.ndarray, owner: np.ndarray, sailed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each knot's level, and the standard error of its cruise's mean level."""
    cruises = np.split(np.arange(len(owner)), np.flatnonzero(np.diff(owner)) + 1)
    within = np.flatnonzero(np.diff(owner) == 0)
    identity = sparse.eye_array(len(owner), format="csr")
    steps, size = identity[within + 1] - identity[within], np.ones(len(owner))
    for done in range(ROUNDS + 1):
        prior = steps.T @ sparse.diags_array(size[within] ** -2.0) @ steps
        factor = splu((normal + prior + identity / WIDEST_MGAL**2 / len(owner)).tocsc())
        knots = factor.solve(pull)
        for own in cruises if done < ROUNDS else ():
            block = normal[own][:, own].toarray()
            size[own] = _step(block, pull[own] - normal[own] @ knots + block @ knots[own])
    errors = np.zeros(len(owner))
    for own in cruises:
        mean = np.zeros(len(owner))
        mean[own] = sailed[own] / sailed[own].sum()
        errors[own] = np.sqrt(mean @ factor.solve(mean))
    return knots, errors


def _step(normal: np.ndarray, pull: np.ndarray) -> float:
    """Return the likeliest step of one cruise's drift in mGal, given the others' levels."""
    # Summed from each knot on, the unknowns become the offset and then the steps.
    normal, pull = np.flip(np.flip(normal).cumsum(0).cumsum(1)), pull[::-1].cumsum()[::-1]
    offset = normal[1:, 0] / normal[0, 0]
    precision, modes = np.linalg.eigh(normal[1:, 1:] - np.outer(offset, normal[0, 1:]))
    shown, variance = (pull[1:] - offset * pull[0]) @ modes, STEPS_MGAL[:, None] ** 2
    gain = 1 + variance * precision.clip(0)
    log_ratio = (variance * shown**2 / gain - np.log(gain)).sum(axis=1) / 2
    return STEPS_MGAL[log_ratio.argmax()] if log_ratio.max() > LEAST_LOG_RATIO else STEADY_MGAL
