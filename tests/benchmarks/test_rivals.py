"""The papers' rivals have the published structure, and are trained and shown patches fairly."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from benchmarks import _budget, _rcan, _rced
from benchmarks._esrgan import AsPicture, Generator, load_generator
from benchmarks._rcan import Rcan
from benchmarks._rced import Rced
from benchmarks._sdrl_scores import by_patch, by_raster
from benchmarks._sslmf_grids import Picture
from gravity_sr.errors import GravityError
from gravity_sr.sdrl.layers import bicubic
from gravity_sr.sdrl.patchset import PatchSet
from gravity_sr.sdrl.settings import MARGIN, RASTER_MARGIN


@pytest.mark.parametrize(
    ("network", "published", "rounding", "given", "returned"),
    [
        (Rcan, 15.59e6, 5e3, (1, 3, 6, 5), (1, 3, 24, 20)),
        (Generator, 16.70e6, 5e3, (1, 3, 6, 5), (1, 3, 24, 20)),
        (Rced, 33e3, 500, (2, 8, 129), (2, 129)),
    ],
)
def test_a_rival_has_its_published_size(network, published, rounding, given, returned):
    built = network()
    assert sum(p.numel() for p in built.parameters()) == pytest.approx(published, abs=rounding)
    with torch.no_grad():
        assert built(torch.zeros(given)).shape == returned


@pytest.fixture
def ticking(monkeypatch):
    """A clock on which each step takes one CPU second."""
    clock = iter(range(10**6))
    monkeypatch.setattr(_budget, "process_time", lambda: next(clock))


def test_training_stops_when_the_budget_is_spent(ticking):
    network = nn.Linear(1, 1)
    assert _budget.train_for(10.5, network, lambda _: network(torch.ones(1)).sum(), 0.1) == 10


@pytest.mark.parametrize(
    "estimate",
    [
        lambda picture: _rcan.rcan_estimate(picture, True, 25, 5e-3, seed=0),
        lambda picture: _rced.rced_estimate(picture, 60, 1e-3, seed=0),
    ],
    ids=["rcan", "rced"],
)
def test_a_rival_learns_from_the_training_labels_alone(estimate, ticking):
    truth = np.random.default_rng(0).random((132, 32))
    column = np.broadcast_to(np.arange(32) % 4, truth.shape)
    picture = Picture(truth + 0.5, truth, truth, column > 0, column == 1)
    found = estimate(picture)
    assert np.abs(found - truth).mean() < 0.2  # It starts 0.25 off.
    altered = replace(picture, truth=np.where(column < 2, 9, truth))
    np.testing.assert_array_equal(estimate(altered), found)


def test_weights_load_from_either_kind_of_file(tmp_path):
    weights = {k: v.contiguous() for k, v in Generator(blocks=1).state_dict().items()}
    assert {"conv_first.weight", "body.0.rdb3.conv5.bias", "conv_hr.bias"} <= set(weights)
    save_file(weights, tmp_path / "a.safetensors")
    torch.save({"params_ema": weights}, tmp_path / "a.pth")
    for path in tmp_path.iterdir():
        torch.testing.assert_close(load_generator(path).state_dict(), weights, check_stride=False)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.write_text("<html>Not found</html>"), "plain tensors"),
        (lambda path: path.touch(), "plain tensors"),
        (lambda path: torch.save(nn.Linear(1, 1), path), "plain tensors"),
        (lambda path: torch.save(nn.Linear(1, 1).state_dict(), path), "RRDBNet"),
        (lambda path: torch.save(torch.ones(1), path), "RRDBNet"),
    ],
)
def test_other_files_are_refused(write, cause, tmp_path):
    write(tmp_path / "a.pth")
    with pytest.raises(GravityError, match=cause):
        load_generator(tmp_path / "a.pth")


def test_a_generator_that_only_interpolates_makes_no_correction():
    context = 40 * torch.randn(2, 1, 44, 44, generator=torch.Generator().manual_seed(0)) - 90
    assert AsPicture(bicubic)(context).abs().max() < 1e-3


def test_a_patch_cut_from_a_raster_is_in_its_place():
    canvas = np.random.default_rng(0).normal(size=(2, 136, 136)).astype(np.float32)
    patches = np.array([[1, 28, 68, 40], [0, 48, 28, 40], [1, 68, 38, 40]])
    data = PatchSet(canvas, *np.zeros((3, 0)), np.zeros(2), patches)
    torch.testing.assert_close(
        by_raster(lambda x: bicubic(x, RASTER_MARGIN))(data, patches),
        by_patch(lambda x: bicubic(x, MARGIN))(data, patches),
    )
