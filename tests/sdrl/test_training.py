import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.batches import PatchBatches, samples_around
from gravity_sr.sdrl.card import CARD, WEIGHTS
from gravity_sr.sdrl.networks import Primary, Trunk
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.storage import load_network, save_model
from gravity_sr.sdrl.training import train
from gravity_sr.sdrl.validation import Validator

QUICK = Settings().changed(
    {
        "schedule": {"steps": 12, "dense_steps": 60, "batch": 4, "validations": 3},
        "architecture": {"dense_width": 32, "seafloor_width": 8},
    }
)
on_cpu = pytest.mark.skipif(torch.cuda.is_available(), reason="only a CPU repeats exactly")


@pytest.fixture(scope="module")
def trained(sparse):
    return train(sparse, QUICK)


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_training_beats_the_satellite_and_keeps_the_best_weights(trained):
    record = trained[1]
    assert record["validation"]["sdrl_rms"] < 0.99 * record["validation"]["satellite_rms"]
    curve = [row["validation_rms"] for row in record["history"] if row["phase"] == "trunk"]
    assert record["validation"]["trunk_rms"] == pytest.approx(min(curve), rel=1e-4)


def test_the_ships_tune_the_seafloor_branch_from_where_its_practice_ended(trained):
    practice, tuning = (
        [row["validation_rms"] for row in trained[1]["history"] if row["phase"] == phase]
        for phase in ("simulation", "seafloor")
    )
    assert tuning[0] == practice[-1] != practice[0]
    assert trained[1]["validation"]["seafloor_rms"] == pytest.approx(min(tuning), rel=1e-4)


def test_a_gain_that_could_be_luck_leaves_the_satellite_alone(sparse):
    validator = Validator(sparse, 40, torch.device("cpu"))
    everywhere = validator.residual[:, None]
    in_one_square = everywhere * (validator.square == 0)[:, None]
    assert validator.rms(in_one_square[:, 0]) < validator.rms()
    assert validator.best_mix(in_one_square) == 0
    assert validator.best_mix(everywhere) == validator.blocks / (validator.blocks + 1)


@torch.no_grad()
def test_an_untrained_trunk_draws_no_checkerboard_on_a_plain():
    torch.manual_seed(0)
    trunk = Trunk(Settings().architecture)
    torch.nn.init.normal_(trunk.tail.weight)
    middle = trunk(torch.zeros(1, 1, 192, 192))[0, 0, 300:340, 300:340]
    assert middle.std() < 1e-4 * middle.abs().mean()


@on_cpu
def test_an_interrupted_training_ends_with_the_same_weights(sparse, trained, tmp_path):
    def interrupt(phase, done, _):
        if phase == "trunk" and done == 6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(sparse, QUICK, tmp_path, interrupt)
    steps = []
    network, record = train(sparse, QUICK, tmp_path, lambda _, done, __: steps.append(done))
    assert steps == list(range(5, 13))
    assert record == trained[1]
    assert same_weights(network, trained[0])
    assert not same_weights(train(sparse, QUICK.changed({"schedule": {"seed": 1}}))[0], network)


def test_a_non_finite_loss_stops_with_the_last_good_weights(sparse, monkeypatch):
    def spoiled(batches, step, sound=PatchBatches.__getitem__):
        batch = sound(batches, step)
        return batch._replace(context=batch.context * np.nan) if step >= 9 else batch

    monkeypatch.setattr(PatchBatches, "__getitem__", spoiled)
    network, record = train(sparse, QUICK)
    assert record["diverged"] == ["trunk"]
    assert record["history"][-1]["step"] == 8
    assert all(tensor.isfinite().all() for tensor in network.state_dict().values())
    assert record["validation"]["trunk_rms"] < record["validation"]["satellite_rms"]


def test_the_dense_branch_gives_on_a_patch_what_it_was_trained_to_give_at_a_place(sparse, trained):
    validator, branch = Validator(sparse, 40, torch.device("cpu")), trained[0].dense
    upright = np.zeros(validator.index.size)
    places = branch.at(samples_around(sparse, validator.index, upright, upright > 0)).detach()
    on_patch = validator.corrections(branch)[:, 0]
    assert np.std(on_patch - places.numpy()) < 0.25 * np.std(on_patch)


@pytest.mark.parametrize("world", [1, 2, 3])
def test_each_patch_comes_once_an_epoch_beside_as_many_unlabelled(sparse, world):
    ranks = [PatchBatches(sparse, QUICK, rank, world) for rank in range(world)]
    count = ranks[0].steps_per_epoch
    for epoch in range(2):
        seen = np.vstack([r.chosen(epoch * count + step) for r in ranks for step in range(count)])
        wanted = sparse.patch[sparse.canvas_role[sparse.patch[:, 0]] == TRAINING]
        assert sorted(seen.tolist()) == sorted(wanted.tolist())
    assert not (sparse.canvas_role[seen[:, 0]] == VALIDATION).any()
    assert len(ranks[0][0].context) == 2 * len(ranks[0][0].residual)


WORKER = """
import json, os, sys
from pathlib import Path
from gravity_sr.sdrl import batches
from gravity_sr.sdrl import patchset
from gravity_sr.sdrl import settings
from gravity_sr.sdrl import training

folder, seen, chosen = Path(sys.argv[1]), [], batches.PatchBatches.chosen
batches.PatchBatches.chosen = lambda *step: seen.extend(chosen(*step).tolist()) or chosen(*step)
trunk_only = lambda phase, *_: phase == "trunk" or seen.clear()
changes = {"schedule": {"epochs": 1, "dense_steps": 5, "validations": 1}, "patch_sizes": [40]}
data = patchset.PatchSet.load(folder / "patches")
network, _ = training.train(data, settings.Settings().changed(changes), progress=trunk_only)
tensors = *network.state_dict().values(), *network.trunk.state_dict().values()
weights = [float(tensor.sum()) for tensor in tensors]
(folder / os.environ["RANK"]).write_text(json.dumps({"seen": seen, "weights": weights}))
"""


@on_cpu
def test_two_processes_share_an_epoch_and_end_with_one_network(sparse, tmp_path):
    sparse.save(tmp_path / "patches")
    (tmp_path / "worker.py").write_text(WORKER)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*launch, *local, tmp_path / "worker.py", tmp_path], check=True, timeout=300)
    first, second = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    assert first["seen"]
    assert second["seen"]
    assert sorted(first["seen"] + second["seen"]) == sorted(sparse.patches(TRAINING, 40).tolist())
    assert first["weights"] == second["weights"]
    assert first["weights"][-1] != 0


def test_a_stored_model_opens_whole_or_is_refused_by_name(trained, tmp_path):
    save_model(tmp_path, trained[0], QUICK, trained[1] | {"satellite": "a", "cruises": {}})
    assert same_weights(load_network(tmp_path), trained[0])
    card = (tmp_path / CARD).read_text()
    (tmp_path / CARD).write_text(json.dumps(json.loads(card) | {"format_version": 99}))
    with pytest.raises(GravityError, match="format version is 99"):
        load_network(tmp_path)
    (tmp_path / CARD).write_text(card)
    (tmp_path / WEIGHTS).write_bytes((tmp_path / WEIGHTS).read_bytes()[:-4])
    with pytest.raises(GravityError, match="damaged"):
        load_network(tmp_path)


def test_a_model_of_format_version_1_gives_the_answer_that_it_gave_when_stored():
    network = load_network(Path(__file__).parent / "stored" / "version_1")
    cells = torch.arange(44.0)
    field = network((20 * torch.sin(cells / 3)[:, None] * torch.cos(cells / 2))[None, None])
    stored = [-0.324595, -0.222888, -0.232989, -0.195233]
    assert field[0, 0].diagonal()[::12].tolist() == pytest.approx(stored, abs=1e-4)


def test_a_model_of_format_version_1_without_a_dense_branch_opens(tmp_path):
    settings = QUICK.changed({"architecture": {"dense_width": 0, "seafloor_width": 0}})
    network = Primary(settings.architecture)
    network.mix = torch.tensor([0.75, 0.0])
    facts = {"format_version": 1, "satellite": "a", "cruises": {}, "validation": {}}
    save_model(tmp_path, network, settings, facts)
    assert load_network(tmp_path).mix.tolist() == [0.75]


def test_the_networks_import_on_a_bare_gpu_host():
    absent = ["pandas", "xarray", "scipy", "pydantic", "netCDF4", "dask", "matplotlib"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    imports = "import gravity_sr.sdrl.job, gravity_sr.sslmf.estimator, gravity_sr.sdrl.unet"
    assert subprocess.run([sys.executable, "-c", f"{code}; {imports}"]).returncode == 0
