"""Errors, size limits and codes for "missing" that all readers share."""

import numpy as np

from gravity_sr.errors import GravityError

MAX_TEXT_BYTES = 4_000_000_000
"""A text file. Five million MGD77 records take 0.6 GB."""

MAX_UNPACKED_BYTES = 20_000_000_000
MAX_MEMBERS = 100_000

MAX_GRID_CELLS = 10_000_000_000
"""The globe has 0.2 billion cells at 1′ and 3.7 billion at 15″."""

MAX_READINGS = 100_000_000
"""Records or cells of a binary ship file, which is loaded whole."""

DEEPEST_M = 11_500

_NINES = [float("9" * whole + "." + "9" * part) for whole in range(2, 10) for part in range(5)]
_FILLS = np.array([*_NINES, 32767, 32768, 32000], np.float32)


class NoGravityError(GravityError):
    """A sound file that holds no free-air anomaly."""


def is_fill(values: np.ndarray) -> np.ndarray:
    """Tell which values are a usual code for "missing": all nines, an int16 limit, or huge."""
    size = np.minimum(np.abs(values), 1e30).astype(np.float32)
    return np.isin(size, _FILLS) | (size > 1e20)


def check_size(source: str, count: int, limit: int, what: str) -> None:
    """Refuse a file that is past a limit."""
    if count > limit:
        raise GravityError(
            f"{source}: {count:,} {what} is over the limit of {limit:,}; cut it into parts"
        )
