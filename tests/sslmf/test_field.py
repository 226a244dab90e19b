import io

import numpy as np
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.geometry import KM_PER_DEGREE, wrap_longitude
from gravity_sr.sslmf.field import SslmfField
from gravity_sr.sslmf.neighbourhood import Bins

LATITUDE = -50


def place(x, y, west=100):
    """Turn km east and north into degrees."""
    east = np.asarray(x) / KM_PER_DEGREE / np.cos(np.radians(LATITUDE))
    return wrap_longitude(west + east), LATITUDE + np.asarray(y) / KM_PER_DEGREE


def satellite(x, y):
    return 30 * np.sin(x / 40) * np.cos(y / 50)


def missing(x, y):
    """What the satellite lacks: waves 14 to 25 km long, 4 mGal RMS."""
    random = np.random.default_rng(0)
    angle, phase = random.uniform(0, 2 * np.pi, (2, 32, 1))
    length = random.uniform(14, 25, (32, 1))
    return np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / length + phase).sum(axis=0)


def survey(west=100, signal=missing):
    """Lines 80 km long and 5 km apart, with 1 mGal of noise."""
    x, y = np.meshgrid(np.arange(0, 80, 0.5), np.arange(0, 80, 5.0))
    x[::2] = x[::2, ::-1]
    x, y = x.ravel(), y.ravel()
    medium = satellite(x, y)
    ship = medium + signal(x, y) + np.random.default_rng(1).normal(size=len(x))
    return (*place(x, y, west), ship, medium, medium), np.arange(len(x)) // 60 % 7 == 3


def correction(field, x, y, west=100):
    medium = satellite(x, y)
    return field.predict(*place(x, y, west), medium, medium) - medium


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def field():
    readings, validation = survey()
    return SslmfField.fit(*readings, validation, seed=0)


@pytest.fixture(scope="module")
def inside():
    return np.random.default_rng(2).uniform(0, 75, (2, 3000))


def test_a_dense_survey_restores_what_the_satellite_lacks(field, inside):
    before = correction(field, *inside)
    after = correction(field.following(*survey()[0]), *inside)
    assert rms(after - missing(*inside)) < 0.3 * rms(missing(*inside))
    assert rms(after - missing(*inside)) < rms(before - missing(*inside))
    np.testing.assert_array_equal(correction(field, *inside), before)


def test_noise_over_a_satellite_that_is_right_is_mostly_left_out(inside):
    readings, validation = survey(signal=lambda x, y: 0)
    assert rms(correction(SslmfField.fit(*readings, validation, seed=0), *inside)) < 0.25


def test_validation_readings_do_not_enter_the_field(field, inside):
    readings, validation = survey()
    readings[2][validation] += 50
    spoilt = SslmfField.fit(*readings, validation, seed=0)
    assert np.abs(correction(spoilt, *inside) - correction(field, *inside)).max() < 1


def test_it_fades_without_a_step_to_exactly_the_medium_field(field):
    y = np.arange(-60, 75, 0.01)
    change = correction(field, np.full_like(y, 30), y)
    assert not change[y < -16].any()
    assert np.abs(np.diff(change)).max() < 0.05
    assert field.predict([-80, 0, 100], [50, 90, -90], [1, 2, 3], [0, 0, 0]).tolist() == [1, 2, 3]


def test_a_value_does_not_depend_on_the_other_points(field, inside):
    together = correction(field, *inside)
    np.testing.assert_allclose(correction(field, *inside[:, 7:8]), together[7:8], atol=1e-4)
    assert field.predict([], [], [], []).shape == (0,)


def test_the_result_moves_with_the_data_across_180(field, inside):
    readings, validation = survey(west=180 - 0.5)
    moved = SslmfField.fit(*readings, validation, seed=0)
    expected = correction(field, *inside)
    np.testing.assert_allclose(correction(moved, *inside, west=179.5), expected, atol=0.01)


def test_a_saved_field_gives_the_same_values(field, inside):
    file = io.BytesIO()
    np.savez(file, **field.to_arrays())
    file.seek(0)
    loaded = SslmfField.from_arrays(np.load(file, allow_pickle=False))
    np.testing.assert_array_equal(correction(loaded, *inside), correction(field, *inside))


def test_the_low_fidelity_takes_back_an_error_of_the_medium_one(inside):
    (lon, lat, ship, low, _), validation = survey(signal=lambda x, y: 0)
    random = np.random.default_rng(3)
    fitted = SslmfField.fit(
        lon, lat, ship, low + random.normal(0, 4, len(low)), low, validation, seed=0
    )
    truth = satellite(*inside)
    medium = truth + random.normal(0, 2, len(truth))
    assert rms(fitted.predict(*place(*inside), medium, truth) - truth) < 0.8


@pytest.mark.parametrize(("count", "lat"), [(1, 0), (50, 0), (1, 90)])
def test_readings_at_one_place_leave_the_field_between_them_and_the_medium(count, lat):
    readings = np.tile([[20.0], [lat], [15], [10], [10]], count)
    fitted = SslmfField.fit(*readings, np.full(count, lat > 0), seed=0).following(*readings)
    south = lat - np.arange(30) / KM_PER_DEGREE
    values = fitted.predict(np.full(30, 20), south, np.full(30, 10), np.full(30, 10))
    assert 9.9 < values.min() <= values.max() < 15


def test_a_line_of_60_km_is_followed():
    x, y = np.arange(0, 60, 0.5), np.zeros(120)
    medium = satellite(x, y)
    readings = *place(x, y), medium + missing(x, y), medium, medium
    fitted = SslmfField.fit(*readings, np.zeros(120, bool), seed=0)
    assert rms(correction(fitted, x, y) - missing(x, y)) < 0.6 * rms(missing(x, y))


def test_lattice_sums_match_the_sums_used_in_training():
    random = np.random.default_rng(0)
    bins = Bins.of(random.uniform(-70, 70, (3000, 2)), *random.normal(size=(4, 3000)))
    places = random.uniform(-60, 60, (300, 2))
    sums = np.full((300, 2, 5), np.nan)
    index, part = bins.sums_near_ships(places)
    sums[index] = part
    np.testing.assert_allclose(sums, bins.sums_at(places), atol=0.03)


def test_bad_readings_name_their_cause():
    with pytest.raises(GravityError, match="finite"):
        SslmfField.fit([0], [0], [np.nan], [0], [0], [False], seed=0)
    with pytest.raises(GravityError, match="within 30°"):
        SslmfField.fit([0, 90], [0, 0], [1, 1], [0, 0], [0, 0], [False, False], seed=0)
