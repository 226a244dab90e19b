"""What the pages' maps show: land, tracks and fields, thinned to what a screen can hold."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from gravity_sr.geometry import Region
from gravity_sr.geometry.land import is_land
from gravity_sr.products.report.rendering import packed
from gravity_sr.ships.crossovers import GAP_KM

LAND_CELLS, FIELD_CELLS, TRACK_CELLS, STIPPLE_CELLS = 600, 400, 1200, 90
BLANK_MGAL = 0.05
"""A field that stays under this has no map."""
CLIPPED_PERCENT = 0.1


def chart(region: Region, readings: pd.DataFrame, names: list[str]) -> dict[str, Any]:
    """Return the region's bounds, its land, and the tracks of the named cruises in that order."""
    share = (np.arange(LAND_CELLS) + 0.5) / LAND_CELLS
    lon, lat = region.west + region.width * share, np.interp(share, [0, 1], region.bounds[2:])
    land = is_land(lon, lat[:, None])
    cruises = dict(iter(readings.groupby("cruise", sort=False))) if names else {}
    return {
        "bounds": region.bounds,
        "land": _raster(land, lon, lat, 1) if land.any() else None,
        "tracks": [{"name": name, **_track(cruises[name], region)} for name in names],
    }


def _track(cruise: pd.DataFrame, region: Region) -> dict[str, Any]:
    """Keep a reading wherever the track enters another cell, and put NaN in its gaps."""
    lon, lat = region.unwrap(cruise["lon"]), cruise["lat"].to_numpy()
    rows = np.flatnonzero(region.padded(2 * GAP_KM).contains(lon, lat))
    gridded = bool(cruise["gridded"].iloc[0])
    size = max(region.width, region.north - region.south)
    place = np.column_stack([lon[rows], lat[rows]])
    cell = np.floor(place / size * (STIPPLE_CELLS if gridded else TRACK_CELLS)) @ [1, 1j]
    if gridded:
        place = place[~pd.Series(cell).duplicated().to_numpy()]
    elif len(rows) > 1:
        step = np.diff(cruise["along_km"].to_numpy()[rows])
        gap = (np.diff(rows) > 1) | (step > max(GAP_KM, 3 * np.median(step)))
        gap |= np.abs(np.diff(place[:, 0])) > 180
        kept = np.r_[True, gap | (np.diff(cell) != 0)] | np.r_[gap, True]
        place = np.insert(place[kept], np.flatnonzero(np.r_[False, gap][kept]), np.nan, axis=0)
    return {"gridded": gridded, "lon": packed(place[:, 0], 1e4), "lat": packed(place[:, 1], 1e4)}


def field_maps(overview: xr.Dataset) -> dict[str, dict[str, Any]]:
    """Return the uncertainty and what each step added, at sea, but none that would be blank.

    `limit` is the end of the colour scale in mGal, and is the same for all the steps.
    """
    stride = -(-max(overview.sizes.values()) // FIELD_CELLS)
    cells = overview.isel(lon=slice(None, None, stride), lat=slice(None, None, stride))
    lon, lat = cells["lon"].to_numpy(), cells["lat"].to_numpy()
    land = is_land(lon, lat[:, None])
    grids = {name: cells[name].transpose("lat", "lon").to_numpy() for name in cells}
    relief, prior = grids.get("relief", 0 * land), grids.get("sdrl", grids["satellite"])
    fields = {
        "uncertainty": grids["uncertainty"],
        "relief": relief,
        "network": prior - grids["satellite"] - relief,
        "ships": grids["gravity"] - prior,
    }
    maps = {}
    for name, values in fields.items():
        sea = np.where(land, np.nan, values)
        if (sizes := np.abs(sea[np.abs(sea) > BLANK_MGAL])).size:
            limit = float(np.percentile(sizes, 100 - CLIPPED_PERCENT))
            maps[name] = _raster(sea, lon, lat, 50) | {"limit": limit}
    steps = [found for name, found in maps.items() if name != "uncertainty"]
    widest = max((found["limit"] for found in steps), default=0)
    for found in steps:
        found["limit"] = widest
    return maps


def _raster(
    values: np.ndarray, lon: np.ndarray, lat: np.ndarray, per_unit: float
) -> dict[str, Any]:
    return {"lon": packed(lon, 1e6), "lat": packed(lat, 1e6), "z": packed(values, per_unit)}
