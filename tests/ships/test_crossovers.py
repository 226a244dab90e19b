import numpy as np
import pandas as pd
import pytest

from gravity_sr.geometry import along_track_km, wrap_longitude
from gravity_sr.ships.crossovers import crossover_errors, find_crossovers


def track(name, start, end, count=200):
    lon, lat = np.linspace(start, end, count).T
    table = pd.DataFrame(
        {"lon": wrap_longitude(lon), "lat": lat, "along_km": along_track_km(lon, lat)}
    )
    return table.assign(cruise=name, gridded=False, slope=100 * lon + 50 * lat)


@pytest.mark.parametrize("count", [13, 201, 20_000])
@pytest.mark.parametrize("lon", [20, 180])
def test_a_crossing_is_found_once_and_differenced(lon, count):
    first = track("A", (lon - 0.5, 0), (lon + 0.5, 0), count)
    second = track("B", (lon - 0.2, -0.5), (lon + 0.2, 0.5), count)
    readings = pd.concat([first, second])
    found = find_crossovers(readings)
    assert found[["cruise_a", "cruise_b"]].to_numpy().tolist() == [["A", "B"]]
    assert abs(wrap_longitude(found.lon[0] - lon)) + abs(found.lat[0]) < 1e-4
    errors = crossover_errors(found, readings.slope + 7 * (readings.cruise == "A"))
    assert errors == pytest.approx([7], abs=0.01)


def test_gaps_grids_and_near_parallel_tracks_give_no_crossover():
    east, north = track("A", (0, 0), (1, 0)), track("B", (0.5, -0.5), (0.5, 0.5))
    others = [north[north.lat.abs() > 0.1], north.assign(gridded=True), north.iloc[:1]]
    for other in [*others, track("B", (0, -0.02), (1, 0.02))]:
        assert find_crossovers(pd.concat([east, other])).empty
    assert crossover_errors(find_crossovers(east.iloc[:0]), []).size == 0
