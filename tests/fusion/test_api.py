"""`clean`, `Fusion` and `cross_validate`, as a notebook uses them."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gravity_sr
from gravity_sr import GravityError
from tests.seas import lines, rms, turned

PREDICTED = ["observed", "sdrl", "collocation", "gravity", "uncertainty", "ship_distance"]


def test_they_give_the_values_of_a_run_and_write_no_file(sea, ship, tmp_path, monkeypatch):
    for name in ("GRAVITY_SR_CACHE", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    ships = [ship, sea.ship([(-120, -90), (120, 90)], "b", 2, drift=8, spikes=0.01)]
    settings, region = {"cruises": {"b": {"exclude": {"km": [20, 40]}}}}, sea.box(40, 25)
    readings = sea.clean(ships, **settings)
    fusion = sea.fusion(readings, sslmf=True)
    grid, predicted = fusion.grid(region), gravity_sr.cross_validate(fusion, readings)
    assert not list(tmp_path.iterdir())

    recipe = {"satellite": sea.ocean.satellite, "reference": sea.ocean.reference, "ships": ships}
    recipe |= {"region": region, "training": {"enabled": False}, "tile_degrees": 1, "device": "cpu"}
    result = gravity_sr.run(recipe | settings, "evaluate", quiet=True)
    assert len(list(tmp_path.glob("out/tiles/*.nc"))) == 4
    xr.testing.assert_allclose(
        grid.reset_coords(drop=True), result.grid.load().reset_coords(drop=True), atol=0.02
    )
    written = result.readings.astype({"flag": str})
    shared = written.columns.intersection(readings.columns)
    assert {"lon", "lat", "raw", "levelled", "flag", "cruise"} <= set(shared)
    pd.testing.assert_frame_equal(readings[shared], written[shared], atol=1e-3, check_dtype=False)
    x, y = sea.km(predicted)
    inside = predicted[(abs(x) < 40) & (abs(y) < 25)].dropna(subset="gravity")
    (scored,) = result.metrics["evaluation"]["by_fold"]
    assert scored["readings"] == pytest.approx(len(inside), rel=0.03)


def test_points_agree_with_the_grid(fusion, grid):
    some = grid.isel(lon=slice(1, None, 4), lat=slice(2, None, 5))
    points = fusion.predict(some.lon.values, some.lat.values[:, None])
    for name in grid.data_vars:
        assert points[name].shape == some[name].shape
        assert rms(points[name].values - some[name].values) < 0.05, name
        np.testing.assert_allclose(points[name], some[name], atol=0.3, err_msg=name)
    one = fusion.predict(float(some.lon[3]) + 360, float(some.lat[2]))
    assert one.gravity.item() == pytest.approx(points.gravity[2, 3].item(), abs=1e-3)
    assert fusion.predict([0], [0]).gravity.isnull().all()


def test_a_value_does_not_depend_on_the_region(sea, fusion, grid):
    part = fusion.grid(sea.box(7.3, 11.9))
    xr.testing.assert_allclose(part, grid.sel(lon=part.lon, lat=part.lat), atol=2e-3)


def test_cross_validation_predicts_each_sound_reading_and_states_its_error(sea, ship, fusion):
    readings = sea.clean(ship.assign(faa=ship.faa + 200 * (ship.index == 99)))
    shuffled = readings.sample(frac=1, random_state=0).set_axis(readings.index + 5000)
    kept, fitted = shuffled.copy(), fusion.readings_
    table = gravity_sr.cross_validate(fusion, shuffled)
    pd.testing.assert_frame_equal(shuffled, kept)
    pd.testing.assert_frame_equal(table[kept.columns], kept)
    assert fusion.readings_ is fitted
    assert table[PREDICTED].isna().eq(table.flag != "ok", axis=0).all(axis=None)
    table = table.dropna(subset="gravity")
    assert len(table) < len(readings)
    errors = {name: rms(sea.error(table, name)) for name in ("gravity", "sdrl", "satellite")}
    assert errors["gravity"] < errors["sdrl"] < errors["satellite"]
    assert 0.6 < rms(sea.error(table) / table.uncertainty) < 1.4
    assert table.ship_distance.between(0.3, 8).mean() > 0.9


def test_cross_validation_predicts_the_holdout_with_the_field_itself(sea, ship):
    readings = sea.clean(ship, holdout={"box": sea.box(10)})
    fusion = sea.fusion(readings)
    table = gravity_sr.cross_validate(fusion, readings).query("fold == 'holdout' and flag == 'ok'")
    assert len(table) > 50
    np.testing.assert_allclose(table.gravity, fusion.predict(table.lon, table.lat).gravity)


def test_fit_takes_raw_ships_a_stored_table_or_its_three_main_columns(
    sea, ship, readings, grid, tmp_path
):
    def change(table):
        return rms(sea.fusion(table).grid(sea.box(28)).gravity - grid.gravity)

    readings.to_csv(tmp_path / "a.csv", index=False)
    assert change(ship) == 0
    assert change(pd.read_csv(tmp_path / "a.csv")) < 1e-3
    assert change(readings.query("flag == 'ok'")[["lon", "lat", "levelled"]]) < 0.1


def test_a_users_own_levels_are_scored_as_they_are_gridded(sea, readings, fusion):
    own = readings.assign(levelled=readings.levelled + 5)
    table = gravity_sr.cross_validate(fusion, own).dropna(subset="gravity")
    gridded = sea.fusion(own).predict(table.lon, table.lat).gravity.values
    assert abs(np.mean(table.gravity - gridded)) < 1


def test_cruises_cleaned_apart_under_one_name_are_not_shuffled_into_one(sea, readings, grid):
    other = sea.clean(sea.ship(turned(lines(28, 7)), seed=2, offset=-20))
    try:
        both = sea.fusion(pd.concat([readings, other])).grid(sea.box(28))
    except GravityError as refusal:
        assert "cruise" in str(refusal)
    else:
        assert rms(sea.error(both)) < 1.1 * rms(sea.error(grid))


def test_a_second_fit_forgets_the_first(sea, readings):
    fusion, box = sea.fusion(readings[:200]), sea.box(28)
    assert (fusion.grid(box).ship_distance < 1).any()
    xr.testing.assert_equal(fusion.fit(readings[:0]).grid(box), sea.fusion().grid(box))
    assert not fusion.districts_


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.drop(columns="lat"), "no column lat"),
        (lambda t: t.assign(lat=t.lon), "row 0 has -123.* for lat"),
        (lambda t: t.assign(levelled=t.levelled.mask(t.index == 7)), "row 7 has nan for levelled"),
        (lambda t: t.assign(lon="east"), "row 0 has east for lon"),
        (lambda t: t.assign(stretch=t.stretch.mask(t.index == 7)), "row 7 has nan for stretch"),
        (lambda t: t.assign(flag="good"), "the flag good is none of"),
        (lambda t: pd.concat([t, t.lon], axis=1), "two columns called lon"),
        (lambda t: t[["lon", "lat"]], "gravity"),
        (lambda t: t.to_numpy(), "not ndarray"),
        (lambda t: t[["lon", "lat"]].assign(faa=10 * t.raw), r"0\.1 mGal"),
    ],
)
def test_a_bad_table_of_readings_is_refused_with_the_cause(sea, readings, spoil, message):
    with pytest.raises(GravityError, match=message):
        sea.fusion(spoil(readings))


@pytest.mark.parametrize(
    ("spoil", "settings", "message"),
    [
        (lambda t: t.drop(columns="lon"), {}, "longitude"),
        (lambda t: t.rename(columns={"faa": "depth"}), {}, "gravity"),
        (lambda t: t[:0], {}, "DataFrame"),
        (lambda t: t.assign(faa=t.faa + 979_000), {}, "observed gravity"),
        (lambda t: t, {"cruises": {"z": {"noise": 1}}}, "no cruise is called z; the cruises are a"),
        (lambda t: t, {"cleaning": {"drfit": False}}, r"did you mean drift\?"),
    ],
)
def test_bad_ships_and_settings_are_refused_as_in_a_run(sea, ship, spoil, settings, message):
    with pytest.raises(GravityError, match=message):
        sea.clean(spoil(ship), **settings)


@pytest.mark.parametrize(
    ("method", "arguments", "message"),
    [
        ("grid", [[10, 11, 0, 1]], "outside the satellite grid"),
        ("grid", [[-123.3, -123.2, -36]], "four numbers"),
        ("grid", [[-180, 180, -60, 60]], "over the limit"),
        ("predict", [[1, 2], [1, 2, 3]], "the same shape"),
        ("predict", [-36, -123], "within -90..90"),
        ("predict", [np.nan, 0], "finite"),
    ],
)
def test_a_bad_place_is_refused(fusion, method, arguments, message):
    with pytest.raises(GravityError, match=message):
        getattr(fusion, method)(*arguments)
