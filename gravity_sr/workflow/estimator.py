"""The method on data in memory. These write no file, and give the values that a run gives."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.fusion import Chain, Methods
from gravity_sr.fusion.withheld import held_out_columns, predictions
from gravity_sr.geometry import Lattice
from gravity_sr.products.netcdf import VARIABLES
from gravity_sr.sdrl.prior import Prior
from gravity_sr.ships.completing import completed
from gravity_sr.ships.table import no_readings
from gravity_sr.workflow.locating import PathLike
from gravity_sr.workflow.opened import Opened
from gravity_sr.workflow.recipe import parse_region
from gravity_sr.workflow.recipe.file import checked_recipe

MOST_CELLS = 200_000_000
"""The variables of a larger grid would take over 5 GB."""


def clean(
    ships: Any,
    satellite: Any = None,
    reference: Any = None,
    *,
    cleaning: Mapping[str, Any] | None = None,
    cruises: Mapping[str, Any] | None = None,
    holdout: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Flag and level ships, and return the table of readings.txt with some more columns.

    Each argument takes what the recipe's key of that name takes: for `ships` paths or DataFrames,
    and for a grid a path, a catalog name or a DataArray.
    """
    keys = {"satellite": satellite, "reference": reference, "cleaning": cleaning}
    recipe = checked_recipe(keys | {"ships": ships, "cruises": cruises, "holdout": holdout})
    return Opened(recipe).cleaned(recipe)


class Fusion:
    """Gravity and its standard error, from a satellite grid and the ships near each place.

    Args:
        satellite: A path, a catalog name or a DataArray, in mGal.
        reference: Likewise, or a file of coefficients.
        bathymetry: A depth grid, or a list of them with later ones laid over earlier ones.
        model: A trained model's folder. With none, the packaged network gives the prior.
        transfer: Allow a model that was trained on another satellite product.
        inpainting: Let the network fill the gaps between tracks.
        sslmf: Give SSLMF its share near the ships.
        device: auto, cpu or cuda.

    Attributes:
        readings_: The cleaned readings that `fit` was given.
    """

    def __init__(
        self,
        satellite: Any = None,
        reference: Any = None,
        *,
        bathymetry: Any = None,
        model: PathLike | None = None,
        transfer: bool = False,
        inpainting: bool = True,
        sslmf: bool = True,
        device: str = "auto",
    ) -> None:
        keys = {"satellite": satellite, "reference": reference, "model": model, "device": device}
        keys |= {"transfer": transfer, "fusion": {"inpainting": inpainting, "sslmf": sslmf}}
        self._recipe = checked_recipe(keys | {"bathymetry": bathymetry})
        self._opened = Opened(self._recipe)
        self.fit()

    def fit(self, readings: Any = None) -> Self:
        """Take the table from `clean`. Ships without a `levelled` column are cleaned first.

        With no readings the result is the prior. A district is fitted when it is first needed.
        """
        if readings is None:
            readings = no_readings()
        elif not isinstance(readings, pd.DataFrame) or "levelled" not in readings:
            readings = self._opened.cleaned(checked_recipe({"ships": readings}))
        recipe, opened = self._recipe, self._opened
        table = completed(readings, opened.fields.satellite)
        methods = Methods(**recipe.fusion.model_dump(), device=recipe.device)
        chain = Chain(Prior(opened.model, recipe.device), methods).fit(opened.fields, table)
        self.readings_, self._table, self._chain = readings, table, chain
        return self

    @property
    def districts_(self) -> dict[str, dict[str, Any]]:
        """What was fitted and chosen in each district so far, as in metrics.json."""
        return {district.name: fit.summary() for district, (fit, _) in self._chain.fits_.items()}

    def grid(self, region: str | Sequence[float]) -> xr.Dataset:
        """Return the tiles' variables on the 15″ cells of west, east, south, north."""
        lattice = Lattice.covering(box := parse_region(region))
        if (cells := lattice.rows * lattice.columns) > MOST_CELLS:
            raise GravityError(
                f"region {box}: {cells:,} cells is over the limit of {MOST_CELLS:,} in memory; "
                "`run` writes a region of any size as tiles"
            )
        self._opened.check(lattice.region)
        coordinates = {"lat": ("lat", lattice.lat), "lon": ("lon", lattice.lon)}
        grid = _dataset(self._chain.grid(lattice), ("lat", "lon"), coordinates)
        return grid.assign_attrs(Conventions="CF-1.8", node_offset=1)

    def predict(self, lon: ArrayLike, lat: ArrayLike) -> xr.Dataset:
        """Return the same variables at degrees that broadcast; NaN off the satellite grid."""
        if isinstance(lon, xr.DataArray) and isinstance(lat, xr.DataArray):
            lat, lon = xr.broadcast(lat, lon)
        try:
            lon, lat = np.broadcast_arrays(np.asarray(lon, float), np.asarray(lat, float))
        except (TypeError, ValueError) as error:
            raise GravityError(f"lon and lat must be degrees of the same shape: {error}") from None
        if not lon.size:
            raise GravityError("lon and lat are empty")
        if not np.isfinite(lon).all() or not (np.abs(lat) <= 90).all():
            raise GravityError("lon and lat must be finite degrees, with lat within -90..90")
        self._opened.check(None)
        found = self._chain.predict(lon.ravel(), lat.ravel())
        dimensions = ("point",) if lon.ndim == 1 else tuple(f"dim_{k}" for k in range(lon.ndim))
        coordinates = {"lon": (dimensions, lon), "lat": (dimensions, lat)}
        return _dataset(
            {k: v.reshape(lon.shape) for k, v in found.items()}, dimensions, coordinates
        )


def cross_validate(fusion: Fusion, readings: Any = None) -> pd.DataFrame:
    """Return the readings, each with what the fusion predicts there without its 30 km stretch.

    The new columns are `observed` (the reading, levelled without that stretch), `sdrl`, `sslmf`,
    `collocation`, `gravity` and `uncertainty` in mGal, and `ship_distance` in km. They are NaN
    for a flagged reading. With bathymetry, `relief` is the satellite plus the relief's term.
    With no `readings`, it takes those that `fusion` was fitted to. `fusion` is left as it was.
    """
    if not isinstance(fusion, Fusion):
        raise GravityError(f"fusion: expected a Fusion, not {type(fusion).__name__}")
    fitted = fusion if readings is None else copy.copy(fusion).fit(readings)
    table = predictions(fitted._table, fitted._chain.held_out(), fitted._chain.predict)
    columns = table.sort_index()[["satellite", *held_out_columns(table)]]
    return fitted.readings_.assign(**{name: values.to_numpy() for name, values in columns.items()})


def _dataset(
    values: dict[str, np.ndarray], dimensions: tuple[str, ...], coordinates: dict[str, Any]
) -> xr.Dataset:
    units = {"lat": "degrees_north", "lon": "degrees_east"}
    return xr.Dataset(
        {
            name: (dimensions, values[name], {"units": unit, "long_name": meaning})
            for name, (unit, meaning) in VARIABLES.items()
            if name in values
        },
        {name: (*axis, {"units": units[name]}) for name, axis in coordinates.items()},
    )
