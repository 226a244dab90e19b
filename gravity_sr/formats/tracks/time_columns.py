"""Finding the columns of a table that give the time, and their zone."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.dialects import GMT_LISTING, GMT_TABLE
from gravity_sr.formats.tables.names import ZONES, find_column
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import Fields, matches
from gravity_sr.formats.tables.words import BRACKETS, bare, words
from gravity_sr.formats.tracks.clocks import clock_seconds
from gravity_sr.formats.tracks.times import after, calendar, full_year, read_times

_CALENDAR = {
    "year": "year|yyyy|yr|yy",
    "month": "month|mon|mo",
    "day": "day|dd|dy|dom",
    "day of year": "doy|ddd|jday|jd|yday|yearday|julianday|julday|julian|dayof(the)?year",
    "hour": "hours?|hh|hrs?|h",
    "minute": "min(ute)?s?|mi|mn|dmin|decminute",
    "second": "sec(ond)?s?|ss",
}
_FORMAT_WORDS = (
    r"[\dymdhjstzf]+|iso\d*|ut|zulu|unix|posix|epoch|gps|mjd|julian|excel|serial|date|(date)?time"
    r"|(year|mon|month|day|hour|hr|min|minute|(milli)?sec|(milli)?second)s?|doy|decimal|dec|fraction"
    r"|since|from|past|after|of|in|the|midnight|start|am|pm|string|text|none|unitless|na|n|a"
)
_AHEAD = r"(utc|gmt) ?[-+] ?0?[1-9]"
_LOCAL = rf"(?i)times? (are|is|in)\b[^.;]*(local|{_AHEAD})|time ?zone\W+{_AHEAD}"
_OFFSET = r"(?P<sign>[-+−]?)(?P<hours>\d\d?(?:\.\d+)?)(?::?(?P<minutes>\d\d))?"


@dataclass(frozen=True)
class When:
    """Column numbers from 0: a date or a whole time, a clock, the parts of a calendar, a zone."""

    date: int | None = None
    clock: int | None = None
    parts: dict[str, int] = field(default_factory=dict)
    zone: int | None = None

    @property
    def columns(self) -> set[int]:
        """All of them but the zone."""
        return {i for i in (self.date, self.clock, *self.parts.values()) if i is not None}


def find_when(sheet: Sheet, kinds: list[str], taken: set[int], given: int | None) -> When:
    """Return the time's columns: by the recipe's word, by name, or else by their look."""
    names = ["" if index in taken else name for index, name in enumerate(sheet.names)]
    kinds = ["" if index in taken else kind for index, kind in enumerate(kinds)] + [""] * len(names)
    date, clock, zone = (find_column(sheet.source, names, r) for r in ("date", "time", "zone"))
    clock = clock if given is None else given
    if given is not None and kinds[given : given + 2] == ["date", "clock"]:
        return When(given, given + 1, zone=zone)
    if clock is not None and kinds[clock : clock + 1] == ["date"]:
        return When(clock, zone=zone)
    parts = _calendar_parts(names, kinds)
    if given is None and "hour" in parts and "minute" in parts:
        clock = None
    else:
        clock = parts.get("hour") if clock is None else clock
        parts = {key: i for key, i in parts.items() if key not in ("hour", "minute", "second")}
    if date is None and "date" in kinds and (given is None or kinds[given:][:1] == ["clock"]):
        date = kinds.index("date")
    if date is not None or not {"year", "day of year"} <= set(parts):
        whole = date is None and {"year", "month", "day"} <= set(parts)
        parts = {k: i for k, i in parts.items() if whole or k in ("hour", "minute", "second")}
    dated = date is not None or "year" in parts
    if clock is None and dated and "hour" not in parts and "clock" in kinds:
        clock = kinds.index("clock")
    when = When(None if date == clock else date, clock, parts, zone)
    strays = [n for n in names if "time" in words(n) and not re.search("(?i)travel|way|zone", n)]
    if (
        dated
        and clock is None
        and "hour" not in parts
        and strays
        and not has_clock(sheet.fields, date)
    ):
        raise GravityError(
            f"{sheet.source}: {strays[0]!r} may be the time of day; if it is, or another column "
            "is, name it with `time` in the recipe"
        )
    return when


def _calendar_parts(names: list[str], kinds: list[str]) -> dict[str, int]:
    parts: dict[str, int] = {}
    for index, name in enumerate(names):
        text = re.sub("^(utc|gmt)|(utc|gmt)$", "", bare(name))
        if text in ("mm", "m"):
            text = "minute" if parts.get("hour") == index - 1 else "month"
        for part, pattern in _CALENDAR.items():
            if re.fullmatch(pattern, text) and kinds[index] == "number":
                parts.setdefault(part, index)
    if "day" in parts and "month" not in parts:
        parts.setdefault("day of year", parts.pop("day"))
    return parts


def has_clock(fields: Fields, date: int | None) -> bool:
    """Tell whether a column of dates also has the time of day."""
    return date is not None and bool(matches(fields.column(date)[:50], r".*\d:\d.*").any())


def read_when(sheet: Sheet, when: When, layout: TableLayout, km: np.ndarray) -> np.ndarray | None:
    """Return UTC, or None for a table without times. `km` is from each row to the next."""
    fields, count = sheet.fields, len(sheet.fields)
    number = {part: fields.numbers(index, part) for part, index in when.parts.items()}
    if "year" in number:
        year, one = full_year(number["year"]), np.ones(count)
        if "month" in number and "day" in number:
            day = calendar(year, number["month"], number["day"])
        else:
            day = after(calendar(year, one, one), (number["day of year"] - 1) * 86400)
        timed = bool((number.get("day of year", one) % 1 > 0).any())
    elif when.date is not None:
        day = read_times(fields, when.date, layout.date_order, sheet.label(when.date))
        timed = bool((day > day.astype("datetime64[D]")).any())
    elif when.clock is not None:
        day, timed = (
            read_times(fields, when.clock, layout.date_order, sheet.label(when.clock)),
            True,
        )
    else:
        return None
    if not timed and "hour" in number:
        seconds = number["hour"] * 3600 + number["minute"] * 60 + number.get("second", 0)
        day = after(day, seconds)
    elif not timed and when.clock is not None:
        label = sheet.label(when.clock)
        whole = read_times(fields, when.clock, layout.date_order, label, dated=True)
        unstamped = np.isnat(whole).all()
        day = after(day, clock_seconds(fields, when.clock, label, km)) if unstamped else whole
    return after(day, -3600 * _zone_hours(sheet, when, layout) * np.ones(count))


def _zone_hours(sheet: Sheet, when: When, layout: TableLayout) -> np.ndarray | float:
    """Return how far the table's clock is ahead of UTC."""
    fields, columns = sheet.fields, sorted(when.columns)
    if sheet.format == GMT_TABLE and when.zone is not None:
        zone = np.nan_to_num(fields.numbers(when.zone, "TZ"))
        return -np.where(np.abs(zone) <= 24, zone, 0)
    zoned = r".*:\d\d([.,]\d+)?\s*(Z|UTC|GMT|(UTC|GMT)?[-+]\d\d?:?(\d\d)?)"
    if sheet.format == GMT_LISTING or any(
        matches(fields.column(i)[:50], zoned).any() for i in columns
    ):
        return 0
    label = " ".join(sheet.label(index) for index in columns)
    if offset := re.search(rf"(?i)(?:utc|gmt)\s*(?=[-+−]){_OFFSET}", label.replace("− ", "−")):
        return _hours(offset)
    if {"utc", "gmt"} & set(words(label)):
        return 0
    doubt = next((word for word in words(label) if re.fullmatch(ZONES, word)), "")
    asides = words(" ".join(re.findall(BRACKETS, label)))
    doubt = doubt or next((word for word in asides if not re.fullmatch(_FORMAT_WORDS, word)), "")
    doubt = doubt or next(
        (remark[:80] for remark in sheet.remarks if re.search(_LOCAL, remark)), ""
    )
    cause = f"{doubt!r} leaves it open how far {label!r} is from UTC"
    if when.zone is not None:
        coded = fields.column(when.zone).dictionary_encode()
        values = pc.replace_substring_regex(coded.dictionary, r"(?i)^(utc|gmt|z)\s*$|^$", "0")
        found = [re.fullmatch(rf"(?i)(utc|gmt)?\s*{_OFFSET}", text) for text in values.to_pylist()]
        # MGD77 adds its zone to get UTC and ISO 8601 subtracts it, so a bare number is ambiguous.
        named = "offset" in bare(sheet.names[when.zone])
        if all(m and (named or m[1] or m["minutes"] or not _hours(m)) for m in found):
            return np.array([_hours(m) for m in found if m])[np.asarray(coded.indices)]
        doubt = cause = f"it is unclear how {sheet.names[when.zone]!r} turns its times into UTC"
    if doubt and layout.time is None:
        raise GravityError(
            f"{sheet.source}: {cause}; name the time as in 'time (UTC+10)', or take it as UTC by "
            "naming it with `time` in the recipe"
        )
    return 0


def _hours(offset: re.Match[str]) -> float:
    size = float(offset["hours"]) + int(offset["minutes"] or 0) / 60
    return size if offset["sign"] in ("", "+") else -size
