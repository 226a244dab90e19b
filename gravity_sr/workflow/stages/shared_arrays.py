"""Hand a grid in memory to the workers through their shared disk, once and not with each task."""

import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gravity_sr.formats import Grid
from gravity_sr.formats.grids.axes import Frame
from gravity_sr.formats.grids.grid import Label
from gravity_sr.products.layout import PRIVATE

_written: dict[tuple[Path, str], "SharedArray"] = {}


@dataclass(frozen=True)
class SharedArray:
    """A grid's values, as a .npy file."""

    name: str
    file: Path
    frame: Frame
    label: Label

    def open(self) -> Grid:
        """Return the grid, mapped into memory."""
        values = np.load(self.file, mmap_mode="r")
        return Grid(
            self.name,
            "array",
            self.frame,
            lambda rows, columns: values[rows, columns],
            label=self.label,
            usual_codes=False,
        )


def share(grid: Grid, output: Path, content: str) -> SharedArray:
    """Write the grid within an output folder, unless that content is there already."""
    if (output, content) not in _written:
        # The next run clears away what a killed one leaves under such a name.
        file = output / PRIVATE / "pieces" / "arrays" / f"partial-{uuid.uuid4().hex}" / "grid.npy"
        file.parent.mkdir(parents=True)
        values = np.lib.format.open_memmap(file, "w+", np.float32, grid.shape)
        for row, band in grid.bands():
            values[row : row + len(band)] = band
        values.flush()
        _written[output, content] = SharedArray(grid.source, file, grid.frame, grid.label)
    return _written[output, content]


def remove_shared() -> None:
    """Delete all that this process has shared."""
    while _written:
        shutil.rmtree(_written.popitem()[1].file.parent, ignore_errors=True)
