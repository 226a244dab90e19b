import numpy as np
import pytest

from gravity_sr.geometry import Lattice, Region, cartesian_km, nearest_km
from gravity_sr.geometry.land import is_land, sea_share, sea_share_at


def test_known_places():
    places = {
        (133.9, -23.7): True,
        (-155.5, 19.6): True,
        (204.5, 19.6): True,
        (180.0, 67.0): True,
        (0.0, -90.0): True,
        (101.0, -47.0): False,
        (180.0, 0.0): False,
        (0.0, 90.0): False,
    }
    assert is_land(*np.transpose(list(places))).tolist() == list(places.values())


def test_rows_and_columns_broadcast():
    assert is_land([-30, 20], [[10], [-50]]).tolist() == [[False, True], [False, False]]


@pytest.mark.parametrize(
    "region",
    [Region(-156.2, -154.7, 18.8, 20.4), Region(178, 182.5, 70.6, 71.8), Region(13, 22, 78, 79.5)],
    ids=["Hawaii", "Wrangel", "Svalbard"],
)
def test_the_sea_share_is_whole_at_sea_and_fades_smoothly_to_nothing_inland(region):
    lattice = Lattice.covering(region)
    lon, lat = np.meshgrid(lattice.lon, lattice.lat)
    share, sea = sea_share(lattice), ~is_land(lon, lat)
    assert (share[sea] == 1).all()
    assert max(np.abs(np.diff(share, 2, axis)).max() for axis in (0, 1)) < 0.015
    assert (share == 0).any()

    some = np.s_[30:-30:11, 200:-200:11] if region.south > 60 else np.s_[::11, ::11]
    lon, lat, part = lon[some].ravel(), lat[some].ravel(), share[some].ravel()
    np.testing.assert_allclose(sea_share_at(lon, lat), part, atol=1e-5)
    shore = cartesian_km(lattice.lon, lattice.lat[:, None])[sea]
    assert nearest_km(cartesian_km(lon, lat)[part == 0], shore, 50).min() > 10

    for tile in lattice.tiles(1):
        np.testing.assert_allclose(sea_share(tile), share[lattice.slices(tile)], atol=1e-5)


def test_nothing_is_left_twenty_km_from_the_sea():
    lattice = Lattice.covering(Region(-156.2, -154.7, 18.8, 20.4))
    places = cartesian_km(lattice.lon, lattice.lat[:, None])
    sea = ~is_land(lattice.lon, lattice.lat[:, None])
    far = nearest_km(places[::5, ::5], places[sea], 50) > 20
    assert far.any()
    assert not sea_share(lattice)[::5, ::5][far].any()


def test_a_small_island_leaves_no_outline():
    kahoolawe = Lattice.covering(Region(-156.75, -156.5, 20.45, 20.62))
    assert is_land(kahoolawe.lon, kahoolawe.lat[:, None]).any()
    assert (sea_share(kahoolawe) == 1).all()
