"""What the relief adds to one raster of the satellite grid, in cells of 1.85 km.

With G the relief's gravity, w its local weight and F the satellite's filter, the satellite is
F w G + a remainder. The relief adds (1 - F) w G, and takes away the noise in the remainder.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from gravity_sr.geometry.filters import CELL_KM, blurred, filtered, frequencies, mean_square
from gravity_sr.geometry.windows import smoothstep
from gravity_sr.relief.admittance import Admittance

LONGEST_KM = 100.0
"""Longer waves of the relief are compensated at depth, and the satellite has them."""
FINE_KM = 6.5
"""Cells of 1′ give the waves longer than this, and `detail` gives the others."""
RIM_CELLS = 14
EDGE_KM = 5.0
"""The sigma over which the term fades where the depths end."""
TEXTURE_KM, SMOOTH = 9.0, 0.006
"""Predicted depths lack waves under this length. Sounded ones have more than this share of the
power that they have at two to four times the length."""

SHORT_KM, BROAD_KM = 24.0, 45.0
"""The weight is judged on the satellite's waves under the first, and its noise under the second."""
PLACE_KM, AROUND_KM = 8.0, 20.0
SCALES = ((60.0, 0.5), (AROUND_KM, 1.3), (PLACE_KM, 10.0))
"""Broad to local: a Gaussian's sigma in km, and how firmly the scale above holds the weight."""
MOST_WEIGHT = 1.4
STEEP, SLOPE_KM = 0.055, 6.0
"""A misplaced sounding errs by the slope, here in metres per metre under that Gaussian. Relief
that is this steep, and that the satellite does not bear out, has half of its weight."""
BLUNDER = 1.5
"""Unexplained relief also has half of it where the remainder is this many times the usual."""

NOISY_OCTAVE = 1.8
"""A grid is filtered because it is noisy, and is so up to this many times the filter's length."""
QUIET_SHARE, NOISE_FACTOR, NOISIEST_MGAL = 0.15, 2.2, 1.85
"""The noise is this factor on the remainder's power in the quietest sea, up to an altimeter's."""
LEAST_EXPLAINED = 0.15
"""Relief that explains less of the satellite than this cannot tell noise from buried masses."""
DILUTION = 1.3
"""Errors in the depths lower a regression's slope, by about this times the unexplained share."""
OVERLAP, LEAST_DETAIL = 0.9, 0.06
"""Where the relief explains the satellite, the first share of a network's correction repeats it,
unless what the relief adds is under the second share of the satellite's short waves."""
FORESEEN, DEPTH_ERROR = 0.75, 0.7
"""The share of the satellite's error variance that sounded relief removes at most, and the share
of its own variance that it brings in."""


class Weighed(NamedTuple):
    """Rasters, or their values anywhere."""

    term: np.ndarray
    """The mGal that the relief adds to the satellite."""
    overlap: np.ndarray
    """The share of a network's correction that the term already holds."""
    detail_mgal: np.ndarray
    """The local RMS of the relief that the satellite misses. Predicted depths have none."""
    fine_weight: np.ndarray
    """The weight of the waves that are too short for these cells."""
    alone: np.ndarray
    """The mGal that the unweighted relief would add, if it replaced the satellite's short waves."""
    cover: np.ndarray
    """1 where there are depths to go by, and 0 away from them."""

    def variance_factor(self, error: np.ndarray) -> np.ndarray:
        """Return what the term does to the variance of a prior with that error in mGal."""
        return 1 - FORESEEN * self.overlap + DEPTH_ERROR * (self.detail_mgal / error) ** 2


@dataclass(frozen=True)
class _Band:
    """The same waves of the satellite and of the relief as it sees that, and where they count."""

    observed: np.ndarray
    caused: np.ndarray
    window: np.ndarray

    @classmethod
    def of(
        cls, rasters: list[np.ndarray], window: np.ndarray, passed: np.ndarray, km: float
    ) -> Self:
        band = passed * -np.expm1(-((frequencies(window.shape) * km) ** 4))
        return cls(filtered(rasters[0], band), filtered(rasters[1], band * passed), window)

    def mean(self, raster: np.ndarray, km: float) -> np.ndarray:
        return blurred(raster * self.window, km) / (np.abs(blurred(self.window, km)) + 0.01)

    def remainder(self, weight: np.ndarray, km: float) -> np.ndarray:
        return np.abs(self.mean((self.observed - weight * self.caused) ** 2, km)) + 1e-3

    def explained(self, weight: np.ndarray, km: float) -> np.ndarray:
        return np.abs(self.mean((weight * self.caused) ** 2, km))


def coarse_share(cycles: np.ndarray) -> np.ndarray:
    """Return the share of a wave of that many cycles per km that 1′ cells give."""
    return np.exp2(-np.minimum((cycles * FINE_KM) ** 4, 60))


def weighed(
    satellite: np.ndarray,
    relief: np.ndarray,
    elevation_m: np.ndarray,
    trusted: np.ndarray,
    sea: np.ndarray,
    detailed: bool = False,
) -> Weighed:
    """Weigh the relief's gravity against the satellite, both in mGal and without holes.

    `trusted` is 1 where both are known and the depths may be soundings, and else 0.
    `detailed` says that the waves that are too short for these cells will be added.
    """
    cycles, rim = frequencies(satellite.shape), _rim(satellite.shape)
    shorter = -np.expm1(-((cycles * LONGEST_KM) ** 2))
    satellite, relief = both = [filtered(raster, shorter) * rim for raster in (satellite, relief)]
    within, textured = blurred(trusted, EDGE_KM), _textured(elevation_m)
    cover = smoothstep(1.2 * within - 0.05)
    window = rim * smoothstep(2 * blurred(trusted * sea, EDGE_KM) - 1)
    admittance = Admittance.of(satellite, relief, window * textured**4)
    passed, coarse = admittance.at(cycles), coarse_share(cycles)
    short, broad = (_Band.of(both, window, passed, km) for km in (SHORT_KM, BROAD_KM))

    weight = _local_weight(short, admittance.weight)
    believed = weight * _well_placed(short, weight, elevation_m)
    missed = cover * believed * filtered(relief, (1 - passed) * coarse)
    fine_weight = smoothstep(1.5 * within - 0.45) * believed * detailed
    # The detail comes whole, so what the satellite has of it is taken off here.
    missed -= fine_weight * filtered(relief, passed * (1 - coarse))

    signal, remainder = broad.explained(weight, AROUND_KM), broad.remainder(weight, AROUND_KM)
    explained = signal / (signal + remainder)
    noisy = 1 - admittance.at(cycles * NOISY_OCTAVE, rings=5)
    undiluted = weight * (1 + DILUTION * (1 - explained))
    noise = filtered(satellite, noisy) - undiluted * filtered(relief, passed * noisy)
    noise *= cover * textured * _noise_share(signal, remainder, window)
    power = mean_square(missed, PLACE_KM)
    restored = power / (power + LEAST_DETAIL**2 * (signal + remainder))
    return Weighed(
        missed - noise,
        OVERLAP * cover * textured * restored * explained**2,
        np.sqrt(power + 1e-4) - 0.01,
        fine_weight,
        cover * filtered(relief - satellite, coarse * -np.expm1(-((cycles * BROAD_KM) ** 2))),
        cover,
    )


def _rim(shape: tuple[int, ...]) -> np.ndarray:
    """Return a taper for the raster's edges, where the mirror would make a crease."""
    north, east = (
        smoothstep(np.minimum(np.arange(size), np.arange(size)[::-1]) / RIM_CELLS) for size in shape
    )
    return np.outer(north, east).astype(np.float32)


def _textured(elevation_m: np.ndarray) -> np.ndarray:
    """Return 1 where the depths look sounded, and 0 where they look predicted.

    Predicted depths are a filtered copy of a satellite grid, so they hide its filter.
    """
    cycles = frequencies(elevation_m.shape) * TEXTURE_KM
    kept = [np.exp(-((cycles * factor) ** 6)) for factor in (1, 1.6, 4.4)]
    short, long = (
        mean_square(filtered(elevation_m, band), PLACE_KM)
        for band in (1 - kept[0], kept[1] - kept[2])
    )
    return 1 - 1 / (1 + (short / (SMOOTH * long + 0.1)) ** 2)


def _local_weight(band: _Band, overall: float) -> np.ndarray:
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
        weight = (MOST_WEIGHT + np.hypot(weight, 0.05) - np.hypot(weight - MOST_WEIGHT, 0.05)) / 2
    return weight


def _well_placed(band: _Band, weight: np.ndarray, elevation_m: np.ndarray) -> np.ndarray:
    """Return a factor that falls from 1 on steep slopes whose gravity the satellite lacks."""
    north, east = np.gradient(blurred(elevation_m, SLOPE_KM), 1000 * CELL_KM)
    remainder = band.remainder(weight, PLACE_KM)
    unexplained = remainder / (remainder + band.explained(np.float32(1), PLACE_KM))
    unusual = remainder / band.remainder(weight, SCALES[0][0]) / BLUNDER
    return 1 / (1 + (unexplained * ((north**2 + east**2) / STEEP**2 + unusual)) ** 2)


def _noise_share(signal: np.ndarray, remainder: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Return the share of the remainder that is noise, where the relief can stand in for it."""
    if not (inside := window > 0.5).any():
        return np.zeros_like(signal)
    noise = min(NOISE_FACTOR * float(np.quantile(remainder[inside], QUIET_SHARE)), NOISIEST_MGAL**2)
    return signal / (signal + LEAST_EXPLAINED * remainder) * noise / np.hypot(noise, remainder)
