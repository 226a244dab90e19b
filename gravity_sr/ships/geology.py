"""Tell flagged relief, such as the crest of a seamount, from spikes and steps.

Gravity measured above the seafloor is smooth: an anomaly is at least as wide as its source is
deep, and it rises through intermediate values. Blunders are narrower, or begin with a jump.
"""

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

NARROWEST_KM, WIDEST_KM = 3.0, 80.0
"""Limits on the width of relief at half its height."""

DESPIKE_KM = 1.5
GAP_KM = 10.0
LARGEST_JUMP = 0.7
"""The share of its height that relief may gain from one reading to the next."""


def relief_on_track(along_km: np.ndarray, departure: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Tell which flagged readings (n,) belong to relief. `departure` is from the reference."""
    relief = np.zeros(flagged.shape, bool)
    if flagged.size < 3 or not flagged.any():
        return relief
    steps = np.diff(along_km)
    spacing = max(float(np.median(steps)), 0.005)
    half = max(round(DESPIKE_KM / spacing / 2), 1)
    smooth = ndimage.median_filter(departure, 2 * half + 1, mode="mirror")
    noise = 1.4826 * float(np.median(np.abs(departure - smooth)))
    for (run,) in ndimage.find_objects(ndimage.label(flagged)[0]):
        crest = run.start + int(np.abs(smooth[run]).argmax())
        height = abs(smooth[crest])
        nearby = slice(*np.searchsorted(along_km, along_km[crest] + np.r_[-1, 1] * WIDEST_KM))
        # The median clips a sparsely sampled crest, so the allowance grows with the spacing.
        allowance = max(3 * noise, min(0.2 + spacing / 6, 0.8) * height)
        on_curve = np.abs(departure[run] - smooth[run]) < allowance
        if on_curve.any() and _is_relief(
            along_km[nearby],
            smooth[nearby] / smooth[crest],
            crest - nearby.start,
            np.abs(departure[run][on_curve]).max() / height,
        ):
            relief[run] = on_curve
    return relief


def _is_relief(along_km: np.ndarray, shape: np.ndarray, crest: int, full_height: float) -> bool:
    """Judge one excursion, whose despiked `shape` is 1 at index `crest`."""
    low = np.flatnonzero(shape < 0.5)
    first, last = low[low < crest].max(initial=-1) + 1, low[low > crest].min(initial=shape.size) - 1
    flanked = slice(max(first - 1, 0), last + 2)
    steps, jumps = np.diff(along_km[flanked]), np.abs(np.diff(shape[flanked]))
    sailed = steps < GAP_KM
    flanks = int(first > 0 and sailed[0]) + int(last < shape.size - 1 and sailed[-1])
    if not flanks:
        return False
    # With one flank lost in a gap, take the relief to be symmetric.
    width = (along_km[last] - along_km[first]) * 2 / flanks + np.median(steps)
    limit = np.minimum(LARGEST_JUMP, 0.3 + steps / 4) * max(full_height, 1)
    ahead = np.interp(along_km + width / 8, along_km, shape)
    plateau = np.abs(ahead - shape)[np.abs(along_km - along_km[crest]) < width].max() > 0.75
    return bool(
        NARROWEST_KM <= width <= WIDEST_KM and (jumps <= limit)[sailed].all() and not plateau
    )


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
