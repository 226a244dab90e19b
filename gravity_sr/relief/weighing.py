"""What the relief adds to one raster of the satellite grid, in cells of 1.85 km.

With G the relief's gravity, w its local weight and F the satellite's filter, the satellite is
F w G + a remainder. The relief adds (1 - F) w G, and takes away the noise in the remainder.
"""

from typing import NamedTuple

import numpy as np

from gravity_sr.geometry.filters import blurred, filtered, frequencies, mean_square
from gravity_sr.geometry.windows import smoothstep
from gravity_sr.relief.admittance import Admittance
from gravity_sr.relief.judging import (
    AROUND_KM,
    PLACE_KM,
    Band,
    local_weight,
    sounded_look,
    well_placed,
)

LONGEST_KM = 100.0
"""Longer waves of the relief are compensated at depth, and the satellite has them."""
FINE_KM = 6.5
"""Cells of 1′ give the waves longer than this, and `detail` gives the others."""
RIM_CELLS = 14
EDGE_KM = 5.0
"""The sigma over which the term fades where the depths end.

Longer waves feel the unknown floor beyond, so noise is removed only twice as far inside.
"""

SHORT_KM, BROAD_KM = 24.0, 45.0
"""The weight is judged on the satellite's waves under the first, and its noise under the second."""

NOISY_OCTAVE = 1.8
"""A grid is filtered because it is noisy, and is so up to this many times the filter's length."""
QUIET_SHARE, NOISE_FACTOR, NOISIEST_MGAL = 0.15, 2.2, 1.85
"""The noise is this factor on the remainder's power in the quietest sea, up to an altimeter's."""
LEAST_EXPLAINED = 0.15
"""Relief that explains less of the satellite than this cannot tell noise from buried masses."""
DILUTION = 1.3
"""Errors in the depths lower a regression's slope, by about this times the unexplained share."""
OVERLAP, LEAST_DETAIL = 0.9, 0.03
"""Where the relief explains the satellite, the first share of a network's correction repeats it,
unless what the relief adds is under the second share of the satellite's short waves."""
FORESEEN, DEPTH_ERROR = 0.62, 0.7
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
    within, textured = blurred(trusted, EDGE_KM), sounded_look(elevation_m)
    cover = smoothstep(1.2 * within - 0.05)
    window = rim * smoothstep(2 * blurred(trusted * sea, EDGE_KM) - 1)
    # Only depths that surely were sounded show the filter.
    admittance = Admittance.of(satellite, relief, window * blurred(textured**4, PLACE_KM) ** 2)
    passed, coarse = admittance.at(cycles), coarse_share(cycles)
    short, broad = (Band.of(both, window, passed, km) for km in (SHORT_KM, BROAD_KM))

    weight = local_weight(short, admittance.weight)
    believed = weight * well_placed(short, weight, elevation_m)
    missed = cover * believed * filtered(relief, (1 - passed) * coarse)
    fine_weight = smoothstep(1.5 * within - 0.45) * believed * detailed
    # The detail comes whole, so what the satellite has of it is taken off here.
    missed -= fine_weight * filtered(relief, passed * (1 - coarse))

    signal, remainder = broad.explained(weight, AROUND_KM), broad.remainder(weight, AROUND_KM)
    explained = signal / (signal + remainder)
    noisy = 1 - admittance.at(cycles * NOISY_OCTAVE, rings=5)
    undiluted = weight * (1 + DILUTION * (1 - explained))
    noise = filtered(satellite, noisy) - undiluted * filtered(relief, passed * noisy)
    inside = smoothstep(2.5 * blurred(trusted, 2 * EDGE_KM) - 1.4)
    noise *= inside * textured * _noise_share(signal, remainder, window)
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


def _noise_share(signal: np.ndarray, remainder: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Return the share of the remainder that is noise, where the relief can stand in for it."""
    if not (inside := window > 0.5).any():
        return np.zeros_like(signal)
    noise = min(NOISE_FACTOR * float(np.quantile(remainder[inside], QUIET_SHARE)), NOISIEST_MGAL**2)
    return signal / (signal + LEAST_EXPLAINED * remainder) * noise / np.hypot(noise, remainder)
