from dataclasses import replace

import numpy as np
import pytest
import torch

from gravity_sr.physics.relief import Plane
from gravity_sr.sdrl.altimeter import FREQUENCIES, Altimeter
from gravity_sr.sdrl.layers import crop
from gravity_sr.sdrl.loop import Stepper
from gravity_sr.sdrl.phases import seafloor_phases
from gravity_sr.sdrl.practice import NODES, PracticeBatches
from gravity_sr.sdrl.seafloor import SeafloorBranch
from gravity_sr.sdrl.settings import MARGIN, SCALE, Settings
from gravity_sr.sdrl.training import make_accelerator
from gravity_sr.sdrl.validation import Validator
from gravity_sr.simulation.training.provinces import CELL_KM, PROVINCE, province_mgal

FILTERS = {
    "sharp at 18 km": lambda frequency: 1.0 * (frequency < 1 / 18),
    "soft at 14 km": lambda frequency: 0.5 ** ((14 * frequency) ** 4),
}


@pytest.fixture(scope="module")
def truths():
    random = np.random.default_rng(1)
    return np.array([province_mgal(random) for _ in range(60)])


def seen(truths, gain, noise):
    """Canvases that are not periodic, as real ones are not."""
    white = np.random.default_rng(2).standard_normal(truths.shape)
    return PROVINCE.filtered(truths + noise * white, gain(PROVINCE.radial))[:, :112, :112]


def test_provinces_range_from_plains_to_mountains_as_the_oceans_do(truths):
    spreads = truths.std(axis=(1, 2))
    assert 1 < spreads.min() < 5
    assert 20 < spreads.max() < 80


@pytest.mark.parametrize("name", FILTERS)
def test_the_filter_is_found_from_the_grid_alone(truths, name):
    gain = FILTERS[name]
    fitted = Altimeter.fit(seen(truths, gain, 2.0), truths).gain
    half = (FREQUENCIES[g > 0.5][-1] for g in (fitted, gain(FREQUENCIES)))
    assert next(half) == pytest.approx(next(half), rel=0.1)
    assert fitted[np.roll(gain(FREQUENCIES), 2) < 0.01][2:].max() < 0.05


@pytest.mark.parametrize("noise", [6.0, 15.0])
def test_the_noise_is_found_from_the_quiet_places(truths, noise):
    canvases = seen(truths, FILTERS["sharp at 18 km"], noise)
    assert Altimeter.fit(canvases, truths).noise == pytest.approx(noise, rel=0.25)


def test_simulated_noise_is_the_same_in_mgal_on_either_lattice():
    altimeter = Altimeter(FILTERS["sharp at 18 km"](FREQUENCIES), 7.0)
    wide = Plane((256, 256), 2 * CELL_KM, 2 * CELL_KM)
    fine, coarse = (
        altimeter.observe(np.zeros(plane.shape), plane, np.random.default_rng(0)).std()
        for plane in (PROVINCE, wide)
    )
    assert fine == pytest.approx(coarse, rel=0.1)


@pytest.mark.parametrize("count", [1, 5])
def test_a_flat_grid_gives_sound_practice(count):
    satellite, missed = PracticeBatches(np.full((count, 104, 104), 7.0), 3, 0)[2]
    assert satellite.shape[2:] == NODES.shape
    assert (satellite + missed).isfinite().all()


def test_practice_alone_brings_a_noisy_grid_nearer_the_truth(truths, patches):
    white = np.random.default_rng(2).standard_normal(truths.shape)
    grids = PROVINCE.filtered(truths + 7 * white, FILTERS["sharp at 18 km"](PROVINCE.radial))
    canvases = np.pad(grids[: len(patches.canvas)], [(0, 0), (2, 2), (2, 2)], "wrap")
    settings = Settings().changed({"schedule": {"steps": 200, "epochs": 200}})
    torch.manual_seed(0)
    accelerator, branch = make_accelerator(), SeafloorBranch(16)
    validator = Validator(replace(patches, canvas=canvases), 40, accelerator.device)
    practice = seafloor_phases(branch, validator, settings, accelerator)[0]
    stepper = Stepper(practice, accelerator)
    for step in range(len(practice.batches)):
        stepper(step, practice.batches[step])
    nodes, missed = (torch.tensor(x[:, None, ::2, ::2]).float() for x in (grids, truths - grids))
    left = missed - branch.cpu().on_nodes(nodes).detach()
    assert crop(left, 8).abs().mean() < 0.97 * crop(missed, 8).abs().mean()


def test_a_batch_depends_on_its_step_and_process_but_not_on_those_before(truths):
    canvases = seen(truths[:5], FILTERS["soft at 14 km"], 4.0)
    fresh, used, other = (PracticeBatches(canvases, 4, 0, rank) for rank in (0, 0, 1))
    assert not torch.equal(used[0][0], fresh[3][0])
    assert torch.equal(used[3][0], fresh[3][0])
    assert not torch.equal(other[3][0], fresh[3][0])


@torch.no_grad()
def test_the_correction_stays_in_place_from_nodes_to_cells(monkeypatch):
    monkeypatch.setattr(SeafloorBranch, "on_nodes", lambda _, nodes: nodes)

    def wave(cells):
        return torch.sin(cells[:, None] / 2) * torch.cos(cells / 3)

    fine = SeafloorBranch(2)(wave(torch.arange(24.0 + 2 * MARGIN))[None, None])
    wanted = wave((torch.arange(24 * SCALE) + 0.5) / SCALE - 0.5 + MARGIN)
    torch.testing.assert_close(fine[0, 0], wanted, atol=0.02, rtol=0)
