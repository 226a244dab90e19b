import numpy as np
import pytest

from gravity_sr.geometry import Lattice, Region
from gravity_sr.geometry.upsampling import (
    HALO,
    coarse_block,
    interpolated,
    interpolated_at,
    upsampled,
    upsampled_at,
)

ACROSS_180 = Lattice.covering(Region(179.51, 180.63, -20.4, -19.7))


def wave(lon, lat):
    """Some eight 1′ cells long, and periodic round the globe."""
    return 500 + 30 * np.sin(np.radians(2700 * lon)) * np.cos(np.radians(2000 * lat))


def waves(lattice):
    return wave(lattice.lon, lattice.lat[:, None])


@pytest.mark.parametrize("per_degree", [60, 80, 120])
def test_a_wave_is_kept_and_the_coarse_cells_leave_no_trace_in_its_curvature(per_degree):
    coarse = coarse_block(ACROSS_180, per_degree).padded(HALO, HALO)
    fine = upsampled(waves(coarse), coarse, ACROSS_180)
    np.testing.assert_allclose(fine, waves(ACROSS_180), atol=0.005)
    for axis in (0, 1):
        assert np.abs(np.diff(fine - waves(ACROSS_180), 2, axis)).max() < 0.005

    for tile in ACROSS_180.tiles(1):
        part = upsampled(waves(coarse), coarse, tile)
        np.testing.assert_allclose(part, fine[ACROSS_180.slices(tile)], atol=1e-4)
        lon, lat = (axis.ravel() for axis in np.meshgrid(tile.lon, tile.lat))
        points = upsampled_at(waves(coarse), coarse, lon, lat)
        np.testing.assert_allclose(points, part.ravel(), atol=1e-4)


def test_points_may_lie_anywhere_and_in_any_order():
    lon, lat = np.random.default_rng(0).uniform([[-360], [-85]], [[360], [85]], (2, 60))
    lon[:3] = 180, -180, np.nan
    np.testing.assert_allclose(interpolated_at(waves, lon, lat), wave(lon, lat), atol=0.005)
    assert interpolated_at(waves, lon[:0], lat[:0]).shape == (0,)


def test_a_hole_keeps_its_size_and_its_rim_does_not_depend_on_the_block():
    def in_hole(lattice):
        return (np.abs(lattice.lon % 360 - 180) < 0.2) & (np.abs(lattice.lat[:, None] + 20) < 0.15)

    def read(lattice):
        return np.where(in_hole(lattice), np.nan, waves(lattice))

    whole = interpolated(read, ACROSS_180)
    assert (np.isnan(whole) == in_hole(ACROSS_180)).all()
    rim = Lattice.covering(Region(-179.82, -179.7, -19.9, -19.8))
    part = interpolated(read, rim)
    np.testing.assert_allclose(part, whole[ACROSS_180.slices(rim)], atol=1e-4)
    lon, lat = (axis.ravel() for axis in np.meshgrid(rim.lon, rim.lat))
    np.testing.assert_allclose(interpolated_at(read, lon, lat), part.ravel(), atol=1e-4)
