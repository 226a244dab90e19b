"""Tables of readings: xyz, CSV, workbooks, and what GMT, Geosoft, PANGAEA and R2R write."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.dialects import PANGAEA
from gravity_sr.formats.tables.names import matching, stated_scale
from gravity_sr.formats.tables.remarks import remarked_codes, remarked_scale
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import ABSENT, Fields, matches
from gravity_sr.formats.tracks.columns import Columns, choose_columns, is_cleaned
from gravity_sr.formats.tracks.cruise import Records
from gravity_sr.formats.tracks.positions import read_positions
from gravity_sr.formats.tracks.time_columns import read_when
from gravity_sr.formats.tracks.values import in_mgal, water_depths
from gravity_sr.formats.units import mgal_per_unit, stated_metres
from gravity_sr.geometry import KM_PER_DEGREE, wrap_longitude

_QUALITY_PREFIX = r"[?/*#<>]\s*([-+]?\.?\d)"
_LEAST_PER_EVENT = 10


def read_table(sheet: Sheet, layout: TableLayout) -> tuple[Records, str, tuple[str, ...]]:
    """Return the table's records, the name of its format, and notes on how it was read."""
    written, width = sheet.fields, checked_width(sheet)
    if sheet.format == PANGAEA:
        sheet = replace(sheet, fields=written.without(f"^{_QUALITY_PREFIX}", r"\1"))
    fields, columns = sheet.fields, choose_columns(sheet, width, layout)
    lon, lat = read_positions(sheet, columns.lon, columns.lat)
    chosen = layout.gravity is not None or bool(columns.format)
    scale = layout.scale or _scale(sheet, columns.gravity, chosen)
    faa, notes = anomalies(fields, columns.gravity, scale, [layout.missing, *remarked_codes(sheet)])
    if layout.gravity is None and len(matching(sheet.names, "gravity")) > 1:
        notes += (f"{sheet.names[columns.gravity]!r} was taken, as the most processed anomaly",)
    if scale != 1 and layout.scale is None:
        notes += (f"its stated unit is {scale:g} mGal",)
    east = wrap_longitude(np.diff(lon)) * np.cos(np.radians(lat[1:]))
    time = read_when(sheet, columns.when, layout, np.hypot(east, np.diff(lat)) * KM_PER_DEGREE)
    if time is not None and np.isnat(time).all():
        notes += ("its times have no date or known origin, and are not used",)
    survey = None
    if columns.cruise is not None:
        survey = fields.column(columns.cruise).dictionary_encode().to_pandas().array
        if sheet.format == PANGAEA and len(survey.categories) > max(len(faa) / _LEAST_PER_EVENT, 1):
            survey = None  # These events are stations, not cruises.
    depth = next((soundings(sheet, i) for i in matching(sheet.names, "sounding")), None)
    records = Records(lon, lat, faa, time, _suspect(sheet, written, columns), survey, depth)
    return records, columns.format or sheet.format, (*sheet.notes, *notes)


def _suspect(sheet: Sheet, written: Fields, columns: Columns) -> np.ndarray:
    """Tell which rows the table itself doubts. `written` still has PANGAEA's prefixes."""
    fields = sheet.fields
    suspect = np.zeros(len(fields), bool)
    for index in columns.quality:
        suspect |= doubted(fields, index)
    if columns.invalid is not None:
        suspect |= fields.numbers(columns.invalid, "data-not-valid flag") > 0
    if sheet.format == PANGAEA:
        for index in (columns.lon.degrees, columns.lat.degrees, columns.gravity):
            suspect |= matches(written.column(index), f"{_QUALITY_PREFIX}.*")
    if is_cleaned(sheet):  # Raw values are cleaned afresh; levelled ones keep every verdict.
        flags = fields.column(sheet.names.index("flag"))
        raw = sheet.names[columns.gravity] == "raw"
        suspect |= matches(flags, "1|quality") if raw else ~matches(flags, "0|ok")
    return suspect


def checked_width(sheet: Sheet) -> int:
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


def _scale(sheet: Sheet, index: int, chosen: bool) -> float:
    """Return the factor to mGal from the column's label, a column of units, or a remark."""
    name, units = (row[index] if index < len(row) else "" for row in (sheet.names, sheet.units))
    for other in matching(sheet.names, "units"):
        values = pc.unique(sheet.fields.column(other))
        values = values.filter(~matches(values, f"1|1\\.0*|{ABSENT}")).to_pylist()
        if len(values) > 1 or (values and not mgal_per_unit(values[0])):
            raise GravityError(
                f"{sheet.source}: the column {sheet.names[other]!r} may scale the anomaly, but is "
                "not one unit of gravity; set `units` in the recipe"
            )
        name += "".join(f" ({value})" for value in values)
    return stated_scale(sheet.source, name, units, chosen) or remarked_scale(sheet) or 1.0


def anomalies(
    fields: Fields, index: int, scale: float, codes: list[float | None]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return a column in mGal, NaN where it holds a code for "missing", and notes on those."""
    stored = fields.numbers(index, "gravity")
    cut = fields.check_last_line(index, stored)
    faa, notes = in_mgal(fields.lines.source, stored, scale, codes)
    return faa, (*cut, *notes)


def soundings(sheet: Sheet, index: int) -> np.ndarray | None:
    """Return a column as metres below the sea; None if it holds no depths."""
    try:
        return water_depths(sheet.fields.numbers(index, "depth"), stated_metres(sheet.label(index)))
    except GravityError:  # The gravity is good without them.
        return None


def doubted(fields: Fields, index: int) -> np.ndarray:
    """Tell which rows have an MGD77 quality code of poor, bad or doubted (3 to 6)."""
    return np.isin(fields.numbers(index, "quality code"), (3, 4, 5, 6))
