import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy.fft import irfft2, rfft2

from gravity_sr.sdrl import pretraining
from gravity_sr.sdrl.loop import run_task
from gravity_sr.sdrl.pretraining import error_ratio, pretraining_task
from gravity_sr.sdrl.unet import WEIGHTS, Inpainter, inpaint
from gravity_sr.simulation.training import voyages
from gravity_sr.simulation.training.examples import SPLINE, Examples
from gravity_sr.simulation.training.provinces import CELL_KM, PROVINCE
from gravity_sr.simulation.training.raster import MOST_SAMPLES, ship_raster

NO_SHIPS = np.zeros((2, 0)), np.zeros(0)


@pytest.fixture(scope="module")
def examples():
    """From a seed that the stored weights never saw."""
    return Examples(1, provinces=3, seed=1)[0]


def test_samples_keep_their_place_and_their_misfit_on_the_raster():
    cells, misfit = np.array([[2.25, 5.0], [7.5, 1.0]]), np.array([4.0, -1.0])
    count, total = ship_raster(cells, misfit, (8, 16))
    assert (count.sum(), total.sum()) == (2, 3)
    np.testing.assert_allclose((np.indices((8, 16)) * total).sum((1, 2)), cells @ misfit)
    crowded = ship_raster(cells[:, [1] * 500], np.full(500, 3.0), (8, 16))
    np.testing.assert_allclose(crowded[:, 5, 1], [MOST_SAMPLES, 3 * MOST_SAMPLES])


@torch.no_grad()
def test_the_stored_weights_beat_the_satellite_and_gain_more_from_ships(examples):
    network = Inpainter()
    network.load_state_dict(load_file(WEIGHTS))
    inputs = examples[:, :3]
    aided = error_ratio(network(inputs), examples)
    blind = error_ratio(network(inputs * torch.tensor([1, 0, 0])[:, None, None]), examples)
    assert aided < blind - 0.03 < 0.92
    assert error_ratio(0 * examples[:, 3:], examples) == 1


def test_the_level_of_the_satellite_and_the_way_up_hardly_matter(examples):
    satellite = examples[0, 0, :96].numpy()
    upright = inpaint(satellite, *NO_SHIPS)
    np.testing.assert_allclose(inpaint(satellite + 300, *NO_SHIPS), upright, atol=0.01)
    assert (inpaint(satellite.T, *NO_SHIPS).T - upright).std() < 0.5 * upright.std()


def test_a_flat_sea_stays_flat():
    assert np.abs(inpaint(np.full((64, 64), 25.0), *NO_SHIPS)).max() < 0.3


def test_a_simulated_ship_reads_what_the_satellite_misses_where_it_sails(monkeypatch):
    monkeypatch.setattr(voyages, "_errors", lambda *_: 0)
    monkeypatch.setattr(voyages, "spread", lambda _, low, high: low)
    waves = 2 * np.pi * np.array([3, 5]) / PROVINCE.shape[0]
    truth = np.sin(np.tensordot(waves, np.indices(PROVINCE.shape), 1))
    spline = irfft2(rfft2(truth) * SPLINE)
    for seed in range(5):
        cells, misfit = voyages.voyage(11 * spline, spline, np.random.default_rng(seed))
        assert np.std(misfit - 10 * np.sin(waves @ cells)) < 0.2
        step_km = np.median(np.hypot(*np.diff(cells))) * CELL_KM
        assert step_km == pytest.approx(voyages.STEP_KM, rel=0.05)


def test_pretraining_moves_every_kernel_and_lowers_the_error(examples, alone, monkeypatch):
    monkeypatch.setattr(pretraining, "LEARNING_RATE", 2e-2)
    monkeypatch.setattr(pretraining, "REMEMBERED_STEPS", 4)
    torch.manual_seed(0)
    network, small = Inpainter(((8, 1), (8, 1))), examples[..., 40:88, 40:88]
    before = [parameter.clone() for parameter in network.parameters()]
    task = pretraining_task(network, [small] * 40, small, batch=8)
    history, diverged = run_task(task, alone, None, lambda *_: None)
    assert (history[-1]["step"], diverged) == (40, False)
    assert history[-1]["validation_rms"] < history[0]["validation_rms"]
    assert error_ratio(network(small[:, :3]), small) < 0.97
    assert not any(map(torch.equal, before, network.parameters()))
