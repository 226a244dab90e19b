import gzip

import numpy as np
import pytest
import rasterio
import xarray as xr
from pyproj import CRS, Transformer

from gravity_sr.errors import GravityError
from gravity_sr.formats import NoGravityError, TableLayout, open_grid, read_ships
from gravity_sr.formats.grids.axes import mercator_latitude
from gravity_sr.geometry import Lattice, Region
from tests.formats.samples import field, write_grid

BOX = Region.from_bounds(178, -177, -44, -40)
CELLS = Lattice.covering(BOX, 60)
LON, LAT = CELLS.lon, CELLS.lat
POINTS = np.random.default_rng(0).uniform([178, -44], [183, -40], (500, 2)).T


def assert_field(path, tolerance=1e-3, points=POINTS):
    with open_grid(path) as grid:
        np.testing.assert_allclose(grid.sample(*points), field(*points), atol=tolerance)
        return grid.region


@pytest.mark.parametrize(
    ("lon", "lat", "options"),
    [
        (LON, LAT, {}),
        (LON - 360, LAT[::-1], {}),
        ((LON + 180) % 360 - 180, LAT, {"format": "NETCDF3_CLASSIC"}),
        (LON[::-1], LAT, {"transposed": True}),
        (LON.astype("f4"), LAT.astype("f4"), {"values": field(LON, LAT[:, None])}),
        (LON, LAT, {"kind": "i2", "scale_factor": 0.0016, "add_offset": -5.0}),
        (LON, LAT, {"values": 10 * field(LON, LAT[:, None]), "units": "um s-2"}),
    ],
)
def test_every_way_to_store_a_grid_gives_the_same_cells(tmp_path, lon, lat, options):
    path = write_grid(tmp_path / "g.nc", lon, lat, **options)
    assert assert_field(path, 2e-3) == BOX
    with open_grid(path) as grid:
        wider = grid.read(CELLS.padded(2, 3))
    assert wider.dtype == np.float32
    np.testing.assert_allclose(wider[2:-2, 3:-3], field(LON, LAT[:, None]), atol=1e-3)
    assert np.isfinite(wider).sum() == LON.size * LAT.size


@pytest.mark.parametrize("lon", [np.arange(0.25, 360, 0.5), np.arange(-180, 180.1, 0.5)])
def test_a_global_grid_wraps_with_or_without_a_repeated_seam(tmp_path, lon):
    path = write_grid(tmp_path / "g.nc", lon, np.arange(-59.75, 60, 0.5))
    points = np.array([[-180, -179.9, -0.1, 0, 0.1, 179.9, 359.9, 540], np.linspace(-50, 50, 8)])
    assert assert_field(path, points=points).bounds == (-180, 180, -60, 60)
    with open_grid(path) as grid:
        for block in (Lattice(2, 100, -5, 9, 730), Lattice(4, 200, 1430, 9, 20)):
            expected = field(block.lon, block.lat[:, None])
            np.testing.assert_allclose(grid.read(block), expected, atol=1e-3)
        assert np.isnan(grid.sample([0, np.nan], [60.1, 0])).all()


def test_holes_stay_put_and_points_do_not_depend_on_each_other(tmp_path):
    values = np.random.default_rng(1).normal(0, 50, CELLS.shape)
    values[120:135, 100:140] = np.nan
    values[5, 5] = -9999
    with open_grid(write_grid(tmp_path / "g.nc", LON, LAT, values)) as grid:
        values[5, 5] = np.nan
        np.testing.assert_allclose(grid.sample(LON, LAT[:, None]), values, atol=1e-4)
        fine = grid.read(Lattice.covering(BOX, 240))
        np.testing.assert_array_equal(np.isnan(fine), np.kron(np.isnan(values), np.ones((4, 4))))
        alone = [grid.sample(lon, lat) for lon, lat in POINTS.T[:20]]
        np.testing.assert_array_equal(alone, grid.sample(*POINTS)[:20])
        middle = grid.sample(LON[127:129].mean(), LAT[:2].mean(), order=1)
        assert middle == pytest.approx(values[:2, 127:129].mean(), abs=1e-4)


def test_gravity_is_taken_from_among_several_variables(tmp_path):
    z = xr.DataArray(field(LON, LAT[:, None]), {"lat": LAT, "lon": LON})
    tile = xr.Dataset({"satellite": 2 * z, "gravity": z.expand_dims("time"), "faa_error": 0 * z})
    tile.to_netcdf(tmp_path / "tile.nc")
    assert_field(tmp_path / "tile.nc")
    xr.Dataset({"a": z, "b": 10 * z}).to_netcdf(tmp_path / "ab.nc")
    with pytest.raises(GravityError, match="which of a, b"):
        open_grid(tmp_path / "ab.nc")
    (survey,) = read_ships(tmp_path / "ab.nc", TableLayout(gravity="b", units="0.1 mGal"))
    assert survey.gridded
    readings = survey.readings
    np.testing.assert_allclose(readings["faa"], field(readings["lon"], readings["lat"]), atol=1e-4)


def test_grids_that_cannot_be_placed_or_are_not_gravity(tmp_path):
    with pytest.raises(NoGravityError, match="Eotvos"):
        open_grid(write_grid(tmp_path / "a.nc", LON, LAT, units="Eotvos"))
    with pytest.raises(GravityError, match="projected with no CRS"):
        open_grid(write_grid(tmp_path / "b.nc", LON * 1e3, LAT * 1e3))
    with pytest.raises(GravityError, match="columns are not evenly spaced"):
        open_grid(write_grid(tmp_path / "c.nc", np.delete(LON, [7, 8]), LAT))


@pytest.mark.parametrize("registration", ["-rp", "-rg"])
def test_old_style_and_compressed_grids_from_gmt(tmp_path, gmt, save, registration):
    write_grid(tmp_path / "wide.nc", CELLS.padded(9, 9).lon, CELLS.padded(9, 9).lat)
    gmt(f"grdsample wide.nc -R178/183/-44/-40 -I2m {registration} -Gold.grd=cf")
    assert_field(save(gzip.compress((tmp_path / "old.grd").read_bytes()), "old.grd.gz"), 5e-3)


def test_projected_grids_across_180(tmp_path):
    x, y = 5e5 + 2000 * np.arange(300), 5.6e6 - 2000 * np.arange(300)
    crs = CRS(32760)
    values = field(*Transformer.from_crs(crs, 4326, always_xy=True).transform(*np.meshgrid(x, y)))
    corner = rasterio.Affine(2000, 0, x[0] - 1000, 0, -2000, y[0] + 1000)
    with rasterio.open(tmp_path / "g.tif", "w", "GTiff", 300, 300, 1, crs, corner, "int16") as file:
        file.write(np.rint(values * 500), 1)
        file.scales = [0.002]
    z = xr.DataArray(values, {"y": y, "x": x}, attrs={"grid_mapping": "crs"})
    xr.Dataset({"z": z, "crs": ((), 0, crs.to_cf())}).to_netcdf(tmp_path / "g.nc")
    for name in ("g.tif", "g.nc"):
        assert assert_field(tmp_path / name, 3e-3).covers(BOX)
        readings = read_ships(tmp_path / name)[0].readings
        expected = field(readings["lon"], readings["lat"])
        np.testing.assert_allclose(readings["faa"], expected, atol=2e-3)


@pytest.mark.parametrize("driver", ["GTiff", "AAIGrid"])
def test_geographic_rasters(tmp_path, driver):
    corner = rasterio.Affine(1 / 60, 0, 178, 0, -1 / 60, -40)
    with rasterio.open(tmp_path / "g", "w", driver, 300, 240, 1, None, corner, "float32") as file:
        file.write(field(LON, LAT[::-1, None]), 1)
    assert_field(tmp_path / "g", 2e-3)


def test_a_scripps_extract_on_mercator_rows(save):
    lat = mercator_latitude((np.arange(-2600, -2960, -2) + 0.5) / 60)
    lon = LON[::2]
    text = "".join(f"{x:.4f} {y:.4f} {field(x, y):.3f}\n" for y in lat for x in [*lon, 183.008333])
    assert_field(save(text), 5e-3)
    assert read_ships(save(text))[0].gridded


def test_parallel_survey_lines_are_not_a_grid(save):
    path = save("".join(f"{x:.4f} {y:.4f} {field(x, y):.1f}\n" for y in LAT[:40:4] for x in LON))
    assert not read_ships(path)[0].gridded
    with pytest.raises(GravityError, match="not a grid"):
        open_grid(path)


@pytest.fixture
def img(tmp_path):
    """A 2′ file that is sparse on disk, with values around BOX."""
    stored = np.memmap(tmp_path / "grav.img", ">i2", "w+", shape=(6336, 10800))
    rows, columns = np.arange(4450, 4680), np.arange(5300, 5530)
    lat = np.degrees(2 * np.arctan(np.exp(np.radians((3168 - rows - 0.5) / 30)))) - 90
    stored[np.ix_(rows, columns)] = np.rint(10 * field((columns + 0.5) / 30, lat[:, None]))
    stored.flush()
    return tmp_path / "grav.img"


def test_sandwell_img(img):
    assert assert_field(img, 0.1).north == pytest.approx(72.0059773539)


@pytest.mark.parametrize("options", ["-M -S0.1", "-M -F -S0.1", "-M -S1", "-S0.1"])
def test_cuts_by_img2grd_land_in_place(img, gmt, options):
    gmt(f"img2grd grav.img -R177.5/183.5/-44.5/-39.5 -I2m -T0 {options} -Gcut.nc")
    assert_field(img.with_name("cut.nc"), 0.1)


def test_mercator_y_without_an_origin_is_refused(tmp_path):
    z = xr.DataArray(field(LON, LAT[:, None]), {"y": LAT, "x": LON}, name="z")
    z.to_dataset().assign_attrs(description="Spherical Mercator").to_netcdf(tmp_path / "g.nc")
    with pytest.raises(GravityError, match="Mercator, not latitude"):
        open_grid(tmp_path / "g.nc")


def test_icgem_grid(save):
    header = (
        "functional gravity_anomaly\nunit mgal\ngridstep 0.1\nnumber_of_gridpoints 4331\n"
        "gapvalue 888.0\ngrid_format long_lat_height_value\nend_of_head ====\n"
    )
    nodes = [(x, y) for y in np.arange(-39, -45.01, -0.1) for x in np.arange(177, 184.01, 0.1)]
    lines = [f"{x:.4f} {y:.4f} 0.0 {field(x, y):.6f}\n" for x, y in nodes]
    lines[0] = "177.0000 -39.0000 0.0 888.0\n"
    path = save(header + "".join(lines), "g.gdf")
    assert_field(path)
    assert np.isnan(open_grid(path).sample(177, -39))
    with pytest.raises(GravityError, match="header says 4331"):
        open_grid(save(header + "".join(lines[:-71])))
    with pytest.raises(NoGravityError, match="geoid"):
        open_grid(save(header.replace("gravity_anomaly", "geoid") + "".join(lines)))
