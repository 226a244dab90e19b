import shutil

import numpy as np
import pandas as pd
import pytest

from benchmarks.crossovers import SRI_LANKA, agreement, real_tracks, x2sys
from gravity_sr.geometry import along_track_km, wrap_longitude
from gravity_sr.ships.crossovers import crossover_errors, find_crossovers
from gravity_sr.ships.ranking import crossover_table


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


def test_a_crossing_in_a_turn_lies_on_the_track_as_sailed():
    corner = np.r_[
        np.linspace((0, 0), (0.004, 0), 41), np.linspace((0.004, 1e-4), (0.004, 0.1), 999)
    ]
    lon, lat = corner.T
    turning = pd.DataFrame({"lon": lon, "lat": lat, "along_km": along_track_km(lon, lat)})
    other = track("B", (0.00305, -0.1), (0.00305, 0.1))
    found = find_crossovers(pd.concat([turning.assign(cruise="A", gridded=False), other]))
    assert found[["lon", "lat", "row_a"]].to_numpy()[0] == pytest.approx(
        [0.00305, 0, 30.5], abs=1e-5
    )


@pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")
def test_real_cruises_cross_where_x2sys_says(shared_data):
    readings = real_tracks(shared_data / "train", SRI_LANKA)
    found = agreement(crossover_table(readings), x2sys(readings)[0])
    assert found["ours"] > 200
    assert min(found["ours_that_gmt_has"], found["eligible_that_we_have"]) > 0.95
    assert found["95_percent_within_mgal"] < 0.1
