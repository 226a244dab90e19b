"""No cell, window, district or shore may show in the field."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion

from gravity_sr.geometry.land import is_land
from tests.seas import Sea, lines, rms


def bends(field):
    """Return the larger second difference at each inner cell, in the field's units."""
    field = np.asarray(field)
    return np.maximum(abs(np.diff(field, 2, 0))[:, 1:-1], abs(np.diff(field, 2, 1))[1:-1])


@pytest.mark.parametrize("axis", [0, 1])
def test_the_spectrum_has_no_plaid(sea, fusion, axis):
    grid = fusion.grid(sea.box(50))
    rows = np.moveaxis((grid.gravity - grid.satellite).to_numpy(), axis, 1)
    power = np.mean(np.abs(np.fft.rfft(rows * np.hanning(rows.shape[1]))) ** 2, axis=0)
    under_two_km = np.fft.rfftfreq(rows.shape[1]) > 0.26
    assert power[under_two_km].max() < 1e-8 * power.max()


def test_a_transit_through_several_districts_and_across_180_has_no_seam():
    sea = Sea.of(7, 560, 50, centre=(179.0, -52.0))
    fusion = sea.fusion(sea.ship([(-550, -3), (550, 3)], offset=9, seed=1))
    grid = fusion.grid(sea.box(540, 6))
    assert len(fusion.districts_) > 1
    for name in ("gravity", "uncertainty"):
        assert np.abs(np.diff(grid[name], 4, axis=1)).max() < 0.1
    for part in np.array_split(np.arange(grid.lon.size), 6):
        piece = grid.isel(lon=part)
        assert rms(sea.error(piece)) < 0.95 * rms(sea.error(piece, "sdrl"))


def test_the_correction_runs_on_across_a_shore():
    sea = Sea.of(8, 90, 90, centre=(-156.65, 20.5))
    around = [(-25, -12), (25, -12), (25, -4), (-25, -4), (-25, 16), (5, 16), (18, 5), (18, -25)]
    grid = sea.fusion(sea.ship(around)).grid(sea.box(30))
    land = is_land(grid.lon.values, grid.lat.values[:, None])[1:-1, 1:-1]
    shore = binary_dilation(land) & ~binary_erosion(land, border_value=1)
    assert shore.sum() > 200
    for field in (grid.gravity - grid.satellite, grid.uncertainty):
        assert bends(field)[shore].max() < 1.5 * bends(field)[~shore].max()
    assert rms((grid.gravity - grid.satellite)[1:-1, 1:-1].values[land]) > 1


def test_readings_count_in_the_caspian_and_land_far_from_them_keeps_the_satellite():
    sea = Sea.of(9, centre=(51.0, 39.0))
    grid = sea.fusion(sea.ship(lines(24, 6), offset=5)).grid(sea.box(90, 22))
    assert is_land(*sea.centre)
    survey = grid.sel(lon=slice(*sea.box(22)[:2]))
    assert rms(sea.error(survey)) < 0.55 * rms(sea.error(survey, "satellite"))
    assert 0.45 < rms(sea.error(survey) / survey.uncertainty) < 1.4
    change, far = grid.gravity - grid.satellite, (grid.ship_distance > 45).to_numpy()
    assert far.any()
    assert np.abs(change.values[far]).max() < 1e-3
    assert np.isnan(grid.uncertainty.values[far]).all()
    assert not change.where(grid.uncertainty.isnull(), 0).round(2).any()
    assert bends(change)[grid.ship_distance[1:-1, 1:-1] > 10].max() < 0.25
