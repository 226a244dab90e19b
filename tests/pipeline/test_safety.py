import resource
import shutil
import subprocess
import time

import pytest
from filelock import FileLock

import gravity_sr
from gravity_sr import GravityError
from tests.pipeline.study import (
    COMMAND,
    assert_same_tiles,
    command,
    tiles,
    write_recipe,
    write_track,
    write_waves,
)


def test_a_run_killed_again_and_again_ends_with_the_same_values(again, finished):
    shutil.rmtree(again / "out")
    for sign in ("checkpoints/*/dense.pt", "fit/partial-*", "fuse/partial-*"):
        with subprocess.Popen([*COMMAND, "run", again / "recipe.yaml", "--quiet"]) as process:
            while not list((again / "out/.gravity-sr/pieces").glob(sign)):
                assert process.poll() is None
                time.sleep(0.005)
            process.kill()
        assert not list(again.glob("out/tiles/*"))
    gravity_sr.run(again / "recipe.yaml", "fuse", quiet=True)
    assert_same_tiles(again, finished)
    assert not list(again.rglob("partial-*"))


def test_a_failed_write_gives_one_message_and_the_next_run_carries_on(again, finished):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    gravity_sr.run(write_recipe(again, tile_degrees=2), "predict", quiet=True)
    shutil.rmtree(again / "out/.gravity-sr/pieces/fuse")
    result = command("run", write_recipe(again, tile_degrees=10), preexec_fn=nearly_full)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert result.stderr.count("\n") == 1
    assert not list(again.glob("out/tiles/*"))
    gravity_sr.run(write_recipe(again), "fuse", quiet=True)
    assert_same_tiles(again, finished)


def test_no_stale_product_outlives_a_change_and_no_other_file_is_touched(again):
    mine = [again / "out/tiles/notes.txt", again / "out/figure.png"]
    for path in mine:
        path.write_text("mine")
    recipe = write_recipe(again, region=[-124.2, -124.1, -36.2, -36.1])
    gravity_sr.run(recipe, "predict", quiet=True)
    assert not list(again.glob("out/tiles/*.nc"))
    assert not any((again / "out" / name).exists() for name in ("gravity.nc", "report.html"))
    gravity_sr.run(recipe, "fuse", quiet=True)
    assert [path.name for path in again.glob("out/tiles/*.nc")] == ["S37W125.nc"]
    assert [path.read_text() for path in mine] == ["mine", "mine"]
    assert (again / "out/model/model.json").exists()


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
        result = command("run", again / "recipe.yaml")
    assert result.returncode == 1
    assert "another run is using this folder" in result.stderr


def test_adding_a_cruise_redoes_only_the_tiles_near_it(tmp_path, finished):
    def written():
        return {path.name: path.stat().st_mtime_ns for path in tmp_path.glob("out/tiles/*")}

    recipe = write_waves(tmp_path, -140, 7) | {"region": [-146, -134, -38.1, -38]}
    recipe |= {"model": finished / "out/model", "tile_degrees": 2}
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
