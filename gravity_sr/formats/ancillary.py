"""Telling a scan, seismic data or a log, which is left out, from a data file that is damaged."""

import re
from pathlib import Path

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.tables.names import matching, may_hold_gravity
from gravity_sr.formats.tables.text import NUMBER, Lines

_SIGNATURES = {
    "a document": rb"%PDF|%!PS|\{\\rtf|\xd0\xcf\x11\xe0",
    "a web page or XML": rb"\s*<(\?xml|!(?i:doctype)|(?i:html))",
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8|\0\0\0\x0cjP",
    "SEG-Y seismic data": rb"\xc3[\x40\xf0]{1,2}\xf1|C ?[ 0]1 [^\n]{76}C ?[ 0]2 ",
    "JSON": rb'\s*[{\[]\s*["{]',
    "a Parquet table (read it with pandas, or save it as CSV)": rb"PAR1",
}
_DATA = r"\.(m77t|mgd77|a77|xyz|gdf|gri|nc4?|grd|asc|gxf|xlsx?|ods|gz|tgz|bz2|xz|zip|tar|tiff?)"
_TABLES = r"\.(csv|tsv|tab|txt)"
_LOGS = r"\.(log|nav|sgy|segy|seg|p190|sp|lst|inf|fnv)"


def refuse_ancillary(path: Path, start: bytes, source: str) -> None:
    """Raise NoGravityError if a file's first bytes show it to be something else."""
    kind = next((kind for kind, first in _SIGNATURES.items() if re.match(first, start)), "")
    if kind == "a web page or XML" and may_be_data(path, start, None):
        raise GravityError(f"{source}: {kind}, not what its name says; did a download fail?")
    if kind:
        raise NoGravityError(f"{source}: no gravity: {kind}")


def may_be_data(path: Path, start: bytes, lines: Lines | None, chosen: bool = False) -> bool:
    """Tell whether a file that no reader takes was meant to hold readings, and so is damaged.

    That is so if its suffix is a data format's, it names an anomaly among its columns, or it is
    mostly rows of numbers. `lines` is None if it is empty or not all text. `chosen` says that the
    recipe names a column of gravity.
    """
    suffix = path.suffix.lower()
    if re.fullmatch(_DATA, suffix) or (lines is None and re.fullmatch(_TABLES, suffix)):
        return True
    if lines is None:
        text = start.partition(b"\0")[0].decode("latin-1")
        head = text.splitlines() if len(text) > 20 else []
    else:
        head = lines.head(200)
    rows = [re.split(r"[\s,;|]+", line[:2000].replace('"', "").strip()) for line in head]
    named = [row for row in rows[:60] if matching(row, "lon") and matching(row, "lat")]
    if any(matching(row, "gravity") for row in named):
        return True
    if named and named[0] is rows[0] and not (chosen or may_hold_gravity(named[0])):
        return False
    rows = [row for row in rows if not row[0].startswith(("#", "%", "/"))]
    numbers = [
        sum(bool(re.fullmatch(rf"{NUMBER}[NSEW]?|.*\d[°:'].*", word)) for word in row)
        for row in rows
    ]
    tabular = sum(
        count >= 3 and 2 * count > len(row) for count, row in zip(numbers, rows, strict=True)
    )
    fixed = any(re.match(r"[14].{8}MGD77|[35].{8}[-+ \d]{60}", line) for line in head[:30])
    return fixed or (2 * tabular > len(rows) and not re.fullmatch(_LOGS, suffix))
