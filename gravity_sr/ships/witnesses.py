"""Judge an excursion by the other passes near it, and by the satellite."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gravity_sr.geometry import KM_PER_DEGREE, cartesian_km
from gravity_sr.geometry.fields import Field
from gravity_sr.ships.bins import bin_numbers, first_rows
from gravity_sr.ships.excursions import Excursion

BIN_KM = 1.5
WIDTH_PER_SIGMA = 2.355
WITNESS_SHARE = 0.35
"""A pass is a witness where a round anomaly would still have this share of its height."""
CONFIRMS, DENIES = 0.5, 0.2
"""The share of what it should show, above or below which a witness does so."""

BLUR_KM = 6.0
"""No altimetric grid blurs more than a Gaussian of this sigma."""
RING_KM = 7.0
"""The satellite's curvature is its value less its mean this far around."""
UNSEEN_MGAL, UNSEEN_PER_CURVATURE = 3.0, 1.5
"""How much the satellite may miss of what it should resolve, on a plain and on relief."""
SUPPORT = 0.15
"""Curvature of its own sign, as a share of its height, which outweighs passes that deny it."""


def satellite_at(satellite: Field, readings: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return `satellite` and its `curvature` at the readings, (n,) mGal each."""
    lon, lat = readings["lon"].to_numpy(), readings["lat"].to_numpy()
    member = bin_numbers(readings, BIN_KM)
    rows = first_rows(member)
    east, north = np.array([[1, -1, 0, 0], [0, 0, 1, -1]])[..., None] * RING_KM / KM_PER_DEGREE
    ring = lon[rows] + east / np.cos(np.radians(lat[rows])), lat[rows] + north
    values = satellite.sample(np.r_[lon, ring[0].ravel()], np.r_[lat, ring[1].ravel()])
    curvature = values[rows] - values[lon.size :].reshape(4, -1).mean(axis=0)
    return {"satellite": values[: lon.size], "curvature": np.nan_to_num(curvature)[member]}


class Witnesses:
    """All cruises' readings, with their `departure` from the reference and the `curvature`."""

    def __init__(self, readings: pd.DataFrame) -> None:
        member = bin_numbers(readings, BIN_KM)
        bins = readings.iloc[first_rows(member)]
        self.cruise, self.along_km = bins["cruise"].to_numpy(), bins["along_km"].to_numpy()
        self.departure = readings["departure"].groupby(member).median().to_numpy()
        self.tree = KDTree(cartesian_km(bins["lon"], bins["lat"]))

    def believe(self, excursion: Excursion, track: pd.DataFrame) -> bool:
        """Tell whether an excursion of that track is geology.

        What another pass confirms is kept. Otherwise its shape must be possible, no pass may
        deny it, and the satellite must not have missed more of it than it can.
        """
        height, sigma = excursion.height, excursion.width / WIDTH_PER_SIGMA
        crest = track.iloc[excursion.crest]
        shown = self._shown(crest, height, sigma)
        if (shown > CONFIRMS).any():
            return True
        if shown.size and shown.mean() < DENIES and crest["curvature"] / height < SUPPORT:
            return False
        relief = np.abs(track["curvature"].to_numpy()[excursion.whole]).max()
        resolved = abs(height) * sigma**2 / (sigma**2 + BLUR_KM**2)
        return excursion.possible and resolved <= UNSEEN_MGAL + UNSEEN_PER_CURVATURE * relief

    def _shown(self, crest: pd.Series, height: float, sigma: float) -> np.ndarray:
        """Return the share of a round anomaly at the crest that each other pass shows."""
        place = cartesian_km(crest["lon"], crest["lat"])
        reach = sigma * np.sqrt(-2 * np.log(WITNESS_SHARE))
        near = np.array(self.tree.query_ball_point(place, reach, return_sorted=True), int)
        number = np.cumsum(np.diff(near, prepend=-9) > 2)
        apart = np.abs(self.along_km[near] - crest["along_km"]) > 2 * reach + BIN_KM
        other = (self.cruise[near] != crest["cruise"]) | apart
        km = np.linalg.norm(self.tree.data[near] - place, axis=1)
        expected = height * np.exp(-0.5 * (km / sigma) ** 2) * other
        products, squares = (
            np.bincount(number, expected * v) for v in (self.departure[near], expected)
        )
        return products[squares > 0] / squares[squares > 0]
