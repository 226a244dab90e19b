"""Tell the flagged relief in a survey grid from its spikes and steps."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gravity_sr.ships.excursions import LARGEST_JUMP


def relief_in_grid(position: np.ndarray, departure: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Tell which flagged nodes of a survey grid belong to relief. `position` is (n, 3) km."""
    relief, nodes = np.zeros(flagged.shape, bool), np.flatnonzero(flagged)
    if flagged.size < 9 or not nodes.size:
        return relief
    around = KDTree(position).query(position[nodes], 9)[1]
    local = np.median(departure[around], axis=1)
    on_surface = np.abs(departure[nodes] - local) < 0.4 * np.abs(local)
    nodes, around = nodes[on_surface], around[on_surface]
    sources, targets = np.repeat(nodes, 9), around.ravel()
    links = coo_array((flagged[targets], (sources, targets)), shape=(flagged.size,) * 2)
    links.eliminate_zeros()
    body = connected_components(links, directed=False)[1][nodes]
    nearest = around[:, :5]
    jump = np.abs(departure[nearest] - departure[nodes, None])
    # A lone spike beside a node says nothing about the body that the node belongs to.
    jump[flagged[nearest] & ~np.isin(nearest, nodes)] = 0
    bodies = pd.DataFrame({"jump": jump.max(axis=1), "height": np.abs(departure[nodes])})
    largest = bodies.groupby(body).transform("max")
    relief[nodes] = largest["jump"] < LARGEST_JUMP * largest["height"]
    return relief
