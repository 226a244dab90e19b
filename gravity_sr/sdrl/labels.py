"""Bilinear regridding to 15″: the satellite's residual at the ships becomes the labels."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gravity_sr.geometry import FINE, KM_PER_DEGREE, Lattice, cartesian_km

GLOBE = Lattice(FINE, 0, 0, 180 * FINE, 360 * FINE)
INDEPENDENT_KM = 1.5
"""Readings closer than this share their errors, so together they weigh as one."""

TYPICAL_MISFIT_MGAL = 3.0
COLUMNS = "row", "column", "residual", "weight"


def merge_labels(labels: pd.DataFrame) -> pd.DataFrame:
    """Average labels that share a cell, and sort them by row and column. Weights add."""
    row, column, residual, weight = (labels[name].to_numpy() for name in COLUMNS)
    _, first, cell = np.unique(
        row.astype(np.int64) * GLOBE.columns + column, return_index=True, return_inverse=True
    )
    total = np.bincount(cell, weight)
    merged = row[first], column[first], np.bincount(cell, weight * residual) / total, total
    return pd.DataFrame(dict(zip(COLUMNS, merged, strict=True)))


def spread(
    lon: np.ndarray, lat: np.ndarray, residual: np.ndarray, weight: np.ndarray
) -> pd.DataFrame:
    """Spread readings (n,) bilinearly on the four 15″ cells around each. No other cell is labelled.

    Returns row and column on the global lattice, the residual in mGal, and a weight.
    """
    row, column = GLOBE.index(lon, lat)
    corners = []
    for north, east in np.ndindex(2, 2):
        i, j = np.floor(row) + north, np.floor(column) + east
        share = (1 - np.abs(row - i)) * (1 - np.abs(column - j))
        cells = {"row": i.astype(np.int32), "column": j.astype(np.int32) % GLOBE.columns}
        corner = pd.DataFrame(cells | {"residual": residual, "weight": weight * share})
        corners.append(merge_labels(corner[share > 0.01]))
    return merge_labels(pd.concat(corners))


def track_labels(
    lon: np.ndarray, lat: np.ndarray, along_km: np.ndarray, residual: np.ndarray
) -> pd.DataFrame:
    """Return a track's labels, weighted by the distance sailed rather than by the logging rate."""
    _, section, count = np.unique(
        along_km // INDEPENDENT_KM, return_inverse=True, return_counts=True
    )
    return spread(lon, lat, residual, 1 / count[section])


def grid_labels(lon: np.ndarray, lat: np.ndarray, residual: np.ndarray) -> pd.DataFrame:
    """Return a survey grid's labels, interpolated bilinearly between its nodes (n,).

    Nodes as dense as 15″ are averaged onto the cells, and nodes that form no lattice in
    longitude and latitude label only the cells that they touch.
    """
    lon = lon[0] + (lon - lon[0] + 180) % 360 - 180
    (xs, j), (ys, i) = (np.unique(axis.round(6), return_inverse=True) for axis in (lon, lat))
    on_lattice = min(xs.size, ys.size) > 1 and xs.size * ys.size <= 20 * lon.size
    if on_lattice and max(np.diff(xs).min(), np.diff(ys).min()) > 1.01 / FINE:
        values = np.full((ys.size, xs.size), np.nan, np.float32)
        values[i, j] = residual
        lat, values = _refined(ys, values)
        lon, values = _refined(xs, values.T)
        j, i = np.nonzero(np.isfinite(values))
        if i.size:
            area = (KM_PER_DEGREE / FINE / INDEPENDENT_KM) ** 2 * np.cos(np.radians(lat[i]))
            return spread(lon[j], lat[i], values[j, i], area)
        return spread(lon[:0], lat[:0], residual[:0], residual[:0])
    position = cartesian_km(lon, lat)
    spacing = np.median(KDTree(position).query(position[:: lon.size // 1000 + 1], 2)[0][:, 1])
    return spread(
        lon, lat, residual, np.full(lon.size, np.clip(spacing / INDEPENDENT_KM, 0.01, 1) ** 2)
    )


def _refined(nodes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate the first axis linearly to 15″ centres. Missing nodes leave a hole."""
    centres = (np.arange(np.ceil(nodes[0] * FINE - 0.5), nodes[-1] * FINE - 0.5) + 0.5) / FINE
    below = np.clip(np.searchsorted(nodes, centres) - 1, 0, nodes.size - 2)
    steps = np.diff(nodes)
    share = np.where(steps[below] < 1.5 * np.median(steps), centres - nodes[below], np.nan)
    share = (share / steps[below]).astype(np.float32)[:, None]
    return centres, values[below] * (1 - share) + values[below + 1] * share


def cruise_labels(readings: pd.DataFrame) -> pd.DataFrame:
    """Return the labels of one cleaned cruise. Readings that choose or score make none.

    A cruise that fits the satellite badly, or that the user calls noisy, weighs less.
    """
    used = readings[(readings["flag"] == "ok") & (readings["fold"] == "training")]
    lon, lat = used["lon"].to_numpy(), used["lat"].to_numpy()
    residual = (used["levelled"] - used["satellite"]).to_numpy()
    if used.empty:
        return spread(lon, lat, residual, residual)
    if used["gridded"].iloc[0]:
        labels = grid_labels(lon, lat, residual)
    else:
        labels = track_labels(lon, lat, used["along_km"].to_numpy(), residual)
    misfit = np.nanmax([1.4826 * np.median(np.abs(residual)), used["noise"].iloc[0], 1.5])
    return labels.assign(weight=labels["weight"] * TYPICAL_MISFIT_MGAL / misfit)
