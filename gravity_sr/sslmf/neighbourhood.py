"""SSLMF's coordinates on the sea: a place is described by the ship readings round it.

Positions are km in a local plane. A place's sums have shape (2, scales): Gaussian-weighted sums
of the readings' misfits, and of the weights alone. The weights sum to 1 on a straight track.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import torch
from pandas.util import hash_array
from scipy.spatial import KDTree
from torch.nn.functional import grid_sample

BIN_KM = 1.5
SCALES_KM = np.array([1.8, 2.8, 4, 6, 9], np.float32)
DAMPINGS = (0.1, 0.5, 3.0)
"""Each scale's mean is offered three times, shrunk by little to much where ships are few."""

WINDOW_KM = 32
FADE_KM = (9, 15)
TILE_KM = 48
LONGEST_GAP_KM, WIDEST_HOLE_KM = 25, 10
MARKS = 16


def _squares(position: np.ndarray) -> np.ndarray:
    return np.rint(position / BIN_KM).astype(np.int64) @ [2**32, 1]


@dataclass(frozen=True)
class Bins:
    """Mean readings in squares of `BIN_KM`: `position` (n, 2) and the rest (n,), km and mGal."""

    position: np.ndarray
    along_km: np.ndarray
    misfit: np.ndarray
    medium: np.ndarray
    low: np.ndarray

    @classmethod
    def of(cls, position: np.ndarray, along_km: np.ndarray, *values: np.ndarray) -> Self:
        """Average misfit, medium and low. A bin lies along the track at its first reading."""
        _, first, index = np.unique(_squares(position), return_index=True, return_inverse=True)
        count = np.bincount(index)
        x, y, *means = (np.bincount(index, column) / count for column in (*position.T, *values))
        return cls(np.c_[x, y], along_km[first], *means)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.position)

    def crowding(self) -> float:
        """Return about how many bins lie within the window of one bin."""
        some = self.position[:: len(self.position) // 100 + 1]
        return float(self._tree.query_ball_point(some, WINDOW_KM, return_length=True).mean())

    def drawn(self, about: int, random: np.random.Generator) -> np.ndarray:
        """Draw about that many bins, so that adding or removing a few changes few of the draws.

        Each bin has marks on a ring that follow from its position, and a draw takes the next mark.
        """
        marks = hash_array((_squares(self.position)[:, None] * MARKS + np.arange(MARKS)).ravel())
        order, count = np.argsort(marks), round(2 ** (round(2 * np.log2(about)) / 2))
        draws = random.integers(2**64, size=count, dtype=np.uint64)
        return order[np.searchsorted(marks[order], draws) % len(marks)] // MARKS

    def sums_at(self, places: np.ndarray) -> np.ndarray:
        """Return the sums at places (n, 2)."""
        return self._sums(len(places), *self._pairs(places))

    def sums_in_gaps(self, bins: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Return the sums at those bins, each with some of the readings round it hidden.

        A network can learn what the ships say about a place off the track only from places
        where the answer is known. So most bins lose a random stretch of their own track, or
        every reading in a random disc; a few keep all, as a cell on the track does.
        """
        place, other, km = self._pairs(self.position[bins])
        kind, astern, ahead, radius = random.random((4, len(bins)))
        astern, ahead = np.where(kind < 0.9, LONGEST_GAP_KM * np.stack([astern, ahead]), 0)
        radius = np.where(kind < 0.3, WIDEST_HOLE_KM * radius, 0)
        along = self.along_km[other] - self.along_km[bins][place]
        seen = (km >= radius[place]) & ((along <= -astern[place]) | (along >= ahead[place]))
        return self._sums(len(bins), place[seen], other[seen], km[seen])

    def sums_near_ships(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices and sums of those of many places (n, 2) that the ships may affect.

        The sums are exact on a fixed 1 km lattice and bicubic between its nodes, so the cost
        of a place does not grow with the number of readings round it.
        """
        tiles = np.floor(places / TILE_KM).astype(np.int64)
        keys = tiles[:, 0] * 2**32 + tiles[:, 1]
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(order) else []
        indices, sums = [order[:0]], [np.zeros((0, 2, len(SCALES_KM)), np.float32)]
        for group in groups:
            centre = (tiles[group[0]] + 0.5) * TILE_KM
            near = self._tree.query_ball_point(centre, TILE_KM / 2 + 2 + WINDOW_KM, p=np.inf)
            if near:
                indices.append(group)
                sums.append(self._tile_sums(np.array(near), centre, places[group]))
        return np.concatenate(indices), np.concatenate(sums)

    def _tile_sums(self, near: np.ndarray, centre: np.ndarray, places: np.ndarray) -> np.ndarray:
        half = TILE_KM // 2 + 2
        offset = np.arange(-half, half + 1)[:, None] - (self.position[near] - centre).T[:, None]
        east, north = (gaussians(axis) for axis in offset)  # Each (scales, nodes, bins).
        values = np.stack([self.misfit[near], np.ones(len(near))]).astype(np.float32)
        lattice = (north * values[:, None, None]) @ east.mT * per_bin()[:, None, None]
        where = torch.tensor((places - centre) / half, dtype=torch.float32)
        channels = torch.from_numpy(lattice).flatten(0, 1)
        sums = grid_sample(channels[None], where[None, None], "bicubic", align_corners=True)
        return np.moveaxis(sums.numpy().reshape(2, len(SCALES_KM), -1), -1, 0)

    def _pairs(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        pairs = KDTree(places).sparse_distance_matrix(self._tree, WINDOW_KM, output_type="ndarray")
        return pairs["i"].copy(), pairs["j"].copy(), pairs["v"].astype(np.float32)

    def _sums(self, count: int, place: np.ndarray, other: np.ndarray, km: np.ndarray) -> np.ndarray:
        weights = gaussians(km)
        sums = [
            [np.bincount(place, row * values, count) for row in weights]
            for values in (self.misfit[other], 1)
        ]
        return np.moveaxis(np.array(sums, np.float32), -1, 0) * per_bin()


def gaussians(km: np.ndarray) -> np.ndarray:
    """Return each scale's weight, shape (scales, ...): zero past the window or seven sigmas."""
    km = np.abs(km, dtype=np.float32)
    scales = SCALES_KM.reshape(-1, *[1] * km.ndim)
    inside = km < np.minimum(7 * scales, WINDOW_KM)
    return np.exp(-0.5 * np.minimum(km / scales, 7) ** 2) * inside


def per_bin() -> np.ndarray:
    """Return the factors, shape (scales,), that make the weights of a straight track sum to 1."""
    mean_spacing_km = BIN_KM * np.pi / 4
    return (mean_spacing_km / (np.sqrt(2 * np.pi) * SCALES_KM)).astype(np.float32)


def coordinates(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a place's mean misfits (n, 15) in mGal, and its coverages (n, 5) within 0..1."""
    misfit, weight = sums[:, 0], np.maximum(sums[:, 1], 0)
    means = [misfit * (1 + damping) / (weight + damping) for damping in DAMPINGS]
    return np.hstack(means), weight / (weight + 0.5)


def fade(sums: np.ndarray) -> np.ndarray:
    """Return 1 within 9 km of a track, falling smoothly to exactly 0 at 15 km; shape (n,)."""
    km = SCALES_KM[2] * np.sqrt(-2 * np.log(np.clip(sums[:, 1, 2], 1e-12, 1)))
    part = np.clip((FADE_KM[1] - km) / (FADE_KM[1] - FADE_KM[0]), 0, 1)
    return part * part * (3 - 2 * part)
