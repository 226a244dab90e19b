import numpy as np
import pandas as pd
import pytest

from gravity_sr.ships.order import in_track_order
from tests.seas import bell, lines, rms

TRANSIT = [(-750, 0), (750, 0)]


def bounded(sea, seed, corners=TRANSIT):
    """Return a ship whose noise never reaches three deviations, and its km east."""
    ship = sea.ship(corners, noise=0)
    ship["faa"] += np.random.default_rng(seed).uniform(-3, 3, len(ship))
    return ship, sea.km(ship)[0].to_numpy()


def planted(seed, count):
    random, spikes = np.random.default_rng(seed), np.zeros(count)
    spikes[np.arange(100, 2300, 350) + random.integers(50, size=7)] = random.choice([-1, 1], 7)
    return spikes


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("mgal", "flag"), [(400, "window"), (16, "reference")])
def test_each_rule_flags_planted_spikes_alone_whatever_the_level(strait, seed, mgal, flag):
    ship, x = bounded(strait, seed)
    spikes, (offset, drift) = planted(seed, len(x)), np.random.default_rng(seed).normal(0, 10, 2)
    ship["faa"] += offset + drift * x / 1500 + mgal * spikes
    table = strait.clean(ship)
    assert table.flag.tolist() == np.where(spikes, flag, "ok").tolist()


@pytest.mark.parametrize("sigma_km", [2.5, 5, 10])
def test_a_seamount_is_readmitted_but_a_step_is_not(strait, sigma_km):
    sea = strait.with_hill(80, sigma_km, blur_km=2 + sigma_km / 2)
    ship, x = bounded(sea, 0)
    ship["faa"] += 30 * (step := (x > 400) & (x < 420))
    table, crest = sea.clean(ship), np.abs(x) < 0.3 * sigma_km
    assert (table.flag[np.abs(x) < 1.5 * sigma_km] == "ok").all()
    assert table.readmitted[crest].all()
    assert (table.flag[step] != "ok").all()
    assert abs(sea.error(table, "levelled")[crest].mean()) < 2
    for setting in {"cleaning": {"readmit": False}}, {"cruises": {"a": {"readmit": False}}}:
        assert (sea.clean(ship, **setting).flag[crest] != "ok").all()


def test_a_broad_excursion_that_the_satellite_would_show_goes_with_its_flanks(strait):
    ship, x = bounded(strait, 0)
    ship["faa"] += (blunder := 60 * bell(x, 9))
    table = strait.clean(ship)
    assert (table.flag[blunder > 10] != "ok").all()
    assert (table.flag[np.abs(x) > 40] == "ok").mean() > 0.98


@pytest.mark.parametrize("real", [False, True])
def test_the_lines_beside_an_anomaly_tell_whether_it_is_real(plain, real):
    sea = plain.with_hill(40 * real, 4)
    ship = sea.ship(lines(24, 4), noise=0.7)
    x, y = sea.km(ship)
    ship["faa"] += 40 * (not real) * bell(x, 4) * (abs(y) < 0.1)
    table = sea.clean(ship)
    crest = table.flag[(abs(x) < 3) & (abs(y) < 0.1)]
    assert ((crest == "ok") == real).all()
    grid = sea.fusion(table).grid(sea.box(15))
    assert np.abs(sea.error(grid)).max() < 8


def test_without_filters_and_levelling_every_value_is_kept(strait):
    ship, x = bounded(strait, 0)
    ship["faa"] += 300 * planted(0, len(x))
    table = strait.clean(ship, cleaning={"filters": False, "level": False})
    assert (table.flag == "ok").all()
    np.testing.assert_allclose(table.levelled, ship.faa)


def test_a_day_on_station_is_neither_distance_nor_weight(plain):
    ship = plain.ship([(-150, 0), (150, 0)], noise=0.7, step_km=0.3)
    random, stop = np.random.default_rng(0), ship.iloc[[500] * 86_400].copy()
    stop[["lon", "lat", "faa"]] += random.normal(size=(len(stop), 3)) * [3e-5, 3e-5, 0.7]
    stop["faa"] += 25 * bell(np.arange(len(stop)) - 40_000, 100)
    sailed, stopped = plain.clean(ship), plain.clean(pd.concat([ship[:500], stop, ship[500:]]))
    under_way = pd.concat([stopped[:500], stopped[-500:]], ignore_index=True)
    assert stopped.along_km.max() == pytest.approx(sailed.along_km.max(), abs=3)
    assert (under_way.flag != sailed.flag).mean() < 0.02
    assert np.abs(under_way.levelled - sailed.levelled).max() < 0.2
    before, after = (plain.fusion(table).grid(plain.box(40, 5)) for table in (sailed, stopped))
    assert rms(after.gravity - before.gravity) < 0.2
    assert abs(after.uncertainty / before.uncertainty - 1).max() < 0.3


def test_a_sorted_table_goes_back_into_the_order_sailed():
    time = pd.date_range("2020", periods=400, freq="2min")
    track = pd.DataFrame({"lon": np.linspace(0, 2, 400), "time": time})
    track["lat"] = np.sin(6 * track.lon)
    pd.testing.assert_frame_equal(in_track_order(track.sort_values("lat")), track)
    assert in_track_order(track.sample(frac=1, random_state=0).assign(time=pd.NaT)) is None
