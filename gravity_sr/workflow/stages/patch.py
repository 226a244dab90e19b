"""Patch: cut and curate labelled and unlabelled patches, by 10° block of ocean."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.formats import Grid
from gravity_sr.geometry import FINE, Lattice
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.windows import aspect
from gravity_sr.relief.estimator import Relief
from gravity_sr.sdrl.patches import Block, block_roles, cut_block
from gravity_sr.sdrl.patchset import TRAINING, PatchSet
from gravity_sr.sdrl.settings import Curation, Settings
from gravity_sr.workflow.stages.depth_sources import DepthSource, seafloor
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

GROUP_DEGREES = 10
PATCHES = "patches.safetensors"
PLOTTED_PATCHES = 2000


def patch(
    workspace: Workspace,
    satellite: Source,
    labels: pd.DataFrame,
    settings: Settings,
    bathymetry: tuple[DepthSource, ...] = (),
) -> tuple[list[Path], dict[str, Any]] | None:
    """Return the files of patches and the record of their curation; None if too few to train."""
    places = labels.groupby([labels["row"] // FINE, labels["column"] // FINE])
    if not (roles := block_roles(places["weight"].sum())):
        return None
    groups = defaultdict(list)
    for block in sorted([*roles, *unlabelled_blocks(satellite.grid(), roles)]):
        groups[block.row // GROUP_DEGREES, block.column // GROUP_DEGREES].append(block)
    pieces, rows_in = [], places.indices
    for blocks in groups.values():
        near = {b: roles[b] for block in blocks for b in blocks_around(block) if b in roles}
        rows = np.sort(np.concatenate([np.zeros(0, int), *(rows_in[b] for b in near)]))
        inputs = (
            satellite,
            bathymetry,
            blocks,
            near,
            labels.iloc[rows],
            settings.patch_sizes,
            settings.curation,
        )
        pieces.append(Piece(digest(*inputs), partial(_cut, *inputs)))
    folders = workspace.build("patch", pieces, len(roles) * 0.05)
    scores = pd.concat(pd.read_parquet(folder / "curation.parquet") for folder in folders)
    record = _record(scores, settings.curation)
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in record["counts"].items())
    workspace.terminal.say(f"Curation of {len(scores):,} labelled training patches: {counts}")
    files = [folder / PATCHES for folder in folders]
    return (files, record) if record["counts"]["kept"] >= 8 else None


def blocks_around(block: Block) -> list[Block]:
    """Return the blocks whose labels may fall on this one's canvas."""
    reach = int(np.ceil(1.1 / aspect(block.lat)))
    return [
        Block(block.row + north, (block.column + east) % 360)
        for north in (-1, 0, 1)
        for east in range(-reach, reach + 1)
    ]


def unlabelled_blocks(grid: Grid, roles: dict[Block, int]) -> list[Block]:
    """Draw blocks of open sea without ships, enough for a patch to each labelled one."""
    cells = Lattice.covering(grid.region, 1)
    free = np.ones(cells.shape, bool)
    for north, east in np.ndindex(3, 3):
        lon, lat = cells.lon + (east - 1) * 0.49, cells.lat[:, None] + (north - 1) * 0.49
        free &= grid.region.contains(lon, lat) & ~is_land(lon, lat) & (np.abs(lat) < 70)
    blocks = [Block(cells.row + i, (cells.column + j) % 360) for i, j in np.argwhere(free).tolist()]
    blocks = [block for block in blocks if block not in roles]
    # Tracks label about a third of a block's patches.
    count = list(roles.values()).count(TRAINING) // 3 + 1
    return [blocks[k] for k in np.random.default_rng(0).permutation(len(blocks))[:count]]


def _cut(
    satellite: Source,
    bathymetry: tuple[DepthSource, ...],
    blocks: list[Block],
    roles: dict[Block, int],
    labels: pd.DataFrame,
    sizes: tuple[int, ...],
    limits: Curation,
    folder: Path,
) -> None:
    from gravity_sr.sdrl.curation import curate

    grid, floor = satellite.grid(), seafloor(bathymetry)
    relief = Relief(grid, floor).for_training if floor else None
    parts = [cut_block(block, roles, grid.read, labels, sizes, relief) for block in blocks]
    curated, scores = curate(PatchSet.joined(parts), limits)
    curated.save(folder / PATCHES)
    scores.to_parquet(folder / "curation.parquet")


def _record(scores: pd.DataFrame, limits: Curation) -> dict[str, Any]:
    shown = scores.dropna()
    shown = shown.sample(min(len(shown), PLOTTED_PATCHES), random_state=0)
    return {
        "counts": {"kept": 0} | scores["verdict"].value_counts().to_dict(),
        "ssim_range": [limits.ssim_min, limits.ssim_max],
        "rmse_max": limits.rmse_max,
        "ssim": shown["ssim"].round(3).tolist(),
        "rmse": shown["rmse"].round(3).tolist(),
        "kept": (shown["verdict"] == "kept").tolist(),
    }
