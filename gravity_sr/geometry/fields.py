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


@dataclass(frozen=True)
class Fields:
    """The gridded inputs of every step, by name, in mGal."""

    satellite: Field
    reference: Field


class Estimate(NamedTuple):
    """What a step adds to the steps before it, and the standard error of their sum, in mGal."""

    mean: np.ndarray
    error: np.ndarray
