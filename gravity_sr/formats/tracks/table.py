"""Tables of readings: xyz, CSV, spreadsheet exports and R2R's processed gravity."""

import re

import numpy as np
import pyarrow.compute as pc

from gravity_sr.formats.base import NoGravityError, is_fill
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.names import split_units
from gravity_sr.formats.sheet import Sheet
from gravity_sr.formats.text import Fields, matches
from gravity_sr.formats.tracks.columns import Columns, choose_columns, is_cleaned
from gravity_sr.formats.tracks.cruise import Records
from gravity_sr.formats.tracks.times import after, calendar, read_times
from gravity_sr.formats.units import declared_scale, mgal_per_unit

_DECIMAL = r"\d+(?:[.,]\d+)?"
_ANGLE = (
    rf"(?i)^[NSEW]?\s*[-+−]?(?P<degrees>{_DECIMAL})[\s°º\x{{fffd}}:]*"
    rf"(?:(?P<minutes>{_DECIMAL})[\s'′:]*)?(?:(?P<seconds>{_DECIMAL})[\s\"″']*)?[NSEW]?$"
)
_CALENDAR = ("year|yyyy|yr", "month|mon|mo", "day|dd|dy", "hour|hh|hr", "min(ute)?", "sec(ond)?|ss")


def read_table(sheet: Sheet, layout: TableLayout) -> tuple[Records, str, tuple[str, ...]]:
    """Return the table's records, the name of its format, and notes on how it was read."""
    fields = sheet.fields
    columns = choose_columns(sheet, _checked_width(sheet), layout)
    lon, lat = positions(fields, columns.lon, columns.lat)
    lon, lat = lon * _sense(sheet, columns.lon), lat * _sense(sheet, columns.lat)
    scale = layout.scale or _scale(sheet, columns.gravity)
    faa, notes = anomalies(fields, columns.gravity, scale, layout.missing)
    time = _times(sheet, columns, layout)
    if columns.time and time is not None and np.isnat(time).all():
        notes += ("its times have no date or known origin, and are not used",)
    suspect = np.zeros(len(fields), bool)
    for index in columns.quality:
        suspect |= doubted(fields, index)
    if columns.invalid is not None:
        suspect |= fields.numbers(columns.invalid, "data-not-valid flag") > 0
    if is_cleaned(sheet):  # Raw values are cleaned afresh; levelled ones keep every verdict.
        flags = fields.column(sheet.names.index("flag"))
        raw = sheet.names[columns.gravity] == "raw"
        suspect |= matches(flags, "1|quality") if raw else ~matches(flags, "0|ok")
    survey = None
    if columns.cruise is not None:
        survey = fields.column(columns.cruise).dictionary_encode().to_pandas().array
    return Records(lon, lat, faa, time, suspect, survey), columns.format, (*sheet.notes, *notes)


def _checked_width(sheet: Sheet) -> int:
    """Return the number of columns, refusing a row that has more or fewer."""
    fields = sheet.fields
    usual = int(np.bincount(fields.counts).argmax())
    named = max((index + 1 for index, name in enumerate(sheet.names) if name), default=0)
    width = max(named, min(len(sheet.names), usual)) or usual
    while width > max(named, 3) and matches(fields.column(width - 1), "").all():
        width -= 1
    bad = fields.counts < width
    for index in range(width, min(int(fields.counts.max()), width + 30)):
        bad |= ~matches(fields.column(index), "|#.*") & ~matches(fields.column(width), "#.*")
    fields.lines.refuse(bad, f"the table has {width} columns but this row does not")
    return width


def positions(fields: Fields, lon_column: int, lat_column: int) -> tuple[np.ndarray, np.ndarray]:
    """Return longitudes and latitudes in degrees; NaN where a fix is missing."""
    lon, lat = _degrees(fields, lon_column, "longitude"), _degrees(fields, lat_column, "latitude")
    # A receiver without a fix writes 0, 0.
    origin = (lon == 0) & (lat == 0)
    if origin.any() and not (np.hypot((lon + 180) % 360 - 180, lat)[~origin] < 2).any():
        lon[origin] = np.nan
    filled = is_fill(lat)
    if filled.sum() >= np.count_nonzero(np.abs(lat) > 90):
        lat[filled] = np.nan
    lon[is_fill(lon) & (np.abs(lon) > 360)] = np.nan
    if np.mean(np.abs(lat) > 90) > 0.05 and not (np.abs(lon) > 90).any():
        cause = "is beyond 90°: longitude and latitude look swapped (see `lon` and `lat`)"
    else:
        cause = "is out of range; positions must be in degrees"
    for name, index, bad in (
        ("latitude", lat_column, np.abs(lat) > 90),
        ("longitude", lon_column, np.abs(lon) > 540),
    ):
        if bad.any():
            fields.refuse_value(fields.column(index), bad, name, cause)
    return lon, lat


def _degrees(fields: Fields, index: int, name: str) -> np.ndarray:
    """Return a column of decimal degrees, or of angles such as 47°30.5'S."""
    column = fields.column(index)
    letters = "EW" if name == "longitude" else "NS"
    marked = rf"(?i)[{letters}]\s*\d.*|.*[\d\s'′\"″][{letters}]|.*\d\s*[°º\x{{fffd}}].*"
    if matches(column[:200], marked).mean() < 0.5:
        return fields.parse(column, name)
    parts = pc.extract_regex(column, _ANGLE)
    unread = np.asarray(parts.is_null()) & ~matches(column, "(?i)|nan|na")
    fields.refuse_value(column, unread, name, "is not an angle")
    degrees, minutes, seconds = (fields.parse(part.fill_null(""), name) for part in parts.flatten())
    fields.refuse_value(column, (minutes >= 60) | (seconds > 60), name, "is not an angle")
    size = degrees + np.nan_to_num(minutes) / 60 + np.nan_to_num(seconds) / 3600
    return np.where(matches(column, "(?i).*[-−SW].*"), -size, size)


def _sense(sheet: Sheet, index: int) -> int:
    """Return -1 for a column headed like "Lon (°W)" whose values are bare positive numbers."""
    name = sheet.names[index] if sheet.names else ""
    reverse = re.search(r"(?i)(?<![/a-z])(deg)?(w|s|west|south)[\])]?$", name)
    return -1 if reverse and not matches(sheet.fields.column(index), "(?i).*[-−SW].*").any() else 1


def _scale(sheet: Sheet, index: int) -> float:
    units = split_units(sheet.names[index])[1] if sheet.names else ""
    if not mgal_per_unit(units) and index < len(sheet.units):
        units = sheet.units[index]
    return declared_scale(sheet.source, units)


def anomalies(
    fields: Fields, index: int, scale: float, missing: float | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return a column in mGal, NaN where it holds a code for "missing", and notes on those."""
    stored = fields.numbers(index, "gravity")
    notes = fields.check_last_line(index, stored)
    known = stored[np.isfinite(stored)]
    for code in np.unique(known[is_fill(known)]):
        if abs(code * scale) >= 999 or _stands_apart(known * scale, known == code):
            count = np.count_nonzero(known == code)
            notes += (f"{code:g} was taken to mean missing ({count:,} times)",)
            stored[stored == code] = np.nan
    if missing is not None:
        stored[stored == missing] = np.nan
    faa = stored * scale
    known = faa[np.isfinite(faa)]
    if known.size and 970_000 < np.median(known) < 990_000:
        raise NoGravityError(
            f"{fields.lines.source}: no gravity anomaly: column {index + 1} holds observed gravity "
            f"(about {np.median(known):,.0f} mGal), from which normal gravity has not been taken"
        )
    return faa, notes


def _stands_apart(mgal: np.ndarray, chosen: np.ndarray) -> bool:
    """Tell whether a value such as -99 is always jumped to, as a code is and the field is not."""
    jumps = np.abs(np.diff(mgal))
    into = np.diff(chosen)
    if np.count_nonzero(chosen) < 3 or not into.any() or into.all():
        return False
    return bool(np.percentile(jumps[into], 10) > max(20, 5 * np.percentile(jumps[~into], 90)))


def doubted(fields: Fields, index: int) -> np.ndarray:
    """Tell which rows have an MGD77 quality code of poor, bad or doubted (3 to 6)."""
    return np.isin(fields.numbers(index, "quality code"), (3, 4, 5, 6))


def _times(sheet: Sheet, columns: Columns, layout: TableLayout) -> np.ndarray | None:
    bare = [split_units(name)[0] for name in sheet.names]
    parts = [[i for i, name in enumerate(bare) if re.fullmatch(p, name)] for p in _CALENDAR]
    if all(parts[:4]) and layout.time is None:
        year, month, day, hour, minute, second = (
            sheet.fields.numbers(found[0], "time") if found else np.zeros(1) for found in parts
        )
        return after(calendar(year, month, day), hour * 3600 + minute * 60 + second)
    return read_times(sheet.fields, columns.time, layout.date_order) if columns.time else None
