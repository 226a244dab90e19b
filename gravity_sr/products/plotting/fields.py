"""A grid as a map needs it: its values, its place, and what to call it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import xarray as xr

from gravity_sr.geometry import FINE, Region
from gravity_sr.products.netcdf import VARIABLES

Kind = Literal["anomaly", "signed", "error", "distance"]
"""Chooses the default colours: a signed quantity is centred on 0, and the last two start there."""

FREE_AIR = "Free-air anomaly (mGal)"
FLAT = 0.05
"""A difference that stays below this, in mGal, would be a blank panel."""


@dataclass(frozen=True)
class Caption:
    """A panel's title, and its colour bar's label. Panels with the same label share a scale."""

    title: str
    label: str
    units: str = "mGal"
    kind: Kind = "anomaly"

    def less(self, other: Self) -> "Caption":
        """Return the caption of a difference."""
        second = "satellite" if other.title == "Satellite" else other.title
        label = f"Difference ({self.units})" if self.units else "Difference"
        return Caption(f"{self.title} − {second}", label, self.units, "signed")


CAPTIONS = {
    "gravity": Caption("Result", FREE_AIR),
    "satellite": Caption("Satellite", FREE_AIR),
    "sdrl": Caption("SDRL", FREE_AIR),
    "sslmf": Caption("SSLMF", FREE_AIR),
    "relief": Caption("Relief the satellite misses", "Gravity of relief (mGal)", kind="signed"),
    "uncertainty": Caption("Uncertainty", "Standard error (mGal)", kind="error"),
    "ship_distance": Caption("Ships", "Distance to a reading (km)", "km", "distance"),
}


def caption_for(name: str, attributes: Mapping[str, object]) -> Caption:
    """Return the caption of any grid. Units that it does not state are not made up."""
    units, long_name = (str(attributes.get(key, "")) for key in ("units", "long_name"))
    if name in CAPTIONS and (units, long_name) in (("", ""), VARIABLES.get(name)):
        return CAPTIONS[name]
    text = re.sub(r", best estimate| \(Eotvos\)", "", long_name or name.replace("_", " "))
    text = "" if text == "z" else text[:1].upper() + text[1:]
    is_gradient = units.lower() in ("e", "eotvos", "eötvös", "1e-9 s-2")
    units = "Eötvös" if is_gradient else units
    quantity = re.split("[,:;]", text)[0]
    label = f"{quantity} ({units})" if quantity and units else quantity or units
    return Caption(text, label, units, "signed" if is_gradient else "anomaly")


@dataclass(frozen=True)
class Field:
    """`values` is float32 (rows, columns), from the south-west, on cells that fill `region`."""

    values: np.ndarray
    region: Region
    caption: Caption

    @classmethod
    def of(cls, overview: xr.Dataset, name: str) -> Self:
        """Take a variable of the tiles from evenly spaced `lat` and increasing `lon`."""
        values = overview[name].transpose("lat", "lon").to_numpy().astype(np.float32, copy=False)
        return cls(values, _region_of(overview), CAPTIONS[name])

    def less(self, other: Self) -> "Field":
        """Return the difference from a field on the same cells."""
        return Field(self.values - other.values, self.region, self.caption.less(other.caption))

    @property
    def is_flat(self) -> bool:
        """Whether there is nothing to see."""
        return not np.fmax.reduce(self.values, None) - np.fmin.reduce(self.values, None) > FLAT

    def index(self, lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional (row, column); whole numbers are the centres of cells."""
        region, (rows, columns) = self.region, self.values.shape
        return (
            (lat - region.south) / (region.north - region.south) * rows - 0.5,
            (region.unwrap(lon) - region.west) / region.width * columns - 0.5,
        )


def _region_of(overview: xr.Dataset) -> Region:
    """Return the outer edges of the cells."""
    (west, east), (south, north) = map(_outer_edges, (overview.lon, overview.lat))
    return Region.from_bounds(west, min(east, west + 360), max(south, -90), min(north, 90))


def _outer_edges(axis: xr.DataArray) -> tuple[float, float]:
    first, last = axis.to_numpy()[[0, -1]].tolist()
    step = (last - first) / (len(axis) - 1) if len(axis) > 1 else 1 / FINE
    return round(first - step / 2, 6), round(last + step / 2, 6)
