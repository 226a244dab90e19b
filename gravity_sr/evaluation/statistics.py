"""Plain statistics of errors, as JSON values. An error is estimate minus ship, in mGal."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gravity_sr.geometry import cartesian_km

METHODS = {
    "satellite": "Satellite",
    "relief": "Satellite + relief",
    "sdrl": "Prior",
    "sslmf": "SSLMF",
    "collocation": "Collocation",
    "gravity": "Result",
}
"""Each estimate's column, and its name for readers."""

BLOCK_KM = 40.0
LEAST_BLOCKS = 5
RESAMPLES = 1000


def number(value: float) -> float | None:
    """Return a float that JSON can hold: None unless it is finite."""
    return float(value) if np.isfinite(value) else None


def methods_in(table: pd.DataFrame) -> list[str]:
    """Return the estimates for which the table holds any value."""
    return [name for name in METHODS if name in table and table[name].notna().any()]


def error_statistics(error: ArrayLike) -> dict:
    """Return the count, RMS, bias and MAE of the finite errors."""
    error = np.asarray(error, float)
    error = error[np.isfinite(error)]
    if not error.size:
        return {"readings": 0, "rms": None, "bias": None, "mae": None}
    return {
        "readings": error.size,
        "rms": float(np.sqrt(np.mean(error**2))),
        "bias": float(error.mean()),
        "mae": float(np.abs(error).mean()),
    }


def rms_ratio(error: np.ndarray, baseline: np.ndarray) -> float | None:
    """Return the RMS of `error` over that of `baseline`, where both have a value."""
    both = np.isfinite(error + baseline)
    with np.errstate(divide="ignore", invalid="ignore"):
        return number(np.sqrt(np.sum(error[both] ** 2) / np.sum(baseline[both] ** 2)))


def ratio_with_interval(table: pd.DataFrame) -> dict:
    """Return gravity's RMS error over the satellite's, with a 95% block-bootstrap interval.

    Neighbouring readings share their errors, so whole stretches are resampled (Künsch 1989),
    and stretches centred in one 40 km cube go together, whichever cruises they belong to.
    """
    errors = table[["gravity", "satellite"]].sub(table.observed, axis=0).to_numpy(float)
    position = pd.DataFrame(cartesian_km(table.lon, table.lat))
    centre = position.groupby(stretch_numbers(table)).transform("mean")
    cubes = [centre[axis] // BLOCK_KM for axis in centre]
    squares = pd.DataFrame(errors**2).groupby(cubes).sum().to_numpy()

    blocks, interval = len(squares), None
    if blocks >= LEAST_BLOCKS and squares[:, 1].all():
        rng = np.random.default_rng(0)
        sums = np.array(
            [squares[rng.integers(blocks, size=blocks)].sum(axis=0) for _ in range(RESAMPLES)]
        )
        interval = np.percentile(np.sqrt(sums[:, 0] / sums[:, 1]), [2.5, 97.5]).tolist()
    return {"ratio": rms_ratio(*errors.T), "interval": interval, "blocks": blocks}


def stretch_numbers(table: pd.DataFrame) -> np.ndarray:
    """Number the stretches of all cruises from 0, shape (readings,)."""
    return table.groupby(["cruise", "stretch"], observed=True).ngroup().to_numpy()


def calibration(table: pd.DataFrame) -> dict | None:
    """Compare gravity's errors with its stated uncertainty; None where none is stated."""
    table = table[table.uncertainty > 0]
    if table.empty:
        return None
    sigma = table.uncertainty.to_numpy(float)
    sigmas = np.abs((table.gravity - table.observed).to_numpy(float) / sigma)
    return {
        "uncertainty_rms": number(np.sqrt(np.mean(sigma**2))),
        "error_in_sigmas": number(np.sqrt(np.mean(sigmas**2))),
        "within_one_sigma": float(np.mean(sigmas <= 1)),
        "within_two_sigma": float(np.mean(sigmas <= 2)),
    }
