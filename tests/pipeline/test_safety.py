import resource
import shutil
import signal
import subprocess
import sys
import time
from types import SimpleNamespace

import netCDF4
import pytest
from filelock import FileLock

import gravity_sr
from gravity_sr import GravityError
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.stages.runner import run_recipe
from gravity_sr.workflow.terminal import Terminal
from tests.pipeline.study import (
    COMMAND,
    RECIPE,
    SMALLER,
    assert_same_tiles,
    command,
    tiles,
    write_recipe,
    write_track,
    write_waves,
)


def test_a_run_killed_again_and_again_ends_with_the_same_values(again, finished):
    shutil.rmtree(again / "out")
    for sign in ("checkpoints/*/checkpoint.pt", "fuse/partial-*"):
        with subprocess.Popen([*COMMAND, "run", again / "recipe.yaml", "--quiet"]) as process:
            while not list((again / "out/.gravity-sr/pieces").glob(sign)):
                assert process.poll() is None
                time.sleep(0.01)
            process.kill()
        assert not list(again.glob("out/tiles/*"))
    gravity_sr.run(again / "recipe.yaml", "fuse", quiet=True)
    assert_same_tiles(again, finished)
    assert not list(again.rglob("partial-*"))


KILLED_AT_A_LINK = """
import os, signal, sys, gravity_sr
links = []
def count(event, arguments):
    if event == "os.link":
        links.append(arguments)
        if len(links) == 3:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
gravity_sr.run(sys.argv[1], quiet=True)
"""


def products(output):
    """The bytes of each file of the result."""
    names = "gravity.*", "map.png", "report.html", "metrics.json", "readings.txt", "tiles/*.nc"
    return {p.relative_to(output): p.read_bytes() for name in names for p in output.glob(name)}


def until(stage, recipe):
    return run_recipe(load_recipe(recipe), stage, Terminal())


def test_a_killed_run_leaves_a_whole_result_even_while_it_replaces_it(again, finished):
    out, recipe = again / "out", write_recipe(again, region=SMALLER)
    with subprocess.Popen([*COMMAND, "run", recipe, "--quiet"]) as process:
        while not list(out.glob("unfinished/tiles/*")):
            assert process.poll() is None
            time.sleep(0.01)
        process.kill()
    assert products(out) == products(finished / "out")
    assert gravity_sr.Result(out).out_of_date

    killed = subprocess.run([sys.executable, "-c", KILLED_AT_A_LINK, recipe])
    assert killed.returncode == -signal.SIGKILL
    new, result = products(out / "unfinished"), gravity_sr.Result(out)
    assert len(new) == 8
    assert products(out).items() < new.items()
    assert "whole in unfinished/" in (out / "OUT_OF_DATE.md").read_text()
    assert (
        result.grid.gravity.shape == gravity_sr.open_tiles(out / "tiles").gravity.shape == (24, 72)
    )
    assert result.metrics["region"] == SMALLER
    assert not result.out_of_date

    gravity_sr.run(recipe, "ingest", quiet=True)
    assert products(out) == new
    assert not any((out / name).exists() for name in ("unfinished", "OUT_OF_DATE.md"))


def test_a_failed_write_gives_one_message_and_leaves_the_result(again, finished, caplog):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    gravity_sr.run(write_recipe(again, tile_degrees=10), "predict", quiet=True)
    result = command("run", again / "recipe.yaml", preexec_fn=nearly_full)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1
    assert "out of date" in result.stdout
    assert products(again / "out") == products(finished / "out")
    gravity_sr.export(again / "out", again / "old.nc")
    assert "out of date" in caplog.text
    assert not gravity_sr.run(write_recipe(again), "clean", quiet=True).out_of_date


def test_a_run_that_stops_early_shows_its_products_beside_the_finished_result(
    again, finished, capsys
):
    out, mine = again / "out", [again / "out/tiles/notes.txt", again / "out/figure.png"]
    for path in mine:
        path.write_text("mine")
    result = until("clean", write_recipe(again, cruises={"SIM01": {"exclude": {"km": [0, 20]}}}))
    assert "excluded" in set(result.readings.flag) - set(gravity_sr.Result(out).readings.flag)
    result = until("fuse", recipe := write_recipe(again, region=SMALLER))
    assert f"The results are in {out / 'unfinished'}" in capsys.readouterr().out
    assert result.grid.gravity.shape == (24, 72)
    assert result.model == out / "model"
    assert products(out) == products(finished / "out")
    assert gravity_sr.Result(out).out_of_date
    assert not result.out_of_date

    assert until("report", recipe).output == out
    assert "fuse: unchanged" in capsys.readouterr().out
    assert sorted(path.name for path in out.glob("tiles/*.nc")) == ["S37W124.nc", "S37W125.nc"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert not any((out / name).exists() for name in ("unfinished", "OUT_OF_DATE.md"))


def test_an_edited_tile_of_an_old_region_is_neither_lost_nor_mixed_in(again):
    with netCDF4.Dataset(again / "out/tiles/S36W124.nc", "a") as file:
        file.comment = "mine"
    with pytest.raises(GravityError, match=r"S36W124\.nc was not written by gravity-sr, or has"):
        gravity_sr.run(write_recipe(again, region=SMALLER))


def test_the_disk_must_hold_the_new_result_beside_the_old(again, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    gravity_sr.run(again / "recipe.yaml", "predict", quiet=True)
    with pytest.raises(GravityError, match="disk space"):
        gravity_sr.run(write_recipe(again, fusion={"sslmf": False}))


def test_retraining_keeps_the_earlier_model_and_recipes_that_name_it_are_told(again, capsys):
    def files(model):
        return {path.name: path.read_bytes() for path in model.iterdir()}

    first, training = files(again / "out/model"), RECIPE["training"] | {"seed": 1}
    second = files(gravity_sr.train(write_recipe(again, training=training)).model)
    (kept,) = (again / "out/earlier_models").iterdir()
    assert files(kept) == first != second
    assert f"model: {kept}" in capsys.readouterr().out
    for changes in ({"training": {"enabled": False}}, {"model": str(kept)}, {"model": "out/model"}):
        gravity_sr.run(write_recipe(again, region=SMALLER, **changes), "predict")
        assert (files(kept), files(again / "out/model")) == (first, second)
    assert f"are in {kept.parent}" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["map.png", "gravity.nc", "tiles/S37W125.nc", "model/model.json"])
@pytest.mark.parametrize("output", ["out", "new"])
def test_a_users_file_is_never_replaced(again, name, output):
    (path := again / output / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    with pytest.raises(GravityError, match="not written by gravity-sr"):
        gravity_sr.run(write_recipe(again, output=output, title="Changed"))
    assert path.read_text() == "mine"


def test_a_deleted_tile_comes_back(again, finished):
    (again / "out/tiles/S37W125.nc").unlink()
    gravity_sr.run(again / "recipe.yaml", quiet=True)
    assert_same_tiles(again, finished)


def test_two_runs_on_one_folder_do_not_mix(again):
    with FileLock(again / "out/.gravity-sr/lock"):
        result = command("run", again / "recipe.yaml", "--until", "ingest")
    assert result.returncode == 1
    assert "another run is using this folder" in result.stderr


def test_adding_a_cruise_redoes_only_the_tiles_near_it(tmp_path):
    def written():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("out/tiles/*")}

    recipe = write_waves(tmp_path, -140, 7) | {"region": [-146, -134, -38.1, -38]}
    recipe |= {"training": {"enabled": False}, "tile_degrees": 2}
    west, east = (
        write_track(tmp_path / "w.csv", -140, -5.5),
        write_track(tmp_path / "e.csv", -140, 5),
    )
    gravity_sr.run(recipe | {"ships": [west]}, "fuse", quiet=True)
    before = written()
    gravity_sr.run(recipe | {"ships": [west, east]}, "fuse", quiet=True)
    redone = {name for name, time in written().items() if time != before[name]}
    assert {"S39W136.nc"} <= redone <= {"S39W138.nc", "S39W136.nc"}
    assert tiles(tmp_path)["S39W136.nc"].ship_distance.min() < 1
