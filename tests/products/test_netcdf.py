"""Chunks that are compressed outside the NetCDF library read back as they were given."""

import resource

import numpy as np
import pytest
import xarray as xr

from gravity_sr.geometry import FINE, Lattice
from gravity_sr.products.netcdf import write_netcdf


@pytest.mark.parametrize("corner", [(24000, 43200), (24111, 86301)])
@pytest.mark.parametrize("shape", [(1, 1), (240, 480), (300, 601)])
def test_parts_in_any_order_read_back_and_missing_ones_are_nan(tmp_path, corner, shape):
    whole, rng = Lattice(FINE, *corner, *shape), np.random.default_rng(0)
    values = rng.integers(-9999, 9999, shape) / 128
    tiles = whole.tiles(1)[::-1]
    if len(tiles) > 2:
        values[whole.slices(tiles.pop(1))] = np.nan
    parts = ((tile, {"gravity": values[whole.slices(tile)]}) for tile in tiles)
    write_netcdf(tmp_path / "a.nc", whole, parts, {"cruises": "étape\n" * 20000})
    grid = xr.load_dataset(tmp_path / "a.nc")
    np.testing.assert_array_equal(grid.gravity, values)
    assert grid.gravity.actual_range.dtype == np.float32
    assert list(grid.gravity.actual_range) == [np.nanmin(values), np.nanmax(values)]


@pytest.mark.parametrize("room", [1000, 40_000, 500_000])
def test_a_grid_that_does_not_fit_is_an_ordinary_error(tmp_path, room):
    cells = Lattice(FINE, 0, 0, 600, 600)
    parts = [(cells, {"gravity": np.random.default_rng(0).normal(0, 99, cells.shape)})]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(OSError, match="is the disk full"):
            write_netcdf(tmp_path / "a.nc", cells, parts, {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
