"""Derived grids against analytic fields and GMT, from tiles that hold a known field."""

import shutil
import subprocess

import numpy as np
import pytest
import rasterio
import xarray as xr

import gravity_sr
from gravity_sr.formats import is_own_product
from gravity_sr.geometry import COARSE, FINE, KM_PER_DEGREE, Lattice, Region, cartesian_km
from gravity_sr.physics.relief import SLAB
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.tiles import tile_names

needs_gmt = pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")
DEPTH_KM, PEAK_MGAL = 8.0, 100.0


def around(lon, lat, km, per_degree=FINE):
    spot = Region.from_bounds(lon, lon + 0.01, lat, lat + 0.01)
    return Lattice.covering(spot.padded(km), per_degree)


def km_from(lon, lat, cells):
    offset = cartesian_km(cells.lon, cells.lat[:, None]) - cartesian_km(lon, lat)
    return np.linalg.norm(offset, axis=-1)


def point_mass(r, height_km=0.0):
    """Return gravity in mGal, and its downward gradient in Eötvös."""
    z, mass = DEPTH_KM + height_km, PEAK_MGAL * DEPTH_KM**2
    return mass * z / np.hypot(r, z) ** 3, 10 * mass * (2 * z**2 - r**2) / np.hypot(r, z) ** 5


def write_tiles(folder, cells, gravity, degrees=1):
    (folder / "tiles").mkdir(parents=True)
    tiles = cells.tiles(degrees)
    for tile, name in zip(tiles, tile_names(tiles), strict=True):
        values = gravity[cells.slices(tile)]
        write_netcdf(folder / name, tile, [(tile, {"gravity": values, "uncertainty": values})], {})
    return folder


def exported(folder, name, **options):
    path = gravity_sr.export(folder, folder / "a.nc", name, overwrite=True, **options)
    return xr.load_dataset(path)[name]


def gmt(folder, line):
    subprocess.run(["gmt", *line.split(), "-Ggmt.nc"], cwd=folder, check=True, capture_output=True)
    return xr.load_dataarray(folder / "gmt.nc").to_numpy()


def floor(cells, elevation):
    coords = {"lat": cells.lat, "lon": cells.lon}
    return xr.DataArray(elevation, coords, name="elevation", attrs={"units": "m"})


@pytest.mark.parametrize(("lon", "lat"), [(20, 0), (180, -60), (-40, 78)])
def test_a_point_mass_is_continued_and_differentiated_anywhere(tmp_path, lon, lat):
    cells = around(lon, lat, 110)
    r = km_from(lon, lat, cells)
    write_tiles(tmp_path, cells, point_mass(r)[0] - 30, 2)
    near = r < 80
    for height in (0, 5):
        gravity, gradient = point_mass(r, height)
        error = abs(exported(tmp_path, "vgg", height_km=height) - gradient).values[near]
        assert error.max() < 0.007 * gradient.max()
        found = exported(tmp_path, "gravity", height_km=height) + 30
        assert abs(found - gravity).values[near].max() < 0.1


def test_the_tiling_leaves_no_seam(tmp_path):
    cells = around(180, 60, 90)
    east, north = np.meshgrid(cells.lon, cells.lat)
    gravity = 60 * np.sin(1.5 * east + 2 * north) + 20 * np.sin(30 * east) * np.cos(41 * north)
    small, large = (write_tiles(tmp_path / str(n), cells, gravity, n) for n in (1, 9))
    for name, height, limit in (("vgg", 0, 0.02), ("gravity", 20, 0.002)):
        ours, theirs = (exported(folder, name, height_km=height) for folder in (small, large))
        assert abs(ours - theirs).max() < limit


def test_a_band_round_the_globe_has_no_edge_at_180(tmp_path):
    cells = Lattice.covering(Region(-180, 180, 60, 60.1))
    wave = np.broadcast_to(20 * np.sin(np.radians(720 * cells.lon) + 1), cells.shape)
    gradient = gravity_sr.Result(write_tiles(tmp_path, cells, wave, 10)).derived("vgg")
    ends = np.r_[:100, -100:0]
    per_km = 2 * np.pi / (0.5 * KM_PER_DEGREE * np.cos(np.radians(cells.lat[:, None])))
    np.testing.assert_allclose(gradient[:, ends], 10 * per_km * wave[:, ends], atol=0.5)


def test_holes_keep_their_size_and_a_level_field_stays_level(tmp_path):
    cells = around(0, 40, 40)
    gravity = np.where(km_from(0.1, 40, cells) < 12, np.nan, 25.0)
    write_tiles(tmp_path, cells, gravity)
    np.testing.assert_allclose(exported(tmp_path, "gravity", height_km=30), gravity, atol=0.002)
    np.testing.assert_allclose(exported(tmp_path, "vgg"), 0 * gravity, atol=0.002)


@needs_gmt
def test_grdfft_agrees(tmp_path):
    cells = around(10, 30, 110)
    r = km_from(10, 30, cells)
    write_tiles(tmp_path, cells, point_mass(r)[0])
    gravity_sr.export(tmp_path, tmp_path / "gravity.nc")
    gradient = 1e4 * gmt(tmp_path, "grdfft gravity.nc -D -fg -N+l")
    assert abs(exported(tmp_path, "vgg") - gradient).values[r < 60].max() < 1.0
    higher = gmt(tmp_path, "grdfft gravity.nc -C3000 -fg -N+l")
    assert abs(exported(tmp_path, "gravity", height_km=3) - higher).values[r < 60].max() < 0.1


@needs_gmt
def test_gravfft_agrees_on_both_bouguer_anomalies(tmp_path):
    cells = around(-40, 25, 130)
    r = km_from(-40, 25, cells)
    depths = floor(cells, -4000 + 1500 * np.exp(-((r / 10) ** 2)))
    write_tiles(tmp_path, cells, 0 * r + 10)
    depths.to_netcdf(tmp_path / "floor.nc")
    sea = gmt(tmp_path, "gravfft floor.nc -D1700 -E8 -fg -N+a")
    moho = gmt(tmp_path, "gravfft floor.nc -D600 -E8 -W5000 -fg -N+a")
    options = {"bathymetry": tmp_path / "floor.nc", "crust_density": 2730}
    bouguer = exported(tmp_path, "bouguer", **options).values
    mantle = exported(tmp_path, "mantle_bouguer", mantle_density=3330, crust_km=5, **options).values
    assert min(np.ptp(sea), 10 * np.ptp(moho)) > 50
    assert np.ptp((bouguer + sea)[r < 80]) < 0.15
    assert np.ptp((mantle + sea + moho)[r < 80]) < 0.15
    assert bouguer[0, 0] == pytest.approx(10 + SLAB * 1700 * 4, abs=0.05)
    assert mantle[0, 0] == pytest.approx(10 + SLAB * 2300 * 4, abs=0.05)


@pytest.fixture(scope="module")
def seamount(tmp_path_factory):
    cells, coarse = around(180, -20, 30), around(180, -20, 60, COARSE)
    depths = floor(coarse, -4000 + 2500 * np.exp(-((km_from(180, -20, coarse) / 10) ** 2)))
    gravity = point_mass(km_from(180, -20, cells))[0]
    return write_tiles(tmp_path_factory.mktemp("seamount"), cells, gravity), depths


def test_arrays_and_both_formats_hold_the_same_named_grids(seamount, tmp_path):
    folder, depths = seamount
    names, options = ["mantle_bouguer", "vgg"], {"height_km": 2, "bathymetry": depths}
    joined = xr.load_dataset(gravity_sr.export(folder, tmp_path / "a.nc", names, **options))
    assert joined.title == "Mantle Bouguer anomaly, 2 km above sea level"
    assert (joined.mantle_bouguer.crust_km, joined.vgg.height_km) == (6, 2)
    lazy = gravity_sr.Result(folder).derived("mantle_bouguer", **options)
    assert lazy.chunks and lazy.units == "mGal"
    np.testing.assert_array_equal(lazy.lon, joined.lon)
    np.testing.assert_allclose(lazy, joined.mantle_bouguer, atol=2e-4)
    with rasterio.open(gravity_sr.export(folder, tmp_path / "a.tif", names, **options)) as file:
        assert (file.descriptions, file.units) == (tuple(names), ("mGal", "1e-9 s-2"))
        np.testing.assert_array_equal(file.read(2)[::-1], joined.vgg)
    assert is_own_product(tmp_path / "a.tif") and is_own_product(tmp_path / "a.nc")


def test_a_lazy_depth_grid_that_covers_part_gives_part_and_says_so(seamount, tmp_path, caplog):
    folder, depths = seamount
    depths.sel(lat=slice(-20, None)).to_netcdf(tmp_path / "north.nc")
    with xr.open_dataarray(tmp_path / "north.nc") as lazy:
        path = gravity_sr.export(folder, tmp_path / "a.nc", "bouguer", bathymetry=lazy)
    bouguer = xr.load_dataset(path).bouguer
    assert (bouguer.notnull() == (bouguer.lat > -20)).all()
    assert "% of bouguer is NaN" in caplog.text


def test_an_island_is_left_out_of_a_bouguer_anomaly(seamount):
    folder, depths = seamount
    bouguer = gravity_sr.Result(folder).derived("bouguer", bathymetry=2 * depths + 4000)
    r = km_from(180, -20, around(180, -20, 30))
    assert np.isnan(bouguer.values[r < 4.4]).all() and np.isfinite(bouguer.values[r > 5]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variable": "bouguer"}, "had no bathymetry; .* --bathymetry"),
        ({"variable": "bouguer", "bathymetry": "absent.nc"}, "absent.nc"),
        ({"variable": "bouguer", "crust_density": 2.67}, "crust_density: give it in kg/m³"),
        ({"variable": "mantle_bouguer", "crust_km": 6000}, "crust_km: give it in km"),
        ({"crust_density": 2800}, "apply only to bouguer"),
        ({"height_km": -1}, "height_km: give it in km"),
        ({"height_km": 5000}, "height_km: give it in km"),
        ({"height_km": float("nan")}, "height_km: give it in km"),
        ({"height_km": "5"}, "height_km: expected a number"),
        ({"variable": "uncertainty", "height_km": 1}, "not a potential field"),
        ({"variable": "geoid"}, "no variable geoid: .* vgg"),
        ({"variable": []}, "at least one"),
    ],
)
def test_what_cannot_be_derived_is_refused_and_leaves_no_file(seamount, tmp_path, options, cause):
    with pytest.raises(gravity_sr.GravityError, match=cause):
        gravity_sr.export(seamount[0], tmp_path / "a.nc", **options)
    assert not list(tmp_path.iterdir())


def test_depths_of_another_place_are_refused(seamount, tmp_path):
    folder, depths = seamount
    elsewhere = depths.assign_coords(lat=depths.lat + 30)
    with pytest.raises(gravity_sr.GravityError, match="bathymetry"):
        gravity_sr.export(folder, tmp_path / "a.tif", "bouguer", bathymetry=elsewhere)
    assert not list(tmp_path.iterdir())
