"""Open a reference field, keeping the slow part of a synthesis in the cache folder."""

from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.catalog.cache import cache_folder
from gravity_sr.errors import GravityError
from gravity_sr.files import atomic, file_digest, locked
from gravity_sr.formats import Source, TableLayout, open_grid
from gravity_sr.geometry import Lattice
from gravity_sr.geometry.fields import Field
from gravity_sr.physics.coefficients import holds_coefficients, read_coefficients, reference_files
from gravity_sr.physics.synthesis import surface_spline, synthesise

CACHE_VERSION = 2
"""Raise this when `surface_spline` changes what it returns."""


@dataclass(frozen=True)
class HarmonicField:
    """A model synthesised to its full degree from its cached spline."""

    spline_file: Path

    def sample(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return mGal at geodetic degrees that broadcast."""
        return synthesise(np.load(self.spline_file, mmap_mode="r"), lon, lat)

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return mGal at the cell centres, float32 (rows, columns)."""
        return self.sample(lattice.lon, lattice.lat[:, None]).astype(np.float32)


def open_reference(source: Source, layout: TableLayout | None = None) -> Field:
    """Open a .gfc, .gfc.gz, .egm or .egm.cof model, or else any grid."""
    if not isinstance(source, str | PathLike) or not holds_coefficients(path := Path(source)):
        return open_grid(source, layout)
    if given := list(layout.model_dump(exclude_none=True) if layout else ()):
        raise GravityError(f"{path}: it holds coefficients, which take no {' or '.join(given)}")
    try:
        return HarmonicField(_cached_spline(path))
    except OSError as error:
        raise GravityError(f"{path}: cannot prepare the reference field: {error}") from error


def _cached_spline(path: Path) -> Path:
    """Return the file of the model's surface spline; of several processes, one writes it."""
    key = "-".join(_digest(file, file.stat().st_ctime_ns) for file in reference_files(path))
    target = cache_folder() / "reference" / f"surface-v{CACHE_VERSION}-{key}.npy"
    if not _is_whole(target):
        with locked(target.with_suffix(".lock")):
            if not _is_whole(target):
                spline = surface_spline(read_coefficients(path))
                with atomic(target) as partial:
                    np.save(partial, spline)
    return target


def _is_whole(file: Path) -> bool:
    try:
        np.load(file, mmap_mode="r")
    except (FileNotFoundError, EOFError, ValueError):
        return False
    return True


@lru_cache
def _digest(file: Path, changed_ns: int) -> str:
    """Hash a file once a process, and again whenever its time of change differs."""
    return file_digest(file)[:24]
