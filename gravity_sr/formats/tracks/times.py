"""Dates and times as people write them, turned into UTC."""

import re
from datetime import date, datetime, timedelta

import netCDF4
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from gravity_sr.formats.tables.text import ABSENT, NUMBER, Fields, matches

TIME = "datetime64[ms]"
DATE = r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}.*|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}.*|\d{8}T\d.*"
DATE += r"|\d{4}[-+/:]\d{3}([T:\s].*)?"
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


def full_year(year: np.ndarray) -> np.ndarray:
    """Return years with their century. Those of two digits run from 1939, as in GMT."""
    return year + np.where(year > 99, 0, np.where(year >= 39, 1900, 2000))


def packed_dates(number: np.ndarray) -> np.ndarray:
    """Return midnight of days written YYYYMMDD."""
    return calendar(number // 10000, number // 100 % 100, number % 100)


def read_times(
    fields: Fields, index: int, date_order: str | None, label: str = "", dated: bool = False
) -> np.ndarray:
    """Return the dates or the times in one column, which has that name and units.

    Numbers that count from an unknown origin, and clocks without a date, give NaT. In a table that
    is `dated` by another column, small numbers are a time of day and give NaT too.
    """
    text = fields.column(index)
    text = pc.if_else(matches(text, ABSENT), "", text)
    if matches(text, NUMBER).sum() >= matches(text, ".+").sum() / 2:
        number = fields.parse(text, "time")
        if (times := counted_since(number, label)) is not None:
            return times
        return no_times(len(text)) if dated and np.fmax.reduce(number) < 1e8 else _counted(number)
    if dated and not matches(text, DATE).any():
        return no_times(len(text))
    if not date_order and (said := re.search(r"(?i)\b(d+|m+|y+)\W?(d+|m+)\W?(d+|y+)\b", label)):
        date_order = "".join(part[0] for part in said.groups()).lower()
        date_order = date_order if date_order in ("dmy", "mdy", "ymd") else None
    if matches(text, r"|\d{4}-\d\d-\d\d.*|\d{8}T.*").all():
        for kind in (pa.timestamp("ms"), pa.timestamp("ms", "UTC")):
            try:
                return pc.cast(text, kind).to_numpy(zero_copy_only=False).astype(TIME)
            except pa.ArrowInvalid:
                continue
    return spelled_times(fields, text, date_order)


def counted_since(number: np.ndarray, units: str) -> np.ndarray | None:
    """Return times for units such as "days since 1970-01-01" or "MJD"; None for any others."""
    units = re.sub(r"(?i).*\bmjd\b.*", "days since 1858-11-17", units)
    if not (found := re.search(r"(?i)([a-z]+) since (\d[^)\]]*)", units)):
        return None
    try:  # MGD77+ ends its units with a bare zone of 0.
        units = re.sub(r" 0$", "", found[0].strip())
        origin, tick = np.asarray(netCDF4.num2date([0, 1], units, only_use_cftime_datetimes=False))
        return after(np.datetime64(origin, "ms"), number * (tick - origin).total_seconds())
    except (ValueError, TypeError):
        return no_times(len(number))


def _counted(number: np.ndarray) -> np.ndarray:
    """Read Unix time, YYYYMMDD[hhmmss], YYYYDDD, decimal years or a spreadsheet's days."""
    known = number[np.isfinite(number)]
    middle = np.median(known) if known.size else 0
    if 1.9e13 < middle < 2.2e13:
        return after(packed_dates(number // 1e6), packed_clock(number % 1e6, with_seconds=True))
    if 1.9e7 < middle < 2.2e7 and not np.isnat(packed_dates(known)).any():
        return packed_dates(number)
    if 1.9e6 < middle < 2.2e6 and (np.abs(known % 1000 - 184) <= 183).all():
        return after(calendar(number // 1000, np.ones(1), np.ones(1)), (number % 1000 - 1) * 86400)
    if 1900 < middle < 2200 and known.size > 1 and 0 < np.median(np.abs(np.diff(known))) < 1e-4:
        first, last = (calendar(number // 1 + n, np.ones(1), np.ones(1)) for n in (0, 1))
        return after(first, np.rint(number % 1 * ((last - first) / np.timedelta64(1, "s"))))
    if 1e8 < abs(middle) < 4e9 or 3e11 < middle < 4e12:
        return after(np.datetime64("1970-01-01"), number / (1000 if middle > 4e9 else 1))
    if 15_000 < middle < 60_000 and known.size > 1 and np.median(np.abs(np.diff(known))) < 0.05:
        return after(np.datetime64("1899-12-30"), np.round(number * 86400, 1))
    return no_times(len(number))


def packed_clock(number: np.ndarray, with_seconds: bool) -> np.ndarray:
    """Return seconds since midnight for hhmm.m or hhmmss; all NaN if some are no such time."""
    if with_seconds:
        hour, minute, second = number // 10000, number // 100 % 100, number % 100
    else:
        hour, minute, second = number // 100, number % 100, 0 * number
    if (hour > 24).any() or (minute >= 60).any() or (second > 60).any():
        return np.full(len(number), np.nan)
    return hour * 3600 + minute * 60 + second


def spelled_times(fields: Fields, text: pa.Array, date_order: str | None) -> np.ndarray:
    """Parse each distinct date once, and the clocks as arrays."""
    text = pc.replace_substring_regex(text, r"^(\d{8})T(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    text = pc.replace_substring_regex(text, r"^(\d{4})[-+/:](\d{3})([T:\s]|$)", r"\1-\2 ")
    parts = pc.extract_regex(pc.utf8_rtrim_whitespace(text), _PARTS)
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
    """Return the date that the text spells, if any."""
    try:
        if re.fullmatch(r"[1-5]\d{4}", text):
            return date(1899, 12, 30) + timedelta(int(text))  # A spreadsheet's day number.
        if re.fullmatch(r"\d{4}-\d{3}", text):
            return datetime.strptime(text, "%Y-%j").date()
        if numbers := re.fullmatch(r"(\d+)[-/. ](\d\d?)[-/. ](\d+)", text):
            order = "ymd" if len(numbers[1]) == 4 else order
            year, month, day = (int(numbers[order.index(part) + 1]) for part in "ymd")
        elif re.fullmatch(r"\d{8}|(?=.*[A-Za-z]{3})\D*\d+\D+\d+", text):
            year, month, day = parser.parse(text, yearfirst=order == "ymd").timetuple()[:3]
            year = year if str(year) in text else year % 100
        else:
            return None
        return date(int(full_year(np.array(year))), month, day)
    except (ValueError, OverflowError):
        return None
