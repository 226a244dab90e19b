"""Deciding which column of a table holds what."""

import re
from dataclasses import dataclass

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.dialects import GMT_LISTING, GMT_TABLE, PANGAEA
from gravity_sr.formats.tables.names import find_column, matching, may_hold_gravity
from gravity_sr.formats.tables.remarks import names_latitude_first
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import ABSENT, NUMBER, Fields, matches
from gravity_sr.formats.tables.words import bare
from gravity_sr.formats.tracks.positions import LETTERS, Angle, find_angle
from gravity_sr.formats.tracks.time_columns import When, find_when, has_clock
from gravity_sr.formats.tracks.times import CLOCK, DATE

R2R_WIDTH = 14
_SAMPLE = 2000
_CRUISE_NAMES = {GMT_LISTING: "id", GMT_TABLE: "id", PANGAEA: "event"}


@dataclass(frozen=True)
class Columns:
    """Column numbers from 0, and the format if their order shows it."""

    lon: Angle
    lat: Angle
    gravity: int
    when: When
    cruise: int | None = None
    quality: tuple[int, ...] = ()
    invalid: int | None = None
    format: str = ""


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
        place = Angle("lon", 2, True), Angle("lat", 3, True)
        return Columns(*place, 8, When(0), invalid=5, format="R2R processed gravity")
    found = _by_name(sheet, given) if sheet.names else _by_order(sheet, given, kinds, sample)
    lon, lat = (find_angle(sheet, sample, r, found[r], r in given) for r in ("lon", "lat"))
    taken = lon.columns | lat.columns
    when = find_when(
        sheet, kinds, taken | set(found.values()) - {given.get("time")}, given.get("time")
    )
    gravity = found["gravity"] if "gravity" in found else _lone_value(sheet, taken | when.columns)
    if len({lon.degrees, lat.degrees, gravity}) < 3:
        raise GravityError(f"{sheet.source}: lon, lat and gravity must be three different columns")
    cruise, invalid = (find_column(sheet.source, sheet.names, r) for r in ("cruise", "invalid"))
    names = [bare(name) for name in sheet.names]
    if cruise is None and (name := _CRUISE_NAMES.get(sheet.format)) in names:
        cruise = names.index(name)
    return Columns(
        lon, lat, gravity, when, cruise, tuple(matching(sheet.names, "quality")), invalid
    )


def is_cleaned(sheet: Sheet) -> bool:
    """Recognise the table of cleaned readings that this program gives."""
    return {"raw", "levelled", "flag"} <= set(sheet.names)


def _locate(sheet: Sheet, width: int, role: str, column: int | str) -> int:
    folded = [name.casefold() for name in sheet.names]
    plain = [bare(name) for name in sheet.names]
    if isinstance(column, str):
        for names, name in ((folded, column.casefold()), (plain, bare(column))):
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
    angle = (
        r"[NSEW]\s?[\d.,:]+|[\d.,: ]+[NSEW]|.*[°º˚].*|([-+]\d+|\d{3}|2[5-9]|[3-9]\d):\d\d[\d:.]*"
    )
    angle += r"|-?\d+\.\d\d\.\d\d\.\d+"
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


def _by_name(sheet: Sheet, given: dict[str, int]) -> dict[str, int]:
    """Return the columns of the position and, if one is named like it, of gravity."""
    placed = [role in given or bool(matching(sheet.names, role)) for role in ("lon", "lat")]
    if not all(placed):
        meant = any(placed) or given or re.search("(?i)faa|free", " ".join(sheet.names))
        raise (GravityError if meant else NoGravityError)(
            f"{sheet.source}: cannot tell the longitude and latitude among the columns "
            f"{_listed(sheet)}; name them with `lon` and `lat` in the recipe"
        )
    if "gravity" not in given and not may_hold_gravity(sheet.names):
        raise _no_gravity(sheet)
    found = {
        role: given[role] if role in given else find_column(sheet.source, sheet.names, role)
        for role in ("lon", "lat", "gravity")
    }
    return {role: index for role, index in found.items() if index is not None}


def _lone_value(sheet: Sheet, taken: set[int]) -> int:
    """Return the only other column, if it is called z or value."""
    others = [index for index, name in enumerate(sheet.names) if name and index not in taken]
    if [bare(sheet.names[index]) for index in others] in (["z"], ["value"]):
        return others[0]
    raise _no_gravity(sheet)


def _no_gravity(sheet: Sheet) -> GravityError:
    if is_cleaned(sheet):
        return GravityError(
            f"{sheet.source}: these are cleaned readings, in which 'raw' and 'levelled' could each "
            "be gravity; choose one with `gravity`"
        )
    return NoGravityError(
        f"{sheet.source}: no gravity: none of the columns {_listed(sheet)} is named like a "
        "free-air anomaly; if one is, name it with `gravity` in the recipe"
    )


def _by_order(
    sheet: Sheet, given: dict[str, int], kinds: list[str], sample: Fields
) -> dict[str, int]:
    """Take the columns of numbers as lon, lat and gravity, unless letters show another order."""
    numbers = [i for i, kind in enumerate(kinds) if kind == "number"]
    # 12:30:00 is a clock, unless it follows no date and two such angles are needed.
    days = [i for i, k in enumerate(kinds) if k == "date" and not has_clock(sample, i)]
    clocks = [i for i, kind in enumerate(kinds) if kind == "clock" and i - 1 not in days]
    colons = [i for i in numbers + clocks if matches(sample.column(i), ".*:.*").any()]
    if len(numbers) < 3 and len(colons) == 2:
        numbers = sorted(numbers + clocks)
    given = dict(given)
    for role, letters in LETTERS.items():
        own = [
            i
            for i in numbers
            if matches(sample.column(i), rf"{letters}\s?\d.*|.*[^a-zA-Z]{letters}").any()
        ]
        lead = matches(sample.column(0), "[NSEW]").all()
        beside = [
            i
            for i in numbers
            if matches(sample.column(max(i + (-1 if lead else 1), 0)), letters).all()
        ]
        if role not in given and len(own or beside) == 1:
            given[role] = (own or beside)[0]
    if not {"lon", "lat"} & set(given) and (remark := names_latitude_first(sheet)):
        raise sheet.fields.lines.error(
            0,
            f"{remark[:80]!r} puts the latitude first, but does not fit the columns; give `lon`, "
            "`lat` and `gravity` as column numbers in the recipe",
        )
    free = [index for index in numbers if index not in given.values()]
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
    return dict(zip(wanted, free, strict=False)) | given
