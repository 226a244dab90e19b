import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from gravity_sr.fusion.scene import Scene
from hypothesis import given
from hypothesis import strategies as st

from benchmarks._surveys import cleaned
from gravity_sr.fusion import Fusion, fuse
from gravity_sr.fusion.collocation import Plane, fit_offsets
from gravity_sr.fusion.raster import BLOCK_CELLS, Raster
from gravity_sr.fusion.survey import Survey
from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.sdrl.layers import crop
from gravity_sr.simulation.ocean import ShipErrors, sail, simulate_ocean, survey_lines
from tests.fusion.scoring import BOX, against_truth, over_zero, rms


def reader(ocean):
    """The ocean's satellite grid, with NaN around it."""
    own, margin = Lattice.covering(ocean.region, COARSE), 100
    values = np.pad(ocean.satellite.values, margin, constant_values=np.nan)
    return lambda lattice: values[own.padded(margin, margin).slices(lattice)]


def inpainting(readings, ocean):
    return fuse(readings, 3.5, satellite=reader(ocean), use_sslmf=False)


@pytest.fixture(scope="module")
def wide():
    return simulate_ocean(BOX.padded(70), seed=1)


@pytest.fixture(scope="module")
def sparse(wide):
    errors = ShipErrors(noise=1, offset=12, drift=3)
    return cleaned(wide, sail(wide, survey_lines(BOX.padded(20), 16), errors, seed=1))


@pytest.fixture(scope="module")
def inpainted(sparse, wide):
    return inpainting(sparse, wide)


@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(-700, 700), st.floats(-700, 700))
def test_unproject_undoes_project(lon, lat, east, north):
    plane, xy = Plane(lon, lat), np.array([east, north])
    np.testing.assert_allclose(plane.project(*plane.unproject(xy)), xy, atol=1e-4)


@given(st.floats(0, np.pi))
def test_a_raster_lies_along_a_transit_and_returns_its_own_values(angle):
    xy = np.linspace(-450, 450, 50)[:, None] * [np.cos(angle), np.sin(angle)]
    raster = Raster.around(xy, 50)
    assert not np.any(np.array(raster.values.shape) % BLOCK_CELLS)
    assert raster.values.size < 100_000
    sloping = replace(raster, values=raster.xy @ [2, -3])
    np.testing.assert_allclose(sloping.at(xy), xy @ [2, -3], atol=1e-6)


@pytest.mark.parametrize(("lon", "lat"), [(10, 0), (179.9, -60), (-40, 79.8)])
def test_a_scene_is_the_satellite_grid_and_fades_where_that_ends(lon, lat):
    def field(lon, lat):
        return 50 * np.sin(np.radians(40 * lon)) + 20 * lat

    def read(cells):
        return np.where(cells.lat[:, None] < 80, field(cells.lon, cells.lat[:, None]), np.nan)

    plane = Plane(lon, lat)
    scene = Scene.of(read, plane, np.array([[-90.0, -80], [90, 80]]))
    lon, lat = plane.unproject(scene.satellite.xy)
    inside = lat < 79.7
    np.testing.assert_allclose(scene.satellite.values[inside], field(lon, lat)[inside], atol=0.01)
    assert scene.kept[inside].min() > 0.999
    beyond = crop(np.where(lat > 80.01, scene.kept, 0), 8)  # No ship reaches the raster's rim.
    assert beyond.max() < 0.02


def test_it_improves_on_collocation_between_wide_lines(inpainted, sparse, wide):
    error, _, sigma = against_truth(inpainted[0], wide)
    alone = against_truth(fuse(sparse, 3.5, use_sslmf=False)[0], wide)[0]
    assert rms(error) < 0.95 * rms(alone)
    assert 0.6 < rms(error / sigma) < 1.3


def test_the_ships_reach_the_network_in_their_own_places(inpainted, sparse, wide):
    fusion, lattice = inpainted[0], Lattice.covering(BOX)
    survey = Survey.of(sparse, pd.Index(sparse.cruise.unique()), fusion.plane)
    scene = Scene.of(reader(wide), fusion.plane, survey.samples.xy)
    xy = fusion.plane.project(lattice.lon, lattice.lat[:, None]).reshape(-1, 2)
    missed = wide.truth_at(lattice.lon, lattice.lat[:, None]).ravel() - scene.satellite.at(xy)
    aided, blind = (
        rms(missed - scene.inpainted(survey, fusion.covariance, np.array(shown)).at(xy))
        for shown in (True, False)
    )
    assert aided < 0.85 * blind < 0.85 * rms(missed)


def test_little_offset_is_left_in_what_the_inpainter_leaves(sparse, wide, monkeypatch):
    def left():
        fusion = inpainting(shared, wide)[0]
        return rms(fit_offsets(fusion.samples, fusion.residual, fusion.covariance))

    shared = sparse.assign(cruise=np.arange(len(sparse)) * 4 // len(sparse))
    settled, relevelled = left(), Survey.relevelled
    monkeypatch.setattr(
        Survey, "relevelled", lambda s, *rest: s if s.offsets.any() else relevelled(s, *rest)
    )
    assert settled < 0.85 * left()


def test_a_missing_satellite_cell_costs_little_around_it(inpainted, sparse, wide):
    row, column = np.array(wide.satellite.shape) // 2
    holed = replace(wide, satellite=wide.satellite.copy())
    holed.satellite[row, column] = np.nan
    near = Region(10.2, 10.4, -29.85, -29.65)
    error = against_truth(inpainting(sparse, holed)[0], wide, near)[0]
    assert rms(error) < 1.05 * rms(against_truth(inpainted[0], wide, near)[0])


def test_validation_holds_it_back_on_a_grid_that_is_already_sharp(inpainted):
    ocean = simulate_ocean(BOX.padded(70), seed=1, blur_km=3, satellite_noise=1.2)
    cruise = sail(ocean, survey_lines(BOX.padded(15), 14), ShipErrors(noise=0.7), seed=1)
    assert inpainting(cleaned(ocean, cruise), ocean)[0].weights.inpainting < 0.45
    assert inpainted[0].weights.inpainting > 0.55


def test_scored_readings_never_reach_the_inpainter_that_predicts_them(inpainted, sparse, wide):
    spoiled = sparse.assign(levelled=sparse.levelled + 4 * (sparse.fold == "reporting"))
    fusion, table = inpainting(spoiled, wide)
    pd.testing.assert_frame_equal(table, inpainted[1])
    assert fusion.weights == inpainted[0].weights
    assert np.abs(fusion.inpainted.values - inpainted[0].inpainted.values).max() > 0.5


@pytest.mark.parametrize("noise", [np.nan, 15.0])
def test_a_bad_cruise_beside_a_good_one_is_not_painted_in(noise, inpainted, sparse, wide):
    errors = ShipErrors(line=10) if np.isnan(noise) else ShipErrors(noise=noise)
    bad = cleaned(wide, sail(wide, survey_lines(BOX, 9), errors, seed=2))
    both = pd.concat([sparse, bad.assign(cruise="bad", noise=noise)], ignore_index=True)
    error = against_truth(inpainting(both, wide)[0], wide)[0]
    assert rms(error) < 1.1 * rms(against_truth(inpainted[0], wide)[0])


@pytest.mark.parametrize("seed", [3, 4])
def test_a_satellite_that_is_right_is_not_sharpened(seed):
    ocean = simulate_ocean(BOX.padded(70), seed=seed, satellite_right=True)
    cruise = sail(ocean, survey_lines(BOX, 9), ShipErrors(noise=2, drift=5, line=2), seed=seed)
    error, satellite, _ = against_truth(inpainting(cleaned(ocean, cruise), ocean)[0], ocean)
    assert rms(error) <= 1.02 * rms(satellite)


def test_the_field_survives_storage_and_ends_with_the_ships_reach(inpainted):
    file = io.BytesIO()
    np.savez(file, **inpainted[0].to_arrays())
    stored = Fusion.from_arrays(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))
    lattice = Lattice.covering(Region(10.4, 11.4, -29.8, -29.7))
    gravity = over_zero(stored, lattice)["gravity"]
    np.testing.assert_array_equal(gravity, over_zero(inpainted[0], lattice)["gravity"])
    assert not gravity[:, -20:].any()
