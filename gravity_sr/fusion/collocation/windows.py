"""Overlapping windows that shrink where the samples are dense."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from gravity_sr.geometry.windows import smoothstep

REACH_KM = 40.0
"""Ships change nothing farther away than this."""
ROOT_KM = 80.0
SMALLEST_KM = 5.0
MOST_SAMPLES = 720
MARGIN_KM = 22.0
"""A window is halved until it can hold every sample this close to its core, less if it is small."""
TAPER = 0.12
"""Half the width of the blend between windows, as a share of the shorter side."""


@dataclass(frozen=True)
class Window:
    """A box on the plane, in km, and the rows of the samples that predict it."""

    centre: np.ndarray
    half: np.ndarray
    rows: np.ndarray

    @property
    def taper_km(self) -> float:
        """How far the weight reaches past the core."""
        return float(2 * TAPER * self.half.min())

    def holds(self, xy: np.ndarray) -> np.ndarray:
        """Tell which points lie in the core. Cores do not overlap."""
        return ((xy >= self.centre - self.half) & (xy < self.centre + self.half)).all(axis=1)

    def weight(self, xy: np.ndarray) -> np.ndarray:
        """Return a weight that falls from 1 to 0 across the core's edge."""
        inside = self.half - np.abs(xy - self.centre)
        return smoothstep(0.5 + inside / (2 * self.taper_km)).prod(axis=1)


def cover(xy: np.ndarray) -> Iterator[Window]:
    """Yield windows that cover everything within reach of the samples (n, 2)."""
    tree = KDTree(xy)
    occupied = np.unique(np.floor(xy / ROOT_KM + 0.5), axis=0)
    around = np.indices((3, 3)).reshape(2, -1).T - 1
    for root in np.unique((occupied[:, None] + around).reshape(-1, 2), axis=0):
        centre, half = root * ROOT_KM, np.full(2, ROOT_KM / 2)
        rows = tree.query_ball_point(centre, ROOT_KM + REACH_KM, p=np.inf, return_sorted=True)
        yield from _divide(xy, centre, half, np.array(rows, np.intp))


def _divide(
    xy: np.ndarray, centre: np.ndarray, half: np.ndarray, rows: np.ndarray
) -> Iterator[Window]:
    offset = np.abs(xy[rows] - centre)
    outside = np.hypot(*np.maximum(offset - half, 0).T)
    near = outside < REACH_KM + 2 * TAPER * half.min()
    if not near.any():
        return
    rows, outside, offset = rows[near], outside[near], offset[near]
    crowded = np.sum(outside < min(MARGIN_KM, 1.2 * half.min())) > MOST_SAMPLES
    if crowded and 2 * half.max() > SMALLEST_KM:
        shift = np.eye(2)[half.argmax()] * half / 2
        for side in (-1, 1):
            yield from _divide(xy, centre + side * shift, half - shift, rows)
    else:
        nearest = np.lexsort((offset.max(axis=1), outside))[:MOST_SAMPLES]
        yield Window(centre, half, np.sort(rows[nearest]))
