"""What can be drawn: a run's tiles, or grids in files and memory. Only the region is read."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from pathlib import Path

import numpy as np
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid, TableLayout, open_grid
from gravity_sr.formats.grids.axes import Geographic
from gravity_sr.formats.grids.raster import RASTERS
from gravity_sr.formats.netcdf_file import NETCDF, open_dataset
from gravity_sr.formats.netcdf_lock import netcdf_lock
from gravity_sr.geometry import COARSE, FINE, Lattice, Region
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.geometry.upsampling import Reader
from gravity_sr.physics.bouguer import Crust
from gravity_sr.products.derived import DERIVED, Variable
from gravity_sr.products.overview import assembled, averaged, overview_lattice
from gravity_sr.products.plotting.fields import Field, caption_for
from gravity_sr.products.tiles import Mosaic

PART_DEGREES = 5


@dataclass(frozen=True)
class Tiles:
    """A run's tiles. `seafloor` opens its bathymetry, should a Bouguer anomaly need it."""

    mosaic: Mosaic
    seafloor: Callable[[], Seafloor]

    @property
    def names(self) -> list[str]:
        """The variables, and those that derive from them."""
        return [*self.mosaic.variables, *DERIVED]

    @property
    def region(self) -> Region:
        """The outer edges."""
        return self.mosaic.lattice.region

    @property
    def comment(self) -> str:
        """The run's remarks, which say whether its data are simulated."""
        return self.mosaic.provenance["comment"]

    def read(self, name: str, region: Region, most_cells: int) -> Field:
        """Return a variable over a region, averaged if it has more cells across than that."""
        variable = Variable.of(self.mosaic, name, 0, Crust(), self.seafloor)
        values, lattice = _averaged(variable.read, _window(region, self.region, FINE), most_cells)
        return Field(values, lattice.region, caption_for(name, variable.description.attributes))


class Grids:
    """The grids in a file, a Dataset or a DataArray, in whatever units they have."""

    def __init__(self, source: Path | xr.Dataset | xr.DataArray) -> None:
        self.source = source
        self.attributes, overall = _described(source)
        self.names, self.comment = list(self.attributes), str(overall.get("comment", ""))
        if "gravity" in self.names:
            self.names.sort(key=lambda name: name != "gravity")
        with self._open(self.names[0]) as grid:
            self.region = grid.region

    def read(self, name: str, region: Region, most_cells: int) -> Field:
        """Return a variable over a region, with fewer cells if it has more across than that."""
        with self._open(name) as grid:
            native = max(round(1 / grid.spacing), 1)
            window = _window(region, grid.region, native)
            if _coincides(grid, window):
                values, lattice = _averaged(grid.read, window, most_cells)
            else:
                # Our cells lie between the grid's nodes, so take twice as many to keep its peaks.
                window = _window(region, grid.region, COARSE * ceil(2 / grid.spacing / COARSE))
                lattice = overview_lattice(window, most_cells)
                order = 3 if lattice.per_degree >= native else 1
                values = grid.sample(lattice.lon, lattice.lat[:, None], order).astype(np.float32)
        return Field(values, lattice.region, caption_for(name, self.attributes[name]))

    def _open(self, name: str) -> Grid:
        source = self.source[name] if isinstance(self.source, xr.Dataset) else self.source
        # Calling any stated units mGal leaves the values as they are stored.
        units = "mGal" if self.attributes[name].get("units") else None
        chosen = name if isinstance(source, Path) and len(self.attributes) > 1 else None
        return open_grid(source, TableLayout(gravity=chosen, units=units))


def _averaged(read: Reader, window: Lattice, most_cells: int) -> tuple[np.ndarray, Lattice]:
    """Read a window a part at a time, onto as fine a lattice as has that many cells across."""
    lattice = overview_lattice(window, most_cells)
    parts = (averaged(part, {"z": read(part)}, lattice) for part in window.tiles(PART_DEGREES))
    return assembled(lattice, parts)["z"].to_numpy(), lattice


def _described(source: Path | xr.Dataset | xr.DataArray) -> tuple[dict[str, dict], dict]:
    """Return the attributes of each grid by its name, and those of the whole."""
    if isinstance(source, xr.DataArray):
        return {str(source.name or "z"): source.attrs}, source.attrs
    if isinstance(source, xr.Dataset):
        grids = {str(name): grid.attrs for name, grid in source.items() if grid.ndim > 1}
        if not grids:
            raise GravityError("Dataset: not a grid: it has no two-dimensional variable")
        return grids, source.attrs
    with source.open("rb") as file:
        start = file.read(8)
    grids, overall = {}, {}
    if start.startswith(NETCDF):
        with netcdf_lock(), open_dataset(source, str(source)) as file:
            planes = (grid for grid in file.variables.values() if grid.ndim > 1)
            grids = {grid.name: vars(grid) for grid in planes if min(grid.shape[-2:]) > 2}
            overall = vars(file)
    elif start.startswith(RASTERS["GeoTIFF"]):
        grids, overall = _described_geotiff(source)
    for attributes in grids.values():  # GMT keeps the units in the name: "gravity [mGal]".
        if found := re.fullmatch(r"(.*?) *\[(.+)\]", str(attributes.get("long_name"))):
            attributes |= {"long_name": found[1], "units": attributes.get("units") or found[2]}
    return grids or {"z": {}}, overall


def _described_geotiff(path: Path) -> tuple[dict[str, dict], dict]:
    import rasterio

    try:
        with rasterio.open(path) as file:
            attributes = file.tags(1) | {"units": file.units[0] or ""}
            return {file.descriptions[0] or "z": attributes}, file.tags()
    except rasterio.errors.RasterioError as error:
        raise GravityError(f"{path}: damaged or cut-off GeoTIFF ({error})") from error


def _window(region: Region, data: Region, per_degree: int) -> Lattice:
    """Return the data's cells that cover a region, and two more to interpolate at its edges."""
    if not region.overlaps(data):
        raise GravityError(f"region {region}: it lies outside the grid, which covers {data}")
    block = Lattice.covering(region, per_degree)
    block = block.padded(2, min((360 * per_degree - block.columns) // 2, 2))
    rows = np.flatnonzero(data.contains(data.west, block.lat))
    columns = np.flatnonzero(data.contains(block.lon, data.south))
    if not (len(rows) and len(columns)):
        return Lattice.covering(region, per_degree)
    corner = block.row + int(rows[0]), block.column + int(columns[0])
    return Lattice(per_degree, *corner, int(np.ptp(rows)) + 1, int(np.ptp(columns)) + 1)


def _coincides(grid: Grid, lattice: Lattice) -> bool:
    """Tell whether the lattice's cells are the grid's own."""
    if not isinstance(grid.frame, Geographic):
        return False
    index = grid.frame.index(lattice.lon[:2], lattice.lat[:2])
    return all(np.allclose(at, np.rint(at[0]) + np.arange(len(at)), 0, 1e-3) for at in index)
