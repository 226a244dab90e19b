from dataclasses import replace

import numpy as np
import pytest

from gravity_sr.fusion.collocation import (
    average_readings,
    fit_covariance,
    leave_out,
    predict,
    windows,
)
from gravity_sr.fusion.collocation.ship_errors import ERRORS
from gravity_sr.fusion.collocation.spectrum import (
    DIRECTIONS,
    SIDE,
    WAVELENGTHS_KM,
    covariance_table,
    sector_sums,
    snap,
    table_index,
)
from gravity_sr.geometry.plane import Plane
from gravity_sr.ships.bins import mean_by

SHAPE = len(WAVELENGTHS_KM), DIRECTIONS


@pytest.fixture(scope="module")
def fitted(sea, readings):
    """The survey's samples, their misfit to the satellite, and its covariance."""
    table = readings.query("flag == 'ok'").assign(level_error=0.5, prior_error=3.0)
    samples, member = average_readings(table, Plane(*sea.centre))
    residual = mean_by(member, table.residual)
    return samples, residual, fit_covariance(samples, residual, np.full((1, len(ERRORS)), np.nan))


def test_one_sector_is_a_wave_of_its_length_and_direction():
    spectrum = np.zeros(SHAPE)
    spectrum[list(WAVELENGTHS_KM).index(18), DIRECTIONS // 4] = 4
    half = 9 / np.sqrt(2)
    offsets = snap(np.array([[0, 0], [half, half], [half, -half], [500, 0]]))
    here, across, along, far = covariance_table(spectrum)[table_index(offsets, offsets[:1])][:, 0]
    assert here == pytest.approx(4)
    assert across < -3.5 < 3.5 < along
    assert abs(far) < 1e-12


def test_any_spectrum_is_positive_definite_and_sector_sums_are_its_adjoint():
    rng = np.random.default_rng(0)
    spectrum, weights = rng.random(SHAPE) ** 8, rng.normal(size=SIDE**2)
    table, cells = covariance_table(spectrum), snap(rng.uniform(0, 200, (500, 2)) * [1, 0.05])
    assert np.linalg.eigvalsh(table[table_index(cells, cells)]).min() > -1e-5 * table.max()
    weights += weights[::-1].copy()
    assert (sector_sums(weights) * spectrum).sum() == pytest.approx(table @ weights, rel=1e-4)


def test_cross_validation_equals_solving_without_the_stretch(fitted):
    samples, residual, covariance = fitted
    samples = replace(samples, xy=snap(samples.xy) / 4)
    out = samples.stretch == 7
    rest = replace(covariance, bursts=covariance.bursts[~out], spikes=covariance.spikes[~out])
    signal, unexplained = predict(samples.take(~out), residual[~out], rest, samples.xy[out])
    direct = signal * samples.prior_error[out], unexplained
    for quick, slow in zip(leave_out(samples, residual, covariance), direct, strict=True):
        np.testing.assert_allclose(quick[out], slow, atol=5e-3)


def test_small_windows_match_one_large_solution(fitted, monkeypatch):
    xy = np.linspace([-25, -22], [25, 22], 600)
    whole = predict(*fitted, xy)[0]
    monkeypatch.setattr(windows, "MOST_SAMPLES", 200)
    assert len(list(windows.cover(fitted[0].xy))) > 15
    difference = predict(*fitted, xy)[0] - whole
    assert 0 < difference.std() < 0.15 * whole.std()
    assert np.abs(np.diff(difference)).max() < 0.1
