"""Cut patches with 50% overlap, at several sizes, from 1° blocks of ocean.

Whole blocks are set aside for validation, and no training patch touches one.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from gravity_sr.geometry import COARSE, FINE, Lattice
from gravity_sr.geometry.windows import aspect, equal_km_columns, filled
from gravity_sr.sdrl.labels import merge_labels
from gravity_sr.sdrl.patchset import TRAINING, UNLABELLED, VALIDATION, PatchSet
from gravity_sr.sdrl.settings import MARGIN, RASTER, SCALE

VALIDATION_SHARE = 0.1
RASTER_SHIFTS = 8
"""The U-Net halves a raster three times, so it sees each of eight shifts differently."""
LEAST_BLOCKS, LEAST_BLOCK_WEIGHT = 5, 5.0


class Block(NamedTuple):
    """A 1° cell, counted from 90°S and 180°W."""

    row: int
    column: int

    @property
    def lat(self) -> float:
        """Latitude of the centre."""
        return self.row - 89.5

    @property
    def draw(self) -> int:
        """A number that depends on the place alone and looks random."""
        return int(np.random.default_rng(self).integers(2**32))


def block_roles(weights: pd.Series) -> dict[Block, int]:
    """Give each block (row, column) its role from its labels' weight; none if they are too few."""
    blocks = [Block(int(row), int(column)) for row, column in weights.index]
    solid = [b for b, w in zip(blocks, weights, strict=True) if w >= LEAST_BLOCK_WEIGHT]
    if len(solid) < LEAST_BLOCKS:
        return {}
    count = max(round(VALIDATION_SHARE * len(solid)), min(len(solid) // 4, 8))
    chosen = sorted(solid, key=lambda block: block.draw)[:count]
    return dict.fromkeys(blocks, TRAINING) | dict.fromkeys(chosen, VALIDATION)


def canvas_side(sizes: Sequence[int]) -> int:
    """Return the 1′ cells across a canvas that holds its block's patches and shifted rasters."""
    return max(COARSE + max(sizes) + 2 * MARGIN, RASTER + RASTER_SHIFTS)


def cut_block(
    block: Block,
    roles: dict[Block, int],
    read: Callable[[Lattice], np.ndarray],
    labels: pd.DataFrame,
    sizes: Sequence[int],
    relief: Callable[[Lattice], np.ndarray] | None = None,
) -> PatchSet:
    """Return one block's canvas, labels and patches. A block without a role is unlabelled.

    `read` gives the satellite on a 1′ lattice, and `labels` holds at least those nearby.
    `relief` gives the two layers of `PatchSet.relief` there.
    """
    side, role = canvas_side(sizes), roles.get(block, UNLABELLED)
    reach, to_equal_km = equal_km_columns(side, block.lat)
    centre = Lattice(
        COARSE, COARSE * block.row + COARSE // 2, COARSE * block.column + COARSE // 2, 0, 0
    )
    source = centre.padded(side // 2, reach)
    canvas = filled(read(source)) @ to_equal_km
    placed = _placed(block, side, labels)
    if role == VALIDATION:
        placed = placed[placed["own"]]
    cells = merge_labels(placed)
    patches = _patches(block, side, sizes)
    if role != VALIDATION:
        patches = patches[[not _touches_validation(block, side, p, roles) for p in patches]]
    return PatchSet(
        canvas[None].astype(np.float32),
        (cells["row"] * SCALE * side + cells["column"]).to_numpy(np.int64),
        cells["residual"].to_numpy(np.float32),
        cells["weight"].to_numpy(np.float32),
        np.array([role]),
        patches,
        None if relief is None else relief(source)[None] @ to_equal_km,
    )


def _placed(block: Block, side: int, labels: pd.DataFrame) -> pd.DataFrame:
    """Move labels from the global 15″ lattice to the canvas's own 15″ cells."""
    north = labels["row"].to_numpy() + 0.5 - (block.row + 0.5) * FINE
    east = labels["column"].to_numpy() + 0.5 - (block.column + 0.5) * FINE
    east = (east + 180 * FINE) % (360 * FINE) - 180 * FINE
    across, half = east * aspect(block.lat), SCALE * side / 2
    inside = np.maximum(np.abs(north), np.abs(across)) < half - SCALE * MARGIN
    return labels[inside].assign(
        row=(north[inside] + half).astype(np.int64),
        column=(across[inside] + half).astype(np.int64),
        own=np.maximum(np.abs(north), np.abs(east))[inside] < FINE / 2,
    )


def _patches(block: Block, side: int, sizes: Sequence[int]) -> np.ndarray:
    """Return (P, 4) patches, half a side apart, whose middle halves cover the block."""

    def starts(extent: float, size: int) -> np.ndarray:
        count = int(np.ceil(extent / (size // 2)))
        return (side - size - (count - 1) * (size // 2)) // 2 + np.arange(count) * (size // 2)

    return np.array(
        [
            (0, row, column, size)
            for size in sizes
            for row in starts(COARSE, size)
            for column in starts(COARSE * aspect(block.lat), size)
        ]
    )


def _touches_validation(
    block: Block, side: int, patch: np.ndarray, roles: dict[Block, int]
) -> bool:
    def blocks(first: int, degrees_per_cell: float) -> range:
        low, high = (np.array([first, first + patch[3]]) - side / 2) * degrees_per_cell + 0.5
        return range(int(np.floor(low)), int(np.ceil(high)))

    return any(
        roles.get(Block(block.row + north, (block.column + east) % 360)) == VALIDATION
        for north in blocks(patch[1], 1 / COARSE)
        for east in blocks(patch[2], 1 / COARSE / aspect(block.lat))
    )
