"""What a fusion predicts at readings that it has not seen."""

import numpy as np
import pandas as pd

from gravity_sr.fusion.model import Fusion
from gravity_sr.geometry import cartesian_km, nearest_km
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM

COLUMNS = ["sslmf", "collocation", "gravity", "uncertainty", "ship_distance"]
SPOT_KM = 0.1
"""Readings in a square of this side share one prediction, so a fast logging rate costs little."""


def fields_at(fusion: Fusion, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return `Fusion.at` for a table of readings."""
    names = "lon", "lat", "satellite", "prior", "reference"
    return fusion.at(*(rows[name].to_numpy(float) for name in names))


def forecast(fusion: Fusion, seen: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return COLUMNS at `rows`, in mGal and km, for a fusion of the readings `seen`."""
    (targets, spot), (sources, _) = _spots(fusion, rows), _spots(fusion, seen)
    fields = fields_at(fusion, targets)
    here, there = (cartesian_km(part.lon, part.lat) for part in (targets, sources))
    fields["ship_distance"] = nearest_km(here, there, DISTANCE_CAP_KM)
    table = pd.DataFrame({name: values[spot] for name, values in fields.items()}, rows.index)
    table = table.reindex(columns=COLUMNS)
    table[COLUMNS[:3]] += (rows.prior.to_numpy() - targets.prior.to_numpy()[spot])[:, None]
    return table


def unaided(rows: pd.DataFrame, sigma: float) -> pd.DataFrame:
    """Return COLUMNS at `rows` when there is no other reading to predict them from."""
    table = {"collocation": rows.prior, "gravity": rows.prior, "uncertainty": sigma}
    return pd.DataFrame(table | {"ship_distance": DISTANCE_CAP_KM}).reindex(columns=COLUMNS)


def _spots(fusion: Fusion, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the first reading in each square, and the square of each reading."""
    east, north = np.rint(
        fusion.plane.project(rows.lon.to_numpy(), rows.lat.to_numpy()) / SPOT_KM
    ).T
    _, first, spot = np.unique(east * 2**24 + north, return_index=True, return_inverse=True)
    return rows.iloc[first], spot
