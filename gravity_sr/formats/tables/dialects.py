"""What particular programs and archives write around a table: GMT, Geosoft, PANGAEA and GeoCSV."""

import re

import numpy as np

from gravity_sr.formats.tables.text import Lines, matches, split_line

GMT_TABLE, GMT_LISTING = "MGD77 table (mgd77convert)", "mgd77list table"
GEOSOFT, PANGAEA = "Geosoft XYZ", "PANGAEA table"
GEOSOFT_MARKS = (
    r"(?i)\s*(/.*|(line|tie|trend|test|base|random|special)[\s,]+[\w.:-]+[\s,]*|[lt]\d+\s*)"
)
"""Comments, and the rows that begin each survey line."""

_MEASURED = "lat lon ptc twt depth bcc btc mtf1 mtf2 mag msens diur msd gobs eot faa nqc"
_CALENDAR = "tz year month day hour dmin"
_LISTINGS = [
    f"rectype id time {_MEASURED} sln sspn".split(),
    f"rectype id {_CALENDAR} {_MEASURED} sln sspn".split(),
    f"rectype {_CALENDAR} {_MEASURED} id sln sspn".split(),
]
_STORED = {*_MEASURED.split(), "rectype", "id", "time", "tz", "sln", "sspn", "bqc", "mqc", "gqc"}
_DERIVED = (
    r"d\(\w+\)|v\(.+\)|azimuth|ccourse|year|month|day|hour|minute|dec-minute|second|date|hourmin"
    r"|weight|IGRF|Carter|IGF|ceot|recno|NGDC-ID"
)


def dialect_of(lines: Lines) -> str:
    """Return the format that the first lines show, or "table"."""
    head = lines.head(60)
    if head[0].startswith("/*"):
        return PANGAEA
    if any(re.match(r"#rec\s+TZ\s+year", line) for line in head):
        return GMT_TABLE
    if any(re.fullmatch(GEOSOFT_MARKS, line) and not line.startswith("//") for line in head):
        return GEOSOFT
    return "table"


def without_metadata_block(lines: Lines) -> Lines:
    """Drop the /* ... */ block that opens a PANGAEA table."""
    end = matches(lines.text, r".*\*/\s*").argmax()
    if end == len(lines) - 1:
        raise lines.error(-1, "no readings follow the comment")
    return lines.where(np.arange(len(lines)) > end)


def listing_names(head: list[str], delimiter: str | None, example: list[str]) -> list[str]:
    """Return the names of the columns that `gmt mgd77list` wrote; empty for any other table.

    GMT 6.4 puts a stray name before that of each stored column but the first. Without a name row,
    its default listing, -Fmgd77 and -Fdat are known by their shape.
    """
    for line in head:
        cells = split_line(line[1:].strip(), delimiter) if line.startswith("#") else []
        strays = [i - 1 for i, cell in enumerate(cells) if i and cell in _STORED]
        if strays and all(re.fullmatch(_DERIVED, cells[i]) for i in strays):
            names = [cell for index, cell in enumerate(cells) if index not in strays]
            if len(names) == len(example):
                return names
    for names in _LISTINGS:
        row = dict(zip(names, example, strict=False))
        when = r"\d{4}-\d\d-\d\dT.*|(19|20)\d\d|NaN"
        if (
            len(names) == len(example)
            and row["rectype"] in ("3", "5")
            and re.fullmatch(when, row.get("time") or row.get("year", ""))
            and not any(re.search(r"(?i)\blat", line) for line in head)
        ):
            return names
    return []


def numbered_names(head: list[str], width: int) -> list[str]:
    """Return the names in a legend with a line for each column, such as "# column 2: latitude"."""
    pattern = r"(?i)[#%!/\s]*(?:col(?:umn)?|field)?[\s.#]*(\d+)[\s:.=)-]+([a-z].*)"
    legend = {int(m[1]): m[2].strip() for line in head if (m := re.fullmatch(pattern, line))}
    return list(legend.values()) if list(legend) == list(range(1, width + 1)) else []


def geocsv_row(head: list[str], key: str, delimiter: str | None) -> list[str]:
    """Return the cells of a GeoCSV keyword such as `field_unit`; empty if it is absent."""
    found = (re.match(rf'(?i)"?#\s*{key}s?\s*:(.*?)"?$', line) for line in head)
    text = next((match[1] for match in found if match), None)
    if text is None:
        return []
    return split_line(text.strip(" "), delimiter if delimiter and delimiter in text else ",")
