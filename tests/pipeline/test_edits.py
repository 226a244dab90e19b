"""A small edit redoes, and changes, only what is near it."""

import numpy as np

import gravity_sr
from gravity_sr.geometry import KM_PER_DEGREE
from tests.pipeline.study import write_recipe, write_track, write_waves


def built(output, stage):
    return {path.name for path in (output / ".gravity-sr/pieces" / stage).iterdir()}


def test_cutting_a_few_readings_leaves_far_districts_and_far_cells_alone(tmp_path):
    recipe = write_waves(tmp_path, 20, half_width=7) | {"training": {"enabled": False}}
    recipe |= {"region": [14, 26, -38.25, -37.75], "tile_degrees": 2}
    recipe["ships"] = [write_track(tmp_path / "a.csv", 20, -5.5, 11)]
    before = gravity_sr.run(recipe, "fuse", quiet=True).grid.gravity.load()
    fits = built(recipe["output"], "fit")
    result = gravity_sr.run(
        recipe | {"cruises": {"a": {"exclude": [{"km": [100, 104]}]}}}, "fuse", quiet=True
    )
    assert len(fits) > 1
    assert len(fits - built(recipe["output"], "fit")) == 1
    change = abs(result.grid.gravity - before).load()
    cut = result.readings.query("flag == 'excluded'").lon.mean()
    km = abs(change.lon - cut) * KM_PER_DEGREE * np.cos(np.radians(38))
    assert change.where(km > 150).max() < 0.2
    assert change.where(km < 10).max() > change.where(km > 150).max()


def test_a_small_cut_keeps_the_model_and_a_large_one_trains_another(again):
    def trained_after(km):
        rules = {"SIM01": {"exclude": [{"km": km}]}}
        gravity_sr.train(write_recipe(again, cruises=rules), quiet=True)
        return (again / "out/earlier_models").exists()

    assert not trained_after([10, 14])
    assert trained_after([10, 400])


def test_a_run_with_nothing_to_do_repeats_its_warnings_and_rewrites_nothing(tmp_path, capsys):
    recipe = write_waves(tmp_path, 20) | {"region": [19.9, 20.1, -38.1, -37.9]}
    recipe |= {"ships": [write_track(tmp_path / "a.csv", 20)], "cruises": {"a": {"level": False}}}
    page = gravity_sr.run(recipe).output / "report.html"
    warnings = [line for line in capsys.readouterr().out.splitlines() if "Warning" in line]
    written = page.stat().st_mtime_ns
    gravity_sr.run(recipe)
    said = capsys.readouterr().out
    assert "nothing to do" in said
    assert warnings
    assert all(line in said for line in warnings)
    assert page.stat().st_mtime_ns == written
    page.unlink()
    gravity_sr.run(recipe, quiet=True)
    assert page.exists()
