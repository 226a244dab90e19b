import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gravity_sr.errors import GravityError
from gravity_sr.geometry import COARSE, FINE, Lattice, Region, along_track_km, wrap_longitude
from gravity_sr.geometry.upsampling import interpolated

regions = st.builds(
    lambda west, width, south, height: Region.from_bounds(
        west, float(wrap_longitude(west + width)), south, south + height
    ),
    st.floats(-180, 360),
    st.floats(0.1, 40),
    st.floats(-80, 60),
    st.floats(0.1, 20),
)


@given(regions, st.sampled_from([1, 2, 5, 10]))
def test_tiles_fill_the_region_once_and_stay_within_180(region, degrees):
    whole = Lattice.covering(region)
    tiles = whole.tiles(degrees)
    assert Lattice.joining(tiles).region == whole.region
    assert sum(tile.rows * tile.columns for tile in tiles) == whole.rows * whole.columns
    assert all(-180 < tile.lon[0] <= tile.lon[-1] < 180 for tile in tiles)
    assert whole.region.width == pytest.approx(region.width, abs=2 / FINE)


def test_both_longitude_conventions_give_one_region():
    assert Region.from_bounds(179, -179, 0, 1) == Region.from_bounds(179, 181, 0, 1)
    assert Region.from_bounds(359, 1, 0, 1) == Region.from_bounds(-1, 1, 0, 1)
    assert Region.around([179.5, -179.5], [0, 1]).width == 1


@pytest.mark.parametrize("bounds", [(0, 1, 5, 4), (0, 0, 0, 1), (0, 1, 80, 95), (0, np.nan, 0, 1)])
def test_impossible_regions_are_refused(bounds):
    with pytest.raises(GravityError, match="region"):
        Region.from_bounds(*bounds)


def test_a_degree_of_the_equator_is_111_km_across_180():
    assert along_track_km([179.5, -179.5], [0, 0])[-1] == pytest.approx(111.19, abs=0.01)


@given(st.floats(-180, 180), st.floats(-70, 70))
def test_a_peak_stays_in_place_from_one_minute_to_fifteen_seconds(lon, lat):
    def peak(lattice):
        east, north = wrap_longitude(lattice.lon - lon), lattice.lat[:, None] - lat
        return (100 * np.exp(-(east**2 + north**2) / (2 * (3 / COARSE) ** 2))).astype(np.float32)

    fine = Lattice.covering(Region.around([lon], [lat]).padded(30))
    values = interpolated(peak, fine)
    np.testing.assert_allclose(values, peak(fine), atol=0.1)
    assert abs(np.average(fine.lat, weights=values.sum(axis=1)) - lat) < 0.01 / FINE
    assert abs(np.average(wrap_longitude(fine.lon - lon), weights=values.sum(axis=0))) < 0.01 / FINE
