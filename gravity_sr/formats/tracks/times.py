"""Dates and times as people write them, turned into UTC."""

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from gravity_sr.formats.text import ABSENT, NUMBER, Fields, matches

TIME = "datetime64[ms]"
DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}.*|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}.*|\d{8}T\d.*"
CLOCK = r"\d{1,2}:\d\d.*"
_PARTS = (
    r"(?i)^(?P<date>.*?)[T\s,]*(?:(?P<hour>\d{1,2}):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d(?:[.,]\d+)?))?\s*(?P<half>[ap])?(?:\.?m\.?)?\s*(?:Z|UTC|GMT)?"
    r"\s*(?:(?P<zone>[-+]\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)


def no_times(count: int) -> np.ndarray:
    """Return the times of a track that has none."""
    return np.full(count, "NaT", TIME)


def after(start: np.ndarray | np.datetime64, seconds: np.ndarray) -> np.ndarray:
    """Return the times that many seconds after the start; NaT for NaN."""
    seconds = np.where(np.abs(seconds) < 1e11, seconds, np.nan)
    return (start + np.rint(seconds * 1000).astype("timedelta64[ms]")).astype(TIME)


def calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """Return midnight of each day; NaT where the numbers make no date."""
    valid = (np.abs(year - 2000) < 200) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    return after(months.astype(TIME), np.where(valid, (day - 1) * 86400.0, np.nan))


def packed_dates(number: np.ndarray) -> np.ndarray:
    """Return midnight of days written YYYYMMDD."""
    return calendar(number // 10000, number // 100 % 100, number % 100)


def read_times(fields: Fields, columns: list[int], date_order: str | None) -> np.ndarray:
    """Return the times in one column, or in a date column and a clock column.

    Numbers that count from an unknown origin, and clocks without a date, give NaT.
    """
    parts = [fields.column(index) for index in columns]
    parts = [pc.if_else(matches(part, ABSENT), "", part) for part in parts]
    if matches(parts[-1], NUMBER).sum() >= matches(parts[-1], ".+").sum() / 2:
        last = fields.parse(parts[-1], "time")
        if len(parts) == 1 or np.fmax.reduce(last) > 1e8:
            return _counted(last)
        return after(read_times(fields, columns[:1], date_order), _packed_clock(last))
    if len(parts) == 2 and matches(parts[1], DATE).any():
        parts = parts[1:]
    text = pc.utf8_trim_whitespace(
        pc.binary_join_element_wise(*parts, pa.scalar(" ", parts[0].type))
    )
    if matches(text, r"|\d{4}-\d\d-\d\d.*|\d{8}T.*").all():
        for kind in (pa.timestamp("ms"), pa.timestamp("ms", "UTC")):
            try:
                return pc.cast(text, kind).to_numpy(zero_copy_only=False).astype(TIME)
            except pa.ArrowInvalid:
                continue
    return _spelled(fields, text, date_order)


def _counted(number: np.ndarray) -> np.ndarray:
    """Return times for Unix seconds or milliseconds, YYYYMMDD[hhmmss], or spreadsheet days."""
    known = number[np.isfinite(number)]
    middle = np.median(known) if known.size else 0
    if 1.9e13 < middle < 2.2e13:
        return after(packed_dates(number // 1e6), _packed_clock(number % 1e6, with_seconds=True))
    if 1.9e7 < middle < 2.2e7 and not np.isnat(packed_dates(known)).any():
        return packed_dates(number)
    if 1e8 < abs(middle) < 4e9 or 3e11 < middle < 4e12:
        return after(np.datetime64("1970-01-01"), number / (1000 if middle > 4e9 else 1))
    if 15_000 < middle < 60_000 and known.size > 1 and 0 < np.median(np.abs(np.diff(known))) < 0.05:
        return after(np.datetime64("1899-12-30"), np.round(number * 86400, 1))
    return no_times(len(number))


def _packed_clock(number: np.ndarray, with_seconds: bool = False) -> np.ndarray:
    """Return seconds since midnight for hhmm.m or hhmmss; NaN if the numbers are neither."""
    if with_seconds or np.fmax.reduce(number) > 2400:
        hour, minute, second = number // 10000, number // 100 % 100, number % 100
    else:
        hour, minute, second = number // 100, number % 100, 0 * number
    if (hour > 24).any() or (minute >= 60).any() or (second > 60).any():
        return np.full(len(number), np.nan)
    return hour * 3600 + minute * 60 + second


def _spelled(fields: Fields, text: pa.Array, date_order: str | None) -> np.ndarray:
    """Parse each distinct date once, and the clocks as arrays."""
    text = pc.replace_substring_regex(text, r"^(\d{8})T(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    parts = pc.extract_regex(text, _PARTS)
    hour, minute, second, zone, zone_minute = (
        np.nan_to_num(fields.parse(parts.field(name), "time"))
        for name in ("hour", "minute", "second", "zone", "zone_minute")
    )
    fields.refuse_value(text, (hour > 24) | (minute > 59) | (second > 61), "time", "is not a time")
    hour = np.where(matches(parts.field("half"), "[aApP]"), hour % 12, hour)
    hour += 12 * matches(parts.field("half"), "[pP]")
    offset = zone * 60 + np.copysign(zone_minute, zone)
    codes, days = pd.factorize(parts.field("date").to_pandas())
    order = date_order or _date_order(fields, text, list(days))
    midnights = np.array([_day(day, order) for day in days], TIME)[codes]
    unread = np.isnat(midnights) & ~matches(parts.field("date"), "")
    fields.refuse_value(text, unread, "time", "is not a date; ISO 8601 is safest")
    return after(midnights, hour * 3600 + (minute - offset) * 60 + second)


def _date_order(fields: Fields, text: pa.Array, days: list[str]) -> str:
    """Return the one order of day and month that the dates allow."""
    found = (re.fullmatch(r"(\d\d?)[-/. ](\d\d?)[-/. ](\d+)", day) for day in days)
    triples = [(int(day[1]), int(day[2])) for day in found if day]
    if any(first > 31 for first, _ in triples):
        return "ymd"
    if any(second > 12 for _, second in triples):
        return "mdy"
    if any(first > 12 for first, _ in triples) or all(a == b for a, b in triples):
        return "dmy"
    fields.refuse_value(
        text,
        matches(text, r"\d\d?[-/. ]\d\d?[-/. ].*"),
        "date",
        "could have the day or the month first; set `date_order` to dmy or mdy in the recipe",
    )
    return "dmy"


def _day(text: str, order: str) -> date | None:
    """Return the date that the text spells, if any. Two-digit years run from 1939, as in GMT."""
    try:
        if re.fullmatch(r"[1-5]\d{4}", text):
            return date(1899, 12, 30) + timedelta(int(text))  # A spreadsheet's day number.
        if numbers := re.fullmatch(r"(\d+)[-/. ](\d\d?)[-/. ](\d+)", text):
            order = "ymd" if len(numbers[1]) == 4 else order
            year, month, day = (int(numbers[order.index(part) + 1]) for part in "ymd")
        elif re.fullmatch(r"\d{8}|(?=.*[A-Za-z]{3})\D*\d+\D+\d+", text):
            year, month, day = parser.parse(text, yearfirst=order == "ymd").timetuple()[:3]
            year = year if str(year) in text else year % 100
        else:
            return None
        return date(year + (0 if year > 99 else 1900 if year >= 39 else 2000), month, day)
    except (ValueError, OverflowError):
        return None
