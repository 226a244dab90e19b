import pickle

import numpy as np
import pytest

from gravity_sr.fusion import districts
from gravity_sr.fusion.collocation import REACH_KM
from gravity_sr.geometry import KM_PER_DEGREE, wrap_longitude


def voyage(lon, lat):
    steps = np.random.default_rng(0).normal([0.02, 0], 0.06, (1500, 2)).cumsum(axis=0)
    return wrap_longitude(lon + steps[:, 0]), (lat + steps[:, 1]).clip(-89.5, 89.5)


@pytest.mark.parametrize("start", [(-20, 0), (165, -55), (100, 84)])
def test_each_reading_has_one_owner_and_weights_add_up(start):
    lon, lat = voyage(*start)
    found = districts(lon, lat)
    assert (sum(d.owns(lon, lat).astype(int) for d in found) == 1).all()
    assert all(d.uses(lon, lat)[d.owns(lon, lat)].all() for d in found)
    bearing = np.random.default_rng(1).uniform(0, 7, lon.size)
    for km in (0, REACH_KM, 70):
        y = lat + km / KM_PER_DEGREE * np.cos(bearing)
        x = lon + km / KM_PER_DEGREE * np.sin(bearing) / np.cos(np.radians(lat))
        total = sum(d.weight(x, y) for d in found)
        assert total.max() <= 1 + 1e-12
        assert km > REACH_KM or total.min() > 1 - 1e-12
        assert not any(d.weight(x, y)[~d.region.contains(x, y)].any() for d in found)


def test_weights_are_smooth():
    lon = np.arange(0.05, 20, 1 / 240)
    for district in districts(lon, np.full(lon.size, 0.5)):
        assert np.abs(np.diff(district.weight(lon, 0.7))).max() < 0.02


def test_a_compact_survey_is_one_district_even_across_180():
    lon, lat = np.meshgrid(np.linspace(178.2, 181.7, 30), np.linspace(-1.5, 1.5, 30))
    (district,) = districts(wrap_longitude(lon.ravel()), lat.ravel())
    assert len(district.cells) == 16
    assert district.region.width < 6
    assert pickle.loads(pickle.dumps(district)) == district


def test_districts_move_with_the_data_and_ignore_a_distant_cruise():
    lon, lat = voyage(0, 10)
    here, there = districts(lon, lat), districts(wrap_longitude(lon + 170), lat)
    assert len(here) > 3
    for first, second in zip(here, there, strict=True):
        np.testing.assert_allclose(first.weight(lon, lat), second.weight(lon + 170, lat), atol=1e-9)
    assert set(here) < set(districts(np.r_[lon, lon], np.r_[lat, lat - 40]))
    assert districts([], []) == []
