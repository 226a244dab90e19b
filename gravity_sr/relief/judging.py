"""How far the satellite grid bears out the relief, place by place, on cells of 1.85 km."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from gravity_sr.geometry.filters import CELL_KM, blurred, filtered, frequencies, mean_square
from gravity_sr.geometry.windows import smoothstep

PLACE_KM, AROUND_KM = 8.0, 20.0
SCALES = ((60.0, 0.5), (AROUND_KM, 1.3), (PLACE_KM, 10.0))
"""Broad to local: a Gaussian's sigma in km, and how firmly the scale above holds the weight."""
MOST_WEIGHT = 1.4
STEEP, SLOPE_KM = 0.055, 6.0
"""A misplaced sounding errs by the slope, here in metres per metre under that Gaussian. Relief
that is this steep, and that the satellite does not bear out, has half of its weight."""
BLUNDER = 1.5
"""Unexplained relief also has half of it where the remainder is this many times the usual."""
TEXTURE_KM, SMOOTH = 9.0, 0.006
"""Predicted depths lack waves under this length. Sounded ones have more than this share of the
power that they have at two to four times the length."""


@dataclass(frozen=True)
class Band:
    """The same waves of the satellite and of the relief as it sees that, and where they count."""

    observed: np.ndarray
    caused: np.ndarray
    window: np.ndarray
    _filled: dict[float, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(
        cls, rasters: list[np.ndarray], window: np.ndarray, passed: np.ndarray, km: float
    ) -> Self:
        """Take the waves under `km` that are `passed`, of the satellite and the relief."""
        band = passed * -np.expm1(-((frequencies(window.shape) * km) ** 4))
        return cls(filtered(rasters[0], band), filtered(rasters[1], band * passed), window)

    def mean(self, raster: np.ndarray, km: float) -> np.ndarray:
        """Return the mean within the window, under a Gaussian of that sigma."""
        if km not in self._filled:
            self._filled[km] = np.abs(blurred(self.window, km)) + 0.01
        return blurred(raster * self.window, km) / self._filled[km]

    def remainder(self, weight: np.ndarray, km: float) -> np.ndarray:
        """Return the local power, in mGal², that the weighted relief leaves."""
        return np.abs(self.mean((self.observed - weight * self.caused) ** 2, km)) + 1e-3

    def explained(self, weight: np.ndarray | float, km: float) -> np.ndarray:
        """Return the local power, in mGal², of the weighted relief."""
        return np.abs(self.mean((weight * self.caused) ** 2, km))


def sounded_look(elevation_m: np.ndarray) -> np.ndarray:
    """Return 1 where the depths look sounded, and 0 where they look predicted.

    Predicted depths are a filtered copy of a satellite grid, so they hide its filter.
    """
    cycles = frequencies(elevation_m.shape) * TEXTURE_KM
    kept = [np.exp(-((cycles * factor) ** 6)) for factor in (1, 1.6, 4.4)]
    short, long = (
        mean_square(filtered(elevation_m, band), PLACE_KM / 2)
        for band in (1 - kept[0], kept[1] - kept[2])
    )
    return 1 - 1 / (1 + (short / (SMOOTH * long + 0.1)) ** 2)


def local_weight(band: Band, overall: float) -> np.ndarray:
    """Regress the satellite on the relief near each cell, drawn towards the broader scale."""
    weight = np.full(band.window.shape, np.clip(overall, 0, MOST_WEIGHT), np.float32)
    for km, firmness in SCALES:
        # Relief that the satellite disowns as a whole is not let back in by luck.
        hold = firmness * band.remainder(weight, max(km, AROUND_KM)) / (weight**2 + 0.01)
        product, power = (
            blurred(band.window * band.caused * raster, km)
            for raster in (band.observed, band.caused)
        )
        weight = (product + hold * weight) / (np.abs(power) + hold)
        # Clipped without a crease.
        weight = (weight + MOST_WEIGHT - np.hypot(weight - MOST_WEIGHT, 0.05)) / 2
        weight *= smoothstep(weight / 0.15)
    return weight


def well_placed(band: Band, weight: np.ndarray, elevation_m: np.ndarray) -> np.ndarray:
    """Return a factor that falls from 1 over steep or odd relief that the satellite lacks."""
    north, east = np.gradient(blurred(elevation_m, SLOPE_KM), 1000 * CELL_KM)
    remainder = band.remainder(weight, PLACE_KM)
    unexplained = remainder / (remainder + band.explained(1.0, PLACE_KM))
    unusual = remainder / band.remainder(weight, SCALES[0][0]) / BLUNDER
    return 1 / (1 + (unexplained * ((north**2 + east**2) / STEEP**2 + unusual)) ** 2)
