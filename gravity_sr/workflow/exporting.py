"""A run's tiles, and the grids that derive from them, as one file or as an array."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.physics.bouguer import Crust
from gravity_sr.products.archive import Input
from gravity_sr.products.derived import FROM_BATHYMETRY, Variable
from gravity_sr.products.netcdf import Part
from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.locating import PathLike, as_path, new_file
from gravity_sr.workflow.result import Result, output_folder

log = logging.getLogger(__name__)


def export(
    output: PathLike | Result,
    path: PathLike,
    variable: str | Sequence[str] = "gravity",
    *,
    height_km: float = 0.0,
    bathymetry: Any = None,
    water_density: float = Crust.water_density,
    crust_density: float = Crust.crust_density,
    mantle_density: float = Crust.mantle_density,
    crust_km: float = Crust.crust_km,
    overwrite: bool = False,
) -> Path:
    """Stream variables of a run into one NetCDF file or cloud-optimised GeoTIFF.

    Besides those of the tiles there are `vgg`, `bouguer` and `mantle_bouguer`. `height_km`
    continues them upwards. `bathymetry`, given as in a recipe, stands in for the run's own.
    Densities are in kg/m³.
    """
    folder, path = output_folder(output), as_path(path, "path")
    crust = {
        "water_density": water_density,
        "crust_density": crust_density,
        "mantle_density": mantle_density,
        "crust_km": crust_km,
    }
    with new_file(path, (".nc", ".grd", ".tif", ".tiff"), overwrite) as partial:
        mosaic = Mosaic.of(folder)
        variables, inputs = _variables(mosaic, _names(variable), height_km, bathymetry, crust)
        descriptions = {one.name: one.description for one in variables}
        mosaic.write(partial, _parts(mosaic, variables), descriptions, inputs)
    return path


def derived_array(
    output: Path, variable: str, height_km: float, bathymetry: Any, crust: dict[str, float]
) -> xr.DataArray:
    """Return what `export` would write, as a lazy array."""
    mosaic = Mosaic.of(output)
    (one,), _ = _variables(mosaic, [str(variable).lower()], height_km, bathymetry, crust)
    return one.array(mosaic)


def _names(variable: object) -> list[str]:
    given = variable if isinstance(variable, list | tuple) else [variable]
    names = (name.strip().lower() for text in given for name in str(text).split(","))
    if not (distinct := list(dict.fromkeys(name.replace("-", "_") for name in names if name))):
        raise GravityError("variable: name at least one")
    return distinct


def _variables(
    mosaic: Mosaic, names: list[str], height_km: float, bathymetry: Any, settings: dict[str, float]
) -> tuple[list[Variable], list[Input]]:
    """Return the variables, and any inputs of theirs that the run did not have."""
    for key, value in (settings | {"height_km": height_km}).items():
        if not isinstance(value, Real):
            raise GravityError(f"{key}: expected a number, not {type(value).__name__}")
    crust, inputs = Crust(**{key: float(value) for key, value in settings.items()}), []
    if not set(names) & set(FROM_BATHYMETRY) and (bathymetry is not None or crust != Crust()):
        raise GravityError(
            f"bathymetry, densities and crust_km apply only to {' and '.join(FROM_BATHYMETRY)}; "
            "name one as the variable"
        )

    @cache
    def seafloor() -> Seafloor:
        from gravity_sr.workflow.run_seafloor import given_seafloor, own_seafloor

        if bathymetry is None:
            return own_seafloor(mosaic)
        floor, said = given_seafloor(mosaic, bathymetry)
        inputs.extend(said)
        return floor

    return [Variable.of(mosaic, name, float(height_km), crust, seafloor) for name in names], inputs


def _parts(mosaic: Mosaic, variables: list[Variable]) -> Iterator[Part]:
    """Yield the variables tile by tile, and end by saying how much a Bouguer anomaly lacks."""
    bouguer = next((one.name for one in variables if one.name in FROM_BATHYMETRY), None)
    empty = 0
    for tile in mosaic.tiles:
        fields = {one.name: one.read(tile) for one in variables}
        empty += int(np.isnan(fields[bouguer]).sum()) if bouguer else 0
        yield tile, fields
    if empty == (cells := mosaic.lattice.rows * mosaic.lattice.columns):
        raise GravityError(f"bathymetry: it has no sea floor in the region {mosaic.lattice.region}")
    if empty:
        log.warning(
            "Warning: %.1f%% of %s is NaN, on land or for want of a depth",
            100 * empty / cells,
            bouguer,
        )
