import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks._surveys import cleaned
from gravity_sr.fusion import Fusion, fuse
from gravity_sr.fusion.weights import share_of
from gravity_sr.geometry import FINE, Lattice, Region, wrap_longitude
from gravity_sr.simulation.ocean import ShipErrors, sail, simulate_ocean, survey_grid, survey_lines
from tests.fusion.scoring import BOX, against_truth, over_zero, rms


def collocate(readings, prior_sigma=3.5):
    return fuse(readings, prior_sigma, use_sslmf=False)


def test_a_survey_removes_much_of_the_error_and_states_the_rest(fitted, ocean):
    error, satellite, sigma = against_truth(fitted[0], ocean)
    assert rms(error) < 0.6 * rms(satellite)
    assert abs(error.mean()) < 0.7
    assert 0.6 < rms(error / sigma) < 1.3


@pytest.mark.parametrize(("stretches", "wanted"), [(2, 0.5), (400, 0.8)])
def test_a_share_moves_from_its_prior_as_the_evidence_grows(stretches, wanted):
    change, noise = np.random.default_rng(0).normal(size=(2, 20 * stretches))
    stretch = np.arange(change.size) // 20
    share = share_of(change, 0.8 * change + noise, stretch, sigma=0.3, prior=0.5)
    assert share == pytest.approx(wanted, abs=0.03)


def test_far_from_ships_the_prior_and_its_error_remain(fitted):
    lattice = Lattice.covering(Region(11.1, 11.3, -30, -29.8))
    prior = np.full(lattice.shape, 7, np.float32)
    grid = fitted[0].grid(lattice, prior - 2, prior, prior)
    assert set(grid) == {"gravity", "uncertainty"}
    assert (grid["gravity"] == prior).all()
    assert (grid["uncertainty"] == 3.5).all()


def test_tiles_join_exactly_and_agree_with_points(fitted):
    whole = Lattice.covering(Region(9.8, 10.3, -30.2, -29.7))
    grid = over_zero(fitted[0], whole)
    for tile in [*whole.tiles(1), whole.padded(-17, -31)]:
        for name, values in over_zero(fitted[0], tile).items():
            np.testing.assert_allclose(values, grid[name][whole.slices(tile)], atol=1e-3)
    zero = np.zeros(whole.rows)
    diagonal = fitted[0].at(whole.lon, whole.lat, zero, zero, zero)["gravity"]
    assert rms(diagonal - grid["gravity"].diagonal()) < 0.03 * rms(diagonal)


def test_the_result_moves_with_the_ships_across_180(survey, fitted):
    lattice = Lattice.covering(BOX)
    moved = collocate(survey.assign(lon=wrap_longitude(survey.lon + 169.75)))[0]
    there = over_zero(moved, replace(lattice, column=lattice.column + round(169.75 * FINE)))
    for name, values in over_zero(fitted[0], lattice).items():
        np.testing.assert_allclose(there[name], values, atol=0.01)


def test_scored_readings_never_reach_their_own_prediction(survey):
    readings, scored = survey, survey.fold == "reporting"
    fusion, table = collocate(readings)
    spoiled, other = collocate(readings.assign(levelled=readings.levelled + 30 * scored))
    assert table.index.equals(readings.index[scored])
    pd.testing.assert_frame_equal(table, other)
    assert fusion.weights == spoiled.weights
    assert rms(table.gravity - readings.truth[scored]) < rms(
        (readings.prior - readings.truth)[scored]
    )


def test_line_errors_stay_out_and_crossovers_find_them(ocean):
    lines = survey_lines(BOX, 11)
    across = np.column_stack(
        [np.linspace(10.05, 10.55, 6).repeat(2), np.resize([-29.48, -30.02, -30.02, -29.48], 12)]
    )
    readings = cleaned(ocean, sail(ocean, np.vstack([lines, across]), ShipErrors(line=10), seed=2))
    fusion, _ = collocate(readings)
    error, satellite, _ = against_truth(fusion, ocean)
    assert rms(error) < 0.85 * rms(satellite)
    assert fusion.summary()["crossovers"]["applied"]
    ship_error = readings.levelled - readings.truth
    assert (ship_error + fusion.adjustment).std() < 0.7 * ship_error.std()
    assert not collocate(readings.assign(exempt=True))[0].adjustment.any()


def test_a_delayed_meter_leaves_no_herringbone(ocean):
    steep = replace(ocean, truth=3 * ocean.truth, satellite=3 * ocean.satellite)
    cruise = sail(steep, survey_lines(BOX, 5))
    late = np.interp(cruise.along_km - 1, cruise.along_km, cruise.faa)
    error, satellite, _ = against_truth(
        collocate(cleaned(steep, cruise.assign(faa=late)))[0], steep
    )
    assert rms(error) < 0.4 * rms(satellite)


def test_a_satellite_that_is_right_is_left_alone():
    ocean = simulate_ocean(BOX.padded(15), seed=3, satellite_right=True)
    errors = ShipErrors(noise=2, drift=5, line=2)
    fusion, _ = collocate(cleaned(ocean, sail(ocean, survey_lines(BOX, 9), errors, seed=3)))
    error, satellite, _ = against_truth(fusion, ocean)
    assert rms(error) <= 1.02 * rms(satellite)
    assert "nothing beyond their own errors" in " ".join(fusion.summary()["notes"])


@pytest.mark.parametrize(("noise", "least", "most"), [(np.nan, 0.8, 1.05), (30.0, 0, 0.2)])
def test_a_lone_seamount_is_kept_unless_the_cruise_is_called_noisy(noise, least, most):
    km = np.arange(0, 900, 0.5)
    meter = np.convolve(np.random.default_rng(0).normal(size=km.size), np.hanning(9), "same") / 1.7
    height = 20 * np.exp(-0.5 * ((km - 440) / 4) ** 2)
    table = pd.DataFrame({"lon": km / 111.195, "along_km": km, "levelled": height + meter})
    table = table.assign(lat=0.0, satellite=0.0, prior=0.0, reference=0.0, stretch=km // 30)
    table = table.assign(cruise="A", fold="training", gridded=False, exempt=False, noise=noise)
    crest = collocate(table)[0].at(np.array([440 / 111.195]), *np.zeros((4, 1)))
    assert least <= crest["gravity"][0] / 20 <= most


def test_a_wrong_prior_is_rejected_and_a_right_one_kept(survey):
    wrong = survey.satellite + 4 * np.sin(survey.lon * 40) * np.sin(survey.lat * 25)
    right = (survey.satellite + survey.truth) / 2
    assert collocate(survey.assign(prior=wrong))[0].weights.prior_trust < 0.3
    assert collocate(survey.assign(prior=right))[0].weights.prior_trust > 0.9


def test_a_ship_grid_takes_part(ocean):
    box = Region(10.1, 10.45, -29.9, -29.6)
    nodes = survey_grid(ocean, box, offset=8).to_dataframe("faa").reset_index()
    fusion, _ = collocate(cleaned(ocean, nodes.assign(cruise="grid"), gridded=True))
    error, satellite, _ = against_truth(fusion, ocean, box)
    assert rms(error) < 0.4 * rms(satellite)


def test_unordered_points_do_nearly_as_well(survey, ocean):
    shuffled = survey.sample(frac=1, random_state=0)[["cruise", "lon", "lat", "faa"]]
    error, satellite, _ = against_truth(collocate(cleaned(ocean, shuffled))[0], ocean)
    assert rms(error) < 0.7 * rms(satellite)


@pytest.mark.parametrize("case", ["one reading", "one place", "short", "only reporting"])
def test_scraps_of_data_give_a_sound_grid_and_a_note(case, survey, ocean):
    readings = {
        "one reading": survey.iloc[:1],
        "one place": survey.iloc[[5] * 300].reset_index(drop=True),
        "short": survey.iloc[:80],
        "only reporting": survey[survey.fold == "reporting"].iloc[:20],
    }[case]
    fusion, table = fuse(readings, 4.0)
    error, satellite, sigma = against_truth(fusion, ocean)
    assert rms(error) <= 1.02 * rms(satellite)
    assert 0.5 < rms(error / sigma) < 1.5
    assert table.gravity.notna().sum() == (readings.fold == "reporting").sum()
    notes = " ".join(json.loads(json.dumps(fusion.summary(), allow_nan=False))["notes"])
    assert "not calibrated" in notes
    assert "SSLMF did not run" in notes


def test_sslmf_takes_its_share_and_survives_storage(survey, fitted):
    fusion, table = fuse(survey, 3.5)
    share = fusion.weights.sslmf
    np.testing.assert_allclose(table.collocation, fitted[1].collocation)
    np.testing.assert_allclose(table.gravity, share * table.sslmf + (1 - share) * table.collocation)
    file = io.BytesIO()
    np.savez(file, **fusion.to_arrays())
    stored = Fusion.from_arrays(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
    lattice = Lattice.covering(Region(10.4, 11.2, -29.8, -29.7))
    grid = over_zero(stored, lattice)
    for name, values in over_zero(fusion, lattice).items():
        np.testing.assert_array_equal(grid[name], values)
    assert grid["sslmf"][:, :20].std() > 0.3
    assert not grid["sslmf"][:, -10:].any()
    assert stored.summary() == fusion.summary()
    pd.testing.assert_series_equal(stored.adjustment, fusion.adjustment)
