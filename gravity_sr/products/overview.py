"""Tiles averaged down to what a map can show."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import xarray as xr

from gravity_sr.geometry import FINE, Lattice
from gravity_sr.products.netcdf import Part
from gravity_sr.products.tiles import read_tile

MOST_CELLS = 1200


def overview_lattice(whole: Lattice) -> Lattice:
    """Return the finest lattice over the block whose cells tile a degree and fit a map."""
    steps = [step for step in range(1, FINE + 1) if FINE % step == 0]
    step = next(step for step in steps if max(whole.shape) <= MOST_CELLS * step)
    return Lattice.covering(whole.region, FINE // step)


def reduced(path: Path, tile: Lattice, names: list[str], overview: Lattice) -> Part:
    """Return the mean of a tile's variables in each larger cell."""
    block, step = Lattice.covering(tile.region, overview.per_degree), FINE // overview.per_degree
    around = Lattice(FINE, *(step * n for n in (block.row, block.column, *block.shape)))
    means = {}
    for name, values in read_tile(path, names).items():
        cells = np.full(around.shape, np.nan, np.float32)
        cells[around.slices(tile)] = values
        parts = np.ma.masked_invalid(cells.reshape(block.rows, step, block.columns, step))
        means[name] = parts.mean(axis=(1, 3)).filled(np.nan).astype(np.float32)
    return block, means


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
