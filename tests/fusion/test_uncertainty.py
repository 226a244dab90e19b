"""The stated error against the simulated truth."""

import numpy as np
import pytest

from tests.seas import Sea, bell, lines, rms, turned

SEAS = 6
HALF_KM = 90


def random_ships(sea, random):
    """Yield a survey and some transits, each with its own faults."""
    square = lines(random.uniform(15, 30), random.uniform(6, 15))
    routes = [turned(square, random.uniform(0, np.pi)) + random.uniform(-40, 40, 2)]
    for ends in random.uniform(-HALF_KM, HALF_KM, (random.integers(1, 3), 2)):
        routes.append(np.roll([(-125, ends[0]), (125, ends[1])], random.integers(2), axis=1))
    for name, route in zip("abc", routes, strict=False):
        faults = {"noise": random.uniform(0.5, 2), "spikes": random.uniform(0, 0.005)}
        faults |= {"offset": random.normal(0, 15), "drift": random.normal(0, 4)}
        ship = sea.ship(route, name, random.integers(1000), random.uniform(0.3, 1.2), **faults)
        yield on_station(ship, random) if random.random() < 0.5 else ship


def on_station(ship, random):
    """Stop for 1,000 readings, whose positions jitter by metres, with one jolt."""
    row, count = random.integers(len(ship)), 1000
    ship = ship.iloc[np.r_[:row, [row] * count, row : len(ship)]].reset_index(drop=True)
    jitter = random.normal(size=(count, 3)) * [3e-5, 3e-5, 0.7]
    jitter[:, 2] += 20 * bell(np.arange(count) - count / 2, 20)
    ship.loc[row : row + count - 1, ["lon", "lat", "faa"]] += jitter
    return ship


def test_two_standard_errors_cover_random_seas_near_ships_and_far_from_them():
    sigmas, distances = [], []
    for seed in range(SEAS):
        random = np.random.default_rng(seed)
        make = {"blur_km": random.uniform(13, 20), "satellite_noise": random.uniform(1, 2.5)}
        sea = Sea.of(100 + seed, 130, 130, **make).scaled(random.uniform(0.5, 1.5))
        grid = sea.fusion([*random_ships(sea, random)]).grid(sea.box(HALF_KM))
        sigmas.append(np.abs(sea.error(grid)) / grid.uncertainty.to_numpy())
        distances.append(grid.ship_distance)
    bands = np.digitize(distances, [2, 10, 36])
    within = [np.mean(np.array(sigmas)[bands == band] < 2) for band in range(4)]
    assert 0.90 <= min(within) <= max(within) <= 0.99, within


@pytest.fixture(scope="module")
def plain():
    return Sea.of(6).scaled(0.3)


def test_a_seamount_beyond_the_end_of_a_track_keeps_its_own_error(plain):
    sea = plain.with_hill(100, 4, blur_km=3)
    fusion = sea.fusion(sea.ship([(-105, 0), (-8, 0)], noise=0.7))
    found = fusion.predict(*sea.degrees([0, -45], [0, 45]))
    crest, flat = found.uncertainty.to_numpy()
    assert abs(sea.error(found)[0]) < 3 * crest
    assert crest > 3 * flat


def test_a_survey_that_never_leaves_a_seamount_doubts_its_level(plain):
    sea = plain.with_hill(120, 7, blur_km=4)
    ship = sea.ship(lines(6, 2), noise=0.7)
    found = sea.fusion(ship).predict(ship.lon, ship.lat)
    assert rms(sea.error(found)) < 2.5 * rms(found.uncertainty)


def test_a_scrap_of_track_lowers_the_error_only_beside_it(plain):
    places, scrap = plain.degrees([0, 0], [0, 15]), plain.ship([(-5, 0), (5, 0)], noise=0.7)
    before, after = (plain.fusion(ships).predict(*places).uncertainty for ships in (None, scrap))
    on_it, away = after / before
    assert on_it < away
    assert 0.85 < away < 1.3


@pytest.mark.parametrize("errors", [{"noise": 8}, {"line": 6}], ids=str)
def test_a_poor_ship_does_not_lend_its_own_errors_to_the_uncertainty(sea, errors):
    grid = sea.fusion(sea.ship(lines(28, 7), seed=3, **errors)).grid(sea.box(28))
    assert rms(grid.uncertainty) < 1.2 * rms(sea.fusion().grid(sea.box(28)).uncertainty)
    assert 0.5 < rms(sea.error(grid) / grid.uncertainty) < 1.4
