"""Where tracks cross, and where they run straight."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from gravity_sr.geometry import cartesian_km

SEGMENT_KM = 1.0
GAP_KM = 12.0
"""No value is interpolated across a longer gap between readings."""
LEAST_ANGLE = 15.0
"""Degrees. Tracks closer to parallel than this have no well-placed crossing."""
LEAST_LOOP_KM = 8.0
TURN_DEGREES = 25.0


def number_lines(position: np.ndarray, cruise: np.ndarray) -> np.ndarray:
    """Number the straight runs among positions (n, 2 or 3) that are a km or more apart."""
    steps = np.diff(position, axis=0, prepend=position[:1])
    starts = np.diff(cruise, prepend=-1) != 0
    straight = np.cos(np.radians(TURN_DEGREES))
    course = np.zeros(position.shape[1])
    for row, step in enumerate(steps):
        if starts[row]:
            course = course * 0
        elif step @ course < straight * np.sqrt((step @ step) * (course @ course)) and (
            step @ step > 0.25
        ):
            starts[row], course = True, step
        else:
            course = 0.9 * course + step
    return starts.cumsum() - 1


def _vertices(readings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Thin the tracks to about SEGMENT_KM. Return the rows kept, their positions and cruises."""
    cruise = pd.factorize(readings.cruise)[0]
    along = readings.along_km.to_numpy(float)
    new = (np.diff(cruise) != 0) | (np.diff(np.floor(along / SEGMENT_KM + 1e-6)) != 0)
    ends = (np.diff(cruise) != 0) | (np.diff(along) > GAP_KM)
    rows = np.flatnonzero(
        (np.r_[True, new] | np.r_[ends, True])[: len(along)] & ~readings.gridded.to_numpy(bool)
    )
    position = cartesian_km(readings.lon.to_numpy()[rows], readings.lat.to_numpy()[rows])
    return rows, position, cruise[rows]


def _close_segments(position: np.ndarray, cruise: np.ndarray) -> np.ndarray:
    """Return the pairs of segments (m, 2), named by their first vertex, that could cross."""
    step = np.diff(position, axis=0)
    length = np.linalg.norm(step, axis=1)
    pieces = np.where((np.diff(cruise) == 0) & (length < GAP_KM), np.ceil(length / SEGMENT_KM), 0)
    segment = np.repeat(np.arange(len(step)), pieces.astype(int))
    share = (np.arange(len(segment)) - (pieces.cumsum() - pieces)[segment] + 0.5) / pieces[segment]
    middles = position[segment] + share[:, None] * step[segment]
    pairs = segment[KDTree(middles).query_pairs(SEGMENT_KM * 1.001, output_type="ndarray")]
    return np.unique(pairs[pairs[:, 1] - pairs[:, 0] > 1], axis=0)


def find_crossovers(readings: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each place where a track crosses itself or another.

    Columns: lon, lat, cruise_a, cruise_b, and row_a and row_b, the fractional positions in
    `readings` of the two passes. Every row given takes part, whatever its flag.
    """
    rows, position, cruise = _vertices(readings)
    a, b = _close_segments(position, cruise).T
    shares, sine = _meeting(position[np.array([[a, a + 1], [b, b + 1]])])
    along = readings.along_km.to_numpy(float)[rows]
    keep = (sine > np.sin(np.radians(LEAST_ANGLE))) & (
        (cruise[a] != cruise[b]) | (along[b] - along[a] > LEAST_LOOP_KM)
    )
    keep &= ((shares >= -1e-3) & (shares < 1 - 1e-3)).all(axis=0)
    ends = rows[np.array([[a, a + 1], [b, b + 1]])[..., keep]]
    (x, y, z), passes = _narrowed(readings.lon.to_numpy(), readings.lat.to_numpy(), ends)
    table = {"lon": np.degrees(np.arctan2(y, x)), "lat": np.degrees(np.arctan2(z, np.hypot(x, y)))}
    for side, first, row in zip("ab", ends[:, 0], passes, strict=True):
        table |= {f"cruise_{side}": readings.cruise.iloc[first].to_numpy(), f"row_{side}": row}
    return pd.DataFrame(table)


def _meeting(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where two segments' lines meet, as shares (2, m) of each, and their angle's sine.

    `ends` is (2 segments, 2 ends, m, 3) in km.
    """
    steps = ends[:, 1] - ends[:, 0]
    normal = np.cross(*steps)
    area = np.maximum((normal**2).sum(axis=1), 1e-30)
    shares = (np.cross(ends[1, 0] - ends[0, 0], steps[::-1]) * normal).sum(axis=2) / area
    return shares, np.sqrt(area / np.maximum((steps**2).sum(axis=2).prod(axis=0), 1e-24))


def _narrowed(lon: np.ndarray, lat: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Halve thinned segments, given as rows (2 passes, 2 ends, m), down to single steps.

    Return each crossing's position (3, m) and fractional rows (2, m) on the tracks as sailed.
    """
    while True:
        first, last = ends[:, 0], ends[:, 1]
        middle = (first + last) // 2
        halves = np.array([[first, np.maximum(middle, first + 1)], [middle, last]])
        tried = np.array([[halves[i, :, 0], halves[j, :, 1]] for i in (0, 1) for j in (0, 1)])
        found = [_nearest(cartesian_km(lon[rows], lat[rows])) for rows in tried]
        shares, places, apart = map(np.array, zip(*found, strict=True))
        best, each = apart.argmin(axis=0), np.arange(ends.shape[-1])
        ends = np.moveaxis(tried[best, :, :, each], 0, -1)
        if (ends[:, 1] - ends[:, 0] == 1).all():
            return places[best, each].T, ends[:, 0] + shares[best, :, each].T


def _nearest(ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `_meeting`'s shares held to the segments, the first's point there, and km apart."""
    shares = _meeting(ends)[0].clip(0, 1)
    a, b = ends[:, 0] + shares[..., None] * (ends[:, 1] - ends[:, 0])
    return shares, a, np.linalg.norm(a - b, axis=1)


def crossover_errors(crossovers: pd.DataFrame, values: ArrayLike) -> np.ndarray:
    """Return pass a minus pass b, for a column of the readings that gave `crossovers`."""
    values = np.asarray(values, float)
    if crossovers.empty:
        return np.zeros(0)
    a, b = np.interp(crossovers[["row_a", "row_b"]].to_numpy().T, np.arange(len(values)), values)
    return a - b
