"""Finding the table in a text file: its delimiter, its name row and its rows of data."""

import re
from dataclasses import dataclass
from statistics import median, mode

import numpy as np
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.names import matching
from gravity_sr.formats.text import BLANKS, NUMBER, Fields, Lines, matches, split_line

HEAD_LINES = 1000
_COMMENT = r'[\s"]*([#%>!]|//).*|[-=_+|\s]{4,}'
_VALUE = re.compile(
    rf"(?i){NUMBER}|nan|[NSEW]\s?-?\d[\d.,]*|-?\d[\d.,]*(\s?[NSEW]|\s?[°º\ufffd].*)"
)


@dataclass(frozen=True)
class Sheet:
    """Rows of data, with the name and the units of each column where the file gives them."""

    fields: Fields
    names: list[str]
    units: list[str]
    notes: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        """The file's display name."""
        return self.fields.lines.source


def read_sheet(lines: Lines, layout: TableLayout) -> Sheet:
    """Split a file into names and data, passing over titles, comments and repeated name rows."""
    lines = _without_metadata_block(lines)
    comment = matches(lines.text, _COMMENT)
    head = lines.head(HEAD_LINES)
    plain = [row for row in range(len(head)) if not comment[row]]
    delimiter = _delimiter([head[row] for row in plain[-50:]])
    cells = {row: split_line(head[row], delimiter) for row in plain}
    numeric = [row for row in plain if _values(cells[row]) >= 2]
    if not numeric:
        raise GravityError(
            f"{lines.source}, line {lines.numbers[len(head) - 1]}: no rows of numbers up to here; "
            "it is not a table of readings, or is cut off"
        )
    width = mode(len(cells[row]) for row in numeric)
    first = next(row for row in numeric if _is_data(cells[row], width))
    header, names = _name_row(head, comment, delimiter, cells[numeric[-1]], width, layout)
    if not names and first and not comment[first - 1]:
        above = cells[first - 1]
        if len(above) == width and sum(map(bool, above)) > max(width // 2, 1):
            header, names = first - 1, above
    keep = ~comment
    units: list[str] = []
    if names:
        keep[: header + 1] = False
        keep &= np.asarray(
            pc.not_equal(pc.utf8_trim(lines.text, BLANKS), head[header].strip(BLANKS))
        )
        below = split_line(head[header + 1].lstrip("#% "), delimiter) if first > header + 1 else []
        if below and not _values(below) and len(below) <= len(names):
            keep[header + 1], units = False, below
        for line in head[:first]:
            if geocsv := re.match(r"#\s*field_units?:(.*)", line):
                units = split_line(geocsv[1], delimiter)
    else:
        keep[:first] = False
    titles = [row for row in plain if row < first and not names]
    notes = [f"line {lines.numbers[row]} was taken for a title" for row in titles[-3:]]
    if not keep.any():
        raise lines.error(-1, "no readings follow the names of the columns")
    return Sheet(Fields.split(lines.where(keep), delimiter), names, units, tuple(notes))


def _without_metadata_block(lines: Lines) -> Lines:
    """Drop the /* ... */ block that opens a PANGAEA table."""
    if not lines.head(1)[0].startswith("/*"):
        return lines
    end = matches(lines.text, r".*\*/\s*").argmax()
    if end == len(lines) - 1:
        raise lines.error(-1, "no readings follow the comment")
    return lines.where(np.arange(len(lines)) > end)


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
        if rows and median(map(_values, rows)) >= 1.5:
            glued = [any(re.fullmatch(rf"{NUMBER}\s+{NUMBER}", c) for c in row) for row in rows]
            if 2 * sum(glued) <= len(rows):
                return delimiter
    return None


def _name_row(
    head: list[str],
    comment: np.ndarray,
    delimiter: str | None,
    example: list[str],
    width: int,
    layout: TableLayout,
) -> tuple[int, list[str]]:
    """Return the row that names the longitude and latitude, and its names; (-1, []) if none."""
    found: tuple[int, list[str]] = (-1, [])
    data_rows = 0
    for row, line in enumerate(head):
        for names in _spellings(line[:5000], delimiter):
            if _values(names) >= 2 or not _names_position(names, layout):
                continue
            if delimiter is None and len(names) == width - 1:
                names = _with_clock(names, example)
            if len(names) == width or not comment[row]:
                if len(names) == width or not found[1]:
                    found = row, names
                break
        data_rows += not comment[row] and _values(split_line(line, delimiter)) >= 2
        if data_rows and found[1]:
            break
        if data_rows > 10:
            return -1, []
    return found


def _spellings(line: str, delimiter: str | None) -> list[list[str]]:
    """Return the ways to split a name row, which need not use the delimiter of the data."""
    line = re.sub(r"(?i)^[#%>!/ \ufeff]*((columns|fields)\s*[:=])?", "", line)
    words = re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*[(\[][^)\]]*[)\]])?', line)
    ways = [split_line(line, mark) for mark in (delimiter, "\t", ",") if mark]
    return [*ways, [word.strip('"') for word in words], re.split(r"\s{2,}", line.strip())]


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
