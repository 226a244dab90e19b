"""Tab-separated MGD77T and its .h77t header (NGDC's description of 2010)."""

import re

import numpy as np
import pyarrow.compute as pc

from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables.names import stated_scale
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import ABSENT, NUMBER, Fields, Lines, matches, split_line
from gravity_sr.formats.tables.words import bare
from gravity_sr.formats.tracks.clocks import clock_seconds
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.positions import Angle, read_positions
from gravity_sr.formats.tracks.table import anomalies, doubted, soundings
from gravity_sr.formats.tracks.times import after, packed_dates, read_times

FIELDS = 26
POSITIONS = {
    "surveyid": 0,
    "timezone": 1,
    "date": 2,
    "time": 3,
    "lat": 4,
    "lon": 5,
    "navqualco": 7,
    "corrdepth": 9,
    "freeair": 22,
    "graqualco": 23,
}
_HEADER_ROW = r"[^\t]*\t(FORMAT_77|MGD?77T?)(\t.*)?"
_FORMULA, _SYSTEM = 46, 48


def split_headers(lines: Lines) -> tuple[dict[str, Datum], Lines]:
    """Return the datum by survey id from any header rows, and the other lines."""
    if not any(re.fullmatch(_HEADER_ROW, line) for line in lines.head(3)):
        return {}, lines
    is_header = matches(lines.text, _HEADER_ROW)
    datums, formula, system = {}, _FORMULA, _SYSTEM
    for line in lines.where(is_header).text.to_pylist():
        cells = [cell.strip() for cell in line.split("\t")] + [""] * _SYSTEM
        if "G_FORMU_CO" in cells and "G_RFSYS_CO" in cells:
            formula, system = cells.index("G_FORMU_CO"), cells.index("G_RFSYS_CO")
        elif cells[1] != "FORMAT_77":
            cells += [""] * system
            datums[cells[0].upper()] = Datum.from_codes(cells[formula], cells[system])
    return datums, lines.where(~is_header)


def is_mgd77t(sheet: Sheet, suffix: str) -> bool:
    """Recognise the standard's names or, without them, its first six fields."""
    if sheet.names:
        names = {bare(name) for name in sheet.names}
        standard = {"surveyid", "timezone", "date", "time", "lat", "lon", "freeair"} <= names
        return standard or (suffix == ".m77t" and len(sheet.names) == FIELDS)
    first = split_line(sheet.fields.lines.head(1)[0], "\t")[:6]
    date = r"(\d{8})?" if suffix == ".m77t" else r"(19|20)\d{6}"
    pattern = rf"[^\t]+\t({NUMBER})?\t{date}\t({NUMBER})?\t{NUMBER}\t{NUMBER}"
    return bool(re.fullmatch(pattern, "\t".join(first))) and (
        suffix == ".m77t" or sheet.fields.counts.max() > 9
    )


def read_mgd77t(sheet: Sheet, datums: dict[str, Datum], layout: TableLayout) -> list[Cruise]:
    """Read the records, whose empty fields at the end of a line are dropped."""
    fields, lines = sheet.fields, sheet.fields.lines
    names = [bare(name) for name in sheet.names]
    width = max(len(names), FIELDS)
    at = dict(POSITIONS)
    if {"lat", "lon", "freeair", "date", "time"} <= set(names):
        at = {name: names.index(name) if name in names else width for name in POSITIONS}
    lines.refuse(fields.counts <= max(at["lat"], at["lon"]), "the record is cut or damaged")
    lines.refuse(~matches(fields.column(width), ""), "too many fields")
    lines.refuse(_continues(fields, at, width), "the rest of a record that a line end has broken")
    if at | {"corrdepth": POSITIONS["corrdepth"]} == POSITIONS:
        for index in range(6, at["freeair"]):  # Damage to a tab here would shift the anomaly.
            column = fields.column(index)
            garbled = ~matches(column, rf"{NUMBER}|-?\d+([,.\s\xa0]\d\d\d)+([,.]\d+)?|{ABSENT}")
            fields.refuse_value(column, garbled, f"field {index + 1}", "is not a number")
    lon, lat = read_positions(sheet, Angle("lon", at["lon"]), Angle("lat", at["lat"]))
    scale = layout.scale or stated_scale(sheet.source, sheet.label(at["freeair"]), chosen=True)
    faa, notes = anomalies(fields, at["freeair"], scale or 1, [layout.missing])
    records = Records(
        lon,
        lat,
        faa,
        _times(sheet, at, layout.date_order),
        doubted(fields, at["navqualco"]) | doubted(fields, at["graqualco"]),
        fields.column(at["surveyid"]).dictionary_encode().to_pandas().array,
        soundings(sheet, at["corrdepth"]),
    )
    return cruises_of(records, sheet.source, "MGD77T", (*sheet.notes, *notes), datums)


def _continues(fields: Fields, at: dict[str, int], width: int) -> np.ndarray:
    """Tell which rows have no date, nor the survey of the row above, and would fit on its end."""
    ids, broken = fields.column(at["surveyid"]), np.zeros(len(fields), bool)
    broken[1:] = fields.counts[:-1] + fields.counts[1:] <= width + 1
    broken[1:] &= np.asarray(pc.not_equal(ids[1:], ids[:-1]))
    if broken.any():
        dated = matches(fields.column(at["date"]), r"\d{8}(\.0*)?|.*\d[-/]\w.*|.*\..*\..*")
        broken[1:] &= dated[:-1] & ~dated[1:]
    return broken


def _times(sheet: Sheet, at: dict[str, int], date_order: str | None) -> np.ndarray:
    """Return UTC, which is DATE and TIME (hhmm.m) plus TIMEZONE hours."""
    fields = sheet.fields
    zone = np.nan_to_num(fields.numbers(at["timezone"], "TIMEZONE"))
    zone_seconds = np.where(np.abs(zone) <= 24, zone, 0) * 3600
    if not all(
        matches(fields.column(at[name]), r"[\d.,]*").mean() >= 0.5 for name in ("date", "time")
    ):
        seconds = clock_seconds(fields, at["time"], "hhmm", np.zeros(len(fields) - 1))
        return after(read_times(fields, at["date"], date_order), seconds + zone_seconds)
    clock = fields.numbers(at["time"], "TIME")
    seconds = np.where(clock <= 2400, clock // 100 * 3600 + clock % 100 * 60, np.nan)
    return after(packed_dates(fields.numbers(at["date"], "DATE")), seconds + zone_seconds)
