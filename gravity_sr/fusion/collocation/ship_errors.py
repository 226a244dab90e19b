"""The shapes from which a cruise's error is summed, as functions of the distance sailed."""

from functools import cache

import numpy as np

ERRORS = (
    "white",
    "1 km filter",
    "1.5 km filter",
    "2.2 km filter",
    "4 km",
    "25 km",
    "150 km",
    "line",
)
WHITE, FAST, SLOW = 0, slice(1, 6), slice(6, 8)
LINE = ERRORS.index("line")
LAG_KM = 0.125
LAGS = 10_000


@cache
def error_table() -> np.ndarray:
    """Return each error's correlation at every LAG_KM sailed, shape (errors, 2 * LAGS).

    The first half is for samples on different lines, the second for samples on one line. White
    noise is left at zero, since it belongs to the diagonal alone.
    """
    lag = np.tile(np.arange(LAGS) * LAG_KM, 2)
    return np.stack(
        [
            np.zeros_like(lag),
            *(np.exp(-0.5 * np.minimum(lag / width, 8) ** 2) for width in (1, 1.5, 2.2)),
            *(np.exp(-np.minimum(lag / length, 30)) for length in (4, 25, 150)),
            np.repeat([0.0, 1.0], LAGS),
        ],
        dtype=np.float32,
    )
