"""Shift whole lines to agree at their crossovers, and test that on the selection fold."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.ships.crossovers import crossover_errors, find_crossovers, line_corrections

LEAST_TESTS = 5
LEAST_GAIN = 0.9
"""The selection fold's crossover errors must fall to this share of what they were."""


def rms(values: np.ndarray) -> float | None:
    """Return the root mean square, or None for no values."""
    return float(np.sqrt(np.mean(np.square(values)))) if len(values) else None


def adjust_lines(
    readings: pd.DataFrame, line: np.ndarray, withheld: np.ndarray
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return each reading's correction in mGal, and the crossover errors before and after.

    `line` numbers each reading's straight run, -1 for none. Crossovers that touch a `withheld`
    reading take no part in the solution, and get figures of their own.
    """
    crossovers = find_crossovers(readings)
    before = crossover_errors(crossovers, readings.levelled - readings.satellite)
    a, b = crossovers[["row_a", "row_b"]].to_numpy(float).round().astype(int).T
    tested = withheld[a] | withheld[b]
    correction = np.zeros(len(readings))
    if not tested.all():
        fixed = np.bincount(line + 1, readings.exempt.to_numpy(float)) > 0
        fixed[0] = True
        solved = line_corrections(
            line[a[~tested]] + 1, line[b[~tested]] + 1, before[~tested], fixed
        )
        correction = solved[line + 1]
    after = before + correction[a] - correction[b]
    return correction, {
        "count": len(before),
        "rms_before": rms(before),
        "rms_after": rms(after),
        "selection_count": int(tested.sum()),
        "selection_rms_before": rms(before[tested]),
        "selection_rms_after": rms(after[tested]),
    }


def helps(figures: dict[str, Any]) -> bool:
    """Tell whether enough withheld crossovers improved by enough."""
    return figures["selection_count"] >= LEAST_TESTS and (
        figures["selection_rms_after"] < LEAST_GAIN * figures["selection_rms_before"]
    )
