"""Each test alters raw readings, and shows that what must not see them does not."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gravity_sr
from gravity_sr.sdrl.labels import cruise_labels
from gravity_sr.ships.cleaning import for_training
from tests.seas import lines, rms, turned


def spoilt(ship, rows, mgal):
    """Add an offset and a wave, small enough to pass the filters."""
    wave = mgal * (1 + np.sin(np.arange(len(ship)) / 4))
    return ship.assign(faa=ship.faa + np.asarray(rows) * wave)


@pytest.mark.parametrize("held", ["cruise", "box"])
def test_held_out_readings_change_neither_the_grid_nor_any_other_reading(sea, ship, held):
    other = sea.ship(turned(lines(24, 12)), "b", 2, offset=-5)
    holdout = {"cruises": "b"} if held == "cruise" else {"box": sea.box(12, 30)}
    before = sea.clean([ship, other], holdout=holdout)
    out = before.fold == "holdout"
    assert 0.2 < out.mean() < 0.6
    ships = spoilt(pd.concat([ship, other], ignore_index=True), out, 20)
    ships.loc[out.idxmax() + 9, "faa"] += 300 * out[out.idxmax() + 9]
    after = sea.clean(ships, holdout=holdout)
    pd.testing.assert_frame_equal(after[~out], before[~out], check_exact=True)
    assert rms(after.levelled[out] - before.levelled[out]) > 5
    xr.testing.assert_equal(*(sea.fusion(table).grid(sea.box(28)) for table in (before, after)))


@pytest.mark.parametrize("stretch", [6, 9])
def test_a_stretch_does_not_reach_its_own_prediction(sea, ship, stretch):
    """It still has a small part in the covariance and the weights, which all stretches share."""
    settings = {"cleaning": {"filters": False}}
    readings = sea.clean(ship, **settings)
    own, fusion = readings.stretch == stretch, sea.fusion(sslmf=True)
    altered = sea.clean(spoilt(ship, own, 2), **settings)
    before, after = (gravity_sr.cross_validate(fusion, table)[own] for table in (readings, altered))
    change = after.raw - before.raw
    np.testing.assert_allclose(after.observed - before.observed, change, atol=1e-3)

    def followed(shift):
        return np.sum(np.asarray(shift) * change) / np.sum(change**2)

    for name in ("gravity", "collocation", "sslmf"):
        assert abs(followed(after[name] - before[name])) < 0.05
    a, b = (sea.fusion(t).predict(before.lon, before.lat).gravity for t in (readings, altered))
    assert followed(b - a) > 0.25


def test_the_stretches_that_score_a_model_do_not_change_its_labels(sea, ship):
    ships = pd.concat(
        [ship, sea.ship([(-120, -90), (120, 90)], "b", 2, drift=8)], ignore_index=True
    )
    before = sea.clean(ships)
    scored = before.fold == "reporting"
    after = sea.clean(spoilt(ships, scored, 2))
    assert 0.2 < scored.mean() < 0.3
    assert rms((after.levelled - before.levelled)[~scored]) > 0.1
    for name in "ab":
        ours, theirs = (
            cruise_labels(for_training(t).groupby("cruise").get_group(name))
            for t in (before, after)
        )
        assert len(ours) > 100
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
