"""Uncurated patches for SDRL's experiments: a set to train on, and a set from another place."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

import gravity_sr
from benchmarks._real import SATELLITE, SHARED, real_recipe
from gravity_sr.formats import open_grid
from gravity_sr.geometry import COARSE, FINE, Lattice, Region
from gravity_sr.geometry.upsampling import Reader, interpolated
from gravity_sr.sdrl.labels import cruise_labels, merge_labels
from gravity_sr.sdrl.patches import Block, block_roles, cut_block
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION, PatchSet
from gravity_sr.sdrl.settings import PRESETS
from gravity_sr.ships.cleaning import for_training
from gravity_sr.simulation.ocean import simulate_ocean
from gravity_sr.workflow.stages.patch import blocks_around, unlabelled_blocks

RIDGE = Region(78, 140, -55, -36)
"""The Southeast Indian Ridge."""

STRIPE_MGAL, NOISE_MGAL = 10.0, 1.0


def _weights(labels: pd.DataFrame) -> pd.Series:
    return labels.groupby([labels["row"] // FINE, labels["column"] // FINE])["weight"].sum()


def _cut(
    read: Reader, labels: pd.DataFrame, roles: dict[Block, int], unlabelled: Iterable[Block] = ()
) -> PatchSet:
    rows_in, parts = labels.groupby([labels["row"] // FINE, labels["column"] // FINE]).indices, []
    for block in [*roles, *unlabelled]:
        rows = np.concatenate([[], *(rows_in.get(near, []) for near in blocks_around(block))])
        parts.append(
            cut_block(
                block, roles, read, labels.iloc[rows.astype(int)], PRESETS["paper"].patch_sizes
            )
        )
    return PatchSet.joined(parts)


def _all_validation(labels: pd.DataFrame) -> dict[Block, int]:
    return {Block(int(row), int(column)): VALIDATION for row, column in _weights(labels).index}


def _track_labels(readings: pd.DataFrame) -> pd.DataFrame:
    return merge_labels(pd.concat(cruise_labels(part) for _, part in readings.groupby("cruise")))


def real(full: bool) -> tuple[PatchSet, PatchSet]:
    """Train on the cruises' readings off the ridge, as a run does, and test on those on it."""
    folder = SHARED / "data" / "train"
    ships = [folder] if full else [folder / "nbp0403.m77t", folder / "elt54.xyz"]
    readings = gravity_sr.clean(**real_recipe(ships=ships, holdout={"box": RIDGE.bounds}))
    labels = _track_labels(for_training(readings))
    test = _track_labels(readings[readings["fold"] == "holdout"].assign(fold="training"))
    roles = block_roles(_weights(labels))
    with open_grid(SATELLITE) as grid:
        free = unlabelled_blocks(grid, roles)
        free = [b for b in free if not RIDGE.contains(b.column - 179.5, b.lat)]
        return _cut(grid.read, labels, roles, free), _cut(grid.read, test, _all_validation(test))


def _surveyed(degrees: int, seed: int) -> tuple[Reader, dict[Block, pd.DataFrame]]:
    """Return an ocean's satellite grid, and the true labels of each block clear of its edge."""
    ocean = simulate_ocean(Region(-130, -128 + degrees, -31, -29 + degrees), seed)
    coarse = Lattice.covering(ocean.region, COARSE)

    def read(lattice: Lattice) -> np.ndarray:
        rows = np.arange(lattice.rows) + lattice.row - coarse.row
        columns = np.arange(lattice.columns) + lattice.column - coarse.column
        return ocean.satellite.values.take(rows, 0, mode="clip").take(columns, 1, mode="clip")

    labels = {}
    for north, east in np.ndindex(degrees, degrees):
        block = Block(60 + north, 51 + east)
        cells = Lattice(FINE, FINE * block.row, FINE * block.column, FINE, FINE)
        residual = ocean.truth.values[ocean.lattice.slices(cells)] - interpolated(read, cells)
        row, column = np.indices(cells.shape).reshape(2, -1) + FINE * np.array(block)[:, None]
        table = {"row": row, "column": column, "residual": residual.ravel(), "weight": 0.1}
        labels[block] = pd.DataFrame(table)
    return read, labels


def simulated(full: bool) -> tuple[PatchSet, PatchSet]:
    """Train on noisy 1° survey grids, a quarter with line errors; test on another ocean's truth."""
    random = np.random.default_rng(0)
    read, labels = _surveyed(8 if full else 4, seed=1)
    blocks = list(labels)
    surveys = [block for block in blocks if (block.row + block.column) % 2]
    for number, block in enumerate(surveys):
        noise = gaussian_filter(random.standard_normal((FINE, FINE)), 2)
        stripes = random.standard_normal(FINE // 12).repeat(12)[:, None] * (number % 4 == 0)
        error = NOISE_MGAL * noise / noise.std() + STRIPE_MGAL * stripes
        labels[block]["residual"] += error.ravel()
    given = pd.concat([labels[block] for block in surveys], ignore_index=True)
    roles = block_roles(_weights(given))
    training = _cut(read, given, roles, [block for block in blocks if block not in roles])
    read, labels = _surveyed(4 if full else 1, seed=2)
    truth = pd.concat(labels.values(), ignore_index=True)
    return training, _cut(read, truth, _all_validation(truth))


def with_half_the_labels(data: PatchSet) -> PatchSet:
    """Drop every other training block's patches."""
    dropped = np.flatnonzero(data.canvas_role == TRAINING)[::2]
    return replace(data, patch=data.patch[~np.isin(data.patch[:, 0], dropped)])
