from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import xarray as xr

import gravity_sr
from gravity_sr.geometry import FINE
from gravity_sr.relief.estimator import Relief
from gravity_sr.sdrl.batches import RasterBatches
from gravity_sr.sdrl.networks import Unaided
from gravity_sr.sdrl.patches import Block, cut_block
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION, PatchSet
from gravity_sr.sdrl.prior import Prior
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.training import sdrl_task
from gravity_sr.sdrl.unet import packaged
from gravity_sr.sdrl.validation import Validator
from tests.relief.floors import Floor, gentle, rms

FORMAT_1 = Path(__file__).parents[1] / "sdrl" / "stored" / "version_1"


@pytest.fixture(scope="module")
def floor():
    return Floor()


def error_and_stated(floor, elevation, model=None):
    fields = floor.fields(elevation)
    mean, error = Prior(model, "cpu").fit(fields).grid(floor.inner)
    return floor.missed(fields) - mean, error


def grids(floor, elevation):
    satellite = floor.satellite()
    depths = {} if elevation is None else {"bathymetry": floor.array(elevation, "m")}
    return {"satellite": satellite, "reference": satellite, **depths}


def test_the_network_does_not_add_again_what_the_relief_adds(floor):
    without, with_depths = (error_and_stated(floor, z)[0] for z in (None, floor.elevation))
    term = Prior().fit(floor.fields(floor.elevation)).steps_on(floor.inner).relief
    assert rms(with_depths) < 0.6 * rms(without)
    assert rms(with_depths) < 0.7 * rms(without - term)


def test_a_model_that_works_in_windows_gains_too(floor):
    without, with_depths = (
        error_and_stated(floor, z, FORMAT_1)[0] for z in (None, floor.elevation)
    )
    assert rms(with_depths) < 0.6 * rms(without)


def test_the_uncertainty_falls_over_soundings_but_not_over_predicted_depths(floor):
    plain, stated = error_and_stated(floor, None)
    error, sounded = error_and_stated(floor, floor.elevation)
    unchanged, predicted = error_and_stated(floor, floor.predicted())
    assert rms(error) < rms(sounded) < 0.85 * rms(stated)
    assert rms(predicted) > 0.98 * rms(stated)
    assert rms(unchanged) < 1.02 * rms(plain)


def test_ships_correct_a_weight_that_the_satellite_cannot_judge():
    floor = Floor()
    short = floor.filtered(floor.hills, 1 - np.exp(-((floor.cycles * 10) ** 6)))
    wrong = floor.elevation + 1.5 * short
    fusion = gravity_sr.Fusion(**grids(floor, wrong), sslmf=False).fit(floor.survey())
    grid = fusion.grid(floor.inner.region.bounds)
    (district,) = fusion.districts_.values()
    assert district["weights"]["relief"] < 0.8
    true = floor.true[floor.cells]
    assert rms(grid.gravity - true) < 0.8 * rms(grid.sdrl - true)
    at_points = fusion.predict(grid.lon[::9].values, grid.lat[::9].values)
    for name in ("gravity", "relief"):
        assert np.abs(at_points[name] - grid[name].to_numpy().diagonal()[::9]).max() < 0.1


def test_a_run_writes_the_relief_as_the_api_gives_it_and_each_step_gains(floor, tmp_path):
    given, ships, box = grids(floor, floor.elevation), floor.survey(40), floor.inner.region.bounds
    options = {"training": {"enabled": False}, "workers": 1, "output": tmp_path}
    gravity_sr.run(given | options | {"ships": ships, "region": list(box)}, until="fuse")
    (tile,) = [xr.load_dataset(path) for path in sorted(tmp_path.glob("tiles/*.nc"))][:1]
    fusion = gravity_sr.Fusion(**given).fit(ships)
    grid = fusion.grid(box)
    for name in ("gravity", "relief", "sdrl"):
        same = grid[name].sel(lat=tile.lat, lon=tile.lon, method="nearest").to_numpy()
        assert np.abs(tile[name] - same).max() < 0.03
    true = floor.true[floor.cells]
    errors = [rms(v - true) for v in (grid.satellite, grid.satellite + grid.relief, grid.gravity)]
    assert errors[0] > 2 * errors[1] > 2 * errors[2]
    table = gravity_sr.cross_validate(fusion, fusion.readings_).dropna(subset="observed")
    assert (table.relief - table.observed).std() < 0.6 * (table.satellite - table.observed).std()
    assert "relief" not in gravity_sr.Fusion(**grids(floor, None)).grid(box)


def test_training_starts_from_the_prior_with_its_relief(tmp_path):
    floor = Floor(lon=-137.5, lat=0.5)
    fields, block = floor.fields(floor.elevation, gentle(15)), Block(90, 42)
    row, column = np.indices((FINE, FINE))[:, ::3, ::3].reshape(2, -1)
    labels = pd.DataFrame(
        {"row": floor.inner.row + row, "column": floor.inner.column + column, "weight": 1.0}
    ).assign(residual=floor.missed(fields)[row, column])
    relief = Relief(fields.satellite, fields.bathymetry).for_training
    PatchSet.joined(
        [
            cut_block(block, {block: role}, fields.satellite.read, labels, (40,), relief)
            for role in (TRAINING, VALIDATION)
        ]
    ).save(tmp_path / "patches")
    data = PatchSet.load(tmp_path / "patches")
    errors, losses = [], []
    for patches in (data, replace(data, relief=None)):
        validator = Validator.of_blocks(patches, torch.device("cpu"))
        errors.append(validator.rms(validator.corrections(Unaided(packaged()))))
        settings = Settings().changed({"schedule": {"batch": 2}})
        task, _ = sdrl_task(patches, settings, Processes(torch.device("cpu")))
        with torch.no_grad():
            losses.append(task.loss(*RasterBatches(patches, settings)[0])[1][0])
    assert errors[0] < 0.7 * errors[1]
    assert losses[0] < 0.6 * losses[1]
