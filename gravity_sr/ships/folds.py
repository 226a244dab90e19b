"""The stretches that validation leaves out, and which of them SDRL may train on.

They follow from position alone and are fixed before anything is fitted.
"""

import numpy as np
import pandas as pd

from gravity_sr.geometry import KM_PER_DEGREE, Region

STRETCH_KM = 30.0
GROUPS = 4
"""What is too slow to redo without each stretch is redone without each of this many groups."""
REPORTING_GROUP = 2


def stretches(cruise: pd.DataFrame) -> np.ndarray:
    """Number one cruise's 30 km stretches of track, or the 30 km squares of its grid; (n,)."""
    if not cruise["gridded"].iloc[0]:
        return (cruise["along_km"].to_numpy() / STRETCH_KM + 1e-7).astype(np.int64)
    lon, lat = cruise["lon"].to_numpy(), cruise["lat"].to_numpy()
    box, per_degree = Region.around(lon, lat), KM_PER_DEGREE / STRETCH_KM
    aspect = np.cos(np.radians((box.south + box.north) / 2))
    row = ((lat - box.south) * per_degree).astype(np.int64)
    column = ((box.unwrap(lon) - box.west) * aspect * per_degree).astype(np.int64)
    # No two squares of a group then touch.
    return row * (GROUPS * (column.max() + 1) + 2) + column


def folds(stretch: np.ndarray) -> np.ndarray:
    """Return "training", or "reporting" for the group that no network trains on; (n,)."""
    return np.where(stretch % GROUPS == REPORTING_GROUP, "reporting", "training").astype(object)
