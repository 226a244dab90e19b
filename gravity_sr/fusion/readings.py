"""The cleaned readings as the fusion needs them."""

import numpy as np
import pandas as pd

from gravity_sr.geometry import Region
from gravity_sr.ships.folds import GROUPS
from gravity_sr.ships.levelling import levels
from gravity_sr.ships.table import usable

NEARBY_KM = 100.0
BLIND = [f"levelled_without_{group}" for group in range(GROUPS)]


def with_blind_levels(readings: pd.DataFrame, *, edited: bool = False) -> pd.DataFrame:
    """Return the usable readings, levelled again without each group of stretches in turn.

    Those values go in the BLIND columns, and the doubt about each level in `level_error`, mGal.
    If a user may have `edited` the table, they differ from `levelled` as the solutions differ.
    """
    table = readings[usable(readings)]
    solved = [levels(table, (table["stretch"] % GROUPS != k).to_numpy()) for k in range(GROUPS)]
    start = table["corrected"]
    if edited:
        start = table["levelled"] + levels(table, usable(table))["level"]
    blind = {
        name: (start - found["level"]).fillna(table["levelled"])
        for name, found in zip(BLIND, solved, strict=True)
    }
    errors = np.fmin.reduce([found["level_error"] for found in solved])
    return table.assign(**blind, level_error=errors)


class Nearby:
    """Finds the readings in and around a box without looking at them all."""

    def __init__(self, readings: pd.DataFrame) -> None:
        self.readings = readings
        self.order = np.argsort(readings["lat"].to_numpy(), kind="stable")
        self.lon, self.lat = (readings[name].to_numpy()[self.order] for name in ("lon", "lat"))

    def __call__(self, region: Region) -> pd.DataFrame:
        """Return those within at least 100 km, in their own order."""
        box = region.padded(NEARBY_KM)
        band = slice(*np.searchsorted(self.lat, [box.south, box.north]))
        inside = box.contains(self.lon[band], self.lat[band])
        return self.readings.iloc[np.sort(self.order[band][inside])]
