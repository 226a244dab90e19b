"""A table of readings together with the samples that it is averaged into."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gravity_sr.fusion.collocation import Samples, average_readings
from gravity_sr.fusion.collocation.ship_errors import ERRORS, SLOW
from gravity_sr.fusion.readings import BLIND
from gravity_sr.geometry.plane import Plane
from gravity_sr.ships.bins import first_rows, mean_by

NOISE_SHARES = {
    "white": 0.5,
    "1 km filter": 0.0,
    "1.5 km filter": 0.0,
    "2.2 km filter": 0.0,
    "4 km": 0.25,
    "25 km": 0.25,
}
"""How a stated noise is divided among the short errors."""
GRID_NOISE_MGAL = 1.0


@dataclass(frozen=True)
class Survey:
    """Readings, the plane that they lie on, their samples, and the sample of each reading.

    The readings also have the prior's `correction` to the satellite and its `prior_error`, and
    with bathymetry the `relief` within that correction.
    """

    readings: pd.DataFrame
    plane: Plane
    samples: Samples
    member: np.ndarray

    @classmethod
    def of(cls, readings: pd.DataFrame) -> Self:
        """Average the readings."""
        plane = Plane.around(readings.lon, readings.lat)
        return cls(readings, plane, *average_readings(readings, plane))

    def mean(self, values: ArrayLike) -> np.ndarray:
        """Average one value a reading into one a sample."""
        return mean_by(self.member, values)

    def ship(self, without: int | None = None) -> pd.Series:
        """Return the readings in mGal, levelled on them all or `without` that group."""
        return self.readings["levelled" if without is None else BLIND[without]]

    def misfit(self, without: int | None = None) -> np.ndarray:
        """Return ship minus satellite at the samples, mGal."""
        return self.mean(self.ship(without) - self.readings.satellite)

    @property
    def correction(self) -> np.ndarray:
        """Prior minus satellite at the samples, mGal."""
        return self.mean(self.readings.correction)

    @property
    def relief(self) -> np.ndarray:
        """The relief's part of the correction at the samples, mGal."""
        return self.mean(self.readings.get("relief", np.zeros(len(self.member))))

    def at_readings(self, values: np.ndarray) -> np.ndarray:
        """Interpolate one value a sample along the track, but never from another stretch."""
        samples, own = self.samples, self.member
        ahead = self.readings.along_km.to_numpy() - samples.along_km[own]
        other = (own + np.sign(ahead).astype(int)).clip(0, len(samples) - 1)
        km = samples.along_km[other] - samples.along_km[own]
        joined = (samples.stretch[other] == samples.stretch[own]) & (km != 0)
        share = np.divide(ahead, km, np.zeros(len(own)), where=joined)
        return values[own] + share * (values[other] - values[own])

    def stated_errors(self) -> np.ndarray:
        """Return the variances that are not fitted, shape (cruises, errors), NaN for the others.

        A grid's smooth errors cannot be told from signal, so its noise is assumed unless stated.
        A cruise whose level is taken on trust has no slow errors.
        """
        cruises = self.readings.iloc[first_rows(self.samples.cruise[self.member])]
        noise, gridded = cruises.noise.to_numpy(float), cruises.gridded.to_numpy(bool)
        assumed = np.isnan(noise) & gridded
        stated = np.full((len(cruises), len(ERRORS)), np.nan)
        for name, share in NOISE_SHARES.items():
            stated[:, ERRORS.index(name)] = share * np.where(assumed, GRID_NOISE_MGAL, noise) ** 2
        stated[assumed, ERRORS.index("white")] = np.nan
        stated[gridded, ERRORS.index("line")] = 0
        stated[cruises.known_offset.notna().to_numpy(), SLOW] = 0
        return stated
