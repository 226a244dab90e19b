"""Cruises and survey grids over a simulated ocean. A route is (n, 2): longitude, latitude."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from gravity_sr.geometry import KM_PER_DEGREE, Region, along_track_km, wrap_longitude
from gravity_sr.simulation.ocean.field import Ocean, gravity_array

KM_PER_HOUR = 18.0
DEPARTURE = pd.Timestamp("2010-03-01")
METER_FILTER_KM = 1.0
SPIKE_MGAL = (60.0, 250.0)
SURVEY_STEP_DEGREES = 0.005


@dataclass(frozen=True)
class ShipErrors:
    """What is wrong with a cruise, in mGal.

    Attributes:
        noise: RMS of the meter's noise, which its filter correlates over a few km.
        offset: A wrong base tie.
        drift: The change from the first reading to the last, centred on zero.
        spikes: The share of readings that are off by 60 to 250 mGal.
        line: RMS of a separate offset on each leg of the route.
    """

    noise: float = 1.0
    offset: float = 0.0
    drift: float = 0.0
    spikes: float = 0.0
    line: float = 0.0


def survey_lines(region: Region, spacing_km: float) -> np.ndarray:
    """Return a route of east-west lines, then two diagonal tie lines that cross them."""
    count = max(2, round((region.north - region.south) * KM_PER_DEGREE / spacing_km) + 1)
    lat = np.linspace(region.south, region.north, count).repeat(2)
    lon = np.resize([region.west, region.east, region.east, region.west], 2 * count)
    middle = (region.west + region.east) / 2
    ties = [(middle, region.south), (region.west + region.east - lon[-1], region.north)]
    return np.vstack([np.column_stack([lon, lat]), ties])


def transit(region: Region, seed: int = 0, legs: int = 3) -> np.ndarray:
    """Return a route of long straight legs, each from near one edge of the region to another."""
    rng = np.random.default_rng(seed)
    bearing = np.cumsum(rng.uniform(0.55, 1.45, legs + 1) * np.pi) + rng.uniform(0, 2 * np.pi)
    direction = np.column_stack([np.sin(bearing), np.cos(bearing)])
    share = 0.5 + 0.48 * direction / np.abs(direction).max(axis=1, keepdims=True)
    return share * (region.width, region.north - region.south) + (region.west, region.south)


def sail(
    ocean: Ocean,
    route: np.ndarray,
    errors: ShipErrors = ShipErrors(),
    *,
    name: str = "SIM",
    seed: int = 0,
    step_km: float = 0.6,
) -> pd.DataFrame:
    """Measure along a route inside the ocean, one row a reading.

    The columns are cruise, lon, lat, time, along_km and faa, then what a real ship would not
    know: truth (mGal), spike (bool) and line (the number of the leg).
    """
    rng = np.random.default_rng(seed)
    turn_lon, turn_lat = np.transpose(route)
    turns_km = along_track_km(turn_lon, turn_lat)
    sailed = np.arange(step_km / 2, turns_km[-1], step_km)
    lon = np.interp(sailed, turns_km, ocean.region.unwrap(turn_lon))
    lat = np.interp(sailed, turns_km, turn_lat)
    line = np.searchsorted(turns_km, sailed) - 1

    spike = rng.random(len(sailed)) < errors.spikes
    error = (
        errors.noise * _smooth_noise(sailed.shape, METER_FILTER_KM / step_km, rng)
        + errors.offset
        + errors.drift * (sailed / turns_km[-1] - 0.5)
        + errors.line * rng.standard_normal(len(route))[line]
        + spike * rng.choice([-1, 1], len(sailed)) * rng.uniform(*SPIKE_MGAL, len(sailed))
    )
    truth = ocean.truth_at(lon, lat)
    return pd.DataFrame(
        {
            "cruise": name,
            "lon": wrap_longitude(lon),
            "lat": lat,
            "time": DEPARTURE + pd.to_timedelta(np.round(sailed / KM_PER_HOUR * 3600), unit="s"),
            "along_km": along_track_km(lon, lat),
            "faa": truth + error,
            "truth": truth,
            "spike": spike,
            "line": line,
        }
    )


def survey_grid(
    ocean: Ocean, region: Region, *, noise: float = 0.7, offset: float = 0.0, seed: int = 0
) -> xr.DataArray:
    """Return a dense survey as its owner would grid it: mGal on nodes 0.005° apart."""
    lon, lat = (
        start + SURVEY_STEP_DEGREES * np.arange(round((end - start) / SURVEY_STEP_DEGREES) + 1)
        for start, end in [(region.west, region.east), (region.south, region.north)]
    )
    truth = ocean.truth_at(lon, lat[:, None])
    sigma_cells = METER_FILTER_KM / (SURVEY_STEP_DEGREES * KM_PER_DEGREE)
    error = noise * _smooth_noise(truth.shape, sigma_cells, np.random.default_rng(seed))
    return gravity_array(truth + error + offset, lon, lat, "ship survey")


def _smooth_noise(shape: tuple[int, ...], sigma: float, rng: np.random.Generator) -> np.ndarray:
    noise = ndimage.gaussian_filter(rng.standard_normal(shape), sigma)
    return noise / np.sqrt(np.mean(noise**2))
