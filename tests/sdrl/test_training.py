import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from gravity_sr.sdrl.batches import PatchBatches, RasterBatches
from gravity_sr.sdrl.card import gave_way
from gravity_sr.sdrl.job import write_job
from gravity_sr.sdrl.networks import Primary, Unaided
from gravity_sr.sdrl.patchset import TRAINING, UNLABELLED, VALIDATION
from gravity_sr.sdrl.settings import PRESETS, RASTER, SCALE, Architecture, Schedule, Settings
from gravity_sr.sdrl.training import train
from gravity_sr.sdrl.unet import packaged
from gravity_sr.sdrl.validation import Validator

TUNING = Settings().changed({"schedule": {"steps": 6, "batch": 2, "validations": 3}})
FROM_SCRATCH = replace(
    PRESETS["paper"],
    architecture=Architecture(),
    schedule=Schedule(steps=24, epochs=24, batch=4, learning_rate=2e-3, validations=3),
)
SUPERVISED = {"objective": {"cycle": 0.0, "dual": 0.0, "consistency": 0.0}}


@pytest.fixture(scope="module")
def biased(sparse):
    """Ships that all read 2 mGal high, which the packaged network cannot know."""
    return replace(sparse, label_residual=sparse.label_residual + 2)


@pytest.fixture(scope="module")
def tuned(biased, alone):
    return train(biased, TUNING, alone)


def same_weights(a, b):
    return all(map(torch.equal, a.state_dict().values(), b.state_dict().values()))


def test_tuning_starts_from_the_packaged_network_and_keeps_the_best_weights(biased, tuned, alone):
    (network, record), validator = tuned, Validator.of_blocks(biased, alone.device)
    errors, curve = record["validation"], [row["validation_rms"] for row in record["history"]]
    assert errors["kept"] == "trained"
    assert errors["sdrl_rms"] < errors["untrained_rms"] < errors["satellite_rms"]
    assert errors["sdrl_rms"] == pytest.approx(min(curve))
    for stated, unet in ((errors["sdrl_rms"], network), (curve[0], packaged())):
        assert validator.rms(validator.corrections(Unaided(unet))) == pytest.approx(stated)
    assert all(record["history"][-1][term] > 0 for term in ("cycle", "dual", "consistency"))


@pytest.mark.parametrize(("settings", "kept"), [(TUNING, "packaged"), (FROM_SCRATCH, "satellite")])
def test_a_network_that_the_ships_mislead_gives_way(sparse, alone, settings, kept):
    misled = sparse.canvas_role[sparse.places()[0]] == TRAINING
    data = replace(sparse, label_residual=np.where(misled, np.float32(9), sparse.label_residual))
    network, record = train(data, settings.changed(SUPERVISED), alone)
    errors = record["validation"]
    assert errors["kept"] == kept
    assert errors["trained_rms"] > errors["untrained_rms"] == errors["sdrl_rms"]
    assert kept in gave_way(record | {"format_version": 3})
    if settings.tunes:
        assert same_weights(network, packaged())
    else:
        assert not network(torch.randn(1, 1, 44, 44)).any()


def test_the_papers_network_learns_from_scratch(sparse, alone):
    network, record = train(sparse, FROM_SCRATCH, alone)
    errors = record["validation"]
    assert isinstance(network, Primary)
    assert errors["sdrl_rms"] < errors["untrained_rms"] == errors["satellite_rms"]


def test_a_gain_in_one_square_or_by_chance_is_not_sure(sparse, alone):
    validator = Validator.of_blocks(sparse, alone.device)
    nothing, whole = 0 * validator.residual, validator.residual
    in_one_square = whole * (validator.square == np.bincount(validator.square).argmax())
    assert validator.rms(in_one_square) < validator.rms()
    assert 0 < validator.sigmas_of_gain(nothing, in_one_square) < 2
    assert (
        validator.sigmas_of_gain(nothing, whole / 4)
        > 5
        > -5
        > validator.sigmas_of_gain(whole / 4, nothing)
    )
    assert validator.sigmas_of_gain(whole / 4, whole / 4) == 0
    guesses = np.random.default_rng(0).normal(0, 0.01, (200, validator.square.max() + 1))
    luck = [validator.sigmas_of_gain(nothing, guess[validator.square]) for guess in guesses]
    assert 0.8 < np.std(luck) < 1.2


def test_an_interrupted_training_ends_with_the_same_weights(biased, tuned, alone, tmp_path):
    def interrupt(_, done, __):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(biased, TUNING, alone, tmp_path / "saved", interrupt)
    steps = []
    network, record = train(
        biased, TUNING, alone, tmp_path / "saved", lambda _, done, __: steps.append(done)
    )
    assert steps == [3, 4, 5, 6]
    assert record == tuned[1]
    assert same_weights(network, tuned[0])


def test_a_non_finite_loss_stops_with_the_last_good_weights(biased, tuned, alone, monkeypatch):
    def spoiled(batches, step, sound=RasterBatches.__getitem__):
        batch = sound(batches, step)
        return batch._replace(context=batch.context * np.nan) if step >= 2 else batch

    monkeypatch.setattr(RasterBatches, "__getitem__", spoiled)
    network, record = train(biased, TUNING, alone)
    assert record["diverged"]
    assert record["history"] == tuned[1]["history"][:2]
    assert record["validation"]["trained_rms"] == record["history"][1]["validation_rms"]
    assert all(tensor.isfinite().all() for tensor in network.state_dict().values())


def test_labels_stay_on_their_cells_when_a_raster_is_shifted_and_turned(sparse):
    random = np.random.default_rng(0)
    canvas = random.normal(size=sparse.canvas.shape).astype(np.float32)
    number, row, column = sparse.places()
    data = replace(
        sparse, canvas=canvas, label_residual=canvas[number, row // SCALE, column // SCALE]
    )
    batches = RasterBatches(data, TUNING)
    for step in range(len(batches)):
        context, residual, weight = batches[step]
        assert context.shape == (3, 1, RASTER, RASTER)
        margin = (RASTER - residual.shape[-1] // SCALE) // 2
        under = (
            context[:2, :, margin:-margin, margin:-margin]
            .contiguous()
            .kron(torch.ones(SCALE, SCALE))
        )
        assert torch.equal(under[weight > 0], residual[weight > 0])
        torch.testing.assert_close(weight.sum((1, 2, 3)), torch.ones(2))
    assert (data.canvas_role[batches.unlabelled] == UNLABELLED).all()
    assert len(RasterBatches(data, TUNING.changed(SUPERVISED))[0].context) == 2
    other = RasterBatches(data, TUNING.changed({"schedule": {"seed": 1}}))
    assert not torch.equal(other[0].context, batches[0].context)


@pytest.mark.parametrize("world", [1, 3])
def test_blocks_are_drawn_by_the_weight_of_their_labels(sparse, world):
    first, second = np.flatnonzero(sparse.canvas_role == TRAINING)[:2]
    number = sparse.places()[0]
    share = np.select([number == first, number == second], [0.03, 0.01]).astype(np.float32)
    data = replace(sparse, label_weight=share)
    settings = Settings().changed({"schedule": {"steps": 100, "epochs": 999}})
    ranks = [RasterBatches(data, settings, rank, world) for rank in range(world)]
    drawn = np.concatenate([rank.chosen(step) for rank in ranks for step in range(100)])
    weight = np.bincount(ranks[0].data.places()[0], ranks[0].data.label_weight)
    assert set(drawn) == {first, second}
    assert np.sum(drawn == first) == pytest.approx(400 * weight[first] / weight.sum(), abs=1)


@pytest.mark.parametrize("world", [1, 2, 3])
def test_each_patch_comes_once_an_epoch_beside_as_many_unlabelled(sparse, world):
    ranks = [PatchBatches(sparse, FROM_SCRATCH, rank, world) for rank in range(world)]
    count = ranks[0].steps_per_epoch
    for epoch in range(2):
        seen = np.vstack([r.chosen(epoch * count + step) for r in ranks for step in range(count)])
        wanted = sparse.patch[sparse.canvas_role[sparse.patch[:, 0]] == TRAINING]
        assert sorted(seen.tolist()) == sorted(wanted.tolist())
    assert not (sparse.canvas_role[seen[:, 0]] == VALIDATION).any()
    assert len(ranks[0][0].context) == 2 * len(ranks[0][0].residual)


UNDER_SRUN = {
    name: "4" if "SIZE" in name or "TASKS" in name else "2"
    for name in (
        *("PMI_SIZE", "PMI_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
        *(
            "MV2_COMM_WORLD_SIZE",
            "SLURM_NTASKS",
            "SLURM_PROCID",
            "WORLD_SIZE",
            "RANK",
            "LOCAL_RANK",
        ),
    )
}


def test_one_process_trains_alone_under_srun(biased, tuned, alone, monkeypatch):
    for name, value in UNDER_SRUN.items():
        monkeypatch.setenv(name, value)
    assert same_weights(train(biased, TUNING, type(alone)(alone.device))[0], tuned[0])


WORKER = """
import json, sys, torch
from pathlib import Path
from gravity_sr.sdrl import batches, job, processes

folder, seen, chosen = Path(sys.argv[1]), [], batches.RasterBatches.chosen
batches.RasterBatches.chosen = lambda *step: seen.extend(chosen(*step).tolist()) or chosen(*step)
sums, train = [], job.train

def spied(*arguments):
    network, record = train(*arguments)
    sums.extend(float(tensor.sum()) for tensor in network.state_dict().values())
    return network, record

job.train, launched = spied, processes.Launched(torch.device("cpu"))
job.run_job(folder, folder, launched)
(folder / str(launched.rank)).write_text(json.dumps({"seen": seen, "weights": sums}))
launched.leave()
"""


def test_two_processes_share_the_batches_and_end_with_one_network_under_srun(biased, tmp_path):
    biased.save(tmp_path / "patches")
    write_job(tmp_path, [tmp_path / "patches"], TUNING, {})
    (tmp_path / "worker.py").write_text(WORKER)
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    command = [*launch, *local, tmp_path / "worker.py", tmp_path]
    subprocess.run(command, check=True, timeout=300, env=os.environ | UNDER_SRUN)
    first, second = (json.loads((tmp_path / rank).read_text()) for rank in "01")
    drawn = [RasterBatches(biased, TUNING).chosen(step) for step in range(6)]
    assert np.c_[first["seen"], second["seen"]].tolist() == np.array(drawn).tolist()
    assert first["weights"] == second["weights"]
    assert json.loads((tmp_path / "model.json").read_text())["validation"]["kept"] == "trained"


def test_the_networks_import_on_a_bare_gpu_host():
    absent = ["pandas", "xarray", "pydantic", "netCDF4", "dask", "matplotlib", "pyproj", "yaml"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent}))"
    imports = "import gravity_sr.sdrl.job, gravity_sr.sdrl.pretraining, gravity_sr.sslmf.estimator"
    assert subprocess.run([sys.executable, "-c", f"{code}; {imports}"]).returncode == 0
