"""What the ships do to the grid, against the simulated truth."""

import json

import numpy as np
import pytest

import gravity_sr
from gravity_sr.fusion.weights import share_of
from gravity_sr.geometry import Region
from gravity_sr.simulation.ocean import survey_grid
from tests.seas import Sea, lines, rms, turned


def ratio(sea, grid):
    return rms(sea.error(grid)) / rms(sea.error(grid, "satellite"))


def fused(sea, ships, half_km=28, **options):
    return sea.fusion(ships, **options).grid(sea.box(half_km))


def test_a_survey_removes_much_of_the_error_and_states_the_rest(sea, grid):
    assert ratio(sea, grid) < 0.55
    assert abs(sea.error(grid).mean()) < 0.7
    assert 0.5 < rms(sea.error(grid) / grid.uncertainty) < 1.3


def test_a_constant_offset_does_not_reach_the_grid(sea, ship, grid):
    moved = fused(sea, ship.assign(faa=ship.faa + 50))
    assert abs(moved - grid).to_array().max() < 0.01


def test_far_from_ships_the_prior_and_its_error_remain(sea, fusion):
    box = sea.box(120, 5)
    grid, prior = fusion.grid(box), sea.fusion().grid(box)
    far, near = grid.ship_distance > 45, grid.ship_distance < 1
    assert far.mean() > 0.3
    for name in ("gravity", "uncertainty"):
        assert abs(grid[name] - prior[name]).where(far).max() < 1e-3
    assert (grid.uncertainty / prior.uncertainty).where(near).mean() < 0.6
    assert (prior.gravity == prior.sdrl).all()
    assert (prior.ship_distance == 100).all()


def test_errors_of_single_lines_stay_out(sea):
    route = [*lines(28, 11), *turned(lines(28, 11))]
    assert ratio(sea, fused(sea, sea.ship(route, line=10, seed=2))) < 0.85


def test_a_delayed_meter_leaves_no_herringbone(sea):
    steep = sea.scaled(3)
    ship = steep.ship(lines(25, 5), step_km=0.5)
    late = ship.assign(faa=ship.faa.shift(2)).dropna()
    assert ratio(steep, fused(steep, late, 25)) < 0.4


@pytest.mark.parametrize("seed", [3, 4])
def test_over_an_exact_satellite_most_of_a_poor_ships_error_stays_out_and_the_rest_is_stated(seed):
    sea = Sea.of(seed, blur_km=5, satellite_noise=0.3, satellite_right=True)
    ship = sea.ship(lines(27, 9), noise=2, drift=5, line=2, seed=seed)
    grid = fused(sea, ship)
    assert rms(sea.error(grid)) < 0.45 * sea.error(ship, "faa").std()
    assert rms(sea.error(grid) / grid.uncertainty) < 1.2


def test_ships_take_back_a_correction_that_the_sea_does_not_have():
    sea = Sea.of(3, satellite_right=True)
    grid = fused(sea, sea.ship(lines(28, 7), noise=0.5))
    assert rms(sea.error(grid)) < 0.6 * rms(sea.error(grid, "sdrl"))


@pytest.mark.parametrize(("rules", "least", "most"), [({}, 0.75, 1.05), ({"noise": 30}, -0.1, 0.2)])
def test_a_lone_seamount_is_kept_unless_the_cruise_is_called_noisy(rules, least, most):
    plain = Sea.of(5, 200, 60).scaled(0.3)
    sea = plain.with_hill(40, 4, blur_km=4)
    readings = sea.clean(sea.ship([(-190, 0), (190, 0)], noise=0.7), cruises={"a": rules})
    crest = sea.fusion(readings).predict(*sea.degrees([0], [0]))
    assert least <= 1 - sea.error(crest) / sea.error(crest, "sdrl") <= most


def test_a_ship_grid_takes_part(sea):
    nodes = survey_grid(sea.ocean, Region(*sea.box(17)), offset=8)
    assert ratio(sea, fused(sea, nodes, 16)) < 0.4


def test_unordered_points_do_nearly_as_well(sea, ship):
    assert ratio(sea, fused(sea, ship.sample(frac=1, random_state=0))) < 0.7


def test_the_network_improves_on_collocation_between_wide_lines(sea):
    readings = sea.clean(sea.ship(lines(48, 16), offset=12, drift=3, seed=1))
    aided, alone = (fused(sea, readings, 45, inpainting=on) for on in (True, False))
    assert ratio(sea, aided) < 0.98 * ratio(sea, alone)
    assert ratio(sea, alone) < rms(sea.error(alone, "sdrl")) / rms(sea.error(alone, "satellite"))


@pytest.mark.parametrize(("errors", "rules"), [({"line": 10}, {}), ({"noise": 15}, {"noise": 15})])
def test_a_bad_cruise_beside_a_good_one_is_not_painted_in(sea, ship, grid, errors, rules):
    bad = sea.ship(np.fliplr(lines(27, 9)) + np.array([1, 0.3]), "bad", 2, **errors)
    both = fused(sea, sea.clean([ship, bad], cruises={"bad": rules}))
    assert ratio(sea, both) < 1.15 * ratio(sea, grid)


def test_a_missing_satellite_cell_costs_little_around_it(sea, ship, grid):
    holed = sea.changed(
        lambda g, x, y: g.where((abs(x - 1) > 0.7) | (abs(y - 1) > 0.9)), ["satellite"]
    )
    assert holed.ocean.satellite.isnull().sum() == 1
    found = fused(holed, ship)
    known = found.gravity.notnull().to_numpy()
    assert 0 < (~known).sum() <= 100
    assert found.uncertainty.isnull().equals(found.gravity.isnull())
    assert rms(sea.error(found)[known]) < 1.05 * rms(sea.error(grid))


@pytest.mark.parametrize("rows", [[5], [5] * 300, range(80), range(105, 125)], ids=len)
def test_scraps_of_data_give_a_sound_grid_and_a_note(sea, readings, rows):
    scrap = readings.iloc[list(rows)]
    fusion = sea.fusion(scrap, sslmf=True)
    grid = fusion.grid(sea.box(28))
    assert rms(sea.error(grid)) < 1.03 * rms(sea.error(grid, "sdrl"))
    assert 0.5 < rms(sea.error(grid) / grid.uncertainty) < 1.5
    said = json.dumps(fusion.districts_, allow_nan=False)
    assert "not calibrated" in said
    assert "SSLMF did not run" in said
    assert gravity_sr.cross_validate(fusion, scrap).gravity.notna().all()


def test_sslmf_takes_its_share_and_ends_with_the_ships_reach(sea, readings, fusion):
    both, x = sea.fusion(readings, sslmf=True), np.arange(-28, 100.0)
    found, alone = (fitted.predict(*sea.degrees(x, 3.0)) for fitted in (both, fusion))
    (share,) = (district["weights"]["sslmf"] for district in both.districts_.values())
    mixed = share * found.sslmf + (1 - share) * alone.gravity
    np.testing.assert_allclose(found.gravity, mixed, atol=0.01)
    assert rms(sea.error(found, "sslmf")[x < 28]) < 0.9 * rms(sea.error(found, "sdrl")[x < 28])
    assert (found.sslmf == found.sdrl)[x > 70].all()


@pytest.mark.parametrize(("stretches", "wanted"), [(2, 0.5), (400, 0.8)])
def test_a_share_moves_from_its_prior_as_the_evidence_grows(stretches, wanted):
    change, noise = np.random.default_rng(0).normal(size=(2, 20 * stretches))
    stretch = np.arange(change.size) // 20
    share = share_of(change, 0.8 * change + noise, stretch, sigma=0.3, prior=0.5)
    assert share == pytest.approx(wanted, abs=0.03)
