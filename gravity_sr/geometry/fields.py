"""What the steps of the method are given, and what each returns."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.geometry.lattice import Lattice


class Field(Protocol):
    """Values at points or on a lattice, NaN where there are none."""

    def sample(self, lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
        """Return the values at degrees that broadcast."""

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return the values at the cell centres, float32 (rows, columns)."""


class Seafloor(Protocol):
    """Depth grids as one. A cell's value stands for its whole area, at any spacing."""

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return the elevation in metres, float32 (rows, columns), NaN where there is none."""

    def sounded(self, lattice: Lattice) -> np.ndarray:
        """Return the share (0..1) of each cell that was sounded, NaN where no grid says."""

    @property
    def per_degree(self) -> float:
        """The cells in a degree of the finest grid."""


@dataclass(frozen=True)
class Fields:
    """The gridded inputs of every step, by name. Gravity is in mGal."""

    satellite: Field
    reference: Field
    bathymetry: Seafloor | None = None


class Estimate(NamedTuple):
    """What a step adds to the steps before it, and the standard error of their sum, in mGal."""

    mean: np.ndarray
    error: np.ndarray
