import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod

from gravity_sr.geometry.plane import Plane


@pytest.mark.parametrize(("lon", "lat"), [(0, 0), (179.9, -60), (30, 89)])
def test_the_plane_keeps_distance_and_bearing(lon, lat):
    end_lon, end_lat, _ = Geod(a=6371e3, f=0).fwd(lon, lat, 30, 200e3)
    np.testing.assert_allclose(Plane(lon, lat).project(end_lon, end_lat), [100, 173.2], atol=0.05)


@given(st.floats(-180, 180), st.floats(-85, 85), st.floats(-700, 700), st.floats(-700, 700))
def test_unproject_undoes_project(lon, lat, east, north):
    plane, xy = Plane(lon, lat), np.array([east, north])
    np.testing.assert_allclose(plane.project(*plane.unproject(xy)), xy, atol=1e-4)
