from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks._surveys import cleaned
from gravity_sr.fusion import fuse
from gravity_sr.fusion.collocation import fit_offsets, fitting
from gravity_sr.fusion.collocation.ship_errors import OFFSET
from gravity_sr.geometry import Region
from gravity_sr.simulation.ocean import ShipErrors, sail, survey_lines
from tests.fusion.scoring import BOX


@pytest.fixture
def shared(fitted):
    """The fitted survey's samples and covariance, as if three cruises had shared its lines."""
    samples, covariance = fitted[0].samples, fitted[0].covariance
    return (
        replace(samples, cruise=np.arange(len(samples)) * 3 // len(samples)),
        replace(covariance, errors=covariance.errors.repeat(3, axis=0)),
    )


@pytest.mark.parametrize("block", [360, 100])
def test_offsets_are_recovered_whatever_the_blocks(block, shared, monkeypatch):
    monkeypatch.setattr(fitting, "BLOCK_SAMPLES", block)
    (samples, covariance), offsets = shared, np.array([3, -2, 0.5])
    found = fit_offsets(samples, offsets[samples.cruise], covariance)
    np.testing.assert_allclose(found, offsets, atol=0.4)


def test_on_rough_floor_a_large_offset_is_not_held_to_the_median(shared):
    samples, covariance = shared
    rough = replace(covariance, spectrum=100 * covariance.spectrum, errors=100 * covariance.errors)
    rough.errors[:, OFFSET] = 0.1
    relief = 30 * np.sin(samples.xy[:, 0] / 3)
    level, raised = (fit_offsets(samples, relief + offset, rough) for offset in (0, 10))
    np.testing.assert_allclose(raised - level, 10, atol=1.5)


def test_the_offset_that_levelling_left_is_reported(fitted, survey):
    raised = fuse(survey.assign(levelled=survey.levelled + 4), 3.5, use_sslmf=False)[0]
    before, after = (f.summary()["further_offset_mgal"] for f in (fitted[0], raised))
    name = survey.cruise.iloc[0]
    assert after[name] - before[name] == pytest.approx(4, abs=0.3)


def test_an_exempt_or_absent_cruise_keeps_its_level(shared):
    samples, covariance = shared
    errors = covariance.errors[[0, 1, 2, 2]]
    errors[0, OFFSET] = 0
    found = fit_offsets(samples, 2.0 * (samples.cruise < 2), replace(covariance, errors=errors))
    assert found[0] == found[3] == 0
    assert found[1] > 1


def test_a_cruise_levelled_on_a_seamount_does_not_sink_the_grid(ocean):
    """Its median misfit is the seamount's flank, which the wider survey shows to be signal."""
    lon, lat = 10.3, -29.75

    def seamount(table):
        km = 111.2 * np.hypot((table.lon - lon) * np.cos(np.radians(lat)), table.lat - lat)
        return 14 * (1 - km**2 / 98) * np.exp(-(km**2) / 98)

    summit = Region(lon - 0.07, lon + 0.07, lat - 0.06, lat + 0.06)
    cruises = []
    for name, lines in ("wide", survey_lines(BOX, 9)), ("summit", survey_lines(summit, 2.5)):
        cruise = sail(ocean, lines, ShipErrors(noise=0.5, offset=10), seed=len(name))
        height = seamount(cruise)
        cruise = cruise.assign(cruise=name, faa=cruise.faa + height, truth=cruise.truth + height)
        cruises.append(cleaned(ocean, cruise))
    top = cruises[1]
    fusion = fuse(pd.concat(cruises, ignore_index=True), 3.5, use_sslmf=False)[0]
    gravity = fusion.at(top.lon.to_numpy(), top.lat.to_numpy(), *[top.satellite.to_numpy()] * 3)
    assert (top.levelled - top.truth).mean() < -5
    assert abs((gravity["gravity"] - top.truth).mean()) < 1.5
    residual = fusion.residual[fusion.samples.cruise == 1]
    assert residual.mean() == pytest.approx((top.truth - top.satellite).mean(), abs=2.5)
