"""The time of day, written as a clock or as one number."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravity_sr.formats.tables.text import ABSENT, NUMBER, Fields, matches
from gravity_sr.formats.tables.words import words
from gravity_sr.formats.tracks.times import packed_clock, spelled_times

SHIP_KM_PER_HOUR = (1, 45)
"""Less than 60 times apart, so that only one way of reading a number can fit."""

_SAID = {
    "hhmmss": r"hhmmss+|hms",
    "hhmm": r"hhmm+|hourmin",
    "seconds": r"s|sec(ond)?s?(ofday)?|sod",
    "hours": r"h|(dec|decimal)?(hours|hrs)|(dec|decimal)(hour|hr)",
    "days": r"days|fraction",
    "minutes": r"min(ute)?s?",
}


def clock_seconds(fields: Fields, index: int, label: str, km: np.ndarray) -> np.ndarray:
    """Return seconds since midnight; NaN if the numbers are no time of day.

    A number may be hhmm, hhmmss, seconds, hours or a part of a day. The label decides, or else the
    speed that each would give the ship, which sails `km` from each row to the next.
    """
    column = fields.column(index)
    column = pc.if_else(matches(column, ABSENT), "", column)
    if matches(column, NUMBER).sum() < matches(column, ".+").sum() / 2:
        dated = pc.binary_join_element_wise(
            pa.scalar("1970-01-01", column.type), column, pa.scalar(" ", column.type)
        )
        times = spelled_times(fields, pc.if_else(matches(column, ""), "", dated), "ymd")
        return (times - np.datetime64("1970-01-01")) / np.timedelta64(1, "s")
    number = fields.parse(column, "time")
    ways = {
        "hhmm": packed_clock(number, with_seconds=False),
        "hhmmss": packed_clock(number, with_seconds=True),
        "seconds": number,
        "hours": _tidied(number * 3600),
        "days": _tidied(number * 86400),
    }
    said = [way for way, p in _SAID.items() if any(re.fullmatch(p, w) for w in words(label))]
    counts = ways | {"minutes": number * 60}
    if len(said) == 1 and np.fmax.reduce(counts[said[0]]) < 2 * 86400:  # It may run past midnight.
        return counts[said[0]]
    ways = {way: s for way, s in ways.items() if np.fmax.reduce(s) <= 86400}
    sailing = [way for way, seconds in ways.items() if _is_sailing(seconds, km)]
    if not sailing and "hours" in ways and np.fmax.reduce(number) > 0:
        cause = (
            "could be decimal hours, hhmm or seconds; name its column 'time (hours)', "
            "'time (hhmm)' or 'time (s)'"
        )
        fields.refuse_value(column, number > 0, "time", cause)
    return ways[(sailing or list(ways))[0]] if ways else np.full(len(number), np.nan)


def _tidied(seconds: np.ndarray) -> np.ndarray:
    """Undo the rounding of decimal hours or days, if the readings fall on whole seconds."""
    whole = np.rint(seconds)
    return seconds if (np.abs(seconds - whole) > 0.45).any() else whole


def _is_sailing(seconds: np.ndarray, km: np.ndarray) -> bool:
    hours = np.diff(seconds) / 3600
    steps = (hours > 0) & (km > 0)
    slowest, fastest = SHIP_KM_PER_HOUR
    return bool(steps.any() and slowest < np.median(km[steps] / hours[steps]) < fastest)
