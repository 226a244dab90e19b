"""Grids in memory, reduced to what a map can show."""

import xarray as xr

from gravity_sr.formats import open_grid
from gravity_sr.geometry import Lattice
from gravity_sr.products.overview import MOST_CELLS, assembled


def overview_of(data: xr.Dataset | xr.DataArray) -> xr.Dataset:
    """Return `gravity`, and `satellite` if there is one, on increasing and even `lat` and `lon`.

    Without a variable called `gravity`, the data is read as a grid file would be.
    """
    every = {
        name: slice(None, None, max(size // MOST_CELLS, 1)) for name, size in data.sizes.items()
    }
    data = data.isel(every)
    fields = {"gravity": data}
    if isinstance(data, xr.Dataset) and "gravity" in data:
        fields = {name: data[name] for name in ("gravity", "satellite") if name in data}
    grids = {name: open_grid(field.compute()) for name, field in fields.items()}
    region, spacing = grids["gravity"].region, grids["gravity"].spacing
    finest = 2 * MOST_CELLS / max(region.width, region.north - region.south)
    lattice = Lattice.covering(region, max(round(min(1 / spacing, finest)), 1))
    return assembled(
        lattice, [(lattice, {name: grid.read(lattice) for name, grid in grids.items()})]
    )
