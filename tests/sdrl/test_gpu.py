from multiprocessing import current_process

import numpy as np
import pytest
import torch

from gravity_sr.geometry import Lattice, Region
from gravity_sr.sdrl.prediction import Predictor
from gravity_sr.sdrl.settings import PRESETS, Settings
from gravity_sr.sdrl.training import train

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def brief(settings, steps):
    return settings.changed({"schedule": {"steps": steps, "dense_steps": steps, "validations": 2}})


@pytest.fixture(scope="module")
def trained(sparse):
    return train(sparse, brief(Settings(), 100))


def test_the_default_preset_beats_the_satellite(trained):
    record = trained[1]
    assert (record["device"], record["diverged"]) == ("cuda", [])
    assert record["validation"]["sdrl_rms"] < 0.99 * record["validation"]["satellite_rms"]


def test_the_paper_preset_starts_to_learn(sparse):
    record = train(sparse, brief(PRESETS["paper"], 100))[1]
    assert (record["device"], record["diverged"]) == ("cuda", [])
    assert record["history"][-1]["loss"] < record["history"][1]["loss"]


def test_a_daemon_such_as_a_dask_worker_can_train(sparse, monkeypatch):
    monkeypatch.setattr(current_process(), "daemon", True)
    assert train(sparse, brief(Settings(), 4))[1]["history"][-1]["step"] == 4


def test_prediction_agrees_with_a_cpu(trained, monkeypatch):
    def read(cells):
        return (200 + 80 * np.sin(19 * cells.lon) * np.cos(13 * cells.lat[:, None])).astype("f4")

    lattice, network = Lattice.covering(Region(10, 12, -41, -40)), trained[0]
    network.mix.fill_(1 / 3)
    on_gpu = Predictor(network, read).on(lattice)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert on_gpu.std() > 0.3
    np.testing.assert_allclose(on_gpu, Predictor(network, read).on(lattice), atol=0.02)
