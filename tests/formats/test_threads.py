import gc
import threading

import numpy as np
import pytest
from xarray.backends.netCDF4_ import NETCDF4_PYTHON_LOCK

import gravity_sr
from gravity_sr.formats import open_grid
from gravity_sr.formats.netcdf_file import open_dataset
from gravity_sr.geometry import FINE, Lattice, Region
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.tiles import Mosaic, read_tile
from tests.pipeline.study import write_waves

CELLS = Lattice.covering(Region(10, 10.25, 20, 20.25), FINE)


def write_tile(path):
    write_netcdf(path, CELLS, [(CELLS, {"gravity": np.full(CELLS.shape, 3.0)})], {})
    return path


@pytest.fixture
def opened(monkeypatch):
    """Every NetCDF input opened from here on. Holding them keeps the collector from closing any."""
    files = []

    def watched(*arguments):
        files.append(open_dataset(*arguments))
        return files[-1]

    monkeypatch.setattr("gravity_sr.formats.files.open_dataset", watched)
    return files


def test_a_run_and_an_inspection_leave_no_file_to_the_garbage_collector(tmp_path, opened):
    recipe = write_waves(tmp_path, -140) | {"region": [-140.25, -140, -38.25, -38]}
    gravity_sr.run(recipe, "fuse", quiet=True)
    gravity_sr.inspect(recipe["satellite"], reference=recipe["reference"])
    assert len(opened) > 3
    assert not [file.filepath() for file in opened if file.isopen()]


def test_a_grid_dropped_while_xarray_reads_is_closed_only_afterwards(tmp_path, opened):
    grid = open_grid(write_tile(tmp_path / "a.nc"))
    file = opened[-1]
    with NETCDF4_PYTHON_LOCK:
        del grid
        gc.collect()
        assert file.isopen()
    write_tile(tmp_path / "a.nc")
    assert not file.isopen()


@pytest.mark.parametrize("action", ["open", "sample", "close", "write", "read", "find"])
def test_every_use_of_netcdf_waits_for_xarray(action, tmp_path):
    with open_grid(path := write_tile(tmp_path / "N20E010.nc")) as grid:
        actions = {
            "open": lambda: open_grid(path),
            "sample": lambda: grid.sample(10.1, 20.1),
            "close": grid.close,
            "write": lambda: write_tile(tmp_path / "b.nc"),
            "read": lambda: read_tile(path, ["gravity"]),
            "find": lambda: Mosaic.of(tmp_path),
        }
        thread = threading.Thread(target=actions[action])
        with NETCDF4_PYTHON_LOCK:
            thread.start()
            thread.join(0.2)
            waited = thread.is_alive()
        thread.join()
    assert waited
