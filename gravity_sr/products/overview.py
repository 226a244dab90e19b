"""Tiles averaged down to what a map can show."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import xarray as xr

from gravity_sr.geometry import Lattice
from gravity_sr.products.netcdf import Part

MOST_CELLS = 1200


def overview_lattice(whole: Lattice, most_cells: int = MOST_CELLS) -> Lattice:
    """Return the finest lattice over the block whose cells tile a degree and fit a map."""
    fine = whole.per_degree
    steps = (step for step in range(1, fine) if fine % step == 0)
    step = next((step for step in steps if max(whole.shape) <= most_cells * step), fine)
    return Lattice.covering(whole.region, fine // step)


def averaged(tile: Lattice, fields: Mapping[str, np.ndarray], overview: Lattice) -> Part:
    """Return the mean of fields on the tile's cells in each larger cell, leaving out holes."""
    step = tile.per_degree // overview.per_degree
    if step == 1:
        return tile, fields
    block = Lattice.covering(tile.region, overview.per_degree)
    around = Lattice(tile.per_degree, *(step * n for n in (block.row, block.column, *block.shape)))

    def sums(cells: np.ndarray) -> np.ndarray:
        rows = cells.reshape(block.rows, step, -1).sum(axis=1, dtype=np.float32)
        return rows.reshape(*block.shape, step).sum(axis=2)

    means = {}
    for name, cells in fields.items():
        if around.shape != tile.shape:
            values, cells = cells, np.full(around.shape, np.nan, np.float32)
            cells[around.slices(tile)] = values
        means[name] = sums(cells) / step**2
        if np.isnan(means[name]).any():
            known = ~np.isnan(cells)
            with np.errstate(invalid="ignore"):
                means[name] = sums(np.where(known, cells, 0)) / sums(known)
    return block, means


def keep_means(
    folder: Path, tile: Lattice, fields: Mapping[str, np.ndarray], overview: Lattice
) -> None:
    """Store a tile's means while its fields are in memory, which spares reading it back."""
    np.savez(
        means_file(folder, overview), allow_pickle=False, **averaged(tile, fields, overview)[1]
    )


def means_file(folder: Path, overview: Lattice) -> Path:
    """Return where a folder keeps a tile's means for an overview of that spacing."""
    return folder / f"means{overview.per_degree}.npz"


def assembled(lattice: Lattice, parts: Iterable[Part]) -> xr.Dataset:
    """Join reduced tiles."""
    fields: dict[str, np.ndarray] = {}
    for part, values in parts:
        for name in values:
            if name not in fields:
                fields[name] = np.full(lattice.shape, np.nan, np.float32)
            fields[name][lattice.slices(part)] = values[name]
    return xr.Dataset(
        {name: (("lat", "lon"), field) for name, field in fields.items()},
        {"lat": lattice.lat, "lon": lattice.lon},
    )
