import json
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import gravity_sr
from gravity_sr.geometry import FINE, Lattice, Region
from gravity_sr.sdrl.card import cells_holding
from gravity_sr.simulation.ocean.files import write_grid
from tests.pipeline.study import SMALLER, grid_of, waves, write_recipe, write_track, write_waves
from tests.seas import rms


def test_the_grid_beats_the_satellite_and_states_its_error(finished):
    result = gravity_sr.Result(finished / "out")
    grid, truth = result.grid.load(), xr.load_dataarray(finished / "truth.nc")
    truth = truth.sel(lon=grid.lon, lat=grid.lat, method="nearest").values
    errors = {name: rms(grid[name].values - truth) for name in grid.data_vars}
    assert errors["gravity"] < 0.7 * errors["satellite"]
    assert errors["sslmf"] < 0.85 * errors["satellite"]
    assert errors["sdrl"] < errors["satellite"]
    assert 0.5 < np.std((grid.gravity - truth) / grid.uncertainty) < 1.4
    assert result.metrics["truth"]["gravity"]["rms"] == pytest.approx(errors["gravity"], rel=0.05)
    assert result.metrics["simulated"]


def test_a_second_run_skips_every_stage_and_says_what_was_flagged(again, capsys):
    before = {path: path.stat().st_mtime_ns for path in (again / "out").glob("[!.]*/*")}
    gravity_sr.run(again / "recipe.yaml")
    said = capsys.readouterr().out
    assert " done in " not in said
    assert all(text in said for text in ("5σ window", "3σ reference", "offset", "model: "))
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_a_region_across_180_or_0_equals_the_same_data_elsewhere(tmp_path):
    grids = []
    for centre in (-140, 180, 0):
        recipe = write_waves(folder := tmp_path / str(centre), centre)
        region = [(centre - 0.4) % 360, (centre + 0.4 + 180) % 360 - 180, -38.25, -37.75]
        ships = write_track(folder / "track.csv", centre)
        grids.append(grid_of(recipe | {"region": region, "ships": [ships]}))
        assert (np.diff(grids[-1].lon) > 0).all()
    assert (grids[0].gravity - grids[0].sdrl).std() > 0.5
    for grid in grids[1:]:
        for name in ("satellite", "ship_distance"):
            np.testing.assert_allclose(grid[name], grids[0][name], atol=0.03)
        # The network's panels are fixed to the globe, so the prior is not quite the same.
        change = grid.gravity.values - grids[0].gravity.values
        assert rms(change[grid.ship_distance.values < 2]) < 0.2


def test_values_depend_on_neither_the_tile_size_nor_the_region(again, finished):
    whole = gravity_sr.open_tiles(finished / "out").load()
    xr.testing.assert_allclose(grid_of(write_recipe(again, tile_degrees=10)), whole, atol=0.01)
    part = grid_of(write_recipe(again, region=[-124.1, -123.9, -36.05, -35.8]))
    xr.testing.assert_allclose(part, whole.sel(lon=part.lon, lat=part.lat), atol=0.01)


def test_a_peak_stays_in_place_through_a_run(tmp_path):
    recipe = write_waves(tmp_path, -140)
    field = xr.load_dataarray(recipe["satellite"])
    peak = 90 * np.exp(-((field.lon + 140.1021) ** 2 + (field.lat + 37.9354) ** 2) / 0.01)
    write_grid(field.copy(data=peak.transpose("lat", "lon").values), recipe["satellite"])
    grid = grid_of(recipe | {"region": "-140.5/-139.5/-38.5/-37.5"})
    for name, cells in ("satellite", 0.02), ("gravity", 0.5):
        weight = (grid[name] - 45).clip(0)
        centre = [float(grid[axis].weighted(weight).mean()) for axis in ("lon", "lat")]
        assert centre == pytest.approx([-140.1021, -37.9354], abs=cells / 240)


def test_a_model_is_said_to_have_trained_only_where_its_readings_lay(again):
    def warnings(cells):
        card = json.loads((path := again / "model/model.json").read_text())
        card["cruises"] = {"OLD": {"fingerprint": "0", "bounds": [-126, -122, -38, -34]} | cells}
        card["validation"]["kept"] = "trained"
        path.write_text(json.dumps(card))
        recipe = write_recipe(again, model="model", fusion={"sslmf": False}, region=SMALLER)
        return " ".join(gravity_sr.run(recipe, "evaluate", quiet=True).metrics["warnings"])

    def holding(lon, lat):
        cell = Lattice.covering(Region.around([lon], [lat]).padded(0.1))
        return {"cells": cells_holding(np.array([cell.row]), np.array([cell.column]), FINE)}

    shutil.copytree(again / "out/model", again / "model")
    assert "may have trained on OLD" in warnings(holding(-124.1, -36.15))
    assert "may have trained" not in warnings(holding(-125.9, -34.1))


@pytest.mark.parametrize("case", ["repeated", "outside", "none"])
def test_scraps_of_data_give_a_sound_grid_and_a_report_that_says_so(case, tmp_path):
    track = write_track(tmp_path / "a.csv", -140, 1.6 if case == "outside" else 0, 0.15)
    if case == "repeated":
        pd.read_csv(track).iloc[[0] * 100 + [5] * 100].to_csv(track, index=False)
    recipe = write_waves(tmp_path, -140) | {"region": [-140.25, -139.75, -38.25, -37.75]}
    result = gravity_sr.run(recipe | {"ships": [] if case == "none" else [track]}, quiet=True)
    grid = result.grid.load()
    assert set(grid.data_vars) == {"gravity", "uncertainty", "satellite", "sdrl", "ship_distance"}
    assert np.isfinite(grid.to_array()).all()
    assert abs(grid.gravity - waves(grid.lon + 140, grid.lat)).max() < 6
    assert grid.uncertainty.min() > 0.1
    assert result.metrics["model"] is None
    assert ("not calibrated" in (result.output / "report.html").read_text()) == (case != "none")


def test_rules_for_one_cruise_reach_its_readings(again):
    rules = {
        "simlines": {"exclude": [{"km": [10, 30]}], "level": False},
        "SIM01": {"filters": False, "exclude": {"time": ["2010-03-01T01:00", "2010-03-01T02:00"]}},
    }
    table = gravity_sr.run(write_recipe(again, cruises=rules), "clean", quiet=True).readings
    lines, transit = (table[table.cruise == name] for name in ("SIMLINES", "SIM01"))
    assert ((lines.flag == "excluded") == lines.along_km.between(10, 30)).all()
    assert (lines.raw == lines.levelled).all()
    assert set(transit.flag) == {"ok", "excluded"}
    assert transit.along_km[transit.flag == "excluded"].between(17, 37).all()
    assert transit.residual.abs().max() > 50


def test_a_level_that_the_satellite_contradicts_is_named_in_the_run_and_its_report(
    tmp_path, capsys
):
    recipe = write_waves(tmp_path, -140) | {"region": [-140.1, -140, -38.1, -38]}
    recipe |= {"ships": write_track(tmp_path / "a.csv", -140), "cleaning": {"level": False}}
    result = gravity_sr.run(recipe | {"fusion": {"sslmf": False}}, "evaluate")
    for text in (" ".join(capsys.readouterr().out.split()), *result.metrics["warnings"]):
        assert "a is not levelled, and has an offset of +" in text
    assert result.metrics["warnings"]


def test_held_out_readings_score_the_grid_and_never_shape_it(tmp_path):
    ships = [write_track(tmp_path / "a.csv", -140), write_track(tmp_path / "b.csv", -140, 0.65)]
    recipe = write_waves(tmp_path, -140) | {"region": [-140.5, -139, -38.25, -37.75]}
    recipe |= {"ships": ships, "holdout": {"cruises": ["a"]}, "fusion": {"sslmf": False}}
    before, metrics = grid_of(recipe, "evaluate"), gravity_sr.Result(recipe["output"]).metrics
    pd.read_csv(ships[0]).eval("faa = faa + 5 * sin(70 * lon)").to_csv(ships[0], index=False)
    xr.testing.assert_equal(grid_of(recipe, "evaluate"), before)
    assert gravity_sr.Result(recipe["output"]).metrics["evaluation"] != metrics["evaluation"]


def test_held_out_readings_train_nothing(again):
    recipe = write_recipe(again, holdout={"cruises": ["SIMGRID"]})
    held = json.loads((gravity_sr.train(recipe, quiet=True).model / "model.json").read_text())
    (again / "ships" / "SIMGRID.nc").unlink()
    model = gravity_sr.train(write_recipe(again, output="other"), quiet=True).model
    assert json.loads((model / "model.json").read_text()) == held


def test_a_folders_wrong_empty_and_repeated_cruises_are_left_out_and_listed(tmp_path, capsys):
    (ships := tmp_path / "ships").mkdir()
    table = pd.read_csv(write_track(ships / "good.csv", -140))
    table.to_csv(ships / "twice.xyz", sep=" ", header=False, index=False)
    table.assign(lat=table.lat + 0.01, faa=10 * table.faa).to_csv(ships / "tenths.csv", index=False)
    table.rename(columns={"faa": "depth"}).to_csv(ships / "sounding.csv", index=False)
    recipe = write_waves(tmp_path, -140) | {"region": [-140.2, -140, -38.1, -38], "ships": [ships]}
    result = gravity_sr.run(recipe | {"fusion": {"sslmf": False}})
    assert [cruise["name"] for cruise in result.metrics["cruises"]] == ["good"]
    for text in (capsys.readouterr().out, (result.output / "report.html").read_text()):
        assert all(name in text for name in ("twice.xyz", "tenths.csv", "sounding.csv"))
    with pytest.raises(gravity_sr.GravityError, match=r"tenths\.csv.*0\.1 mGal"):
        gravity_sr.run(recipe | {"ships": [ships / "tenths.csv"]})
    (ships / "good.csv").unlink()
    (ships / "twice.xyz").unlink()
    with pytest.raises(gravity_sr.GravityError, match="no cruise is left"):
        gravity_sr.run(recipe)
