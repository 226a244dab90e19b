"""Which readings train, which choose between models, and which only score.

Folds follow from position alone and are fixed before anything is fitted.
"""

import numpy as np

from gravity_sr.geometry import KM_PER_DEGREE, Region

STRETCH_KM = 30.0
CYCLE = np.array(["training"] * 8, object)
CYCLE[2], CYCLE[6] = "selection", "reporting"


def track_folds(along_km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each reading's stretch number and fold, both (n,). Folds repeat every 240 km."""
    stretch = (along_km // STRETCH_KM).astype(np.int64)
    return stretch, CYCLE[stretch % CYCLE.size]


def grid_folds(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the square and fold of each node of a survey grid, both (n,)."""
    box = Region.around(lon, lat)
    per_degree = KM_PER_DEGREE / STRETCH_KM
    aspect = np.cos(np.radians((box.south + box.north) / 2))
    row = ((lat - box.south) * per_degree).astype(np.int64)
    column = ((box.unwrap(lon) - box.west) * aspect * per_degree).astype(np.int64)
    return row * (column.max() + 1) + column, CYCLE[(column + 3 * row) % CYCLE.size]
