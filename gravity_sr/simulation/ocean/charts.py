"""The sea floor as a compilation such as GEBCO gives it: part sounded, and the rest predicted."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

from gravity_sr.geometry import FINE, KM_PER_DEGREE, Region
from gravity_sr.simulation.ocean.field import Ocean

MULTIBEAM, PREDICTED = 11, 40
"""GEBCO's type identifiers."""
SWATH_KM, BLEND_KM = 12.0, 3.0


def chart(
    ocean: Ocean, tracks: Iterable[pd.DataFrame], boxes: Iterable[Region] = ()
) -> tuple[xr.DataArray, xr.DataArray]:
    """Return whole metres of elevation and their TID grid, sounded along tracks and in boxes."""
    lattice = ocean.lattice
    sailed = np.zeros(lattice.shape, bool)
    for track in tracks:
        cells = np.rint(lattice.index(track["lon"], track["lat"])).astype(int)
        sailed.flat[np.ravel_multi_index(tuple(cells), lattice.shape, "clip")] = True
    for box in boxes:
        sailed |= box.contains(lattice.lon, lattice.lat[:, None])
    cell_km = KM_PER_DEGREE / FINE * np.array([1, np.cos(np.radians(lattice.lat.mean()))])
    beyond = ndimage.distance_transform_edt(~sailed, cell_km) - SWATH_KM / 2
    true = np.cos(np.pi / 2 * np.clip(beyond / BLEND_KM, 0, 1)) ** 2
    metres = np.rint(true * ocean.elevation + (1 - true) * ocean.predicted_elevation)

    def labelled(values: np.ndarray, name: str, **attributes: str) -> xr.DataArray:
        return xr.DataArray(values, ocean.truth.coords, name=name, attrs=attributes)

    codes = np.where(beyond <= 0, MULTIBEAM, PREDICTED).astype(np.int8)
    return (
        labelled(metres.astype(np.int16), "elevation", units="m", long_name="simulated elevation"),
        labelled(codes, "tid", long_name="simulated type identifier"),
    )
