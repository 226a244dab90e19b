import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gravity_sr.formats import open_grid
from gravity_sr.fusion.raster import Raster
from gravity_sr.geometry import COARSE, Lattice, Region
from gravity_sr.geometry.plane import Plane
from gravity_sr.simulation.ocean.field import gravity_array


@given(st.floats(0, np.pi))
def test_a_raster_lies_along_a_transit_and_returns_its_own_values(angle):
    xy = np.linspace(-450, 450, 50)[:, None] * [np.cos(angle), np.sin(angle)]
    raster = Raster.around(xy, 50)
    assert raster.xy[..., 0].size < 100_000
    sloping = raster.holding(raster.xy @ [2, -3])
    np.testing.assert_allclose(sloping.at(xy), xy @ [2, -3], atol=0.01)


@pytest.mark.parametrize(("lon", "lat"), [(10, 0), (179.9, -60), (-40, 79.8)])
def test_a_grid_is_sampled_in_its_place_and_is_missing_where_it_ends(lon, lat):
    def field(lon, lat):
        return 50 * np.sin(np.radians(40 * lon)) + 5 * lat

    cells = Lattice.covering(Region(lon - 9, lon + 9, lat - 2, min(lat + 2, 80)), COARSE)
    values = gravity_array(field(cells.lon, cells.lat[:, None]), cells.lon, cells.lat, "waves")
    plane, raster = Plane(lon, lat), Raster.around(np.array([[-50.0, -40], [50, 40]]), 40)
    found, (lon, lat) = raster.sampled(open_grid(values), plane), plane.unproject(raster.xy)
    np.testing.assert_allclose(found[lat < 79.7], field(lon, lat)[lat < 79.7], atol=0.01)
    assert np.isnan(found[lat > 80.01]).all()
