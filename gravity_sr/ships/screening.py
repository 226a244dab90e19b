"""Flag the outliers of all cruises, and take back those that are geology."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gravity_sr.geometry import cartesian_km
from gravity_sr.ships.bins import bin_numbers, shares
from gravity_sr.ships.excursions import BIN_KM, find_excursions
from gravity_sr.ships.filters import detrended, deviation, window_outliers
from gravity_sr.ships.grid_relief import relief_in_grid
from gravity_sr.ships.rules import Rules
from gravity_sr.ships.witnesses import Witnesses


def screen(cruises: Sequence[pd.DataFrame], rules: Sequence[Rules]) -> pd.DataFrame:
    """Return the `flag` and `readmitted` of every reading of those cruises, by their index."""
    tested = [_tested(cruise, own) for cruise, own in zip(cruises, rules, strict=True)]
    witnesses = Witnesses(pd.concat(tested, ignore_index=True))
    return pd.concat(
        _judged(cruise, own, witnesses) for cruise, own in zip(tested, rules, strict=True)
    )


def _tested(cruise: pd.DataFrame, rules: Rules) -> pd.DataFrame:
    """Add the departure from the reference, its usual size, and the verdicts of both rules."""
    lon, lat, faa = (cruise[name].to_numpy() for name in ("lon", "lat", "corrected"))
    weight = shares(bin_numbers(cruise, BIN_KM))
    window = window_outliers(lon, lat, faa, weight, rules.window_sigmas)
    use = ~window | window.all()
    departure = detrended(cruise["along_km"].to_numpy(), faa - cruise["reference"].to_numpy(), use)
    sigma = deviation(departure[use], weight[use])
    outlier = np.abs(departure) > rules.reference_sigmas * sigma
    return cruise.assign(
        departure=departure,
        sigma=sigma,
        window=window & rules.filters,
        outlier=outlier & rules.filters,
    )


def _judged(cruise: pd.DataFrame, rules: Rules, witnesses: Witnesses) -> pd.DataFrame:
    window, outlier, departure = (cruise[c].to_numpy() for c in ("window", "outlier", "departure"))
    flagged = window | outlier
    # An isolated peak that the reference shows too is no blunder.
    relief, flanks = window & ~outlier, np.zeros_like(flagged)
    if cruise["gridded"].iloc[0]:
        relief |= relief_in_grid(cartesian_km(cruise["lon"], cruise["lat"]), departure, flagged)
    else:
        along_km, sigma = cruise["along_km"].to_numpy(), cruise["sigma"].iloc[0]
        for excursion in find_excursions(along_km, departure, outlier, sigma):
            if rules.readmit and witnesses.believe(excursion, cruise):
                relief[excursion.flagged] = True
            else:
                flanks[excursion.whole] = True
    relief &= rules.readmit
    flag = np.select([relief, window, outlier | flanks], ["ok", "window", "reference"], "ok")
    return pd.DataFrame({"flag": flag, "readmitted": relief}, cruise.index)
