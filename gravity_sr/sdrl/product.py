"""Know a satellite product by its content, whatever its name, format or extent.

A fingerprint holds the grid's values at probes spread over it, and the shape of its spectrum. Where
two grids share ground, the probes decide. Elsewhere the spectrum can only tell them apart.
"""

import base64
import zlib
from dataclasses import replace
from math import sqrt
from typing import Any, Literal, Protocol

import numpy as np
from scipy.ndimage import minimum_filter

from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.geometry.fields import Field
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.windows import equal_km_columns, filled
from gravity_sr.sdrl.sharpness import band_ratio

PROBES = 2500
"""About this many cover a regional grid. A larger one has a probe in every square degree."""
STEP_MGAL, CODES = 0.1, 255
"""A probe is a byte: its value in these steps, modulo CODES. CODES itself marks no value."""
SAME_MGAL = 0.2
"""The median difference that rounding and resampling may leave between copies."""
COMPARED_PROBES, ENOUGH_PROBES = 200, 8

SPECTRUM_KM = (13.0, 9.0)
ALIKE_FACTOR = 3.0
"""One product's spectrum varies by up to this from sea to sea."""
LEAST_RATIO = 0.04
"""The edges of a small grid leak about this much into an empty band."""
WINDOWS, WINDOW_CELLS, EDGE_CELLS = 16, 128, 14


class BoundedField(Field, Protocol):
    """A field that knows where it lies."""

    @property
    def region(self) -> Region:
        """The box covered."""


def fingerprint(satellite: BoundedField) -> dict[str, Any]:
    """Return plain data by which `likeness` knows the product: some 50 kB for the globe."""
    block = Lattice.covering(satellite.region, COARSE)
    step = int(np.clip(sqrt(block.rows * block.columns / PROBES), 1, COARSE))
    rows = block.row + _probed(block.rows, step)
    values = np.array([satellite.read(replace(block, row=int(r), rows=1))[0] for r in rows])
    values = values[:, _probed(block.columns, step)]
    # Versions of a product often share their values on land.
    values[is_land(*_probes(block, step))] = np.nan
    codes = np.nan_to_num(np.rint(values / STEP_MGAL) % CODES, nan=CODES).astype(np.uint8)
    return {
        "cells": [block.row, block.column, block.rows, block.columns],
        "step": step,
        "spectrum": _spectrum(satellite),
        "probes": base64.b64encode(zlib.compress(codes.tobytes())).decode(),
    }


def likeness(known: dict[str, Any], satellite: BoundedField) -> Literal["same", "alike", "other"]:
    """Compare a grid with a fingerprint. It is `alike` if nothing shows it to be same or other."""
    lon, lat = (a.ravel() for a in _probes(Lattice(COARSE, *known["cells"]), known["step"]))
    codes = np.frombuffer(zlib.decompress(base64.b64decode(known["probes"])), np.uint8)
    shared = _spread(satellite.region.contains(lon, lat) & (codes != CODES), COMPARED_PROBES)
    steps = satellite.sample(lon[shared], lat[shared]) / STEP_MGAL - codes[shared]
    apart = STEP_MGAL * np.abs((steps[np.isfinite(steps)] + CODES / 2) % CODES - CODES / 2)
    if apart.size and np.median(apart) > SAME_MGAL:
        return "other"
    if apart.size >= ENOUGH_PROBES:
        return "same"
    theirs, ours = known["spectrum"], _spectrum(satellite)
    if theirs and ours and np.abs(np.log(np.divide(ours, theirs))).max() > np.log(ALIKE_FACTOR):
        return "other"
    return "same" if apart.size else "alike"


def _probed(cells: int, step: int) -> np.ndarray:
    return np.arange((cells - 1) % step // 2, cells, step)


def _probes(block: Lattice, step: int) -> tuple[np.ndarray, ...]:
    return np.meshgrid(
        block.lon[_probed(block.columns, step)], block.lat[_probed(block.rows, step)]
    )


def _spread(among: np.ndarray, most: int) -> np.ndarray:
    """Return the indices of up to `most` of the true values, the same ones every time."""
    return np.random.default_rng(0).permutation(np.flatnonzero(among))[:most]


def _spectrum(satellite: BoundedField) -> list[float]:
    """Return the typical `band_ratio` at each of SPECTRUM_KM, or nothing for too small a grid."""
    block, half = Lattice.covering(satellite.region, COARSE), WINDOW_CELLS // 2
    lon, lat = (a.ravel() for a in _probes(block, min(WINDOW_CELLS, *block.shape)))
    ratios = []
    for place in _spread(~is_land(lon, lat), WINDOWS):
        centre = Lattice.covering(Region.around(lon[[place]], lat[[place]]), COARSE)
        reach, to_equal_km = equal_km_columns(WINDOW_CELLS, float(lat[place]))
        values = satellite.read(replace(centre, rows=0, columns=0).padded(half, reach))
        known = np.isfinite(values) @ to_equal_km > 0.5
        trusted = minimum_filter(known, 2 * EDGE_CELLS + 1, mode="constant")
        if trusted.any():
            raster = filled(values) @ to_equal_km
            ratios.append([np.median(band_ratio(raster, km)[trusted]) for km in SPECTRUM_KM])
    typical = np.median(ratios, axis=0) if ratios else []
    return [round(max(float(ratio), LEAST_RATIO), 4) for ratio in typical]
