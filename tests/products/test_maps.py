"""The maps that every run draws."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from cartopy.io import Downloader
from PIL import Image

from gravity_sr.geometry import Lattice, Region
from gravity_sr.products.overview import averaged
from gravity_sr.products.plotting import draw_map
from gravity_sr.products.plotting.colours import scale_for
from gravity_sr.products.plotting.fields import Field
from gravity_sr.products.plotting.frame import Pixels, frame_for
from gravity_sr.products.plotting.graticule import graticule
from gravity_sr.products.plotting.layers import LAND, Panel, painted
from gravity_sr.products.plotting.maps import standard_panels
from gravity_sr.products.plotting.tracks import Tracks

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def overview(bounds, peak=(0, 0), cells=90):
    west, east, south, north = bounds
    share = (np.arange(cells) + 0.5) / cells
    lon = xr.DataArray(west + share * (east - west), dims="lon")
    lat = xr.DataArray(south + share * (north - south), dims="lat")
    distance = np.hypot((lat - peak[1]) / (north - south), (lon - peak[0]) / (east - west))
    fields = {"gravity": 50 * np.exp(-((distance / 0.03) ** 2)), "satellite": 0 * distance}
    return xr.Dataset(fields, {"lon": lon, "lat": lat})


def layer_of(grids, azimuth=315, **options):
    field = Field.of(grids, "gravity")
    pixels = Pixels(frame_for(field.region), 500)
    return painted([Panel(field, **options)], [pixels], azimuth)[0], pixels


def ships(lon, lat, **columns):
    return pd.DataFrame({"lon": lon, "lat": lat, "flag": "ok", "gridded": False} | columns)


@pytest.mark.parametrize(
    ("bounds", "peak", "projection"),
    [
        ((100, 103, -48, -46), (100.7, -46.5), "merc"),
        ((178, 184, -40, -35), (182.5, -38.5), "merc"),
        ((-180, 180, -10, 10), (-140, 5), "merc"),
        ((-180, 180, -80, 80), (-130, -40), "eqearth"),
        ((-180, 180, -80, -55), (-120, -62), "stere"),
        ((-20, 60, 70, 90), (0, 74), "stere"),
    ],
)
def test_a_peak_and_the_ship_over_it_are_drawn_in_their_place(bounds, peak, projection):
    layer, pixels = layer_of(overview(bounds, peak, 400))
    assert pixels.frame.projection == projection
    (dot,) = Tracks.of(ships([(peak[0] + 180) % 360 - 180, 0], [peak[1], -89]), pixels.frame).dots
    row, column = np.unravel_index(np.nanargmax(layer.values), pixels.shape)
    assert np.hypot(*(dot - [pixels.x[column], pixels.y[row]])) < 2 * (pixels.x[1] - pixels.x[0])


def test_a_map_across_180_equals_the_same_map_elsewhere():
    across = layer_of(overview((178, 182, -55, -53), (180, -54)))[0].image
    moved = layer_of(overview((-122, -118, -55, -53), (-120, -54)))[0].image
    np.testing.assert_allclose(across.astype(int), moved, atol=3)


def test_a_full_circle_keeps_its_ends_apart():
    west, east = frame_for(Region(20, 380, -10, 10)).project([20.001, 379.999], 0)[:, 0]
    assert (west, east) == pytest.approx((-20.037e6, 20.037e6), rel=1e-3)


def test_land_is_grey_and_does_not_set_the_colour_scale():
    layer, pixels = layer_of(overview((-157, -154, 18, 21), peak=(-155.5, 19.6)))
    summit = np.abs(pixels.lat - 19.6).argmin(), np.abs(pixels.lon + 155.5).argmin()
    assert tuple(layer.image[summit]) == LAND
    assert layer.scale.limits[1] < 1


def test_the_slope_that_faces_the_light_is_the_bright_one():
    grids = overview((-122, -120, -1, 1), (-121, 0), 300)
    plain = layer_of(grids, shade=0)[0].image[..., :3].sum(axis=2, dtype=int)
    for azimuth, (north, east) in {0: (1, 0), 90: (0, 1), 225: (-1, -1)}.items():
        light = layer_of(grids, azimuth)[0].image[..., :3].sum(axis=2, dtype=int) - plain
        row, column = np.array(light.shape) // 2
        assert light[row + 8 * north, column + 8 * east] > 20
        assert light[row - 8 * north, column - 8 * east] < -20


@pytest.mark.parametrize("kind", ["anomaly", "signed"])
def test_the_default_range_shows_a_rare_peak_and_the_plain_around_it(kind):
    values = np.r_[np.random.default_rng(0).normal(0, 8, 100_000), np.linspace(0, 300, 100)]
    scale = scale_for(values, kind, None, None)

    def contrast(first, second):
        return np.abs(np.diff(scale.colours(scale.norm([first, second])), axis=0)).max()

    assert scale.extend == "neither"
    assert contrast(200, 300) > 0.1
    assert contrast(-8, 8) > 0.08


def test_tracks_break_between_cruises_and_at_gaps_but_not_at_180():
    lon = np.r_[np.linspace(179.5, 180.2, 70), np.linspace(180.6, 180.9, 30)]
    readings = ships((lon + 180) % 360 - 180, 0.1, cruise=np.repeat(["a", "b"], [85, 15]))
    lines = Tracks.of(readings, frame_for(Region(179, 181, -1, 1))).lines
    assert np.flatnonzero(np.isnan(lines[:, 0])).tolist() == [70, 86]


def test_labels_are_in_degrees_and_minutes_on_both_sides_of_180():
    lines = graticule(frame_for(Region(179.4, 180.6, -0.6, 0.1)), 2.5)
    assert [line.label for line in lines if not line.is_parallel] == [
        "179°30′E",
        "180°",
        "179°30′W",
    ]
    assert {"0°", "0°30′S"} <= {line.label for line in lines if line.is_parallel}


def test_a_small_map_still_has_two_longitudes():
    lines = graticule(frame_for(Region(-123.9, -122.7, -36, -35)), 1.6)
    assert sum(not line.is_parallel for line in lines) == 2


def test_no_panel_is_blank():
    grids = overview((-122, -120, -1, 1), (-121, 0))
    gravity, satellite = Field.of(grids, "gravity"), Field.of(grids, "satellite")
    assert len(standard_panels(gravity, satellite)) == 3
    assert len(standard_panels(gravity, gravity)) == 1


def test_an_overview_averages_the_cells_that_have_values():
    tile = Lattice(240, 2, 4, 6, 8)
    values = np.arange(48, dtype=np.float32).reshape(6, 8)
    values[2, 0] = values[2:, 4:] = np.nan
    block, means = averaged(tile, {"a": values}, Lattice(60, 0, 0, 9, 9))
    assert block == Lattice(60, 0, 1, 2, 2)
    expected = [[values[:2, :4].mean(), values[:2, 4:].mean()], [np.nanmean(values[2:]), np.nan]]
    np.testing.assert_allclose(means["a"], expected, rtol=1e-6)


@pytest.mark.parametrize(
    "grids",
    [
        overview((176, 182, -20, -15), (179, -18)),
        overview((-180, 180, -90, 90)),
        overview((10, 10.004, 50, 50.004), cells=1),
        overview((0, 1, 0, 1)) * np.nan,
        overview((-30, -29.9, -20, 20), (-29.95, 0)),
        overview((-150, -100, 0, 0.1), (-125, 0.05)),
    ],
    ids=["coast", "globe", "one cell of land", "no values", "tall", "flat"],
)
def test_maps_draw_without_ships_or_downloads(grids, tmp_path, monkeypatch):
    monkeypatch.setattr(Downloader, "path", lambda *_: pytest.fail("asked for a download"))
    draw_map(grids, pd.DataFrame(), tmp_path / "map.png", "<b id=x>$\\R&D^$ 海洋\x1b")
    with Image.open(tmp_path / "map.png") as image:
        assert 300 < min(image.size) <= max(image.size) < 2500
