"""Text files as columns of fields that remember their line numbers."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from charset_normalizer import from_bytes

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_TEXT_BYTES, check_size

NUMBER = r"[-+−]?(\d+[.,]?\d*|[.,]\d+)([eEdD][-+]?\d+)?"
ABSENT = r"(?i)|[-+]?nan|n/?a|#n/a|n\.a\.|null|none|--?|–|—|\*+"
_UNICODE = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_LEGACY = ["cp1252", "latin_1"]
"""Numbers give too few clues to choose among all the world's code pages."""

_BATCH = 50_000
BLANKS = " \t\xa0\x1a\ufeff"


def matches(strings: Any, pattern: str) -> np.ndarray:
    """Tell which of the Arrow strings fit the pattern from end to end."""
    return np.asarray(pc.match_substring_regex(strings, f"^(?:{pattern})$"))


@dataclass(frozen=True)
class Lines:
    """The lines of a file as Arrow strings, with their numbers from 1.

    `unended` is the number of a last line that has no line end, else 0 or less. `noun` is what
    messages call a line.
    """

    source: str
    text: Any
    numbers: np.ndarray
    unended: int
    noun: str = "line"

    @classmethod
    def read(cls, path: Path, source: str) -> Self:
        """Read the lines that are not blank."""
        check_size(source, path.stat().st_size, MAX_TEXT_BYTES, "bytes of text")
        fits = from_bytes(path.read_bytes(), cp_isolation=_UNICODE + _LEGACY, threshold=np.inf)
        unicode = any(fit.encoding == "utf_8" for fit in fits)
        return cls.of_text(str(min(fits, key=lambda f: unicode and f.encoding in _LEGACY)), source)

    @classmethod
    def of_text(cls, content: str, source: str, noun: str = "line") -> Self:
        """Return the lines of a text that are not blank."""
        content = content.replace("\r\n", "\n").replace("\r", "\n")
        if "\0" in content:  # GMT writes one for each blank code in an MGD77T header.
            content = re.sub(r"\tMGD77\t.*", lambda row: row[0].replace("\0", ""), content)
        if (nul := content.find("\0")) >= 0:
            line = content.count("\n", 0, nul) + 1
            raise GravityError(
                f"{source}, line {line}: binary data, not text: the file is damaged, or of an "
                "unknown format"
            )
        text = pc.split_pattern(pa.array([content], pa.large_string()), "\n").flatten()
        lines = cls(source, text, np.arange(1, len(text) + 1), len(text), noun)
        lines = lines.where(np.asarray(pc.not_equal(pc.utf8_ltrim(text, BLANKS + ',;"'), "")))
        if not len(lines):
            raise GravityError(f"{source}: the file is empty")
        return lines

    def __len__(self) -> int:
        return len(self.numbers)

    def where(self, keep: np.ndarray) -> Self:
        """Return the chosen lines."""
        kept = np.flatnonzero(keep)
        if kept.size and kept[-1] - kept[0] + 1 == kept.size:
            return replace(
                self, text=self.text.slice(kept[0], kept.size), numbers=self.numbers[kept]
            )
        return replace(self, text=self.text.filter(keep), numbers=self.numbers[kept])

    def head(self, count: int) -> list[str]:
        """Return the first lines."""
        return self.text[:count].to_pylist()

    def error(self, row: int, cause: str) -> GravityError:
        """Return an error that names the file and the line."""
        return GravityError(f"{self.source}, {self.noun} {self.numbers[row]}: {cause}")

    def refuse(self, bad: np.ndarray, cause: str) -> None:
        """Raise on the first bad line, quoting its start."""
        if bad.any():
            row = int(bad.argmax())
            raise self.error(row, f"{cause}: {self.text[row].as_py()[:60]!r}")


def split_line(line: str, delimiter: str | None) -> list[str]:
    """Split one line at the delimiter or, for None, at blanks. Quotes hold a field together."""
    if delimiter is None:
        return [field.strip('"') for field in re.findall(r'"[^"]*"|\S+', line)]
    fields = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip(BLANKS) for field in fields]


@dataclass(frozen=True)
class Fields:
    """Rows of text fields, which need not be equally long.

    `nulls` has, for each column, a pattern for its declared way of saying "no value".
    """

    lines: Lines
    rows: Any
    nulls: tuple[str, ...] = ()

    @classmethod
    def split(cls, lines: Lines, delimiter: str | None) -> Self:
        """Split the lines at the delimiter or, for None, at blanks."""
        if pc.any(pc.match_substring_regex(lines.text, r'(^|[^\d])"')).as_py():
            return cls._split_quoted(lines, delimiter)
        if delimiter is None:
            return cls(lines, pc.utf8_split_whitespace(pc.utf8_trim(lines.text, BLANKS)))
        return cls(lines, pc.split_pattern(lines.text, delimiter))

    @classmethod
    def of_columns(cls, lines: Lines, columns: list[Any]) -> Self:
        """Return the rows of columns of Arrow strings."""
        height, width = len(lines), len(columns)
        by_row = np.arange(height * width).reshape(width, height).T.ravel()
        cells = pa.concat_arrays(columns).take(by_row)
        return cls(lines, pa.LargeListArray.from_arrays(np.arange(height + 1) * width, cells))

    @classmethod
    def _split_quoted(cls, lines: Lines, delimiter: str | None) -> Self:
        blanked = lines.text if delimiter else pc.replace_substring(lines.text, "\t", " ")
        trimmed = pc.utf8_trim(blanked, " ")
        text = (s for at in range(0, len(lines), _BATCH) for s in trimmed[at:][:_BATCH].to_pylist())
        starts = np.zeros(len(lines), bool)

        def records() -> Iterator[list[str]]:
            reader = csv.reader(
                text, delimiter=delimiter or " ", skipinitialspace=True, strict=True
            )
            start = 0
            try:
                for row in reader:  # A quoted field may run over several lines.
                    starts[start], start = True, reader.line_num
                    yield row
            except csv.Error as error:
                raise lines.error(start, f"unbalanced quotes ({error})") from error

        rows, kind = records(), pa.large_list(pa.large_string())
        parts = [pa.array(part, kind) for part in iter(lambda: list(islice(rows, _BATCH)), [])]
        return cls(lines.where(starts), pa.concat_arrays(parts))

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of fields in each row."""
        return np.asarray(pc.list_value_length(self.rows))

    def sample(self, count: int) -> Self:
        """Return at most that many rows, evenly spread."""
        chosen = np.arange(len(self)) % (len(self) // count + 1) == 0
        return replace(self, lines=self.lines.where(chosen), rows=self.rows.filter(chosen))

    def column(self, index: int) -> Any:
        """Return one column as trimmed Arrow strings, empty where a row is too short."""
        where = pa.array(np.asarray(self.rows.offsets)[:-1] + index, mask=self.counts <= index)
        column = pc.utf8_trim(self.rows.values.take(where).fill_null(""), BLANKS)
        if null := "".join(self.nulls[index : index + 1]):
            return pc.if_else(matches(column, null), "", column)
        return column

    def with_nulls(self, codes: list[str]) -> Self:
        """Return the fields with each column's code, such as "-99.90", read as an empty cell."""

        def pattern(code: str) -> str:
            if not (number := re.fullmatch(r"(-?\d+)(?:\.(\d*?)0*)?", code)):
                return re.escape(code)
            return rf"{number[1]}[.,]{number[2]}0*" if number[2] else rf"{number[1]}([.,]0*)?"

        return replace(self, nulls=tuple(map(pattern, codes)))

    def without(self, pattern: str, kept: str) -> Self:
        """Return the fields with a pattern replaced in every cell."""
        cells = pc.replace_substring_regex(self.rows.values, pattern, kept)
        return replace(self, rows=type(self.rows).from_arrays(self.rows.offsets, cells))

    def numbers(self, index: int, name: str) -> np.ndarray:
        """Return one column as floats, NaN where absent. Anything else is refused."""
        return self.parse(self.column(index), name)

    def parse(self, strings: Any, name: str) -> np.ndarray:
        """Return a string for each row as a float, with a decimal point or comma."""
        try:
            values = _floats(strings, np.asarray(pc.equal(strings, "")))
        except pa.ArrowInvalid:
            absent = matches(strings, ABSENT)
            self.refuse_value(strings, ~absent & ~matches(strings, NUMBER), name, "is not a number")
            comma, point = (np.asarray(pc.match_substring(strings, c)) & ~absent for c in ",.")
            if comma.any() and point.any():
                rarer = min(comma, point, key=np.count_nonzero)
                self.refuse_value(strings, rarer, name, "mixes decimal commas with decimal points")
            for old, new in ((",", "."), ("−", "-"), ("d", "e"), ("D", "e")):
                strings = pc.replace_substring(strings, old, new)
            values = _floats(strings, absent)
        self.refuse_value(strings, np.isinf(values), name, "is not a finite number")
        return values

    def refuse_value(self, strings: Any, bad: np.ndarray, name: str, cause: str) -> None:
        """Raise on the first bad value of a column."""
        if bad.any():
            row = int(bad.argmax())
            raise self.lines.error(row, f"{name} {strings[row].as_py()[:40]!r} {cause}")

    def check_last_line(self, gravity: int, values: np.ndarray) -> tuple[str, ...]:
        """Refuse a last line without a line end if it looks cut short; return a note if it may be.

        Editors often leave out the last line end, so that alone proves nothing.
        """
        if self.lines.numbers[-1] != self.lines.unended or self.counts[-1] > gravity + 1:
            return ()
        recent = self.column(gravity)[-200:].to_pylist()
        decimals = [len("".join(re.findall(r"[.,]\d*", s))) if s else -1 for s in recent]
        steps = np.nan_to_num(np.abs(np.diff(values[-200:])))
        if len(recent) > 2 and (
            self.counts[-1] < self.counts[-2]
            or re.search(r"[.,]$", recent[-1])
            or (decimals[-1] < decimals[0] and len(set(decimals[:-1])) == 1 and len(recent) > 20)
            or (decimals[-1] < max(decimals) and steps[-1] > 2 * steps[:-1].max() + 1)
            or decimals[-1] == -1 < min(decimals[:-1])
        ):
            raise self.lines.error(
                -1, "the file looks cut off here; if it is whole, add a line end"
            )
        return (f"line {self.lines.unended} has no line end: check that the file is complete",)


def _floats(strings: Any, absent: np.ndarray) -> np.ndarray:
    numbers = pc.cast(pc.if_else(absent, None, strings), pa.float64())
    return numbers.to_numpy(zero_copy_only=False, writable=True)
