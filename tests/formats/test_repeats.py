import numpy as np
import pandas as pd
import pytest
from scipy import interpolate, ndimage

from gravity_sr.formats import find_ship_files, read_ships
from gravity_sr.formats.tracks.overlaps import find_overlaps
from gravity_sr.formats.tracks.repeats import find_repeats

pytestmark = pytest.mark.filterwarnings("error")

LINES = [(-40, 0), (40, 0), (40, 12), (-40, 15), (-30, 40), (10, -30)]


def cruise(corners=LINES, seed=0, step=0.3, noise=0.7, start=0.0, lon=179.9):
    """Straight legs between corners in km, by default across 180 degrees, with white noise."""
    corners = np.array(corners, float)
    sailed = np.r_[0, np.hypot(*np.diff(corners, axis=0).T).cumsum()]
    x, y = (np.interp(np.arange(start, sailed[-1], step), sailed, axis) for axis in corners.T)
    faa = 20 * np.sin(x / 9 + y / 14) + 4 * np.cos(x / 2 - y / 3)
    faa += np.random.default_rng(seed).normal(0, noise, len(x))
    table = pd.DataFrame({"lon": (lon + x / 90 + 180) % 360 - 180, "lat": y / 111 - 36, "faa": faa})
    return table.round({"lon": 6, "lat": 6, "faa": 2})


def timed(table, start="2001-01-01"):
    return table.assign(time=pd.date_range(start, periods=len(table), freq="min"))


def east(table):
    return table.assign(lon=table.lon % 360)


def resampled(table, stride, kind="linear"):
    rows = np.arange(len(table))
    values = interpolate.interp1d(rows, east(table), kind, axis=0)(np.arange(0.4, rows[-1], stride))
    return pd.DataFrame(values, columns=table.columns)


def left(*tables, preference=None):
    """How many readings of each table stay."""
    repeats = find_repeats(tables, find_overlaps(tables), preference)
    return [repeats[i].kept.size if i in repeats else len(t) for i, t in enumerate(tables)]


A = cruise()
COPIES = {
    "datum": A.assign(faa=A.faa - 14),
    "formula": A.assign(faa=(A.faa + 13.7 * np.sin(np.radians(A.lat)) ** 2).round(1)),
    "drift": A.assign(faa=A.faa + np.linspace(0, 5, len(A))),
    "whole mGal": A.assign(faa=(A.faa + 3.3).round()),
    "three decimals": A.assign(faa=A.faa - 14).round({"lon": 3, "lat": 3, "faa": 1}),
    "two decimals": A.assign(faa=A.faa - 14).round(2),
    "single precision, 0 to 360": east(A).astype("f4"),
    "reversed": A[::-1].assign(faa=A.faa + 2),
    "shuffled": A.sample(frac=1, random_state=0).assign(faa=A.faa + 2),
    "decimated": A[3::7].assign(faa=A.faa - 14),
    "sparse": A[::30].assign(faa=A.faa - 14),
    "short": A[100:112].assign(faa=A.faa - 14),
    "edited": A.assign(faa=A.faa + 5 + 9 * (A.index % 23 == 0)),
    "coarser": resampled(A, 3.37),
    "finer": resampled(A, 0.37),
    "spline": resampled(A, 1.21, "cubic"),
    "block means": east(A).groupby(A.index // 5).mean(),
    "smoothed": A.assign(faa=ndimage.gaussian_filter1d(A.faa, 2)),
}


@pytest.mark.parametrize("kind", COPIES)
def test_a_copy_is_known_whichever_is_preferred(kind):
    copy = COPIES[kind]
    assert left(A, copy, preference=[1, 0]) == [len(A), 0]
    rest = len(A) - 12 if kind == "short" else 0
    assert left(A, copy, preference=[0, 1]) == [rest, len(copy)]


@pytest.mark.parametrize("table", [A, timed(A)])
@pytest.mark.parametrize(("first", "second"), [(2, 2), (5, 5), (2, 3), (2, 4)])
def test_decimations_out_of_phase_are_one_cruise(table, first, second):
    assert left(table[::first], table[1::second], preference=[1, 0])[1] == 0


def test_files_that_share_a_leg_keep_the_rest():
    second = A[400:].assign(faa=A.faa - 14)
    repeats = find_repeats(tables := [A[:700], second], find_overlaps(tables))
    assert list(repeats) == [1]
    assert list(second.index[repeats[1].kept]) == list(A.index[700:])


def test_what_fills_a_gap_of_the_other_stays():
    assert left(A.drop(A.index[300:400]), A, preference=[1, 0])[1] == 100


def test_a_compilation_gives_way_to_its_named_parts():
    other = cruise([(0, 60), (90, 70)], seed=1)
    whole = pd.concat([A, other], ignore_index=True)
    assert left(A, other, whole) == [0, 0, len(whole)]
    assert left(A, other, whole, preference=[1, 0, 0]) == [len(A), 0, len(other)]


def test_a_copy_within_one_table_counts_once():
    assert left(pd.concat([A, A.assign(faa=A.faa - 14), A[::-3]])) == [len(A)]
    assert left(timed(pd.concat([A, A]))) == [len(A)]
    assert left(pd.concat([timed(A)] * 2).sort_values("time", kind="stable")) == [len(A)]


def test_a_line_sailed_twice_stays_and_its_copy_is_known():
    twice = pd.concat([A, cruise(seed=1)[::-1]], ignore_index=True)
    assert left(twice, twice.assign(faa=twice.faa - 14)) == [len(twice), 0]


def wandering(table, km, seed):
    shift = np.random.default_rng(seed).normal(0, km / 100, (2, len(table)))
    return table.assign(lon=table.lon + shift[0], lat=table.lat + shift[1])


def smooth_noise(seed):
    noise = np.random.default_rng(seed).standard_normal(len(A))
    return cruise(noise=0).eval(
        "faa = faa + @noise", local_dict={"noise": 7 * ndimage.gaussian_filter1d(noise, 12)}
    )


OTHERS = {
    "same positions": (A, cruise(seed=1)),
    "same positions and times": (timed(A), timed(cruise(seed=1))),
    "quiet meters": (cruise(noise=0.15), cruise(noise=0.15, seed=1)),
    "smooth noise": (smooth_noise(0), smooth_noise(1)),
    "whole mGal": (A.round({"faa": 0}), cruise(seed=1).round({"faa": 0})),
    "coarse positions": (A.round(2), cruise(seed=1).round(2)),
    "back along the line": (A, cruise(LINES[::-1], seed=1)),
    "another speed": (A, cruise(seed=1, step=0.37)),
    "nearly the same speed": (A, cruise(seed=1, step=0.304)),
    "every second position": (A, cruise(seed=1, step=0.6)),
    "between, a year later": (timed(A), timed(cruise(seed=1, start=0.15), "2002-01-01")),
    "own navigation": (timed(wandering(A, 0.03, 2)), timed(wandering(cruise(seed=1), 0.03, 3))),
    "own navigation, no times": (wandering(A, 0.03, 2), wandering(cruise(seed=1), 0.03, 3)),
    "a parallel line": (A, cruise(np.add(LINES, [0.1, 0.05]), seed=1)),
    "crossing": (cruise(noise=0), cruise([(0, -50), (5, 50), (-20, -50)], noise=0)),
    "a shared berth": tuple(
        pd.concat([t[:1]] * 500 + [t], ignore_index=True)
        for t in (A, cruise([(-40, 0), (-39, 0), (-80, 30)], seed=1))
    ),
}


@pytest.mark.parametrize("kind", OTHERS)
def test_different_cruises_both_stay_whole(kind):
    assert find_overlaps(OTHERS[kind]) == []


def test_a_smooth_survey_grid_does_not_repeat_itself():
    lon, lat = (axis.ravel() for axis in np.meshgrid(np.arange(200) / 1000, np.arange(30) / 1000))
    grid = pd.DataFrame({"lon": lon, "lat": lat, "faa": 9 * np.sin(20 * lon) + lat})
    assert find_overlaps([grid]) == find_overlaps([grid], {0}) == []
    assert left(grid, grid[grid.lon < 0.1].assign(faa=grid.faa + 3)) == [6000, 0]


def test_the_plausible_copy_stays():
    assert left(A.assign(faa=A.faa + 979_000), A[::2]) == [0, len(A[::2])]


def test_real_cruises_repeat_neither_each_other_nor_themselves(shared_data):
    paths = find_ship_files(shared_data / "train")
    assert find_overlaps([read_ships(path)[0].readings for path in paths]) == []
