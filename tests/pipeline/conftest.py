import shutil

import pytest

import gravity_sr
from gravity_sr.simulation.ocean import write_demo
from tests.pipeline.study import write_recipe


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder with a small simulated ocean, its recipe, and the whole run in out/."""
    folder = tmp_path_factory.mktemp("finished")
    write_demo(folder, size=3)
    for name in ("SIM02.xyz", "SIM03.csv", "SIM04.m77t", "SIM04.h77t"):
        (folder / "ships" / name).unlink()
    gravity_sr.run(write_recipe(folder), quiet=True)
    return folder


@pytest.fixture
def again(finished, tmp_path):
    """A copy of that folder, free to change."""
    return shutil.copytree(finished, tmp_path / "again")
