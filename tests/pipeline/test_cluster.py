import json
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import torch
from distributed import Client

import gravity_sr
from tests.pipeline.study import RECIPE, assert_same_tiles, write_recipe


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler and two worker processes on loopback."""
    file, options = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    options += ["--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            line = [sys.executable, "-m", "dask", *arguments, *options]
            process = stack.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "4") for _ in range(2)]
        client = stack.enter_context(Client(scheduler_file=file, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield json.loads(file.read_text())["address"], workers, client


def test_a_cluster_that_loses_a_worker_gives_the_same_grid(again, finished, cluster):
    def models_loaded_and_threads():
        import torch

        from gravity_sr.sdrl.correcting import networks

        return networks.cache_info().misses, torch.get_num_threads()

    from dask.system import CPU_COUNT

    address, workers, client = cluster
    shutil.rmtree(again / "out")
    recipe = write_recipe(again, scheduler=address, model=str(finished / "out/model"))
    with ThreadPoolExecutor() as pool:
        running = pool.submit(gravity_sr.run, recipe, "fuse", quiet=True)
        while not list(again.glob("out/.gravity-sr/pieces/predict/partial-*")):
            assert not running.done(), running.result()
            time.sleep(0.01)
        workers[0].kill()
        running.result(timeout=300)
    assert_same_tiles(again, finished, atol=0.05)
    ((loads, threads),) = client.run(models_loaded_and_threads).values()
    assert loads == 1
    assert threads <= CPU_COUNT


@pytest.mark.skipif(torch.cuda.device_count() != 1, reason="needs exactly one GPU")
def test_two_training_processes_cannot_share_a_gpu(again):
    recipe = write_recipe(again, training=RECIPE["training"] | {"processes": 2})
    with pytest.raises(gravity_sr.GravityError, match="processes is 2, but this host has 1 GPU"):
        gravity_sr.train(recipe, quiet=True)


@pytest.mark.skipif(torch.cuda.device_count() == 1, reason="two processes cannot share a GPU")
def test_two_training_processes_give_one_model(again):
    training = RECIPE["training"] | {"processes": 2}
    model = gravity_sr.train(write_recipe(again, training=training), quiet=True).model
    validation = json.loads((model / "model.json").read_text())["validation"]
    assert validation["sdrl_rms"] < validation["satellite_rms"]
    assert (again / "out/earlier_models").exists()
