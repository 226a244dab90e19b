"""Sandwell's .img: big-endian 0.1 mGal on a spherical Mercator lattice, north row first."""

from pathlib import Path

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.grids.axes import Axis, Geographic
from gravity_sr.formats.grids.grid import Grid, oriented

SHAPES = ((17280, 21600), (12672, 21600), (21600, 21600), (8640, 10800), (6336, 10800))


def open_img(path: Path, source: str) -> Grid:
    """Map the file into memory. Its size is all that tells its shape."""
    size = path.stat().st_size
    shape = next((shape for shape in SHAPES if 2 * shape[0] * shape[1] == size), None)
    if shape is None:
        raise GravityError(
            f"{source}: {size:,} bytes is not the size of any Sandwell .img; it may be cut off"
        )
    rows, columns = shape
    step = 360 / columns
    stored = np.memmap(path, ">i2", "r", shape=shape)
    x, y = Axis(step / 2, step, columns), Axis((1 - rows) * step / 2, step, rows)
    window = oriented(lambda down, across: stored[down, across], shape, (True, False))
    return Grid(source, "Sandwell .img", Geographic(x, y, mercator=True), window, 0.1)
