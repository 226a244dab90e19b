import os

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gravity_sr
from gravity_sr import GravityError
from gravity_sr.workflow.inputs import read_cruises
from tests.pipeline.study import waves, write_track, write_waves

CENTRE = 20
REGION = [19.9, 20.1, -38.1, -37.9]


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "ships").mkdir()
    settings = {"region": REGION, "training": {"enabled": False}, "ships": tmp_path / "ships"}
    return write_waves(tmp_path, CENTRE, 1) | settings


@pytest.fixture
def track(tmp_path):
    return pd.read_csv(write_track(tmp_path / "track.csv", CENTRE))


def elsewhere(track, north=0.2):
    moved = track.assign(lat=track.lat + north)
    noise = np.random.default_rng(1).normal(0, 0.5, len(track))
    return moved.assign(faa=waves(moved.lon - CENTRE, moved.lat) + noise)


def save(recipe, **tables):
    for name, table in tables.items():
        table.to_csv(recipe["ships"] / f"{name}.csv", index=False)


def cleaned(recipe, **changes):
    return gravity_sr.run(recipe | changes, "clean", quiet=True).readings


@pytest.mark.parametrize("held", ["a", "b"])
def test_no_copy_of_a_held_out_cruise_is_used_whichever_is_the_lesser(recipe, track, held):
    tables = {"a": track, "b": track[::3].assign(faa=track.faa - 14)}
    save(recipe, **tables)
    readings = cleaned(recipe, holdout={"cruises": [held]})
    assert list(readings.cruise) == [held] * len(tables[held])


def test_only_the_shared_leg_is_left_out_and_the_run_says_so(recipe, track, capsys):
    save(recipe, held=track[:350], other=track[200:].assign(faa=track.faa + 5))
    result = gravity_sr.run(recipe | {"holdout": {"cruises": ["held"]}}, "clean")
    used = result.readings.query("cruise != 'held'")
    np.testing.assert_allclose(used.lon, track.lon[350:], atol=1e-4)
    said = " ".join("".join(capsys.readouterr()).split())
    assert "left out 150 of the 402 readings of other.csv: they repeat held.csv" in said


def test_an_excluded_stretch_does_not_come_back_in_a_fuller_copy(recipe, track):
    save(recipe, a=track, b=track[::2])
    readings = cleaned(recipe, cruises={"b": {"exclude": [{"box": [19, 20, -39, -37]}]}})
    assert set(readings.flag[readings.lon < 20]) == {"excluded"}


def test_a_recipe_may_name_both_copies_unless_their_exclusions_differ(recipe, track):
    save(recipe, a=track, b=track[::2])
    readings = cleaned(recipe, holdout={"cruises": ["b"]}, cruises={"a": {"noise": 2}})
    assert set(readings.cruise) == {"b"}
    rules = {"a": {"exclude": {"km": [0, 9]}}, "b": {"exclude": {"km": [20, 29]}}}
    with pytest.raises(GravityError, match=r"a\.csv and b\.csv share readings"):
        cleaned(recipe, cruises=rules)


def test_a_numbered_name_keeps_its_readings_from_an_unnamed_copy(track):
    ships = [track[::2].assign(cruise="x"), elsewhere(track)[::2].assign(cruise="x")]
    ships += [track.assign(cruise="y"), elsewhere(track).assign(cruise="z")]
    cruises, _ = read_cruises(ships, holdout={"cruises": ["x~2"]})
    assert sorted(len(cruise.readings) for cruise in cruises) == [301, 602]
    assert cruises[0].name == "x~2"


def test_read_cruises_gives_what_a_run_ingests(recipe, track):
    save(recipe, b=track[:400], A=track[300:], c=track[:100], d=elsewhere(track))
    ships = [recipe["ships"], elsewhere(track, -0.3)]
    cruises, left_out = read_cruises(ships)
    readings = cleaned(recipe, ships=ships)
    counts = {cruise.name: len(cruise.readings) for cruise in cruises}
    assert list(counts.items()) == [("A", 202), ("b", 400), ("d", 602), ("DataFrame", 602)]
    assert list(readings.cruise.unique()) == [cruise.name for cruise in cruises]
    np.testing.assert_allclose(readings.raw, pd.concat(c.readings for c in cruises).faa, atol=0.01)
    assert left_out[1] == {"source": "c.csv", "reason": "the same cruise as b.csv"}


def test_an_earlier_result_among_the_ships_is_left_out_in_one_line(finished):
    cruises, left_out = read_cruises([finished / "ships", finished / "out"])
    assert [c.name for c in cruises] == [c.name for c in read_cruises(finished / "ships")[0]]
    assert sum("a product of gravity-sr" in entry["reason"] for entry in left_out) == 1
    assert read_cruises(finished / "out" / "tiles" / "*.nc")[0] == []


def test_a_grid_takes_columns_and_units_and_they_renew_the_work(recipe, track, tmp_path):
    save(recipe, a=track)
    table = xr.load_dataarray(recipe["satellite"]).to_dataframe("z").reset_index()
    table.assign(z=10 * table.z)[["z", "lat", "lon"]].to_csv(
        tmp_path / "cut.txt", sep=" ", header=False, index=False
    )
    entry = {"path": tmp_path / "cut.txt", "gravity": "1", "lat": 2, "lon": 3, "units": "0.1 mGal"}
    expected = cleaned(recipe)
    pd.testing.assert_frame_equal(
        cleaned(recipe, satellite=entry, reference=entry), expected, atol=0.011
    )
    with pytest.raises(GravityError, match="satellite"):
        cleaned(recipe, satellite=entry | {"units": "mGal"}, reference=entry)


@pytest.mark.parametrize("workers", [1, 2])
def test_data_in_memory_gives_the_result_of_the_same_files(
    recipe, track, tmp_path, workers, monkeypatch
):
    monkeypatch.setenv("MKL_NUM_THREADS", "2")
    second = elsewhere(track)
    save(recipe, DataFrame1=track, DataFrame2=second)
    grid = xr.load_dataarray(recipe["satellite"])
    odd = {"path": second.set_axis(["a", "b", "c"], axis=1), "lon": "a", "lat": "b", "gravity": "c"}
    held = {"satellite": grid.chunk(50), "reference": grid, "ships": [track, odd]}
    pd.testing.assert_frame_equal(
        cleaned(recipe, **held, output=tmp_path / "new", workers=workers), cleaned(recipe)
    )
    assert not list((tmp_path / "new").rglob("grid.npy"))
    assert os.environ["MKL_NUM_THREADS"] == "2", "workers must not limit this process's threads"


def test_data_in_memory_is_known_by_its_content(recipe, track):
    grid = xr.load_dataarray(recipe["satellite"])
    recipe |= {"satellite": grid, "ships": track}
    first = cleaned(recipe)
    track["faa"] += 1
    np.testing.assert_allclose(cleaned(recipe).raw, first.raw + 1, atol=0.011)
    before = cleaned(recipe)
    grid.loc[{"lon": slice(20, None)}] += 2
    assert not np.allclose(cleaned(recipe).residual, before.residual, atol=0.2)
