"""Telling that one table of readings repeats another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gravity_sr.formats.tracks.cruise import _keys

SAME_SHARE = 0.9
PROBES = 1000


def find_duplicates(tables: Sequence[pd.DataFrame]) -> dict[int, int]:
    """Map the index of each table that repeats another to the index of the one to keep.

    A table repeats another when that holds nine tenths of its readings, to 0.01° and 0.1 mGal, so
    a copy in another format, a decimated copy and a cut are all found. The one kept has the most
    readings, then a datum correction, then times. Tables need lon, lat and faa.
    """

    def worth(index: int) -> tuple[int, bool, bool, int]:
        table = tables[index]
        corrected = "correction" in table and bool(table["correction"].any())
        return len(table), corrected, "time" in table and bool(table["time"].notna().any()), -index

    ranked = sorted((i for i, table in enumerate(tables) if len(table)), key=worth, reverse=True)
    if len(ranked) < 2:
        return {}
    probes = [_keys(tables[i].iloc[:: len(tables[i]) // PROBES + 1], 0.01) for i in ranked]
    sizes = np.array([len(keys) for keys in probes])
    owner = np.repeat(np.arange(len(ranked)), sizes)
    codes, distinct = pd.factorize(np.concatenate(probes))
    lookup = pd.Index(distinct)
    repeats: dict[int, int] = {}
    for rank, index in enumerate(ranked):
        if index not in repeats:
            held = np.zeros(len(distinct) + 1, bool)
            held[lookup.get_indexer(_keys(tables[index], 0.01))] = True
            shares = np.bincount(owner[held[codes]], minlength=len(ranked)) / sizes
            for other in np.flatnonzero(shares >= SAME_SHARE):
                if other > rank:
                    repeats.setdefault(ranked[other], index)
    return repeats


def same_cruise(a: pd.DataFrame, b: pd.DataFrame) -> bool:
    """Tell whether one table of readings repeats the other."""
    return bool(find_duplicates([a, b]))
