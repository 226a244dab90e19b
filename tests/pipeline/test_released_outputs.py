"""An output folder that release 0.3.2 wrote from `write_waves`, with tiles of format 1."""

import shutil
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
import rasterio
import xarray as xr

import gravity_sr
from tests.pipeline.study import waves, write_waves

STORED = Path(__file__).with_name("stored") / "version_1"
MEANS_AS_RELEASED = {
    "gravity": -32.1666,
    "uncertainty": 2.4531,
    "satellite": -31.5927,
    "sdrl": -32.5388,
    "ship_distance": 2.9672,
}


def test_released_tiles_open_export_and_plot_whole(tmp_path):
    grid = gravity_sr.Result(STORED).grid.load()
    means = {name: float(grid[name].mean()) for name in grid.data_vars}
    assert means == pytest.approx(MEANS_AS_RELEASED, abs=1e-3)
    assert abs(grid.satellite - waves(grid.lon - 180, grid.lat)).max() < 0.05
    for name in grid.data_vars:
        joined = xr.load_dataset(gravity_sr.export(STORED, tmp_path / f"{name}.nc", name))
        np.testing.assert_array_equal(joined[name], grid[name])
    with rasterio.open(gravity_sr.export(STORED, tmp_path / "a.tif")) as file:
        assert file.bounds == pytest.approx((179.95, -37.95, 180.05, -37.9))
        np.testing.assert_array_equal(file.read(1)[::-1], grid.gravity)
    assert len(gravity_sr.Result(STORED).readings) == 122
    assert matplotlib.image.imread(gravity_sr.plot(STORED, tmp_path / "a.png")).std() > 0.1


def test_a_released_folder_is_kept_until_a_new_result_replaces_it(tmp_path):
    out = shutil.copytree(STORED, tmp_path / "out")
    recipe = write_waves(tmp_path, 180) | {"region": [179.9, 180, -37.95, -37.9]}
    gravity_sr.run(recipe, "clean", quiet=True)
    assert gravity_sr.Result(out).out_of_date
    xr.testing.assert_equal(gravity_sr.open_tiles(out), gravity_sr.open_tiles(STORED))
    assert gravity_sr.run(recipe, "fuse", quiet=True).grid.lon[0] < 179.91
    assert [path.name for path in out.glob("tiles/*")] == ["S38E179.nc"]
    assert not gravity_sr.Result(out).out_of_date
