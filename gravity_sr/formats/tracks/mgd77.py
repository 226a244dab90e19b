"""Fixed-width MGD77, in the layouts from before and after 1998 (NGDC's description of 2010)."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.lib.stride_tricks import sliding_window_view

from gravity_sr.errors import GravityError
from gravity_sr.formats.tables.text import Lines
from gravity_sr.formats.tracks.cruise import Cruise, Records, cruises_of
from gravity_sr.formats.tracks.datum import Datum
from gravity_sr.formats.tracks.times import after, calendar, full_year
from gravity_sr.formats.tracks.values import water_depths

RECORD, LAST_NEEDED, HEADER_LINES = 120, 108, 24
HEADER_START = r"[14].{8}MGD77"
_DATA_START = r"[35].{8}[-+ \d]{5}[ \d]{13}[-+ \d]{17}[-+ \d]{30}"
_CHUNK = 2000


def is_mgd77(lines: Lines) -> bool:
    """Recognise a header's first line, or a data record near the top."""
    head = lines.head(30)
    return bool(re.match(HEADER_START, head[0])) or any(
        re.match(_DATA_START, line) and re.match(r"\d{4}", line[14:]) and "." not in line[9:108]
        for line in head
    )


def header_datums(lines: Lines) -> tuple[dict[str, Datum], np.ndarray]:
    """Return each header's datum by survey id, and which lines belong to headers."""
    datums, in_header = {}, np.zeros(len(lines), bool)
    marked = pc.equal(pc.binary_slice(lines.text.cast("large_binary"), 9, 14), b"MGD77")
    for start in np.flatnonzero(marked):
        following = (line.rstrip() for line in lines.text[start : start + HEADER_LINES].to_pylist())
        header = list(takewhile(lambda line: len(line) < LAST_NEEDED, following))
        if header:
            in_header[start : start + len(header)] = True
            codes = next((line for line in header if line[78:] == "14"), "")
            datums[header[0][1:9].strip().upper()] = Datum.from_codes(codes[5:6], codes[23:24])
    return datums, in_header


def read_mgd77(lines: Lines, datums: dict[str, Datum], scale: float) -> list[Cruise]:
    """Read the data records. `datums` come from a header file beside this one."""
    own, in_header = header_datums(lines)
    if in_header.all():
        raise lines.error(-1, "an MGD77 header with no data records after it")
    lines = lines.where(~in_header)
    columns = _columns(lines)
    old = columns[0] == ord("3")
    lines.refuse(~old & (columns[0] != ord("5")), "not an MGD77 data record")
    lat = _field(lines, columns, 28, 35, "latitude") / 1e5
    lon = _field(lines, columns, 36, 44, "longitude") / 1e5
    lines.refuse((np.abs(lat) > 90) | (np.abs(lon) > 360), "the position is out of range")
    records = Records(
        lon,
        lat,
        _field(lines, columns, 104, 108, "free-air anomaly") / 10 * scale,
        _times(lines, columns, old),
        (columns[119] == ord("5")) | (columns[119] == ord("6")),
        _survey_ids(columns),
        _depths(lines, columns),
    )
    kind = "MGD77 (before 1998)" if old.all() else "MGD77"
    return cruises_of(records, lines.source, kind, datums=datums | own)


def _columns(lines: Lines) -> np.ndarray:
    """Return the records' bytes, shape (120, n), so that each column is contiguous."""
    text = lines.text
    lengths = np.asarray(pc.binary_length(text))
    if (lengths != RECORD).any():
        text = pc.utf8_rtrim(text, " \t\x1a")
        lengths = np.asarray(pc.binary_length(text))
        # An editor may have trimmed blank fields at the end; a lone odd length is damage.
        usual = np.bincount(lengths).argmax()
        allowed = (lengths == RECORD) | (
            (lengths == usual) & (LAST_NEEDED <= usual < RECORD) & (len(text) > 1)
        )
        lines.refuse(~allowed, f"an MGD77 record has {RECORD} characters; this is cut or damaged")
        text = pc.ascii_rpad(text, RECORD)
    starts = np.frombuffer(text.buffers()[1], np.int64)[text.offset : text.offset + len(text)]
    rows = sliding_window_view(np.frombuffer(text.buffers()[2], np.uint8), RECORD)
    columns = np.empty((RECORD, len(text)), np.uint8)
    for first in range(0, len(text), _CHUNK):
        columns[:, first : first + _CHUNK] = rows[starts[first : first + _CHUNK]].T
    return columns


def _field(lines: Lines, columns: np.ndarray, first: int, last: int, name: str) -> np.ndarray:
    """Return the integer in these columns, from 1; NaN where it is blank or all nines."""
    count = columns.shape[1]
    value = np.zeros(count, np.int32)
    negative, begun, bad = (np.zeros(count, bool) for _ in range(3))
    for character in columns[first - 1 : last]:
        digit = character - np.uint8(ord("0"))
        is_digit, blank, minus = digit < 10, character == ord(" "), character == ord("-")
        bad |= ~is_digit & (begun | ~(blank | minus | (character == ord("+"))))
        value *= 10
        value += digit * is_digit
        negative |= minus
        begun |= ~blank
    lines.refuse(bad | (begun & ~is_digit), f"the {name} in columns {first}-{last} is not a number")
    width = last - first + 1
    signed = (columns[first - 1] == ord("+")) | (columns[first - 1] == ord("-"))
    nines = (value == 10**width - 1) | (signed & (value == 10 ** (width - 1) - 1) & (width > 2))
    return np.where(nines | ~begun, np.nan, np.where(negative, -value, value))


def _times(lines: Lines, columns: np.ndarray, old: np.ndarray) -> np.ndarray:
    """Return UTC, which is the recorded time plus the time-zone field."""
    zone, year = np.zeros(len(old)), np.zeros(len(old))
    for is_old in {bool(old.any()), bool(old.all())}:
        rows = old == is_old
        part = lines.where(rows), columns[:16] if rows.all() else columns[:16, rows]
        if is_old:
            zone[rows] = _field(*part, 10, 14, "time zone") / 100
            short = np.nan_to_num(_field(*part, 15, 16, "year"), nan=99)
            year[rows] = full_year(short)
        else:
            zone[rows] = _field(*part, 10, 12, "time zone")
            year[rows] = _field(*part, 13, 16, "year")
    month, day, hour = (_field(lines, columns, at, at + 1, "date") for at in (17, 19, 21))
    minute = _field(lines, columns, 23, 27, "minute") / 1000
    zone = np.where(np.abs(zone) <= 24, zone, 0)
    return after(calendar(year, month, day), (hour + zone) * 3600 + minute * 60)


def _depths(lines: Lines, columns: np.ndarray) -> np.ndarray | None:
    try:
        return water_depths(_field(lines, columns, 52, 57, "depth") / 10)
    except GravityError:  # The gravity is good without them.
        return None


def _survey_ids(columns: np.ndarray) -> pd.Categorical:
    codes, packed = pd.factorize(np.ascontiguousarray(columns[1:9].T).view(np.uint64).ravel())
    names = [name.tobytes().decode("latin-1") for name in packed]
    return pd.Categorical.from_codes(codes, names)
