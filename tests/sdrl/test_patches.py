from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gravity_sr.geometry import FINE
from gravity_sr.sdrl.curation import curate
from gravity_sr.sdrl.labels import GLOBE, cruise_labels, grid_labels, spread
from gravity_sr.sdrl.patches import Block, cut_block
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION
from gravity_sr.sdrl.settings import PRESETS


def hills(lattice):
    return (20 * np.sin(30 * lattice.lon) * np.cos(25 * lattice.lat[:, None])).astype(np.float32)


def dense_labels(block, residual):
    row, column = np.indices((FINE, FINE)).reshape(2, -1) + FINE * np.array(block)[:, None]
    return pd.DataFrame({"row": row, "column": column, "residual": residual, "weight": 1.0})


def test_a_reading_labels_only_the_four_cells_around_it():
    labels = spread(*np.array([[179.9995], [10.0007], [5.0], [2.0]]))
    assert sorted(set(labels.column)) == [0, GLOBE.columns - 1]
    assert len(labels) == 4
    assert labels.weight.sum() == pytest.approx(2)
    assert np.average(GLOBE.lat[labels.row], weights=labels.weight) == pytest.approx(10.0007)
    np.testing.assert_allclose(labels.residual, 5)


def test_only_the_training_fold_makes_labels_or_weighs_them():
    km = np.arange(400.0)
    fold = np.array(["training", "selection", "reporting", "holdout"])[(km // 30 % 4).astype(int)]
    readings = pd.DataFrame({"lon": km / 111, "lat": 0.3, "along_km": km, "fold": fold})
    readings = readings.assign(levelled=np.sin(km), satellite=0.0, flag="ok")
    readings = readings.assign(gridded=False, noise=np.nan)
    altered = readings.assign(levelled=readings.levelled + 50 * (fold != "training"))
    assert len(cruise_labels(readings)) > 100
    pd.testing.assert_frame_equal(cruise_labels(altered), cruise_labels(readings))


def test_a_survey_grid_is_regridded_bilinearly_and_keeps_its_hole():
    lon, lat = (axis.ravel() for axis in np.meshgrid(*[np.arange(31) / 100] * 2))
    surveyed = np.hypot(lon - 0.15, lat - 0.15) > 0.05
    labels = grid_labels(lon[surveyed], lat[surveyed], (40 * lon - 30 * lat)[surveyed])
    lon, lat = GLOBE.lon[labels.column], GLOBE.lat[labels.row]
    np.testing.assert_allclose(labels.residual, 40 * lon - 30 * lat, atol=1e-4)
    assert np.hypot(lon - 0.15, lat - 0.15).min() > 0.04
    assert len(labels) > 0.8 * (0.3 * FINE) ** 2


@pytest.mark.parametrize("held", [Block(90, 10), Block(30, 0), Block(160, 359)])
def test_no_validation_cell_is_in_a_training_patch(held):
    around = [Block(held.row + i, (held.column + j) % 360) for i, j in [(0, 1), (1, 0), (-1, -1)]]
    roles = dict.fromkeys(around, TRAINING) | {held: VALIDATION}
    labels = pd.concat([dense_labels(block, 1000.0 * (block == held)) for block in roles])
    for block in around:
        data = cut_block(block, roles, hills, labels, (24, 40))
        for side in (24, 40):
            residual, weight = data.labels(data.patches(TRAINING, side))
            assert weight.any()
            assert not residual.any()
        assert not data.trusted().label_residual.any()
    assert (cut_block(held, roles, hills, labels, (24, 40)).label_residual > 999).all()


def test_patches_overlap_by_half_at_each_size():
    block = Block(90, 10)
    data = cut_block(block, {block: TRAINING}, hills, dense_labels(block, 0.0), (24, 40))
    for side in (24, 40):
        assert set(np.diff(np.unique(data.patches(TRAINING, side)[:, 1]))) == {side // 2}


@pytest.mark.parametrize(
    ("noise", "offset", "verdict"),
    [(0, 0, "SSIM too high"), (3, 0, "kept"), (13, 0, "SSIM too low"), (0, 30, "RMSE too high")],
)
def test_the_published_curation_gives_each_patch_its_reason(noise, offset, verdict):
    block = Block(90, 10)
    residual = np.random.default_rng(0).normal(offset, noise, FINE**2)
    data = cut_block(block, {block: TRAINING}, hills, dense_labels(block, residual), (24,))
    curated, scores = curate(data, PRESETS["paper"].curation)
    assert set(scores.verdict) == {verdict}
    assert len(curated.patch) == len(data.patch) * (verdict == "kept")
    assert bool(curated.trusted().label_cell.size) == (verdict == "kept")
    validation = replace(data, canvas_role=np.array([VALIDATION]))
    assert len(curate(validation, PRESETS["paper"].curation)[0].patch) == len(data.patch)
