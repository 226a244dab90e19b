"""Make the samples' misfits to the satellite independent, apart from the cruises' levels.

A misfit is signal that the satellite lacks, which all passes over a place share, plus errors of
one pass. Each sample is predicted from its nearest predecessors, coarse to fine (Vecchia 1988),
so the cost is linear, and no block or window is needed.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import uniform_filter1d
from scipy.spatial import KDTree

SAMPLE_KM = 3.0
NEIGHBOURS, REACH_KM, SCALES = 16, 120.0, 5
CHUNK = 2000

SIGNAL_KM = 4.0
SATELLITE_MGAL, SATELLITE_KM = 0.7, 30.0
"""The satellite's own broad errors."""
PASS_KM = 25.0
PASS_SHARE = 0.4
"""Of a cruise's typical squared misfit, the share that is its own error over PASS_KM."""
PRIVATE_SHARE = 0.1
"""Of the signal's variance, the share that one pass sees alone, through errors of position."""
LEAST_MGAL = 0.4


def whitening(samples: pd.DataFrame, position: np.ndarray) -> sparse.csr_array:
    """Return W (n, n), so that W @ misfit has unit variance and no correlation.

    `samples` has cruise (a number), along_km, departure (the misfit about a rough level), the
    stated noise and the satellite's curvature. `position` is (n, 3) km.
    """
    cruise, along = samples["cruise"].to_numpy(), samples["along_km"].to_numpy()
    signal, own = _amplitudes(samples, position)
    # Numbered by distance, the samples keep their order when others are cut out.
    counted = samples.groupby("cruise").cumcount().to_numpy()
    number = np.where(along > 0, along // SAMPLE_KM, counted).astype(int)
    members = np.column_stack([_predecessors(position, number), np.arange(len(cruise))])
    rows, unit = [], np.eye(NEIGHBOURS + 1, dtype=np.float32)
    for part in np.array_split(members, len(members) // CHUNK + 1):
        local = (position[part] - position[part[:, -1:]]).astype(np.float32)
        squares = (local**2).sum(axis=2)
        km2 = np.maximum(squares[..., None] + squares[:, None] - 2 * local @ local.mT, 0)
        sailed = (along[part] - along[part[:, -1:]]).astype(np.float32)
        lag = np.minimum(np.abs(sailed[..., None] - sailed[:, None]) / PASS_KM, 20)
        one_pass = np.exp(-lag) * (cruise[part][..., None] == cruise[part][:, None])
        shared = np.exp(-np.minimum(km2 / (2 * SIGNAL_KM**2), 20)) + PRIVATE_SHARE * unit
        matrix = (
            signal[part][..., None] * signal[part][:, None] * shared
            + own[part][..., None] * own[part][:, None] * (one_pass + 0.25 * unit)
            + SATELLITE_MGAL**2 * np.exp(-km2 / (2 * SATELLITE_KM**2))
        )
        present = part >= 0
        matrix = np.where(present[..., None] & present[:, None], matrix, unit).astype(float)
        column = np.linalg.solve(matrix, unit[-1])
        rows.append(column / np.sqrt(column[:, -1:]))
    values, present = np.concatenate(rows), members >= 0
    entries = values[present], (np.nonzero(present)[0], members[present])
    return sparse.csr_array(entries, (len(members),) * 2)


def _amplitudes(samples: pd.DataFrame, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the size of the signal and of the pass's own error at each sample, mGal.

    The signal is large where the ships nearby depart from the satellite, or where that is curved.
    The quietest ships have most say in it, and what a ship shows beyond it is its own error.
    """
    squares, cruise = samples["departure"].to_numpy() ** 2, samples["cruise"].to_numpy()
    typical = pd.Series(uniform_filter1d(squares, 7)).groupby(cruise).transform("median").to_numpy()
    noise = np.nan_to_num(samples["noise"].to_numpy()) ** 2
    say = 1 / (np.maximum(typical, noise) + LEAST_MGAL**2)
    km, near = KDTree(position).query(position, [*range(1, 17)], distance_upper_bound=15)
    near = np.minimum(near, len(position) - 1)
    weight = np.exp(-0.5 * (km / 8) ** 2) * say[near]
    local, usual, curved = (
        np.average(values[near], 1, weight)
        for values in (squares, typical, samples["curvature"].to_numpy() ** 2)
    )
    signal = np.maximum(local + usual, curved) / 2
    own = np.maximum.reduce([PASS_SHARE * typical, typical - signal, noise])
    return tuple(np.sqrt(v + LEAST_MGAL**2).astype(np.float32) for v in (signal, own))


def _predecessors(position: np.ndarray, number: np.ndarray) -> np.ndarray:
    """Return each sample's nearest earlier ones (n, NEIGHBOURS), and -1 where it has fewer.

    Those whose `number` is a multiple of 16 come first, then of 8, and so on.
    """
    scale = sum(number % 2**k == 0 for k in range(SCALES))
    rank = np.argsort(np.argsort(-scale, kind="stable"))
    found = np.full((len(number), NEIGHBOURS), -1)
    for level in np.unique(scale):
        pool, rows = np.flatnonzero(scale >= level), np.flatnonzero(scale == level)
        tree = KDTree(position[pool])
        near = tree.query(position[rows], 2 * NEIGHBOURS, distance_upper_bound=REACH_KM)[1]
        near = np.r_[pool, -1][near]
        near[rank[near] >= rank[rows, None]] = -1
        found[rows] = np.take_along_axis(near, np.argsort(near < 0, 1, kind="stable"), 1)[
            :, :NEIGHBOURS
        ]
    return found
