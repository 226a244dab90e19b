"""Deciding which column of a table holds what."""

import re
from dataclasses import dataclass

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.names import find_column, matching, split_units
from gravity_sr.formats.sheet import Sheet
from gravity_sr.formats.text import ABSENT, NUMBER, Fields, matches
from gravity_sr.formats.tracks.times import CLOCK, DATE

R2R_WIDTH = 14
_SAMPLE = 2000


@dataclass(frozen=True)
class Columns:
    """Column numbers from 0. `time` is empty, one column, or a date column and a clock column."""

    lon: int
    lat: int
    gravity: int
    time: list[int]
    cruise: int | None = None
    quality: tuple[int, ...] = ()
    invalid: int | None = None
    format: str = "table"


def choose_columns(sheet: Sheet, width: int, layout: TableLayout) -> Columns:
    """Take the recipe's word, then the file's names, then the order lon, lat, gravity."""
    given = {
        role: _locate(sheet, width, role, column)
        for role in ("lon", "lat", "gravity", "time")
        if (column := getattr(layout, role)) is not None
    }
    sample = sheet.fields.sample(_SAMPLE)
    kinds = [_kind(sample, index) for index in range(min(width, 200))]
    if width == R2R_WIDTH and not given and _is_r2r(sheet, kinds):
        return Columns(2, 3, 8, [0], invalid=5, format="R2R processed gravity")
    time = _time_columns(sheet, kinds, given.get("time"))
    found = _by_name(sheet, given, time) if sheet.names else _by_order(sheet, given, kinds)
    if len(set(found)) < 3:
        raise GravityError(f"{sheet.source}: lon, lat and gravity must be three different columns")
    cruise, invalid = (find_column(sheet.source, sheet.names, r) for r in ("cruise", "invalid"))
    return Columns(*found, time, cruise, tuple(matching(sheet.names, "quality")), invalid)


def is_cleaned(sheet: Sheet) -> bool:
    """Recognise the table of cleaned readings that this program gives."""
    return {"raw", "levelled", "flag"} <= set(sheet.names)


def _locate(sheet: Sheet, width: int, role: str, column: int | str) -> int:
    folded = [name.casefold() for name in sheet.names]
    bare = [split_units(name)[0] for name in sheet.names]
    if isinstance(column, str):
        for names, name in ((folded, column.casefold()), (bare, split_units(column)[0])):
            if name and names.count(name) == 1:
                return names.index(name)
    if str(column).isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    has = f"the columns {_listed(sheet)}" if sheet.names else f"{width} columns without names"
    raise GravityError(f"{sheet.source}: `{role}: {column}` picks no single column; it has {has}")


def _listed(sheet: Sheet) -> str:
    return ", ".join(repr(name[:30]) for name in sheet.names[:40])


def _kind(sample: Fields, index: int) -> str:
    """Return what most of a column's values are: number, date, clock, text, or empty."""
    column = sample.column(index)
    present = ~matches(column, ABSENT)
    if not present.any():
        return "empty" if matches(column, "").all() else "number"
    angle = r"[NSEW]\s?[\d.,]+|[\d.,]+\s?[NSEW]|.*[°º].*"
    for kind, pattern in (("number", f"{NUMBER}|{angle}"), ("date", DATE), ("clock", CLOCK)):
        if matches(column, pattern)[present].mean() >= 0.5:
            return kind
    return "text"


def _is_r2r(sheet: Sheet, kinds: list[str]) -> bool:
    """Recognise R2R's order: an ISO time, the same time in Unix seconds, then twelve numbers."""
    if kinds[:2] != ["date", "number"] or matching(sheet.names, "gravity") not in ([], [8]):
        return False
    if matching(sheet.names, "lon") not in ([], [2]):
        return False
    unix, flag = (sheet.fields.sample(1).column(index)[0].as_py() for index in (1, 5))
    return bool(re.fullmatch(r"\d{9,10}(\.\d*)?", unix) and re.fullmatch(r"0?\d", flag))


def _time_columns(sheet: Sheet, kinds: list[str], given: int | None) -> list[int]:
    """Return the date and the clock column, whichever exist: by name, or else by their look."""
    date, clock = (find_column(sheet.source, sheet.names, role) for role in ("date", "time"))
    clock = clock if given is None else given
    if given is not None and kinds[given : given + 2] == ["date", "clock"]:
        return [given, given + 1]
    if clock is not None and kinds[clock : clock + 1] == ["date"]:
        return [clock]
    if date is None and "date" in kinds and (given is None or kinds[given:][:1] == ["clock"]):
        date = kinds.index("date")
    if clock is None and date is not None and "clock" in kinds:
        clock = kinds.index("clock")
    return list(dict.fromkeys(index for index in (date, clock) if index is not None))


def _by_name(sheet: Sheet, given: dict[str, int], time: list[int]) -> tuple[int, int, int]:
    lon, lat, gravity = (
        given[role] if role in given else find_column(sheet.source, sheet.names, role)
        for role in ("lon", "lat", "gravity")
    )
    if lon is None or lat is None:
        raise GravityError(
            f"{sheet.source}: cannot tell the longitude and latitude among the columns "
            f"{_listed(sheet)}; name them with `lon` and `lat` in the recipe"
        )
    others = [i for i, name in enumerate(sheet.names) if name and i not in (lon, lat, *time)]
    if gravity is None and [split_units(sheet.names[i])[0] for i in others] in (["z"], ["value"]):
        gravity = others[0]
    if gravity is None and is_cleaned(sheet):
        raise GravityError(
            f"{sheet.source}: these are cleaned readings, in which 'raw' and 'levelled' could each "
            "be gravity; choose one with `gravity`"
        )
    if gravity is None:
        raise NoGravityError(
            f"{sheet.source}: no gravity: none of the columns {_listed(sheet)} is named like a "
            "free-air anomaly; if one is, name it with `gravity` in the recipe"
        )
    return lon, lat, gravity


def _by_order(sheet: Sheet, given: dict[str, int], kinds: list[str]) -> tuple[int, int, int]:
    free = [i for i, kind in enumerate(kinds) if kind == "number" and i not in given.values()]
    wanted = [role for role in ("lon", "lat", "gravity") if role not in given]
    if len(free) < len(wanted):
        kind = NoGravityError if len(free) == len(wanted) - 1 else GravityError
        lines = sheet.fields.lines
        raise kind(
            f"{sheet.source}, {lines.noun} {lines.numbers[0]}: no gravity: "
            "it needs columns of longitude, latitude and free-air anomaly"
        )
    if "gravity" in wanted and len(free) > len(wanted):
        raise sheet.fields.lines.error(
            0,
            f"{len(free)} columns of numbers and no names, so it is unclear which is gravity; "
            "give `lon`, `lat` and `gravity` as column numbers in the recipe, or add a name row",
        )
    found = dict(zip(wanted, free, strict=False)) | given
    return found["lon"], found["lat"], found["gravity"]
