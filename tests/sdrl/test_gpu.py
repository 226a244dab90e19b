from multiprocessing import current_process

import numpy as np
import pytest
import torch

from gravity_sr.sdrl.networks import Unaided
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import PRESETS, Settings
from gravity_sr.sdrl.training import train
from gravity_sr.sdrl.validation import Validator

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
GPU = Processes(torch.device("cuda"))


def brief(settings, steps):
    return settings.changed({"schedule": {"steps": steps, "epochs": steps, "validations": 2}})


@pytest.fixture(scope="module")
def trained(sparse):
    return train(sparse, brief(Settings(), 100), GPU)


def test_the_default_preset_beats_the_satellite(trained):
    record = trained[1]
    assert (record["device"], record["diverged"]) == ("cuda", False)
    assert record["validation"]["sdrl_rms"] < 0.99 * record["validation"]["satellite_rms"]


def test_the_paper_preset_starts_to_learn(sparse):
    record = train(sparse, brief(PRESETS["paper"], 100), GPU)[1]
    assert (record["device"], record["diverged"]) == ("cuda", False)
    assert record["history"][-1]["loss"] < record["history"][1]["loss"]


def test_a_daemon_such_as_a_dask_worker_can_train(sparse, monkeypatch):
    monkeypatch.setattr(current_process(), "daemon", True)
    assert train(sparse, brief(Settings(), 4), GPU)[1]["history"][-1]["step"] == 4


def test_the_correction_agrees_with_a_cpus(sparse, trained):
    on_gpu, on_cpu = (
        Validator.of_blocks(sparse, device).corrections(Unaided(trained[0]).to(device))
        for device in map(torch.device, ("cuda", "cpu"))
    )
    assert on_gpu.std() > 0.3
    np.testing.assert_allclose(on_gpu, on_cpu, atol=0.02)
