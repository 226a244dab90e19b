import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gravity_sr.ships.cleaning import Cleaning
from gravity_sr.ships.filters import reference_outliers, window_outliers
from gravity_sr.ships.order import in_track_order

KM = np.arange(0, 1500, 0.5)
FIELD = 30 * np.sin(KM / 40)
seeds = st.integers(0, 1000)


def noise(seed):
    return np.random.default_rng(seed).uniform(-2, 2, KM.size)


def planted(seed, size):
    random, spikes = np.random.default_rng(seed), np.zeros(KM.size)
    spikes[np.arange(100, 2900, 450) + random.integers(50, size=7)] = random.choice([-1, 1], 7)
    return size * spikes


def cleaned(departure, **rules):
    table = pd.DataFrame({"lon": KM / 111.195, "lat": 0.5, "faa": FIELD + departure})
    table = table.assign(
        satellite=FIELD, reference=FIELD, correction=0.0, suspect=False, excluded=False
    )
    return Cleaning(**rules).apply(table, gridded=False)


@given(seeds)
def test_the_window_filter_removes_planted_outliers_and_keeps_the_rest(seed):
    spikes = planted(seed, 400)
    flagged = window_outliers(KM / 111.195, np.full(KM.size, 0.5), FIELD + noise(seed) + spikes)
    assert (flagged == (spikes != 0)).all()


@given(seeds)
def test_the_reference_filter_removes_planted_outliers_and_keeps_the_rest(seed):
    spikes = planted(seed, 12)
    assert (reference_outliers(noise(seed) + spikes) == (spikes != 0)).all()


@given(seeds, st.floats(-40, 40), st.floats(-10, 10))
def test_levelling_removes_offset_and_drift_and_flags_only_spikes(seed, offset, drift):
    spikes = planted(seed, 25)
    table = cleaned(noise(seed) + offset + drift * (KM / 1500 - 0.5) + spikes)
    assert ((table.flag != "ok") == (spikes != 0)).all()
    assert table.offset[0] == pytest.approx(offset, abs=0.4)
    assert np.abs(table.levelled - FIELD - noise(seed) - spikes).max() < 0.9


@pytest.mark.parametrize("width_km", [2.5, 5, 10])
def test_a_seamount_is_readmitted_but_a_step_is_not(width_km):
    seamount = 30 * np.exp(-0.5 * ((KM - 400) / width_km) ** 2)
    step = 30.0 * ((KM > 1000) & (KM < 1020))
    table = cleaned(noise(0) + seamount + step)
    assert (table.flag[seamount > 10] == "ok").all()
    assert (table.flag[step > 0] != "ok").all()
    assert (table.levelled - FIELD)[seamount > 29].mean() > 27
    assert (cleaned(noise(0) + seamount, readmit=False).flag[seamount > 20] != "ok").all()


def test_an_exempt_cruise_keeps_every_value():
    table = cleaned(noise(0) + 20 + planted(0, 300), filters=False, level=False)
    assert (table.flag == "ok").all()
    assert (table.levelled == table.faa).all()


def test_a_sorted_table_goes_back_into_the_order_sailed():
    time = pd.date_range("2020", periods=400, freq="2min")
    track = pd.DataFrame({"lon": np.linspace(0, 2, 400), "time": time})
    track["lat"] = np.sin(6 * track.lon)
    pd.testing.assert_frame_equal(in_track_order(track.sort_values("lat")), track)
    assert in_track_order(track.sample(frac=1, random_state=0).assign(time=pd.NaT)) is None
