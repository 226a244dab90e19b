"""Finding the table in a text file: its delimiter, its name row and its rows of data."""

import re
from dataclasses import dataclass
from statistics import mode

import numpy as np
import pyarrow.compute as pc

from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.tables import dialects
from gravity_sr.formats.tables.names import matching
from gravity_sr.formats.tables.text import BLANKS, NUMBER, Fields, Lines, matches, split_line

HEAD_LINES = 1000
_COMMENT = r'[\s"]*([#%>!]|//).*|[-=_+|\s]{4,}'
_SPREADSHEET_ERROR = r'"?#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?).*'
_SUMMARY = r"(?i)(grand )?total:?|sum:?|mean:?|average:?"
_VALUE = re.compile(
    rf"(?i){NUMBER}|nan|[NSEW]\s?-?\d[\d.,]*|-?\d[\d.,]*(\s?[NSEW]|\s?[°º˚].*)"
    r"|[-+]?\d+(:\d\d[\d.]*){1,2}[NSEW]?|-?\d+\.\d\d\.\d\d\.\d+|-?\d+ \d+[\d. ]*[NSEW]"
)


@dataclass(frozen=True)
class Sheet:
    """Rows of data, with the name and the units of each column where the file gives them.

    `remarks` are the titles and comments above the data.
    """

    fields: Fields
    names: list[str]
    units: list[str]
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    format: str = "table"

    @property
    def source(self) -> str:
        """The file's display name."""
        return self.fields.lines.source

    def label(self, index: int) -> str:
        """Return a column's name, with its units in brackets; empty if it has neither."""
        name, units = ("".join(row[index : index + 1]) for row in (self.names, self.units))
        return f"{name} ({units.strip('()[]')})".strip() if units else name


def read_sheet(lines: Lines, layout: TableLayout) -> Sheet:
    """Split a file into names and data, passing over titles, comments and repeated name rows."""
    kind = dialects.dialect_of(lines)
    if kind == dialects.PANGAEA:
        lines = dialects.without_metadata_block(lines)
    comment = matches(lines.text, _COMMENT)
    if kind == dialects.GEOSOFT:
        comment |= matches(lines.text, dialects.GEOSOFT_MARKS)
    elif kind == dialects.PANGAEA:  # A quality prefix may begin a row.
        comment &= ~matches(lines.text, r"[#>]\s?-?\d.*\t.*")
    comment[comment] = ~matches(lines.text.filter(comment), _SPREADSHEET_ERROR)
    head = lines.head(HEAD_LINES)
    plain = [row for row in range(len(head)) if not comment[row]]
    delimiter = _delimiter([head[row] for row in plain[-50:]])
    cells = {row: split_line(head[row], delimiter) for row in plain}
    numeric = [row for row in plain if _values(cells[row]) >= 2]
    if not numeric:
        cause = "no rows of numbers up to here; it is not a table of readings, or is cut off"
        raise lines.error(len(head) - 1, cause)
    width = mode(len(cells[row]) for row in numeric)
    example = next(cells[row] for row in numeric[::-1] if len(cells[row]) == width)
    first = next(row for row in numeric if _is_data(cells[row], width))
    header, names = _name_row(head, comment, delimiter, example, layout)
    if listed := dialects.listing_names(head[:first], delimiter, example):
        header, names, kind = first - 1, listed, dialects.GMT_LISTING
    elif not names and _names_position(
        legend := dialects.numbered_names(head[:first], width), layout
    ):
        header, names = first - 1, legend
    above = cells.get(first - 1, [])
    if not names and len(above) == width and sum(map(bool, above)) > max(width // 2, 1):
        header, names = first - 1, above

    keep = ~comment
    keep[: header + 1 if names else first] = False
    notes = [f"line {lines.numbers[r]} was taken for a title" for r in plain if r < first][-3:]
    units: list[str] = []
    if names:
        notes = []
        trimmed = pc.utf8_trim(lines.text, BLANKS)
        if not listed:
            keep &= np.asarray(pc.not_equal(trimmed, head[header].strip(BLANKS)))
        below = split_line(head[header + 1].lstrip("#%/ "), delimiter) if first > header + 1 else []
        if len(below) == len(names) and _are_units(below, comment[header + 1]):
            keep[header + 1], units = False, below
        units = dialects.geocsv_row(head[:first], "field_unit", delimiter) or units
    if any(re.fullmatch(_SUMMARY, cell) for cell in split_line(lines.text[-1].as_py(), delimiter)):
        keep[-1] = False
        notes.append(f"line {lines.numbers[-1]} was taken for a row of totals")
    if hidden := matches(lines.text.filter(comment), r"[#%!][-\d.\s,;]*\d[-\d.\s,;]*").sum():
        notes.append(f"lines of numbers that are commented out: {hidden:,}")
    if not keep.any():
        raise lines.error(-1, "no readings follow the names of the columns")
    nulls = dialects.geocsv_row(head[:first], "field_missing", delimiter)
    fields = Fields.split(lines.where(keep), delimiter)
    fields = fields.with_nulls(nulls * width if len(nulls) == 1 else nulls)
    remarks = tuple(line for row, line in enumerate(head[:first]) if row != header or not names)
    return Sheet(fields, names, units, tuple(notes), remarks, kind)


def _are_units(cells: list[str], commented: bool) -> bool:
    """Tell a row of units from a row of empty values, or a comment that happens to be as long."""
    if commented:
        return any(re.search(r"(?i)gal|deg|/s|s-2|°", cell) for cell in cells)
    return not _values(cells)


def _values(cells: list[str]) -> int:
    return sum(bool(_VALUE.fullmatch(cell)) for cell in cells)


def _is_data(cells: list[str], width: int) -> bool:
    """Tell a row of data, even a damaged one, from a title that has numbers in it."""
    return len(cells) == width or 2 * _values(cells) > sum(map(bool, cells))


def _delimiter(sample: list[str]) -> str | None:
    """Return the delimiter that cuts the last lines of the sample into numbers; None for blanks."""
    sample = sample[len(sample) // 2 :]
    for delimiter in "\t;|,":
        rows = [split_line(line, delimiter) for line in sample]
        if rows and sum(_values(row) >= 2 for row in rows) > len(rows) / 3:
            # Two numbers in one cell mean that blanks part the columns, unless they part thousands.
            thousands = "" if delimiter == "," else r"(?!-?\d{1,3}\s\d{3}\b)"
            pair = re.compile(rf"{thousands}{NUMBER}\s+{NUMBER}")
            if 2 * sum(any(map(pair.fullmatch, row)) for row in rows) <= len(rows):
                return delimiter
    return None


def _name_row(
    head: list[str],
    comment: np.ndarray,
    delimiter: str | None,
    example: list[str],
    layout: TableLayout,
) -> tuple[int, list[str]]:
    """Return the row that names the longitude and latitude, and its names; (-1, []) if none.

    A comment counts only if it has a name for each cell of `example`, a row of data.
    """
    found: tuple[int, list[str]] = (-1, [])
    width, data_rows = len(example), 0
    for row, line in enumerate(head):
        ways = _spellings(line[:5000], delimiter)
        for names in sorted(ways, key=lambda way: len(way) != width) if comment[row] else ways:
            if _values(names[:width]) >= 2 or not _names_position(names[: width + 1], layout):
                continue
            if delimiter is None and len(names) == width - 1:
                names = _with_clock(names, example)
            if comment[row] and matching(names[:width], "gravity"):
                wordy = not any(matching(names[width:], r) for r in ("lon", "lat", "gravity"))
                names = names[:width] if wordy else names
            if len(names) == width:
                found = row, names
                break
            if not comment[row] and len(found[1]) != width and found[0] != row:
                found = row, names
        data_rows += not comment[row] and _values(split_line(line, delimiter)) >= 2
        if data_rows > (0 if found[1] else 10):
            break
    return found


def _spellings(line: str, delimiter: str | None) -> list[list[str]]:
    """Return the ways to split a name row, which need not use the delimiter of the data."""
    line = re.sub(r"(?i)^[#%>!/ \ufeff]*((columns|fields)\s*[:=])?", "", line)
    phrase = r"free[ -]air(?: gravity)?(?: anomaly)?|gravity anomaly"
    words = re.findall(rf'(?i)"[^"]*"|(?:(?:{phrase})\b|[^\s(\[]+)(?:\s*[(\[][^)\]]*[)\]])?', line)
    ways = [split_line(line, mark) for mark in (delimiter, "\t", ",") if mark]
    return [*ways, re.split(r"\s{2,}", line.strip()), [word.strip('"') for word in words]]


def _names_position(names: list[str], layout: TableLayout) -> bool:
    folded = [name.casefold() for name in names]
    return all(
        given.casefold() in folded if isinstance(given, str) else bool(matching(names, role))
        for role, given in (("lon", layout.lon), ("lat", layout.lat))
    )


def _with_clock(names: list[str], example: list[str]) -> list[str]:
    """Give two names to a time that the blank between its date and its clock has split."""
    for index, cell in enumerate(example[1:], start=1):
        if re.match(r"\d+:\d\d", cell) and re.search(r"\d[-/.]\w+[-/.]\d", example[index - 1]):
            return [*names[: index - 1], "date", "time", *names[index:]]
    return names
