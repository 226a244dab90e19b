"""Readings averaged over about 1.5 km and laid on a plane."""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from gravity_sr.geometry.plane import Plane
from gravity_sr.ships.bins import bin_numbers, first_rows, mean_by
from gravity_sr.ships.crossovers import GAP_KM, number_lines
from gravity_sr.ships.folds import GROUPS

BIN_KM = 1.5


@dataclass(frozen=True)
class Samples:
    """Where n averages lie and how they were measured. Arrays have length n."""

    xy: np.ndarray
    """km on the plane, shape (n, 2)."""
    cruise: np.ndarray
    along_km: np.ndarray
    line: np.ndarray
    """Numbers the straight runs of track."""
    turning: np.ndarray
    """True on either side of a change of line, where the error may be that of either."""
    stretch: np.ndarray
    """Numbers the pieces that validation leaves out together, across all cruises."""
    scattered: np.ndarray
    """True for ship grids and unordered points, whose errors correlate in space."""
    slope: np.ndarray
    """The satellite field's gradient along the track, mGal per km; 0 where there is no track."""
    level_error: np.ndarray
    """The standard error of the cruise's level, mGal."""
    prior_error: np.ndarray
    """The prior's standard error, mGal. It is the unit of the signal."""

    @property
    def group(self) -> np.ndarray:
        """The group of stretches that each lies in."""
        return self.stretch % GROUPS

    def __len__(self) -> int:
        return len(self.xy)

    def take(self, rows: np.ndarray) -> "Samples":
        """Return those rows."""
        return Samples(*(getattr(self, field.name)[rows] for field in fields(self)))


def average_readings(readings: pd.DataFrame, plane: Plane) -> tuple[Samples, np.ndarray]:
    """Return the samples, and the sample that each reading falls in.

    Cruises are numbered as they come. Beside the cleaned readings' own columns, the table has
    `level_error` and `prior_error`, in mGal.
    """
    member = bin_numbers(readings, BIN_KM)
    first = first_rows(member)
    xy = mean_by(member, plane.project(readings.lon.to_numpy(), readings.lat.to_numpy())).round(6)
    cruise, scattered = pd.factorize(readings.cruise)[0][first], readings.gridded.to_numpy()[first]
    stretch = readings.stretch.to_numpy()[first]
    line = np.full(len(xy), -1)
    line[~scattered] = number_lines(xy[~scattered], cruise[~scattered])
    turn = (np.diff(line) != 0) & (np.diff(cruise) == 0)
    along, satellite, level_error, prior_error = mean_by(
        member, readings[["along_km", "satellite", "level_error", "prior_error"]]
    ).T
    samples = Samples(
        xy,
        cruise,
        along,
        line,
        np.r_[turn, False] | np.r_[False, turn],
        cruise * GROUPS * (stretch.max() + 1) + stretch,
        scattered,
        _slope(along, satellite, cruise) * ~scattered,
        level_error,
        prior_error,
    )
    return samples, member


def _slope(along_km: np.ndarray, values: np.ndarray, cruise: np.ndarray) -> np.ndarray:
    """Differentiate between each sample's neighbours, but not across a gap or between cruises."""
    km = np.diff(along_km)
    sailed = (np.diff(cruise) == 0) & (km < GAP_KM)
    rise, run = (
        np.convolve(np.r_[steps * sailed, 0], [1, 1])[:-1] for steps in (np.diff(values), km)
    )
    return rise / np.maximum(run, BIN_KM / 2)
