"""Find the readings that two tables share, by their track and by their noise.

A copy lies on its original's line to within rounding, and has the same noise, so their difference
is steady. A second survey of the line has noise of its own.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from scipy import ndimage

from gravity_sr.formats.tracks.course import Course, cells

LAG_KM = 3.0
STEADY_MGAL, DRIFT_MGAL_PER_KM = 0.11, 0.01
"""What a copy's difference from its original may change by over LAG_KM or more."""

WINDOW, AGREEING = 41, 0.8
"""A stretch is shared where this share of that many successive comparisons agree."""

LEAST_COMPARISONS = 8
CORNER = 0.01
"""The share of a step by which a resampled track may miss the original."""

CELL_KM = 2.0
TAPS = np.arange(-10, 11)

Match = tuple[np.ndarray, np.ndarray]
"""Increasing rows of a copy, and their places on its original."""


@dataclass(frozen=True)
class Overlap:
    """The `rows` of one `table` that are also in an `other`, or earlier in itself."""

    table: int
    other: int
    rows: np.ndarray


def find_overlaps(tables: Sequence[pd.DataFrame], grids: Container[int] = ()) -> list[Overlap]:
    """Return what each table (lon, lat, faa, and time if known) shares with each, both ways round.

    A copy may be shifted, drifting, rounded, reordered, decimated, filtered or resampled. `grids`
    are the indices of the tables that hold the nodes of a grid.
    """
    courses = {i: Course(table, i in grids) for i, table in enumerate(tables) if len(table)}
    found = [Overlap(index, index, _sailed_twice(course)) for index, course in courses.items()]
    for first, second in _along_each_other(courses):
        one, other = courses[first], courses[second]
        ours, theirs = _shared(one, other)
        if not (ours.all() and theirs.all()):
            more_theirs, more_ours = _shared(other, one)
            ours, theirs = ours | more_ours, theirs | more_theirs
        found += [
            Overlap(first, second, one.rows[ours]),
            Overlap(second, first, other.rows[theirs]),
        ]
    return [overlap for overlap in found if overlap.rows.size]


def _along_each_other(courses: dict[int, Course]) -> list[tuple[int, int]]:
    """Return the pairs worth comparing: one has several readings on the other's line."""
    if len(courses) < 2:
        return []
    samples = []
    for course in courses.values():
        thinned = np.unique(course.km[course.arrivals] // CELL_KM, return_index=True)[1]
        samples.append(course.xyz[course.arrivals[thinned]])
    sizes = np.array([len(sample) for sample in samples])
    owner, points = np.repeat(np.arange(len(sizes)), sizes), np.concatenate(samples)
    cell, names = pd.factorize(cells(points, CELL_KM))
    lookup, numbers, everyone = pd.Index(names), list(courses), list(courses.values())
    pairs = set()
    for index, course in enumerate(everyone):
        entered = np.zeros(len(names) + 1, bool)
        entered[lookup.get_indexer(cells(course.outline(CELL_KM / 2), CELL_KM))] = True
        if (near := np.flatnonzero(entered[cell] & (owner != index))).size:
            located = course.locate(points[near])
            whose = owner[near[located.index]]
            slack = np.array([_slack_km(other, course) for other in everyone])
            hits = np.bincount(whose[located["aside"] <= slack[whose]], minlength=len(sizes))
            for other in np.flatnonzero(hits >= np.minimum(3, sizes / 3)).tolist():
                pairs.add((numbers[min(index, other)], numbers[max(index, other)]))
    return sorted(pairs)


def _slack_km(copy: Course, original: Course) -> float:
    step = min(max(copy.step_km, original.step_km), 10)
    return copy.rounding_km + original.rounding_km + CORNER * step


def _beside(copy: Course, original: Course, number: int | None) -> pd.DataFrame:
    located = original.locate(copy.xyz, number)
    return located[located["aside"] <= _slack_km(copy, original) + min(original.step_km, 10) / 3]


def _shared(copy: Course, original: Course) -> tuple[np.ndarray, np.ndarray]:
    """Tell which rows of `copy` derive from `original`, and from which of its rows."""
    ours, theirs = np.zeros(len(copy.rows), bool), np.zeros(len(original.rows), bool)
    for number in np.unique(original.passes):
        near = _beside(copy, original, number)
        evidence = chain(_by_values(copy, original, near), _by_navigation(copy, original, near))
        for rows, places in evidence:
            more_ours, more_theirs = _bridged(copy, rows, original, places)
            ours, theirs = ours | more_ours, theirs | more_theirs
            if ours.all():
                return ours, theirs
    if ours.any():
        # Where most of a run along the line is shared, so are its turns and its rough weather.
        located = _beside(copy, original, None)
        rows = located.index.to_numpy()
        run = (np.diff(copy.km[rows], prepend=0) > copy.gap_km).cumsum()
        mostly = (np.bincount(run, ours[rows]) >= 2 / 3 * np.bincount(run))[run]
        more = _bridged(copy, rows[mostly], original, located["place"].to_numpy()[mostly])
        ours, theirs = ours | more[0], theirs | more[1]
    return ours, theirs


def _sailed_twice(course: Course) -> np.ndarray:
    """Return the rows that repeat earlier rows of the same table."""
    # A table that was joined to itself and then sorted has every row twice in succession.
    twins = np.concatenate([[False], (course.steps[:-1] == 0) & (np.diff(course.faa) == 0)])
    twins[1:] &= ~(np.abs(np.diff(course.seconds)) > 0)
    repeated = twins & (np.isin(course.visit, course.visit[twins])[course.arrivals].mean() > 0.9)
    for number in np.unique(course.passes)[:-1]:
        later = course.rows[(course.passes > number) & ~repeated]
        if len(later) > LEAST_COMPARISONS:
            located = course.locate(course.xyz[later], number)
            located.index = later[located.index]
            pairs = located.index.to_numpy(), located["nearest"].to_numpy()
            # A ship that sails its line again does not hit the very same positions.
            slack = np.where(
                np.abs(course.seconds[pairs[0]] - course.seconds[pairs[1]]) > 60, 1e-4, 0.01
            )
            apart = course.km[pairs[0]] - course.km[pairs[1]] > LAG_KM
            located = located[apart & (located["away"] <= slack)]
            for rows, places in _by_values(course, course, located):
                repeated |= _bridged(course, rows, course, places)[0]
    return course.rows[repeated]


def _by_values(copy: Course, original: Course, located: pd.DataFrame) -> Iterator[Match]:
    """Yield the readings that have the original's noise, for each way that they may be derived."""
    rounding_km = copy.rounding_km + original.rounding_km
    tolerance = max(STEADY_MGAL, 0.75 * max(copy.rounding_mgal, original.rounding_mgal))
    on_line = located[located["aside"] <= _slack_km(copy, original)]
    same = on_line[on_line["away"] <= rounding_km]
    rows, nearest = same.index.to_numpy(), same["nearest"].to_numpy()
    difference = copy.faa[rows] - original.faa[nearest]
    if len(rows) == len(copy.rows):
        # This also serves a table that is too short for the comparisons below.
        shift = difference[0] * (len(rows) >= LEAST_COMPARISONS)
        if np.abs(difference - shift).max() <= STEADY_MGAL / 2:
            yield rows, nearest
    if len(on_line) <= LEAST_COMPARISONS:
        return
    steady = _steady(copy, rows, difference, tolerance)
    yield rows[steady], nearest[steady]
    rows, place = on_line.index.to_numpy(), on_line["place"].to_numpy()
    for expected in _resampled(original.faa, place):
        steady = _steady(copy, rows, copy.faa[rows] - expected, tolerance)
        yield rows[steady], place[steady]
    if len(rows) > 10 * len(TAPS):
        filtered = _best_filtered(original.faa, place, copy.faa[rows])
        steady = _steady(copy, rows, copy.faa[rows] - filtered, STEADY_MGAL)
        yield rows[steady], place[steady]


def _resampled(faa: np.ndarray, place: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the values at the places as each usual kind of resampling gives them."""
    # Coarse rounding moves a reading past its neighbours, but not the mean of several.
    line = np.linspace(place[0], place[-1], len(place))
    settled = line + ndimage.uniform_filter1d(place - line, 21, mode="nearest")
    for where, order in ((place, 1), (place, 3), (settled, 0)):
        yield ndimage.map_coordinates(faa, [where], order=order, mode="nearest")
    half = max(np.median(np.abs(np.diff(place))), 1) / 2
    edges, sums = np.arange(len(faa) + 1) - 0.5, np.concatenate([[0], faa.cumsum()])
    yield (np.interp(place + half, edges, sums) - np.interp(place - half, edges, sums)) / (2 * half)


def _best_filtered(faa: np.ndarray, place: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the values at the places through the short filter that comes closest to `target`."""
    rows, some = np.arange(len(faa)), slice(None, None, len(place) // 2000 + 1)
    neighbours = np.interp(place[some, None] + TAPS, rows, faa)
    weights = np.linalg.lstsq(np.diff(neighbours, axis=0), np.diff(target[some]), rcond=1e-6)[0]
    if abs(weights.sum() - 1) > 0.2:
        return np.full(len(place), np.nan)
    return np.interp(place, rows, ndimage.correlate1d(faa, weights, mode="nearest"))


def _steady(copy: Course, rows: np.ndarray, difference: np.ndarray, mgal: float) -> np.ndarray:
    """Tell for each of the rows whether the difference holds still along its stretch."""
    _, first, visit = np.unique(copy.visit[rows], return_index=True, return_inverse=True)
    km, difference = copy.km[rows[first]], difference[first]
    later = np.minimum(np.searchsorted(km, km + LAG_KM), len(km) - 1)
    lag = km[later] - km
    one = np.flatnonzero((lag >= LAG_KM) & (lag <= LAG_KM + copy.gap_km))
    allowed = mgal + DRIFT_MGAL_PER_KM * np.minimum(lag[one], 10)
    agree = np.abs(difference[later[one]] - difference[one]) <= allowed
    one = one[_confirmed(agree, LEAST_COMPARISONS)]
    steady = np.zeros(len(km), bool)
    steady[one] = steady[later[one]] = True
    return steady[visit]


def _by_navigation(copy: Course, original: Course, beside: pd.DataFrame) -> Iterator[Match]:
    """Yield the readings that fall between the original's, as other samples of the same voyage.

    Such samples share no noise. They lie on the same line, at the same times if both have times,
    and else in the same direction and evenly between its readings.
    """
    rows, place = beside.index.to_numpy(), beside["place"].to_numpy()
    if len(rows) < WINDOW:
        return
    nearest, aside = beside["nearest"].to_numpy(), beside["aside"].to_numpy()
    stride = np.concatenate([place[2:] - place[:-2], place[-2:] - place[-4:-2]]) / 2
    earliest, latest = (original.seconds[end(place).astype(int)] for end in (np.floor, np.ceil))
    seconds = copy.seconds[rows]
    timely = np.abs(seconds - (earliest + latest) / 2) <= np.abs(latest - earliest) / 2 + 60
    timely &= (seconds != original.seconds[nearest]) | (np.abs(np.abs(stride) - 1) > 0.25)
    between = beside["away"].to_numpy() > copy.rounding_km + original.rounding_km
    between &= np.abs(place - nearest) > 0.07
    # Two surveys at slightly different rates also interleave, but slowly change their phase.
    phase = ndimage.uniform_filter1d(np.exp(4j * np.pi * place), 3 * WINDOW)
    evenly = between & (stride > 0.45) & (np.abs(phase) > 0.6)
    on_line = aside <= _slack_km(copy, original) + 2 * original.weaving_km[nearest]
    alike = _confirmed(on_line & np.where(np.isnan(seconds - earliest), evenly, timely), WINDOW)
    yield rows[alike], place[alike]


def _confirmed(agree: np.ndarray, least: int) -> np.ndarray:
    """Keep those of a series of agreements that lie in a window where most agree."""
    if len(agree) < least:
        return np.zeros(len(agree), bool)
    window = np.ones(min(WINDOW, len(agree)))
    mostly = np.convolve(agree, window, "valid") >= AGREEING * len(window)
    return agree & (np.convolve(mostly, window) > 0)


def _bridged(
    copy: Course, rows: np.ndarray, original: Course, places: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Mark the matched rows of both, and those between two matches that are close on both."""
    ends = rows, np.rint(places).astype(int)
    reach = min(max(copy.gap_km, original.gap_km), 50)
    close = (np.diff(copy.km[ends[0]]) <= reach) & (np.abs(np.diff(original.km[ends[1]])) <= reach)
    marks = []
    for course, matched in zip((copy, original), ends, strict=True):
        start, stop = np.sort([matched[:-1][close], matched[1:][close]], axis=0)
        size = len(course.rows)
        marked = (np.bincount(start, None, size) - np.bincount(stop, None, size)).cumsum() > 0
        marked[matched] = True
        marks.append(marked)
    return marks[0], marks[1]
