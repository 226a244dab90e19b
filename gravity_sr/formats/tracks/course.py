"""The course of a table of readings: where it goes, and how finely it is written."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.spatial import KDTree

from gravity_sr.geometry import KM_PER_DEGREE, along_track_km, cartesian_km

VISIT_KM = 0.25
"""Readings in one cell of this size are one visit, until the ship has been away for AWAY_KM."""

AWAY_KM = 5.0
MOST_PASSES = 8

ANGLE_STEPS = (1 / 60, 0.01, 1 / 600, 0.001, 1 / 3600, 1 / 6000, 1e-4)
FINEST_KM = 0.003
"""Five decimals, or single precision, move a position by less."""


class Course:
    """Readings (lon, lat, faa, and time if known) as a line through them in the table's order.

    A place on it is a fractional row number. A day on station is one visit, and adds no `km`.
    `passes` counts the earlier visits to each reading's cell. A grid's nodes are exact, so they
    have no rounding.
    """

    def __init__(self, table: pd.DataFrame, gridded: bool = False) -> None:
        lon, lat, self.faa = (table[name].to_numpy(float) for name in ("lon", "lat", "faa"))
        self.xyz, self.rows = cartesian_km(lon, lat), np.arange(len(table))
        times = table["time"] if "time" in table else pd.Series(pd.NaT, table.index)
        self.seconds = (times - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        sailed = along_track_km(lon, lat)
        self.steps = np.diff(sailed, append=sailed[-1])
        self.step_km = float(np.median(self.steps[self.steps > 0])) if sailed[-1] else 0.0
        self.gap_km = max(10.0, 4 * self.step_km)
        angle = 0 if gridded else _rounding(np.concatenate([lon, lat]), ANGLE_STEPS, 1.6e-5)
        self.rounding_km = FINEST_KM + 0.71 * KM_PER_DEGREE * angle
        self.rounding_mgal = _rounding(self.faa - self.faa[0], (1, 0.5, 0.2), 0.01)

        cell = cells(self.xyz, VISIT_KM)
        order = np.argsort(cell, kind="stable")
        new = np.diff(cell[order], prepend=-1) != 0
        arrives = new | (np.diff(sailed[order], prepend=0) > AWAY_KM)
        visits = arrives.cumsum()
        earlier = visits - np.maximum.accumulate(visits * new)
        self.passes = np.empty(len(table), int)
        self.passes[order] = np.minimum(earlier, 0 if gridded else MOST_PASSES - 1)
        self.arrivals = np.sort(order[arrives])
        self.visit = np.searchsorted(self.arrivals, self.rows, "right") - 1
        self.km = along_track_km(lon[self.arrivals], lat[self.arrivals])[self.visit]
        self._trees: dict[int | None, tuple[KDTree, np.ndarray]] = {}

    def outline(self, spacing_km: float) -> np.ndarray:
        """Return points (n, 3) along the line that are no farther apart, except across its gaps."""
        parts = np.where(self.steps < self.gap_km, self.steps // spacing_km, 0).astype(int)
        row = np.repeat(self.rows, parts)
        share = (np.arange(len(row)) - (parts.cumsum() - parts)[row] + 1) / (parts[row] + 1)
        between = self.xyz[row] + share[:, None] * (self.xyz[row + 1] - self.xyz[row])
        return np.concatenate([self.xyz[self.arrivals], between])

    def locate(self, points: np.ndarray, number: int | None = None) -> pd.DataFrame:
        """Say where points (n, 3) lie: the `nearest` row and km `away`, the `place` and km `aside`.

        `number` picks one pass, from 0, over ground that is covered more than once. Points that
        are far from the line are dropped from the index.
        """
        if number not in self._trees:
            rows = self.rows if number is None else self.rows[self.passes == number]
            self._trees[number] = KDTree(self.xyz[rows], balanced_tree=False), rows
        tree, rows = self._trees[number]
        away, found = tree.query(points, distance_upper_bound=self._reach_km)
        near = np.flatnonzero(np.isfinite(away))
        nearest, away = rows[found[near]], away[near]
        place, aside, offset = nearest.astype(float), away, points[near] - self.xyz[nearest]
        for side in (-1, 1):
            leg = self.xyz[np.clip(nearest + side, 0, self.rows[-1])] - self.xyz[nearest]
            length = np.maximum(np.einsum("ij,ij->i", leg, leg), 1e-12)
            share = np.clip(np.einsum("ij,ij->i", offset, leg) / length, 0, 1)
            miss = np.linalg.norm(offset - share[:, None] * leg, axis=1)
            better = (miss < aside) & (length < self.gap_km**2)
            place = np.where(better, nearest + side * share, place)
            aside = np.where(better, miss, aside)
        columns = {"nearest": nearest, "away": away, "place": place, "aside": aside}
        return pd.DataFrame(columns, near, copy=False)

    @cached_property
    def weaving_km(self) -> np.ndarray:
        """How far readings near each row usually lie from the line between their neighbours."""
        before, after = (np.roll(self.xyz, shift, axis=0) for shift in (1, -1))
        area = np.linalg.norm(np.cross(self.xyz - before, after - before), axis=1)
        aside = area / np.maximum(np.linalg.norm(after - before, axis=1), 1e-6)
        return ndimage.median_filter(aside, 15)

    @cached_property
    def _reach_km(self) -> float:
        return 1.5 + self.steps[self.steps < self.gap_km].max() / 2


def cells(xyz: np.ndarray, size_km: float) -> np.ndarray:
    """Return a positive number (n,) for the cube of that size which holds each position (n, 3)."""
    index = np.floor(xyz / size_km + 0.37).astype(np.int64) + 2**19
    return index @ np.array([2**40, 2**20, 1])


def _rounding(values: np.ndarray, steps: Sequence[float], slack: float) -> float:
    """Return the first of the steps that nearly all values are multiples of, or else 0."""
    sample = values[:: len(values) // 500 + 1]
    for step in steps:
        if np.mean(np.abs(sample - step * np.rint(sample / step)) < slack) > 0.95:
            return step
    return 0.0
