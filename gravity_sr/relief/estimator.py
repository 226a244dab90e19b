"""The relief's term anywhere on the globe, from panels that are fixed to it."""

from functools import lru_cache

import numpy as np

from gravity_sr.geometry import COARSE, FINE, Lattice
from gravity_sr.geometry.fields import Field, Seafloor
from gravity_sr.geometry.filters import CELL_KM, blurred, bridged
from gravity_sr.geometry.land import sea_share, sea_share_at
from gravity_sr.geometry.strips import SIDE, Panel, blended
from gravity_sr.geometry.upsampling import (
    HALO,
    blocks_around,
    coarse_block,
    upsampled,
    upsampled_at,
)
from gravity_sr.geometry.windows import smoothstep
from gravity_sr.physics.relief import relief_mgal
from gravity_sr.relief.detail import Detail
from gravity_sr.relief.weighing import Weighed, weighed

REMEMBERED_PANELS = 32
"""Each takes 2.5 MB."""
SOUNDED_SHARE, SOUNDED_KM = 0.08, 3.0
"""Depths count in full where this share of the cells, under that Gaussian, was sounded."""
EASING_KM = (40.0, 12.0, 4.0, 2.0, 1.5)
DETAILED = 1.4 * COARSE
"""A depth grid with more cells than this in a degree has detail that 1′ cells lose."""


class Relief:
    """What the sea floor's relief adds to the interpolated satellite grid, in mGal.

    A value depends on its place alone. It is zero away from the depths, and fades inland.
    """

    def __init__(self, satellite: Field, seafloor: Seafloor) -> None:
        self.satellite, self.seafloor = satellite, seafloor
        self._detail = Detail(seafloor) if seafloor.per_degree > DETAILED else None
        self._remembered = lru_cache(REMEMBERED_PANELS)(self._panel)

    def layers(self, block: Lattice) -> Weighed:
        """Return what was found, on a 1′ block."""
        return Weighed(*blended(block, self._remembered, len(Weighed._fields)))

    def grid(self, lattice: Lattice) -> np.ndarray:
        """Return the term on a 15″ block, float32 (rows, columns)."""
        block = coarse_block(lattice).padded(HALO, HALO)
        layers = self.layers(block)
        term = upsampled(layers.term, block, lattice)
        if self._detail and layers.fine_weight.any():
            term += upsampled(layers.fine_weight, block, lattice) * self._detail.read(lattice)
        return term * sea_share(lattice)

    def predict(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the surface of `grid` at points (n,)."""
        term = np.full(lon.size, np.nan)
        for points, block in blocks_around(lon, lat):
            layers, place = self.layers(block), (lon[points], lat[points])
            term[points] = upsampled_at(layers.term, block, *place)
            if self._detail and layers.fine_weight.any():
                fine = _refined(block.padded(2 - HALO, 2 - HALO))
                detail = upsampled_at(self._detail.read(fine), fine, *place)
                term[points] += upsampled_at(layers.fine_weight, block, *place) * detail
        some = np.abs(term) > 0
        term[some] *= sea_share_at(lon[some], lat[some])
        return term

    def alone(self, elsewhere: Field, block: Lattice) -> np.ndarray:
        """Return the relief's own gravity on a 1′ block, unweighted, on the satellite's long waves.

        Away from the depths it gives way to the field `elsewhere`.
        """
        found, other = self.layers(block), elsewhere.read(block)
        return other + found.cover * np.nan_to_num(self.satellite.read(block) - other) + found.alone

    def for_training(self, block: Lattice) -> np.ndarray:
        """Return the term without its detail, and its overlap: (2, rows, columns) on a 1′ block."""
        found = self.layers(block)
        return np.stack([found.term, found.overlap])

    def _panel(self, panel: Panel) -> np.ndarray:
        elevation, known = panel.raster(self.seafloor.read(panel.source))
        if not (known & (sea := panel.sea)).any():
            return np.broadcast_to(np.float32(0), (len(Weighed._fields), SIDE, SIDE))
        if not known.all():
            elevation = _eased(elevation, known)
        satellite, seen = panel.raster(self.satellite.read(panel.source))
        if not seen.all():
            satellite = bridged(satellite, seen)
        sounded, _ = panel.raster(np.nan_to_num(self.seafloor.sounded(panel.source), nan=1))
        trusted = smoothstep(blurred(sounded, SOUNDED_KM) / SOUNDED_SHARE) * (known & seen)
        gravity = relief_mgal(elevation, CELL_KM, CELL_KM)
        return np.array(
            weighed(satellite, gravity, elevation, trusted, sea, bool(self._detail)), np.float32
        )


def _eased(elevation: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Fill holes with a floor that soon eases to the level around it, as hills do."""
    floor, share = np.full_like(elevation, elevation[known].mean()), known.astype(np.float32)
    for km in EASING_KM:
        floor += blurred((elevation - floor) * share, km) / (np.abs(blurred(share, km)) + 0.1)
    return np.where(known, elevation, floor)


def _refined(block: Lattice) -> Lattice:
    corner_and_shape = block.row, block.column, *block.shape
    return Lattice(FINE, *(FINE // COARSE * cells for cells in corner_and_shape))
