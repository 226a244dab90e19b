"""A table of readings together with the samples that it is averaged into."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gravity_sr.fusion.collocation import Covariance, Plane, Samples, average_readings, fit_offsets
from gravity_sr.fusion.collocation.samples import mean_by
from gravity_sr.fusion.collocation.ship_errors import ERRORS, SLOW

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
    """Readings, their samples, and the sample of each reading."""

    readings: pd.DataFrame
    samples: Samples
    member: np.ndarray
    offsets: np.ndarray
    """What levelling left of each cruise's offset, mGal. Zero until `relevelled`."""

    @classmethod
    def of(cls, readings: pd.DataFrame, cruises: pd.Index, plane: Plane) -> Self:
        """Average the readings. Samples number their cruise by its place in `cruises`."""
        cruise = cruises.get_indexer(readings.cruise)
        return cls(readings, *average_readings(readings, cruise, plane), np.zeros(len(cruises)))

    def relevelled(self, covariance: Covariance, misfit: np.ndarray) -> Self:
        """Add the cruises' offsets in `misfit` (samples,), mGal, to those that are removed."""
        change = fit_offsets(self.samples, misfit, covariance)
        return replace(self, offsets=self.offsets + change)

    def mean(self, values: ArrayLike) -> np.ndarray:
        """Average one value a reading into one a sample."""
        return mean_by(self.member, values)

    def residual(self, trust: float = 1.0) -> np.ndarray:
        """Return ship minus a prior that keeps that share of its change to the satellite.

        Levelling's `drift`, if the table has it, is put back about its mean. Collocation models
        the drift itself and uses the crossings to do so, while smoothing along the track spreads
        each line's error, and some signal, over the lines before and after.
        """
        table, cruise = self.readings, self.samples.cruise
        drift = self.mean(table.get("drift", np.zeros(len(table))))
        drift -= pd.Series(drift).groupby(cruise).transform("mean").to_numpy()
        misfit = self.mean(table.levelled - table.prior) + drift - self.offsets[cruise]
        return misfit + (1 - trust) * self.guide()

    def guide(self) -> np.ndarray:
        """Return prior minus satellite at the samples."""
        return self.mean(self.readings.prior - self.readings.satellite)

    def stated_errors(self) -> np.ndarray:
        """Return the variances that are not fitted, shape (cruises, errors), NaN for the others.

        A grid's smooth errors cannot be told from signal, so its noise is assumed unless stated.
        A cruise that is exempt from levelling has no offset, drift or line errors.
        """
        first = np.unique(self.samples.cruise[self.member], return_index=True)[1]
        cruises, scattered = self.readings.iloc[first], self.samples.scattered[self.member[first]]
        noise, gridded = cruises.noise.to_numpy(float), cruises.gridded.to_numpy(bool)
        assumed = np.isnan(noise) & scattered
        stated = np.full((len(cruises), len(ERRORS)), np.nan)
        for name, share in NOISE_SHARES.items():
            stated[:, ERRORS.index(name)] = share * np.where(assumed, GRID_NOISE_MGAL, noise) ** 2
        stated[assumed, ERRORS.index("white")] = np.nan
        stated[assumed & ~gridded, ERRORS.index("4 km")] = np.nan
        stated[scattered, ERRORS.index("line")] = 0
        stated[cruises.exempt.to_numpy(bool), SLOW] = 0
        return stated
