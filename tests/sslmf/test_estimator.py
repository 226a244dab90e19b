import io
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from gravity_sr.errors import GravityError
from gravity_sr.sslmf import SSLMF, Architecture, Schedule
from gravity_sr.sslmf.network import Network
from gravity_sr.sslmf.training import Trainer

SMALL = Architecture(widths=(32,), linear_widths=(), activation="silu")
GRID = replace(Architecture.for_grids((4, 4, 4, 4, 4)), linear_widths=(2,))
BRIEF = Schedule(steps=20, rate=3e-2, rounds=2, round_steps=5)
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


def waves(count=60, labels=12):
    x = np.random.default_rng(0).random(count)
    low = np.sin(8 * np.pi * x)
    medium = (x - np.sqrt(2)) * low
    truth = medium * low
    return (x, low, medium), np.where(np.arange(count) < labels, truth, np.nan), truth


def noisy_grid(rows=32, columns=32):
    random = np.random.default_rng(0)
    x = np.moveaxis(np.indices((rows, columns)), 0, -1)
    truth = np.sin(x[..., 0] / 3) * np.cos(x[..., 1] / 4)
    high = np.where(random.random(truth.shape) < 0.3, truth, np.nan)
    return (x, 0 * truth, truth + random.normal(0, 0.4, truth.shape)), high, truth


@pytest.mark.parametrize("device", DEVICES)
def test_twenty_labels_give_a_nonlinear_relation(device):
    inputs, high, truth = waves(labels=20)
    schedule = replace(BRIEF, steps=300, weight_decay=2e-3)
    model = SSLMF(SMALL, schedule, device=device).fit(*inputs, high)
    assert np.square(model.predict(*inputs) - truth).mean() < 0.05 * truth.var()
    assert all(rho != 0.5 for rho in model.rho.values())


def test_a_linear_relation_in_three_coordinates_and_large_units():
    random = np.random.default_rng(1)
    x, (low, medium) = random.normal(5e4, 1e3, (200, 3)), random.normal(9e5, 30, (2, 200))
    truth = 2 * medium - low + 0.02 * x[:, 2]
    high = np.where(np.arange(200) < 60, truth, np.nan)
    model = SSLMF(replace(SMALL, members=2), replace(BRIEF, steps=300, batch=32, weight_decay=1e-3))
    error = model.fit(x, low, medium, high).predict(x, low, medium) - truth
    assert np.abs(error).mean() < 0.05 * truth.std()


def test_rho_starts_at_a_half_and_one_leaves_only_the_linear_networks():
    network = Network(SMALL, coordinates=1, seed=0)
    assert [module.rho.item() for module in network.children()] == [0.5] * 3
    inputs, high, _ = waves()
    model = SSLMF(SMALL, BRIEF).fit(*inputs, high)
    line = [np.array([-1.0, 0, 1])] * 3
    assert abs(np.diff(model.predict(*line), 2)) > 1e-3
    for module in model.network.children():
        module.rho.data.fill_(1)
    assert abs(np.diff(model.predict(*line), 2)) < 1e-5


@pytest.mark.parametrize("device", DEVICES)
def test_the_convolutional_form_removes_noise_that_no_pointwise_map_can(device):
    inputs, high, truth = noisy_grid()
    model = SSLMF(GRID, replace(BRIEF, steps=80), device=device).fit(*inputs, high)
    best_pointwise = 1 / (1 / truth.var() + 1 / 0.4**2)
    assert np.square(model.predict(*inputs) - truth)[np.isnan(high)].mean() < best_pointwise / 2


def test_a_tall_grid_is_predicted_without_seams():
    inputs, high, _ = noisy_grid(rows=200, columns=12)
    model = SSLMF(GRID, replace(BRIEF, steps=5, rounds=0), device="cpu").fit(*inputs, high)
    whole, part = model.predict(*inputs), model.predict(*(grid[90:170] for grid in inputs))
    np.testing.assert_allclose(whole[100:160], part[10:-10], atol=1e-5)


@pytest.mark.parametrize(("real_low", "expected"), [(None, 48), (20, 32)])
def test_pseudo_labels_stay_under_the_papers_cap(real_low, expected):
    inputs, high, _ = waves()
    model = SSLMF(SMALL, BRIEF).fit(*inputs, high, real_low=real_low)
    assert [record.pseudo_labels for record in model.history] == [0, expected, expected]


def test_each_round_trains_on_the_labels_and_on_the_latest_predictions(monkeypatch):
    descend, targets = Trainer._descend, []

    def spy(trainer, target, used, *rest):
        targets.append((target, used, trainer.network.estimate(trainer.samples.inputs)))
        return descend(trainer, target, used, *rest)

    monkeypatch.setattr(Trainer, "_descend", spy)
    inputs, high, _ = waves()
    SSLMF(SMALL, BRIEF, standardise=False, device="cpu").fit(*inputs, high)
    for target, used, latest in targets[1:]:
        assert used.all()
        np.testing.assert_allclose(target, np.r_[high[:12], latest[12:]], atol=1e-6)
    assert not torch.equal(targets[1][0], targets[2][0])


def test_rounds_stop_when_validation_worsens_and_the_best_weights_stay(monkeypatch):
    inputs, high, _ = waves(labels=30)
    validation = np.arange(60) >= 20
    losses = iter([3, 2, 2.5, 2.1])
    monkeypatch.setattr(Trainer, "_validation_loss", lambda trainer: next(losses, None))
    schedule = replace(BRIEF, rounds=9, patience=2)
    model = SSLMF(SMALL, schedule, device="cpu").fit(*inputs, high, validation)
    assert [record.kept for record in model.history] == [True, True, False, False]
    one_round = SSLMF(SMALL, replace(schedule, rounds=1), device="cpu")
    one_round.fit(*inputs, np.where(validation, high + 100, high), validation)
    np.testing.assert_array_equal(model.predict(*inputs), one_round.predict(*inputs))


def test_the_validation_loss_is_the_error_on_the_withheld_labels():
    inputs, high, truth = waves(labels=30)
    model = SSLMF(SMALL, replace(BRIEF, rounds=0), standardise=False, device="cpu")
    error = model.fit(*inputs, high, np.arange(60) >= 20).predict(*inputs) - truth
    assert model.history[0].validation_loss == pytest.approx(np.square(error[20:30]).mean(), 1e-4)


def test_a_non_finite_round_leaves_the_weights_from_before_it(caplog):
    inputs, high, _ = waves()
    model = SSLMF(SMALL, replace(BRIEF, round_rate=1e30), device="cpu").fit(*inputs, high)
    sound = SSLMF(SMALL, replace(BRIEF, rounds=0), device="cpu").fit(*inputs, high)
    assert [record.diverged for record in model.history] == [False, True]
    np.testing.assert_array_equal(model.predict(*inputs), sound.predict(*inputs))
    assert "not finite" in caplog.text


def test_a_non_finite_loss_in_the_first_training_keeps_what_was_learnt(monkeypatch):
    errors, factors = Trainer._errors, iter([1.0] * 120 + [np.nan] * 100)
    monkeypatch.setattr(Trainer, "_errors", lambda *args: errors(*args) * next(factors))
    inputs, high, truth = waves(labels=60)
    model = SSLMF(SMALL, replace(BRIEF, steps=300)).fit(*inputs, high)
    assert [record.diverged for record in model.history] == [True]
    assert np.square(model.predict(*inputs) - truth).mean() < 0.2 * truth.var()


@pytest.mark.parametrize(("shape", "data"), [(SMALL, waves), (GRID, noisy_grid)])
def test_a_seed_repeats_and_a_saved_model_gives_the_same_values(shape, data):
    inputs, high, _ = data()
    schedule = replace(BRIEF, steps=4, round_steps=2, batch=8)
    first, again, other = (
        SSLMF(shape, schedule, seed=seed, device="cpu").fit(*inputs, high) for seed in (1, 1, 2)
    )
    file = io.BytesIO()
    np.savez(file, **again.to_arrays())
    file.seek(0)
    loaded = SSLMF.from_arrays(np.load(file, allow_pickle=False), device="cpu")
    np.testing.assert_array_equal(first.predict(*inputs), loaded.predict(*inputs))
    assert not np.array_equal(first.predict(*inputs), other.predict(*inputs))


def test_bad_input_names_its_cause():
    (x, low, medium), high, _ = waves()
    model = SSLMF(SMALL, BRIEF)
    with pytest.raises(GravityError, match="call fit first"):
        model.predict(x, low, medium)
    with pytest.raises(GravityError, match="needs a label"):
        model.fit(x, low, medium, high * np.nan)
    with pytest.raises(GravityError, match="must be finite"):
        model.fit(x, high, medium, high)
    with pytest.raises(GravityError, match=r"medium \(59,\)"):
        model.fit(x, low, medium[1:], high)
    with pytest.raises(GravityError, match="fitted on 1 coordinates, but x has 2"):
        model.fit(x, low, medium, high).predict(np.c_[x, x], low, medium)


def test_the_estimator_imports_no_geoscience_library():
    code = "import sys, gravity_sr.sslmf; print({'scipy', 'pandas', 'xarray'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
