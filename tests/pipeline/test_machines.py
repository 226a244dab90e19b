"""Other people's machines. The GPUs here are mocks, so nothing shows that a real one works."""

import errno
import os
import resource
import shutil
import subprocess
import sys

import distributed
import numpy as np
import pytest
import torch

import gravity_sr
from gravity_sr import GravityError, device
from gravity_sr.geometry import FINE, Lattice
from gravity_sr.products.geotiff import write_geotiff
from gravity_sr.sslmf import SSLMF, Schedule
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages import STAGES, sequence
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Piece, Workers, Workspace, workers
from tests.pipeline.study import command, write_track, write_waves


def hardware(recipe):
    workers = Workers(recipe.workers, recipe.scheduler)
    return sequence._with_device(recipe, workers, STAGES), workers


@pytest.fixture
def gpu(monkeypatch):
    """Returns a function that installs a card, whose kernels raise `error` if given."""

    def install(error=None, *, present=True):
        def try_kernels(_):
            if error:
                raise error

        monkeypatch.setattr(torch.cuda, "is_available", lambda: present)
        monkeypatch.setattr(device, "_try_kernels", try_kernels)

    def forget():
        device._fault.cache_clear()
        device._gpu_works.cache_clear()

    forget()
    yield install
    forget()


def test_the_trial_kernels_run_even_during_inference():
    with torch.inference_mode():
        assert device._fault("cpu") is None


def test_a_gpu_that_works_is_taken(gpu, caplog):
    gpu()
    assert device.torch_device().type == device.torch_device("cuda").type == "cuda"
    assert not caplog.text


def test_a_gpu_without_our_kernels_gives_way_to_the_cpu_and_is_named_once(gpu, caplog):
    gpu(RuntimeError("CUDA error: no kernel image is available\nCompile with ..."))
    recipe, _ = hardware(Recipe())
    assert recipe.device == device.torch_device().type == SSLMF().device.type == "cpu"
    assert caplog.text.count("no kernel image") == 1
    with pytest.raises(GravityError, match=r"device: cuda cannot be used .*no kernel image"):
        SSLMF(device="cuda")


def test_cuda_without_a_gpu_is_refused_before_any_work(gpu, tmp_path):
    gpu(present=False)
    recipe = write_waves(tmp_path, 0) | {"region": [0, 0.1, -38, -37.9], "device": "cuda"}
    with pytest.raises(GravityError, match="device: cuda cannot be used"):
        gravity_sr.run(recipe)
    assert not recipe["output"].exists()


def test_cpu_leaves_a_working_gpu_alone(gpu, monkeypatch):
    gpu(AssertionError("the GPU was tried"))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    assert hardware(Recipe(device="cpu"))[1].free_gpu_bytes is None
    x = np.linspace(0, 1, 9)
    model = SSLMF(schedule=Schedule(steps=2, rounds=0), device="cpu").fit(x, x, x, x)
    assert np.isfinite(model.predict(x, x, x)).all()
    assert device._fault.cache_info().misses == 0


@pytest.mark.parametrize(
    ("settings", "free", "count"),
    [
        ({}, 5e9, 2),
        ({}, 1e8, 1),
        ({}, 8e10, 16),
        ({"device": "cpu"}, 0, 16),
        ({"workers": 5}, 0, 5),
    ],
)
def test_workers_fit_in_the_gpus_memory(gpu, monkeypatch, settings, free, count):
    def cluster(n_workers, **_):
        os.environ["SET_BY_DASK"] = "1"
        return n_workers

    gpu()
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free, 8e10))
    monkeypatch.setattr(workers, "_host_and_cores", lambda: ("host", 16))
    monkeypatch.setattr(distributed.system, "MEMORY_LIMIT", 1e11)
    monkeypatch.setattr(distributed, "LocalCluster", cluster)
    assert hardware(Recipe(**settings))[1]._local_cluster() == count
    assert "SET_BY_DASK" not in os.environ


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("cc"), reason="needs Linux and cc")
def test_a_run_works_where_no_library_can_lock_a_file(tmp_path):
    source = f"#include <errno.h>\nint flock(int f, int o) {{ errno = {errno.ENOLCK}; return -1; }}"
    build = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "nolock.so"]
    subprocess.run(build, input=source, text=True, check=True)
    write_waves(tmp_path, 0)
    text = "{region: [0, 0.1, -38, -37.9], satellite: satellite.nc, reference: satellite.nc}"
    (tmp_path / "recipe.yaml").write_text(text)
    environment = {k: v for k, v in os.environ.items() if k != "HDF5_USE_FILE_LOCKING"}
    environment["LD_PRELOAD"] = str(tmp_path / "nolock.so")
    done = command("run", tmp_path / "recipe.yaml", "--until", "fuse", env=environment)
    assert done.returncode == 0, done.stderr
    assert gravity_sr.open_tiles(tmp_path / "out").gravity.notnull().all()


@pytest.mark.parametrize("umask", [0o002, 0o077])
def test_every_file_and_folder_follows_the_umask(tmp_path, umask):
    def private_weights(folder):
        (folder / "model/weights").touch(0o600)

    recipe = write_waves(tmp_path, 0) | {"region": [0, 0.1, -38, -37.9]}
    recipe["ships"] = [write_track(tmp_path / "a.csv", 0, 0, 0.1)]
    before = os.umask(umask)
    try:
        out = gravity_sr.run(recipe, "fuse", quiet=True).output
        with Workspace.open(out, Workers(), Terminal(quiet=True)) as workspace:
            workspace.build("train", [Piece("key", private_weights, ("model/weights",))])
    finally:
        os.umask(before)
    modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in out.rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


@pytest.mark.parametrize("room", [1000, 300_000, 1_300_000])
def test_a_geotiff_that_does_not_fit_is_an_ordinary_error(tmp_path, room):
    lattice = Lattice(FINE, 0, 0, 600, 600)
    parts = [(lattice, {"gravity": np.random.default_rng(0).random(lattice.shape, "f4")})]
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(OSError, match="is the disk full"):
            write_geotiff(tmp_path / "a.tif", lattice, parts, {})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
