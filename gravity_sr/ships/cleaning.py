"""Flag and level one cruise. Readings are flagged with a reason, never dropped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gravity_sr.geometry import along_track_km, cartesian_km
from gravity_sr.ships.filters import reference_outliers, window_outliers
from gravity_sr.ships.folds import grid_folds, track_folds
from gravity_sr.ships.geology import relief_in_grid, relief_on_track
from gravity_sr.ships.levelling import slow_level

FLAGS = ("ok", "quality", "excluded", "uncovered", "window", "reference")


@dataclass(frozen=True)
class Cleaning:
    """Thresholds of the two filters in deviations, and the drift's Gaussian sigma in km."""

    filters: bool = True
    window_sigmas: float = 5.0
    reference_sigmas: float = 3.0
    readmit: bool = True
    level: bool = True
    drift_km: float = 100.0

    def apply(self, readings: pd.DataFrame, *, gridded: bool) -> pd.DataFrame:
        """Add along_km, flag, readmitted, offset, drift, levelled, stretch and fold.

        `readings` has lon, lat, and in mGal faa, correction (to the modern datum), satellite
        and reference, and the booleans suspect and excluded. Tracks are in the order sailed.
        """
        lon, lat = readings["lon"].to_numpy(), readings["lat"].to_numpy()
        along_km = np.zeros(lon.size) if gridded else along_track_km(lon, lat)
        table = readings.assign(along_km=along_km, gridded=gridded, flag="ok", readmitted=False)
        table.loc[table["satellite"].isna(), "flag"] = "uncovered"
        table.loc[table["suspect"] & self.filters, "flag"] = "quality"
        table.loc[table["excluded"], "flag"] = "excluded"
        faa = (table["faa"] + table["correction"]).to_numpy()
        drift_km = None if gridded else self.drift_km
        use = (table["flag"] == "ok").to_numpy()
        if self.filters and use.any():
            flags, readmitted = self._screen(table[use], faa[use], drift_km)
            table.loc[use, "flag"], table.loc[use, "readmitted"] = flags, readmitted
        use = (table["flag"] == "ok").to_numpy() & self.level
        offset, drift = slow_level(along_km, faa - table["satellite"].to_numpy(), use, drift_km)
        stretch, fold = grid_folds(lon, lat) if gridded else track_folds(along_km)
        return table.drop(columns=["suspect", "excluded"]).assign(
            offset=offset, drift=drift, levelled=faa - offset - drift, stretch=stretch, fold=fold
        )

    def _screen(
        self, table: pd.DataFrame, faa: np.ndarray, drift_km: float | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the flag of each reading, and whether it was readmitted as relief."""
        lon, lat, along_km = (table[name].to_numpy() for name in ("lon", "lat", "along_km"))
        window = window_outliers(lon, lat, faa, self.window_sigmas)
        departure = faa - table["reference"].fillna(table["satellite"]).to_numpy()
        offset, drift = slow_level(along_km, departure, ~window, drift_km)
        departure -= offset + drift
        outlier = reference_outliers(np.where(window, np.nan, departure), self.reference_sigmas)
        flagged = window | outlier
        if not self.readmit:
            relief = np.zeros_like(flagged)
        else:
            if drift_km is None:
                relief = relief_in_grid(cartesian_km(lon, lat), departure, flagged)
            else:
                relief = relief_on_track(along_km, departure, flagged)
            # An isolated peak that the reference shows too is no blunder.
            relief |= window & ~reference_outliers(departure, self.reference_sigmas)
        return np.select([relief, window, outlier], ["ok", "window", "reference"], "ok"), relief
