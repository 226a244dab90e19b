"""The options of `plot`, on tiles that lie across 180°."""

import cartopy.crs as ccrs
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from PIL import Image
from pyproj import Geod
from typer.testing import CliRunner

from gravity_sr import GravityError, Result, export, plot
from gravity_sr.cli import app
from gravity_sr.geometry import Lattice, Region
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.plotting.sources import Grids, Tiles
from gravity_sr.products.tiles import Mosaic, tile_names

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

WHOLE = Lattice.covering(Region(179, 181, -61, -59.5))
PEAK = 180.3, -60.2
TRACK = pd.DataFrame({"lon": np.linspace(179, 181, 99), "lat": -60.0})


def bump(lattice):
    east = (WHOLE.region.unwrap(lattice.lon) - PEAK[0]) / 2
    return 100 * np.exp(-(east**2 + (lattice.lat[:, None] - PEAK[1]) ** 2) / 0.1**2)


GRID = xr.DataArray(bump(WHOLE), {"lat": WHOLE.lat, "lon": WHOLE.lon})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder, tiles = tmp_path_factory.mktemp("out"), WHOLE.tiles(5)
    (folder / "tiles").mkdir()
    for tile, name in zip(tiles, tile_names(tiles), strict=True):
        peak = bump(tile)
        fields = {"gravity": peak, "satellite": 0.8 * peak, "uncertainty": 1 + peak / 50}
        write_netcdf(folder / name, tile, [(tile, fields)], {"comment": "Made from simulated data"})
    return folder


def new_axes(projection=None):
    return Figure((4, 3)).add_subplot(projection=projection or ccrs.Mercator(180))


def words(data, folder, **options):
    options = {"dpi": 60, "overwrite": True} | options
    return plot(data, folder / "a.svg", **options).read_text(encoding="utf-8")


@pytest.mark.parametrize("form", ["tiles", "a.nc", "a.tif", "array"])
def test_a_part_across_180_is_read_cell_for_cell(run, form, tmp_path):
    source = Tiles(Mosaic.of(run), seafloor=None)
    if form != "tiles":
        source = Grids(GRID if form == "array" else export(run, tmp_path / form))
    name = source.names[0]
    part = source.read(name, Region.from_bounds(179.9, -179.5, -60.3, -59.9), 200)
    lattice = Lattice.covering(part.region)
    np.testing.assert_allclose(part.values, bump(lattice), atol=0.01)
    whole = source.read(name, source.region, 200)
    assert whole.values.shape == (120, 160)
    assert whole.values.mean() == pytest.approx(GRID.values.mean(), rel=1e-3)


def test_a_grid_on_other_nodes_keeps_its_peak():
    nodes = GRID.interp(lon=np.arange(179.1, 180.91, 0.05), lat=np.arange(-60.9, -59.59, 0.05))
    source = Grids(nodes)
    assert np.nanmax(source.read("z", source.region, 1200).values) == pytest.approx(100, abs=1.5)


@pytest.mark.parametrize(
    "projection",
    [
        ccrs.PlateCarree(180),
        ccrs.SouthPolarStereo(),
        ccrs.Orthographic(150, -40),
        ccrs.UTM(60, southern_hemisphere=True),
    ],
    ids=lambda projection: type(projection).__name__,
)
def test_contours_and_tracks_are_in_place_on_the_users_axes(run, projection):
    axes = new_axes(projection)
    assert plot(run, axes, "$x^$", contours=45, readings=TRACK, dpi=150) is axes
    axes.figure.draw_without_rendering()
    (contours,) = (child for child in axes.get_children() if isinstance(child, ContourSet))
    ring = contours.get_paths()[list(contours.levels).index(45)]
    x, y = ring.vertices[ring.codes != ring.CLOSEPOLY].T
    lon, lat, _ = ccrs.Geodetic().transform_points(projection, x, y).T
    radius = np.hypot((lon % 360 - PEAK[0]) / 2, lat - PEAK[1])
    np.testing.assert_allclose(radius, 0.1 * np.sqrt(np.log(100 / 45)), rtol=0.02)
    track = ccrs.Geodetic().transform_points(projection, *axes.lines[0].get_data())
    np.testing.assert_allclose(track[:, 1], -60, atol=1e-3)


def test_axes_keep_an_extent_that_was_set_and_nothing_is_drawn_twice(run):
    axes = new_axes(ccrs.Robinson(90))
    axes.set_global()
    limits = axes.get_xlim(), axes.get_ylim()
    plot(run, axes, colour_bar=False, dpi=50)
    assert (axes.get_xlim(), axes.get_ylim()) == limits
    assert len(axes.images) == 1
    assert not axes.child_axes


def test_a_projection_that_cuts_the_region_is_warned_of(run, caplog):
    plot(run, new_axes(ccrs.PlateCarree()))
    assert "central_longitude=-180" in caplog.text


def test_one_value_serves_like_panels_and_a_list_serves_each(run):
    def limits(**options):
        axes = Figure().subplots(1, 3, subplot_kw={"projection": ccrs.Mercator(180)})
        assert plot(run, axes, colour_bar=False, dpi=100, **options) is axes
        return [one.images[0].get_clim() for one in axes]

    assert limits() == [(0, 100), (0, 100), (-20, 20)]
    assert limits(limits=(-5, 50)) == [(-5, 50), (-5, 50), (-20, 20)]
    assert limits(limits=["auto", (1, 2), "-3/3"]) == [(0, 80), (1, 2), (-3, 3)]


def test_the_scale_bar_is_as_long_as_it_says(run):
    axes = plot(run, new_axes(), scale_bar=True, region="179.8/180.4/-60.4/-60", dpi=50)
    (bar,) = axes.artists
    y = axes.projection.transform_point(180, -60.2, ccrs.Geodetic())[1]
    length = bar.size_bar.get_children()[0].get_width()
    end = ccrs.Geodetic().transform_point(length, y, axes.projection)
    km = Geod(ellps="WGS84").inv(180, -60.2, *end)[2] / 1000
    assert bar.txt_label.get_text() == f"{km:.3g} km"


def test_a_figure_has_the_size_asked_for_and_real_fonts(run, tmp_path):
    path = plot(run, tmp_path / "a.png", size=(12.7, 7.62), dpi=100)
    with Image.open(path) as image:
        assert image.size == (500, 300)
    pdf = plot(run, tmp_path / "a.pdf", variable="gravity", size=8.89, dpi=50).read_bytes()
    assert b"/MediaBox [ 0 0 252 " in pdf
    assert b"/Type3" not in pdf


def test_each_panel_says_what_it_shows_in_its_own_units(run, tmp_path):
    gradient = (20 * GRID).rename("vgg").assign_attrs(long_name="vertical gradient", units="Eotvos")
    gradient.to_netcdf(tmp_path / "vgg.nc")
    text = words(run, tmp_path, variable=["uncertainty", "satellite-gravity", tmp_path / "vgg.nc"])
    for expected in ["(a) Uncertainty", "(b) Satellite − Result", "Vertical gradient (Eötvös)"]:
        assert expected in text
    assert ">2000<" in text
    assert "simulated" in text
    assert "mGal" not in words(GRID, tmp_path)
    assert "mGal" not in words(gradient, tmp_path)
    assert "$a_b$" in words(GRID, tmp_path, label="$a_b$")


@pytest.mark.parametrize("form", ["vgg", "vgg.nc", "vgg.tif"])
def test_a_derived_grid_is_drawn_by_name_or_from_its_file(run, form, tmp_path):
    variable = export(run, tmp_path / form, "vgg") if "." in form else form
    axes = plot(run, new_axes(), variable=variable, dpi=150)
    peak = float(Result(run).derived("vgg").max())
    assert axes.images[0].get_clim() == pytest.approx((-peak, peak), rel=0.1)
    assert axes.child_axes[0].get_ylabel() == "Vertical gravity gradient (Eötvös)"


def test_the_command_takes_the_options(run, tmp_path):
    options = "-v gravity -v difference -R 179.5/-179.5/-60.5/-60 --limits -10/90 --limits auto "
    options += "--palette magma --contours 25 --shade 0.5 --scale-bar --size 15c --dpi 60"
    result = CliRunner().invoke(app, ["plot", str(run), str(tmp_path / "a.svg"), *options.split()])
    assert result.exit_code == 0, result.exception
    text = (tmp_path / "a.svg").read_text(encoding="utf-8")
    for expected in ["179°30′W", "(b) Result − satellite", "10 km", 'width="425.19']:
        assert expected in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"variable": "sdrl"}, "not one of gravity, uncertainty, satellite"),
        ({"variable": "bouguer"}, "no bathymetry"),
        ({"variable": 3}, "variable: expected a name"),
        ({"variable": ["gravity"] * 13}, "at most 12"),
        ({"region": "10/11/0/1"}, "outside the grid, which covers 179/181"),
        ({"region": "179/181"}, "four numbers"),
        ({"limits": (5, 5)}, "limits: 5 must be less than 5"),
        ({"limits": "1,2"}, "limits: expected low/high"),
        ({"limits": (0, np.nan)}, "limits: expected"),
        ({"limits": ["0/1", "0/2"]}, "not 2 for 3"),
        ({"palette": "virdis"}, "is it viridis"),
        ({"palette": "none.cpt"}, "none.cpt: no such file"),
        ({"shade": 3}, "shade: expected a strength from 0 to 1"),
        ({"contours": -1}, "contours: expected"),
        ({"contours": 0.001}, "give a larger one"),
        ({"size": 600}, "size: expected a width in cm"),
        ({"size": 3}, "too small for 3 panels"),
        ({"size": 200, "dpi": 1000}, "million pixels"),
        ({"tracks": True}, "tracks: draw a run's folder that has its readings.txt"),
        ({"columns": 0}, "columns: expected"),
        ({"tracks": True, "readings": [1, 2]}, "readings: expected a DataFrame"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_no_file(run, options, message, tmp_path):
    with pytest.raises(GravityError, match=message):
        words(run, tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_unfit_axes_are_refused(run):
    with pytest.raises(GravityError, match="need a cartopy projection"):
        plot(run, Figure().add_subplot())
    with pytest.raises(GravityError, match="show no part of the region"):
        plot(run, new_axes(ccrs.Orthographic(0, 60)))
    with pytest.raises(GravityError, match="one for each of the axes"):
        plot(run, new_axes(), variable=["gravity", "satellite"])
