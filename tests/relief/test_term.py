from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import laplace

from gravity_sr.geometry import COARSE
from gravity_sr.geometry.upsampling import coarse_block
from gravity_sr.relief.admittance import Admittance
from gravity_sr.relief.estimator import Relief
from tests.relief.floors import Floor, abrupt, gentle, rms


@pytest.fixture(scope="module")
def floor():
    return Floor()


def term_and_missed(floor, elevation, passed=None, sounded=None):
    fields = floor.fields(elevation, passed, sounded)
    return Relief(fields.satellite, fields.bathymetry).grid(floor.inner), floor.missed(fields)


def left(floor, elevation, passed=None):
    term, missed = term_and_missed(floor, elevation, passed)
    return rms(missed - term) / rms(missed)


@pytest.mark.parametrize("passed", [gentle(15), gentle(10), abrupt(18), abrupt(12)])
def test_the_filter_and_the_weight_are_read_from_the_grid(floor, passed):
    relief = floor.array(floor.true / 0.7, "mGal").coarsen(lat=4, lon=4).mean().to_numpy()
    window = np.outer(*map(np.hanning, relief.shape))
    found = Admittance.of(floor.satellite(passed).to_numpy(), relief, window)
    cycles = 1 / np.array([28, 22, 15, 10, 7])
    assert found.weight == pytest.approx(0.7, abs=0.04)
    assert found.at(cycles) == pytest.approx(passed(cycles), abs=0.08)


@pytest.mark.parametrize("passed", [gentle(15), gentle(22), abrupt(18)])
def test_it_restores_what_any_filter_took(floor, passed):
    assert left(floor, floor.elevation, passed) < 0.45


def test_a_sharp_grid_gets_next_to_nothing(floor):
    term, _ = term_and_missed(floor, floor.elevation, np.ones_like)
    assert rms(term) < 0.15


def test_light_relief_gets_a_lower_weight(floor):
    assert left(floor, 2 * floor.hills - floor.depth_m) < 0.5


def test_relief_that_the_gravity_does_not_follow_adds_nothing(floor):
    term, missed = term_and_missed(floor, Floor(seed=1).elevation)
    assert rms(term) < 0.15 * rms(missed)


def test_a_flat_floor_leaves_the_gravity_of_buried_hills_alone(floor):
    term, _ = term_and_missed(floor, np.full_like(floor.elevation, -2000))
    assert np.abs(term).max() < 0.01


def test_the_weight_is_local(floor):
    west = floor.east < 0
    term, missed = term_and_missed(floor, np.where(west, floor.elevation, Floor(seed=1).elevation))
    good, bad = (side * floor.east[floor.cells] > 25 for side in (-1, 1))
    assert rms((missed - term)[good]) < 0.6 * rms(missed[good])
    assert rms((missed - term)[bad]) < 1.05 * rms(missed[bad])


def test_a_false_seamount_is_mostly_kept_out(floor):
    false = 1200 * np.exp(-(floor.east**2 + floor.north**2) / 2 / 2.5**2)
    its_term = floor.filtered(floor.gravity_of(false), 1 - gentle(15)(floor.cycles))
    term, missed = term_and_missed(floor, floor.elevation + false)
    assert np.abs(term - missed).max() < 0.35 * its_term.max()


def test_one_wild_sounding_leaves_no_spike(floor):
    wild = np.where(np.hypot(floor.east, floor.north) < 0.5, -10, floor.elevation)
    term, missed = term_and_missed(floor, wild)
    assert np.abs(term - missed).max() < 4


def test_hills_turned_upside_down_add_nothing(floor):
    term, _ = term_and_missed(floor, -floor.hills - floor.depth_m)
    assert np.abs(term).max() < 0.05


def test_cells_that_were_not_sounded_count_for_nothing(floor):
    sounded = floor.north < 0
    term, missed = term_and_missed(floor, floor.elevation, sounded=sounded)
    north = floor.north[floor.cells]
    assert np.abs(term[north > 30]).max() < 1e-3
    assert rms((missed - term)[north < -10]) < 0.5 * rms(missed[north < -10])


def test_a_swath_helps_inside_and_has_no_edge(floor):
    swath = np.where(np.abs(floor.north) < 15, floor.elevation, np.nan)
    term, missed = term_and_missed(floor, swath)
    km = np.abs(floor.north[floor.cells])
    assert rms((missed - term)[km < 10]) < 0.55 * rms(missed[km < 10])
    assert np.abs(term[km > 40]).max() < 1e-3
    by_row = np.sqrt(np.mean(laplace(term)[:, 1:-1] ** 2, axis=1))
    assert by_row[km[:, 0] > 12].max() < 1.1 * by_row[km[:, 0] < 10].mean()


def test_in_shallow_water_the_detail_of_15_seconds_reaches_the_grid():
    shelf = Floor(depth_m=400, hills_m=40)
    term, missed = term_and_missed(shelf, shelf.elevation)
    steps = np.arange(shelf.inner.rows)
    cycles = np.hypot(steps[:, None], steps) / (2 * 111.2)
    error, whole = (shelf.filtered(v, cycles > 1 / 3.7) for v in (missed - term, missed))
    assert rms(whole) > 0.15
    assert rms(error) < 0.25 * rms(whole)


def test_values_ignore_the_window_and_no_panel_shows_across_180():
    corner = Floor(lon=180.0, lat=2.0, depth_m=1500, hills_m=120)
    fields, inner = corner.fields(corner.elevation), corner.inner
    relief = Relief(fields.satellite, fields.bathymetry)
    term = relief.grid(inner)
    for tile in inner.tiles(1):
        assert np.abs(relief.grid(tile) - term[inner.slices(tile)]).max() < 0.01
    some = np.s_[3::17]
    at_points = relief.predict(inner.lon[some], inner.lat[some])
    assert np.abs(at_points - term.diagonal()[some]).max() < 0.01
    kinks = laplace(term - corner.missed(fields))[1:-1, 1:-1]
    for axis in (0, 1):
        by_line = np.sqrt(np.mean(kinks**2, axis))
        assert by_line[110:130].max() < 1.6 * np.median(by_line)


def test_away_from_the_depths_the_low_fidelity_is_the_reference(floor):
    fields = floor.fields(np.where(floor.north < 0, floor.elevation, np.nan))
    reference = floor.fields(None, gentle(30)).satellite
    block = coarse_block(floor.inner, COARSE)
    low = Relief(fields.satellite, fields.bathymetry).alone(reference, block)
    true = floor.true[floor.cells].reshape(60, 4, 60, 4).mean(axis=(1, 3))
    assert np.abs(low - reference.read(block))[-10:].max() < 1e-3
    assert rms((low - true)[:20]) < 0.4 * rms((fields.satellite.read(block) - true)[:20])


def test_a_depth_grid_of_another_sea_gives_zero(floor):
    fields = replace(
        Floor(lon=-130.0).fields(floor.elevation), satellite=floor.fields(None).satellite
    )
    assert not Relief(fields.satellite, fields.bathymetry).grid(floor.inner).any()
