"""Count each reading once: choose among the copies that several tables hold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gravity_sr.formats.tracks.overlaps import Overlap, find_overlaps
from gravity_sr.geometry import cartesian_km

SCRAP_KM = 10.0
"""The ends by which a copy outruns a decimated original are shorter, and go with the rest."""

PLAUSIBLE_MGAL = 300


@dataclass(frozen=True)
class Repeat:
    """The rows that are left of a table, and the tables that hold the rest, the most first."""

    kept: np.ndarray
    originals: tuple[int, ...]


def find_repeats(
    tables: Sequence[pd.DataFrame],
    overlaps: Sequence[Overlap],
    preference: Sequence[int] | None = None,
) -> dict[int, Repeat]:
    """Return a Repeat for each table that gives up readings, keyed by its index.

    Shared readings stay with the table that has the highest `preference`, then values that can be
    anomalies, the most readings, a datum correction, times, and the earliest place in the list.
    """
    doubled = {overlap.table: overlap.rows.size for overlap in overlaps if _is_inner(overlap)}

    def worth(index: int) -> tuple[int, ...]:
        table = tables[index]
        return (
            preference[index] if preference else 0,
            abs(table["faa"].median()) < PLAUSIBLE_MGAL,
            len(table) - doubled.get(index, 0),
            "correction" in table and table["correction"].any(),
            "time" in table and table["time"].notna().any(),
            -doubled.get(index, 0),
            -index,
        )

    worths = {index: worth(index) for o in overlaps for index in (o.table, o.other)}
    losses: dict[int, list[Overlap]] = {}
    for overlap in overlaps:
        if worths[overlap.table] <= worths[overlap.other]:
            losses.setdefault(overlap.table, []).append(overlap)
    repeats = {}
    for index, lost in sorted(losses.items()):
        lost.sort(key=lambda o: (_is_inner(o), o.other in losses, -o.rows.size))
        kept = np.ones(len(tables[index]), bool)
        originals = []
        for overlap in lost:
            if kept[overlap.rows].any():
                originals.append(overlap.other)
                kept[overlap.rows] = False
                kept = _without_scraps(tables[index], kept, whole=not _is_inner(overlap))
        repeats[index] = Repeat(np.flatnonzero(kept), tuple(originals))
    return repeats


def _is_inner(overlap: Overlap) -> bool:
    return overlap.table == overlap.other


def _without_scraps(table: pd.DataFrame, kept: np.ndarray, whole: bool) -> np.ndarray:
    """Return nothing kept, if all that is left is a few short scraps beside the repeated part."""
    if not whole or not 0 < kept.mean() < 0.1:
        return kept
    xyz = cartesian_km(table["lon"], table["lat"])
    rows, lost = np.flatnonzero(kept), np.flatnonzero(~kept)
    beside = lost[np.clip(np.searchsorted(lost, rows) - np.array([[1], [0]]), 0, len(lost) - 1)]
    away = np.linalg.norm(xyz[beside] - xyz[rows], axis=-1).min(axis=0)
    return kept & (away.max() > SCRAP_KM)


def find_duplicates(tables: Sequence[pd.DataFrame]) -> dict[int, int]:
    """Map the index of each table that wholly repeats others to the index of the one to keep.

    Tables need lon, lat and faa.
    """
    repeats = find_repeats(tables, find_overlaps(tables))
    return {index: repeat.originals[0] for index, repeat in repeats.items() if not repeat.kept.size}


def same_cruise(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    """Tell whether one table of readings wholly repeats the other."""
    return bool(find_duplicates([a, b]))
