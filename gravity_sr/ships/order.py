"""Put readings in the order sailed, or recognise that they have none."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gravity_sr.geometry import cartesian_km


def in_track_order(readings: pd.DataFrame) -> pd.DataFrame | None:
    """Return readings (lon, lat, time) in the order sailed, or None for scattered points.

    The file's order stands if it traces a track. A table that was sorted by another column is
    put back by its times.
    """
    if readings["time"].notna().all() and not readings["time"].is_monotonic_increasing:
        by_time = readings.sort_values("time", kind="stable", ignore_index=True)
        if _steps_km(by_time).sum() < 0.5 * _steps_km(readings).sum():
            readings = by_time
    return readings if _traces_track(readings) else None


def _steps_km(readings: pd.DataFrame) -> np.ndarray:
    return np.linalg.norm(np.diff(cartesian_km(readings["lon"], readings["lat"]), axis=0), axis=1)


def _traces_track(readings: pd.DataFrame) -> bool:
    """Tell whether the next reading is usually about as near as the nearest one."""
    steps = _steps_km(readings)
    steps = steps[steps > 0]
    if steps.size < 10 or np.median(steps) < 2:
        return True
    places = np.unique(cartesian_km(readings["lon"], readings["lat"]), axis=0)
    nearest = KDTree(places).query(places[:: places.shape[0] // 2000 + 1], 2)[0][:, 1]
    return bool(np.median(steps) < 5 * np.median(nearest))
