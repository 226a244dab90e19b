"""How one cruise is to be cleaned."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region


@dataclass(frozen=True)
class Exclusion:
    """The readings within all of the limits given. Times are UTC."""

    km: tuple[float, float] | None = None
    time: tuple[datetime, datetime] | None = None
    box: Region | None = None

    def holds(self, cruise: pd.DataFrame, setting: str) -> np.ndarray:
        """Tell which readings those are, (n,). `setting` names the rule in errors."""
        inside = np.ones(len(cruise), bool)
        if self.km:
            if cruise["gridded"].iloc[0]:
                raise GravityError(f"{setting}: this is no track, so it has no km; give a box")
            inside &= cruise["along_km"].between(*self.km).to_numpy()
        if self.time:
            if cruise["time"].isna().all():
                raise GravityError(f"{setting}: the cruise has no times; give km or a box")
            inside &= cruise["time"].ffill().between(*self.time).to_numpy()
        if self.box:
            inside &= self.box.contains(cruise["lon"], cruise["lat"])
        if not inside.any():
            raise GravityError(f"{setting}: no reading lies within it")
        return inside


@dataclass(frozen=True)
class Rules:
    """The `cleaning` section of a recipe, with a cruise's own settings laid over it.

    The filters' thresholds are in deviations, `offset` and `noise` in mGal, and `drift_km` is the
    distance between the knots of the drift. Readings in `holdout` only score the result.
    """

    filters: bool = True
    window_sigmas: float = 5.0
    reference_sigmas: float = 3.0
    readmit: bool = True
    level: bool = True
    drift: bool = True
    drift_km: float = 100.0
    offset: float | None = None
    noise: float | None = None
    exclude: tuple[Exclusion, ...] | bool = ()
    holdout: Region | None = None

    @property
    def known_offset(self) -> float:
        """The level in mGal that is taken on trust, or NaN if it is to be solved."""
        return self.offset if self.offset is not None else np.nan if self.level else 0.0
