"""The gravity of relief that is too fine for 1′ cells. It matters in shallow water."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter

from gravity_sr.geometry import Lattice
from gravity_sr.geometry.windows import filled
from gravity_sr.physics.convolution import Expansion, convolved
from gravity_sr.physics.relief import ReliefGravity
from gravity_sr.physics.zones import WAVENUMBERS, Zone
from gravity_sr.relief.weighing import coarse_share

NEAR = Zone(4.0, 16.0)
SPIKE_M, SPIKE_CELLS = 400.0, 5
"""No real floor stands this far from the mean of a square of that side, so a spike is cut off."""


@dataclass(frozen=True)
class Detail(ReliefGravity):
    """The waves of the relief's gravity that `coarse_share` leaves. Land counts as sea level."""

    def read(self, lattice: Lattice) -> np.ndarray:
        """Return float32 mGal (rows, columns). Holes act as the nearest depth."""
        return convolved(self._depths, lattice, self._short, NEAR)

    def _depths(self, lattice: Lattice) -> np.ndarray:
        elevation = np.minimum(filled(self.seafloor.read(lattice)), 0)
        around = uniform_filter(elevation, SPIKE_CELLS, mode="nearest")
        return elevation.clip(around - SPIKE_M, around + SPIKE_M)

    def _short(self, elevation_m: np.ndarray, zone: Zone) -> Expansion:
        whole = self._expansion(elevation_m, zone)
        gains = whole.gains * (1 - coarse_share(WAVENUMBERS / (2 * np.pi)))
        return whole._replace(gains=gains, constant=0.0)
