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
    step_a, step_b = position[a + 1] - position[a], position[b + 1] - position[b]
    normal = np.cross(step_a, step_b)
    area = np.maximum((normal**2).sum(axis=1), 1e-30)
    share_a, share_b = (
        (np.cross(position[b] - position[a], step) * normal).sum(axis=1) / area
        for step in (step_b, step_a)
    )
    along = readings.along_km.to_numpy(float)[rows]
    sine = np.sqrt(area / (step_a**2).sum(axis=1) / (step_b**2).sum(axis=1))
    keep = (sine > np.sin(np.radians(LEAST_ANGLE))) & (
        (cruise[a] != cruise[b]) | (along[b] - along[a] > LEAST_LOOP_KM)
    )
    for share in (share_a, share_b):
        keep &= (share >= -1e-3) & (share < 1 - 1e-3)
    x, y, z = (position[a] + share_a[:, None] * step_a)[keep].T
    table = {"lon": np.degrees(np.arctan2(y, x)), "lat": np.degrees(np.arctan2(z, np.hypot(x, y)))}
    for side, first, share in (("a", a[keep], share_a[keep]), ("b", b[keep], share_b[keep])):
        table[f"cruise_{side}"] = readings.cruise.iloc[rows[first]].to_numpy()
        table[f"row_{side}"] = rows[first] + share.clip(0) * (rows[first + 1] - rows[first])
    return pd.DataFrame(table)


def crossover_errors(crossovers: pd.DataFrame, values: ArrayLike) -> np.ndarray:
    """Return pass a minus pass b, for a column of the readings that gave `crossovers`."""
    values = np.asarray(values, float)
    if crossovers.empty:
        return np.zeros(0)
    a, b = np.interp(crossovers[["row_a", "row_b"]].to_numpy().T, np.arange(len(values)), values)
    return a - b
