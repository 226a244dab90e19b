"""Depth grids in every form give the same floor, on any lattice and through any window."""

import pickle
import tracemalloc
from dataclasses import replace

import netCDF4
import numpy as np
import pytest
import rasterio
import xarray as xr
from pyproj import Transformer

import gravity_sr
from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.geometry import Lattice, Region
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.stages.depth_sources import open_seafloor, seafloor
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.sources import close_sources
from tests.formats.samples import write_grid

BOX = Region(179.5, 180.5, -31.5, -30.5)
INNER = Region(179.8, 180.2, -31.2, -30.8)


def height(lon, lat):
    return -3000 + 700 * np.sin(np.radians(lon) * 720 + 1) * np.cos(9 * lat) + 800 * (lat + 31)


def on(lattice, function=height):
    return function(lattice.lon, lattice.lat[:, None])


def array(per_degree=60, region=BOX, function=height, name="z", shift=0.0, **attributes):
    cells = Lattice.covering(region, per_degree)
    lon, lat = cells.lon + shift / per_degree, cells.lat + shift / per_degree
    values = function(lon, lat[:, None])
    return xr.DataArray(values, {"lat": lat, "lon": lon}, name=name, attrs=attributes)


def floor(*entries):
    return open_seafloor(load_recipe({"bathymetry": list(entries)}), Catalog.load())


def assert_floor(entry, atol=1.0):
    cells = Lattice.covering(INNER)
    np.testing.assert_allclose(floor(entry).read(cells), on(cells), atol=atol)


def write_tiff(path, values, crs, west, north, step):
    place = {"crs": crs, "transform": rasterio.Affine(step, 0, west, 0, -step, north)}
    size = {"height": len(values), "width": values.shape[1], "count": 1, "dtype": values.dtype}
    with rasterio.open(path, "w", "GTiff", **place, **size) as file:
        file.write(values[::-1], 1)
    return path


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    ("metres", "label"),
    [(1, {}), (1000, {}), (1000, {"units": "km"}), (0.3048, {"name": "depth_ft"})],
)
def test_either_sign_and_any_unit_give_metres_above_sea_level(sign, metres, label):
    assert_floor(array(function=lambda x, y: sign * height(x, y) / metres, **label))


def test_every_kind_of_file_gives_the_same_floor(tmp_path, gmt, save):
    grid = array()
    grid.to_netcdf(tmp_path / "a.nc")
    for kind in ("bf", "cf", "sf", "ns+s0.5", "gd:GTiff", "ef"):
        gmt(f"grdconvert a.nc -Gout{kind[:2]}.grd={kind}")
        assert_floor(tmp_path / f"out{kind[:2]}.grd")
    table = grid.to_dataframe().reset_index()[["lon", "lat", "z"]]
    assert_floor(save(table.to_csv(header=False, index=False), "a.xyz"))
    named = table.assign(z=-table.z, count=3).rename(columns={"z": "Depth (m)"})
    assert_floor(save(named.to_csv(index=False), "a.csv"))
    assert_floor(xr.Dataset({"error": grid * 0 + 5, "elevation": grid}))
    assert_floor({"path": xr.Dataset({"a": grid * 0 + 5, "b": grid}), "depth": "b"})


@pytest.mark.parametrize(("per_degree", "shift"), [(240, 0), (240, 0.5), (300, 0.2), (410, 0.3)])
def test_nodes_off_the_lattice_leave_no_moire(per_degree, shift):
    cells = Lattice.covering(INNER)
    error = floor(array(per_degree, shift=shift)).read(cells) - on(cells)
    assert np.abs(error).max() < 0.3
    assert np.abs(np.diff(error, 2)).max() < 0.02


def test_a_finer_grid_is_averaged_and_not_aliased(tmp_path):
    def rippled(lon, lat):
        return height(lon, lat) + 200 * np.cos(2 * np.pi * 242 * (lon - 180))

    assert_floor(array(1200, INNER.padded(2), rippled), atol=5)
    x, y = 760_000 + 60 * np.arange(900), 6_535_000 + 60 * np.arange(950)
    to_degrees = Transformer.from_crs("EPSG:32760", "EPSG:4326", always_xy=True)
    lon, lat = to_degrees.transform(*np.meshgrid(x, y))
    values = rippled(lon % 360, lat).astype("f4")
    assert_floor(
        write_tiff(tmp_path / "a.tif", values, "EPSG:32760", x[0] - 30, y[-1] + 30, 60), 12
    )
    values = height(lon, lat)[::10, ::10].astype("f4")
    place = x[0] - 300, y[::10][-1] + 300, 600
    assert_floor(write_tiff(tmp_path / "b.tif", values, "EPSG:32760", *place), 2)


@pytest.mark.parametrize("per_degree", [60, 240, 960])
@pytest.mark.parametrize("code", [np.nan, 0, -9999, -32768, 1e30])
def test_a_hole_keeps_its_size_and_spoils_nothing_beside_it(per_degree, code):
    hole = Region(179.9, 180.1, -31.1, -30.9)
    grid = array(per_degree, INNER.padded(15))
    grid.values[hole.contains(grid.lon.values, grid.lat.values[:, None])] = code
    cells = Lattice.covering(INNER)
    error = floor(grid).read(cells) - on(cells)
    np.testing.assert_array_equal(np.isnan(error), on(cells, hole.contains))
    assert np.nanmax(np.abs(error)) < (15 if per_degree == 60 else 0.3)


def test_minus_999_on_a_slope_is_a_depth():
    grid = array(240, function=lambda x, y: np.rint(-999 + 240 * (y + 31) + 0.2 + 0 * x))
    assert (grid == -999).any()
    np.testing.assert_array_equal(floor(grid).read(Lattice.covering(BOX)), grid.values)


def test_the_land_mask_settles_the_sign_where_most_of_a_grid_is_land():
    from gravity_sr.geometry.land import is_land

    def coast(lon, lat):
        return np.where(is_land(lon, lat), 900.0, -400.0)

    cells = Lattice.covering(sri_lanka := Region(80, 82, 6, 8), 60)
    for sign in (1, -1):
        found = floor(sign * array(60, sri_lanka, coast)).read(cells)
        np.testing.assert_array_equal(found, on(cells, coast))
    lagoon = array(240, Region(79.6, 79.9, 8, 8.3), lambda x, y: 3.5 + (y - 8) + 0 * x)
    with pytest.raises(GravityError, match="could be km or metres; set `units"):
        floor(lagoon)
    found = floor({"path": lagoon, "units": "m", "positive": "down"})
    assert found.layers[0].elevation.sample(79.7, 8.1) == pytest.approx(-3.6)


@pytest.fixture(scope="module")
def layered():
    def swath(lon, lat):
        across = np.abs(lat + 31 - 0.3 * (lon - 180))
        return np.where(across < 0.06, height(lon, lat) + 150 + 200 * (lon - 180), np.nan)

    return floor(array(), array(700, INNER, swath)), swath


def test_a_later_grid_keeps_its_values_and_leaves_no_step(layered):
    both, swath = layered
    cells = Lattice.covering(BOX).padded(-20, -20)
    lifted = both.read(cells) - on(cells)
    north = np.abs(cells.lat[:, None] + 31 - 0.3 * (cells.lon - 180))
    within = (north < 0.05) & on(cells, INNER.contains)
    np.testing.assert_allclose(lifted[within], (on(cells, swath) - on(cells))[within], atol=5)
    assert np.abs(lifted[north > 0.15]).max() < 0.5
    assert max(np.abs(np.diff(lifted, axis=axis)).max() for axis in (0, 1)) < 0.2 * 190
    assert both.per_degree == pytest.approx(700)


@pytest.mark.parametrize("per_degree", [20, 60, 240])
def test_a_cell_does_not_depend_on_the_window(layered, per_degree):
    whole = Lattice.covering(BOX.padded(10), per_degree)
    values, size = layered[0].read(whole), per_degree // 3 + 1
    assert np.isnan(values[0]).all() and np.isfinite(values).mean() > 0.5
    for row in range(0, whole.rows - size, size):
        for column in range(0, whole.columns - size, size):
            part = Lattice(per_degree, whole.row + row, whole.column + column, size, size)
            for same in (part, replace(part, column=part.column - 360 * per_degree)):
                np.testing.assert_allclose(layered[0].read(same), values[whole.slices(part)], 2e-6)


def test_sounded_shares_come_from_the_layer_that_shows(tmp_path):
    def codes(lon, lat):
        return np.select([lat > -30.9, lon + 0 * lat < 180 + 1 / 240], [70, 11], 40).astype("i1")

    tid = array(240, function=codes, name="tid")
    tid.to_netcdf(tmp_path / "tid.nc")
    picture = write_tiff(tmp_path / "tid.tif", tid.values.astype("u1"), 4326, 179.5, -30.5, 1 / 240)
    cells = Lattice.covering(INNER, 60)
    for given in (tid, tmp_path / "tid.nc", picture):
        share = floor({"path": array(), "tid": given}).sounded(cells)
        np.testing.assert_allclose(share[0], [1] * 12 + [0.25] + [0] * 11)
        assert np.isnan(share[-1]).all()
    sid = {"path": array(), "sid": (tid == 11).rename("z") * 9999}
    east = array(240, Region(180.1, 180.5, -31.5, -30.5))
    assert floor(sid, {"path": east, "sounded": True}).sounded(cells)[0, [0, 14, 20]].tolist() == [
        1,
        0,
        1,
    ]
    assert np.isnan(floor(sid, east).sounded(cells)[0, [0, 14, 20]]).tolist() == [
        False,
        False,
        True,
    ]


def test_a_global_grid_is_read_by_window(tmp_path):
    globe, cells = Lattice(240, 0, 0, 43200, 86400), Lattice.covering(INNER)
    with netCDF4.Dataset(tmp_path / "globe.nc", "w") as file:
        for name in ("lat", "lon"):
            file.createDimension(name, len(axis := getattr(globe, name)))
            file.createVariable(name, "f8", name)[:] = axis
        z = file.createVariable(
            "elevation", "i2", ("lat", "lon"), chunksizes=(96, 96), fill_value=0
        )
        z.set_auto_mask(False)
        z[21500:21700, 6100:6300] = -4000
        rows, metres = slice(cells.row, cells.row + cells.rows), np.rint(on(cells))
        z[rows, -48:], z[rows, :48] = np.hsplit(metres, 2)
    opened = floor(tmp_path / "globe.nc")
    tracemalloc.start()
    np.testing.assert_array_equal(opened.read(cells), metres)
    opened.read(Lattice.covering(Region(170, 190, -40, -20), 4))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 90e6  # The 20° of nodes alone would take 92 MB.


def anomaly(lon, lat):
    return (height(lon, lat) + 3000) / 20


def test_what_is_not_depth_is_refused_by_name(tmp_path, save):
    picture = write_tiff(tmp_path / "map.tif", np.ones((9, 9), "u1"), 4326, 179.5, -30.5, 0.1)
    for entry, cause in (
        (array(units="mGal"), "holds gravity"),
        (array(name="faa"), "holds gravity"),
        (array(function=anomaly), "looks like gravity.*`positive: up`"),
        (array(function=lambda x, y: 979_000 + anomaly(x, y)), "which no sea floor does"),
        (array(function=lambda x, y: anomaly(x, y) - 100), "may be gravity.*`units: m`"),
        (array(name="tid"), "give it as `tid`"),
        ({"path": array(), "tid": array()}, "not the whole numbers of a TID"),
        ({"path": array(), "sid": array(region=Region(0, 1, 0, 1))}, "covers 0/1/0/1, and none of"),
        (array() * np.nan, "no cell has a value"),
        (picture, r"map\.tif: no depths: a picture"),
        (save(b"\x89PNG\r\n\x1a\n" + bytes(600), "map.png"), r"map\.png: no depths: a picture"),
        (save("1 2 -30\n1.3 2.7 -40\n1.4 2.9 -45\n2 3 -50\n"), "not a grid"),
        ("egm2008", "in the catalog as reference"),
        ({"path": array(), "unit": "m"}, "did you mean units"),
        ({"path": array(), "units": "mGal"}, "not a unit of depth"),
    ):
        with pytest.raises(GravityError, match=cause):
            plan(tmp_path, entry).check_data()


def plan(folder, bathymetry, **keys):
    gravity = array(function=lambda x, y: anomaly(x, y) + 100)
    keys |= {"satellite": gravity, "reference": gravity, "bathymetry": bathymetry}
    return Plan.of(load_recipe(keys | {"output": folder / "out"}), needs_region="region" in keys)


def test_gravity_of_one_sign_is_known_by_the_satellite_grid(tmp_path):
    plan(tmp_path, array()).check_data()
    with pytest.raises(GravityError, match="holds gravity, not depths"):
        plan(tmp_path, array(function=lambda x, y: anomaly(x, y) + 100, name="depth")).check_data()
    with pytest.raises(GravityError, match="look like depths"):
        gravity_sr.Fusion(array(), array(function=anomaly)).predict(180, -31)


def test_a_run_whose_bathymetry_all_lies_elsewhere_is_refused(tmp_path):
    elsewhere = array(region=Region(170, 171, -31, -30))
    plan(tmp_path, [elsewhere, array()], region=INNER.bounds).check_data()
    with pytest.raises(GravityError, match=r"none of it lies in the region.* covers 170/171"):
        plan(tmp_path, elsewhere, region=INNER.bounds).check_data()


def test_the_key_follows_the_depths_and_workers_get_the_same_floor(tmp_path):
    km, tid = (
        (-array() / 1000).assign_attrs(units="km"),
        array(function=lambda x, y: 11 + 0 * x * y),
    )
    entries = [], km, km + 0.1, {"path": km, "tid": tid}, {"path": km, "sounded": True}
    assert len({plan(tmp_path, entry).signature for entry in entries}) == len(entries)
    sent = pickle.loads(pickle.dumps(plan(tmp_path, entries[3]).bathymetry))
    cells = Lattice.covering(INNER)
    np.testing.assert_allclose(seafloor(sent).read(cells), on(cells), atol=1)
    assert (seafloor(sent).sounded(cells) > 0.999).all()
    close_sources()


def test_a_folder_of_ships_does_not_take_the_depth_grids(tmp_path, save):
    grid = array()
    files = [write_grid(tmp_path / n, grid.lon.values, grid.lat.values) for n in ("z.nc", "t.nc")]
    track = save("180 -31 5\n180.1 -31 6\n")
    ships = plan(tmp_path, {"path": files[0], "tid": files[1]}, ships=tmp_path).ships
    assert [file.path for file in ships] == [track]


def test_inspect_tells_how_a_depth_grid_was_read():
    tid = array(function=lambda x, y: np.where(y + 0 * x > -30.75, 11, 40))
    facts = gravity_sr.inspect({"path": -array() / 1000, "tid": tid}, "bathymetry")
    assert facts["mean"] == pytest.approx(float(array().mean()), abs=0.01)
    assert (facts["notes"], facts["sounded"]) == (["positive depths in units of 1000 m"], 0.25)
