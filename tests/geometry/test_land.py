import numpy as np

from gravity_sr.geometry.land import is_land


def test_known_places():
    places = {
        (133.9, -23.7): True,
        (-155.5, 19.6): True,
        (204.5, 19.6): True,
        (180.0, 67.0): True,
        (0.0, -90.0): True,
        (101.0, -47.0): False,
        (180.0, 0.0): False,
        (0.0, 90.0): False,
    }
    assert is_land(*np.transpose(list(places))).tolist() == list(places.values())


def test_rows_and_columns_broadcast():
    assert is_land([-30, 20], [[10], [-50]]).tolist() == [[False, True], [False, False]]
