import warnings

import numpy as np
import pandas as pd
import pytest

from gravity_sr import GravityError
from gravity_sr.ships.crossovers import crossover_errors, find_crossovers
from tests.seas import Sea, lines, rms, turned

TRANSIT = [(-750, 0), (750, 0)]


def level(table):
    return table.raw - table.levelled


def star(sea, **errors):
    """Return three cruises through the centre, each on its own level."""
    ends = [250 * np.array([np.cos(angle), np.sin(angle)]) for angle in (0.1, 1.15, 2.2)]
    return [
        sea.ship([-end, end], name, seed, offset=7 * seed, **errors)
        for seed, (name, end) in enumerate(zip("abc", ends, strict=True))
    ]


def test_constant_offsets_change_no_flag_and_no_levelled_value(plain):
    ships = star(plain, drift=4, spikes=0.003)
    moved = [s.assign(faa=s.faa + mgal) for s, mgal in zip(ships, (50, -30, 0.5), strict=True)]
    before, after = plain.clean(ships), plain.clean(moved)
    assert before.flag.equals(after.flag)
    np.testing.assert_allclose(after.levelled, before.levelled, atol=0.01)
    assert abs(plain.error(after.query("flag == 'ok'"), "levelled").mean()) < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_a_steady_meter_gets_no_drift_from_relief_that_it_visits_twice(seed):
    sea = Sea.of(seed, 200, 100).with_hill(150, 7, blur_km=4)
    route = [(-190, -20), *lines(20, 8), (190, 60), (190, -60), *lines(9, 1.5), (-190, 90)]
    table = sea.clean(sea.ship(route, seed=seed, noise=0.7, offset=13))
    assert level(table).std() < 0.5
    assert level(table).mean() == pytest.approx(13, abs=1.5)


@pytest.mark.parametrize("shape", ["linear", "wandering"])
def test_a_real_drift_is_removed(strait, shape):
    ship = strait.ship(TRANSIT, offset=-20)
    x = strait.km(ship)[0]
    drift = x / 100 if shape == "linear" else 6 * np.sin(x / 130)
    table = strait.clean(ship.assign(faa=ship.faa + drift))
    assert rms(level(table) + 20 - drift) < 0.2 * rms(drift)


def test_crossings_agree_better_after_levelling_than_with_constant_offsets(plain):
    survey = plain.ship(lines(100, 40), "survey", 3, noise=0.5, offset=9, drift=12)
    table = plain.clean([survey, *star(plain, noise=0.5, drift=-6)]).query("flag == 'ok'")
    constant = table.raw - (table.raw - table.satellite).groupby(table.cruise).transform("median")
    crossings = find_crossovers(table)
    assert len(crossings) > 15
    ours, theirs = (rms(crossover_errors(crossings, v)) for v in (table.levelled, constant))
    assert ours < 0.5 * theirs


@pytest.mark.parametrize("roughness", [1, 0.4])
def test_a_broad_anomaly_that_three_cruises_agree_on_is_kept(plain, roughness):
    sea = plain.scaled(roughness).with_hill(20, 25)
    centre = sea.fusion(sea.clean(star(sea, noise=0.7))).predict(*sea.degrees([0], [0]))
    assert sea.error(centre, "satellite") < -15
    assert abs(sea.error(centre)) < 5


def test_a_cruise_that_stays_on_a_summit_takes_its_level_from_the_wider_survey(plain):
    sea = plain.with_hill(45, 6, blur_km=5)
    wide, top = (
        sea.ship(lines(45, 9), noise=0.5),
        sea.ship(turned(lines(5, 2.5)), "top", 1, offset=10),
    )
    table = sea.clean([wide, top]).query("cruise == 'top'")
    assert sea.error(table, "satellite").mean() < -8
    assert abs(sea.error(table, "levelled").mean()) < 1.5


@pytest.fixture(scope="module")
def pair(strait):
    return [
        strait.ship([(-750, y), (750, -y)], name, seed, offset=14, drift=10)
        for seed, (name, y) in enumerate([("a", 15), ("b", -15)])
    ]


def test_a_cruises_own_settings_say_what_is_removed_from_it_alone(strait, pair):
    def levels(**rules):
        table = strait.clean(pair, cruises={"A": rules})
        assert np.ptp(level(table)[table.cruise == "b"]) > 6
        return level(table)[table.cruise == "a"]

    assert np.ptp(levels()) > 6
    assert np.ptp(steady := levels(drift=False)) < 1e-3
    assert steady.mean() == pytest.approx(14, abs=0.5)
    np.testing.assert_allclose(levels(offset=13.6), 13.6)


def test_a_known_offset_gives_its_level_to_a_cruise_that_it_crosses(plain):
    sea = plain.changed(lambda grid, *_: grid + 1.5, ["truth"])
    known, other = sea.ship(lines(30, 6), offset=5), sea.ship(turned(lines(30, 6)), "b", 1)
    alone, tied = (
        level(sea.clean([known, other], cruises=rules).query("cruise == 'b'")).mean()
        for rules in ({}, {"a": {"offset": 5}})
    )
    assert abs(tied) < 0.5 * abs(alone)


def test_an_excluded_cruise_is_listed_and_has_no_part(strait, pair):
    wrong = pair[0].assign(faa=10 * pair[0].faa)
    table = strait.clean([wrong, pair[1]], cruises={"a": {"exclude": True}})
    assert table.flag[table.cruise == "a"].tolist() == ["excluded"] * len(wrong)
    rest = table[table.cruise == "b"].reset_index(drop=True)
    pd.testing.assert_frame_equal(rest, strait.clean(pair[1]))


@pytest.mark.parametrize(
    ("rules", "mgal"), [({"level": False}, r"\+1[34]"), ({"offset": 20}, "-[56]")]
)
def test_a_trusted_level_that_the_satellite_contradicts_gets_a_warning(strait, pair, rules, mgal):
    with pytest.warns(UserWarning, match=rf"a is not levelled, and has an offset of {mgal}\.\d"):
        strait.clean(pair, cruises={"a": rules})


def test_a_trusted_level_that_is_right_gets_none(strait):
    with warnings.catch_warnings(action="error"):
        table = strait.clean(strait.ship(TRANSIT, offset=0.5), cleaning={"level": False})
    assert not level(table).any()


@pytest.mark.parametrize("other", [{"level": False}, {"drift": True}])
def test_a_known_offset_takes_no_other_setting_of_the_level(strait, pair, other):
    with pytest.raises(GravityError, match="`offset` is all that is removed"):
        strait.clean(pair, cruises={"a": {"offset": 3} | other})
