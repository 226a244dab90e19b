import cartopy.crs as ccrs
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cartopy.io import Downloader
from PIL import Image

from gravity_sr.geometry import Region
from gravity_sr.products.plotting import draw_map
from gravity_sr.products.plotting.frame import project, projection_for
from gravity_sr.products.plotting.layers import LAND_GREY, Scene
from tests.products.example import AWKWARD_NAME

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def overview(bounds, peak=(0, 0), cells=90):
    west, east, south, north = bounds
    share = (np.arange(cells) + 0.5) / cells
    lon = xr.DataArray(west + share * (east - west), dims="lon")
    lat = xr.DataArray(south + share * (north - south), dims="lat")
    distance = np.hypot((lat - peak[1]) / (north - south), (lon - peak[0]) / (east - west))
    fields = {"gravity": 50 * np.exp(-((distance / 0.03) ** 2)), "satellite": 0 * distance}
    return xr.Dataset(fields, {"lon": lon, "lat": lat})


def pixel_at(frame, xy):
    left, right, bottom, top = frame.extent
    rows, columns = frame.land.shape
    return int((xy[1] - bottom) / (top - bottom) * rows), int(
        (xy[0] - left) / (right - left) * columns
    )


@pytest.mark.parametrize(
    ("bounds", "peak", "kind"),
    [
        ((100, 103, -48, -46), (100.7, -46.5), ccrs.Mercator),
        ((178, 184, -40, -35), (182.5, -38.5), ccrs.Mercator),
        ((-180, 180, -10, 10), (-140, 5), ccrs.Mercator),
        ((-180, 180, -80, 80), (-130, -40), ccrs.EqualEarth),
        ((-180, 180, -80, -55), (-120, -62), ccrs.SouthPolarStereo),
        ((-20, 60, 70, 90), (0, 74), ccrs.NorthPolarStereo),
    ],
)
def test_a_peak_and_the_ship_over_it_are_drawn_in_their_place(bounds, peak, kind):
    scene = Scene(overview(bounds, peak))
    assert isinstance(scene.frame.projection, kind)
    lon = (peak[0] + 180) % 360 - 180
    ships = pd.DataFrame({"lon": [lon] * 50 + [lon], "lat": [peak[1]] * 50 + [-89]})
    (dot,) = scene.dots(ships, 100)
    assert dot == pytest.approx(
        scene.frame.projection.transform_point(*peak, ccrs.Geodetic()), abs=1
    )
    image = scene.difference("gravity", "").image
    red, _, blue = image[pixel_at(scene.frame, dot)]
    assert red > 2 * int(blue)
    assert np.mean(image[..., 0] > 2 * image[..., 2].astype(int)) < 0.02


def test_a_map_across_180_equals_the_same_map_elsewhere():
    across = Scene(overview((178, 182, -55, -53), (180, -54))).field("gravity", "").image
    moved = Scene(overview((-122, -118, -55, -53), (-120, -54))).field("gravity", "").image
    np.testing.assert_allclose(across.astype(int), moved, atol=3)


def test_a_full_circle_keeps_its_ends_apart():
    west, east = project(projection_for(Region(20, 380, -10, 10)), [20.001, 379.999], 0)[:, 0]
    assert (west, east) == pytest.approx((-20.037e6, 20.037e6), rel=1e-3)


def test_land_is_grey_and_does_not_set_the_colour_scale():
    scene = Scene(overview((-157, -154, 18, 21), peak=(-155.5, 19.6)))
    layer = scene.difference("gravity", "")
    (summit,) = project(scene.frame.projection, [-155.5], [19.6])
    assert (layer.image[pixel_at(scene.frame, summit)] == int(255 * LAND_GREY)).all()
    assert layer.colours.norm.vmax < 1


@pytest.mark.parametrize(
    "grids",
    [
        overview((176, 182, -20, -15)),
        overview((-180, 180, -90, 90)),
        overview((10, 10.004, 50, 50.004), cells=1),
        overview((0, 1, 0, 1)) * np.nan,
    ],
    ids=["coast", "globe", "one cell of land", "no values"],
)
def test_maps_draw_without_ships_or_downloads(grids, tmp_path, monkeypatch):
    monkeypatch.setattr(Downloader, "path", lambda *_: pytest.fail("asked for a download"))
    draw_map(grids, pd.DataFrame(), tmp_path / "map.png.part", AWKWARD_NAME)
    with Image.open(tmp_path / "map.png.part") as image:
        assert image.format == "PNG"
        assert 600 < min(image.size) <= max(image.size) < 2500
