"""The program's own products are known by their content, and never read from an archive."""

import gzip

import numpy as np
import pytest

from gravity_sr.formats import NoGravityError, is_own_product, open_grid, read_ships
from gravity_sr.geometry import Lattice
from gravity_sr.products.geotiff import write_geotiff
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.readings import HEADER
from tests.formats.samples import assert_track, m77t, rows, write_grid
from tests.formats.test_tracks import zip_of

TITLE = {"title": "Marine free-air gravity anomaly at 15 arc-seconds"}


@pytest.fixture
def products(tmp_path, save):
    lattice = Lattice(240, 0, 0, 8, 8)
    parts = [(lattice, {"gravity": np.ones((8, 8), "f4")})]
    write_netcdf(tmp_path / "a", lattice, parts, {})
    write_geotiff(tmp_path / "b", lattice, parts, TITLE)
    return [tmp_path / "a", tmp_path / "b", save(HEADER + rows("{x}\t{y}\t{g}\t{g}\t0\t0\t0\tA"))]


def test_products_are_known_renamed_or_compressed(products, save, tmp_path):
    for path in products:
        assert is_own_product(path)
        assert is_own_product(save(gzip.compress(path.read_bytes()), "survey.gz"))
    assert not is_own_product(save("# For gravity-sr 0.3\n" + rows("{x} {y} {g}"), "readings.txt"))
    assert not is_own_product(write_grid(tmp_path / "gravity.nc", np.arange(3.0), np.arange(3.0)))
    assert not is_own_product(save(b"\x89HDF broken", "broken.nc"))


def test_an_archive_s_products_are_left_out_and_its_ships_read(products, save):
    members = {f"out/{path.name}": path.read_bytes() for path in products}
    *left_out, ship = read_ships(save(zip_of(members | {"out/z.m77t": m77t()}), "out.zip"))
    assert [cruise.notes for cruise in left_out] == [("a product of gravity-sr, not a survey",)] * 3
    assert_track(ship)


def test_a_product_that_is_named_is_read(products, save):
    assert len(read_ships(products[0])[0].readings) == 64
    alone = save(zip_of({"a": products[0].read_bytes()}), "a.zip")
    with open_grid(alone) as grid:
        assert grid.shape == (8, 8)
    with pytest.raises(NoGravityError, match="a product of gravity-sr"):
        read_ships(alone)
