"""Excel and OpenDocument workbooks, as the text that each sheet would be saved as."""

import csv
import io
import warnings
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_TEXT_BYTES, check_size
from gravity_sr.formats.tables.text import Lines

OLE = b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path, start: bytes, source: str) -> bool:
    """Tell a workbook from other zip and OLE files."""
    if start.startswith(OLE):
        return path.suffix.lower() == ".xls" or "Workbook".encode("utf-16-le") in path.read_bytes()
    if not start.startswith(b"PK"):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, ValueError):
        return False  # It is named as a damaged archive.
    found = any(member.filename.startswith("xl/workbook.") for member in members)
    if found := found or b"opendocument.spreadsheet" in start:
        check_size(source, sum(m.file_size for m in members), MAX_TEXT_BYTES, "unpacked bytes")
    return found


def read_workbook(path: Path, source: str) -> dict[str, Lines]:
    """Return the rows of each visible sheet that is not empty, by the sheet's name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # On merges.
            sheets = {
                sheet.name: book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                for sheet in book.sheets_metadata
                if sheet.visible == SheetVisibleEnum.Visible
            }
    except CalamineError as error:
        raise GravityError(f"{source}: damaged or protected workbook ({error})") from error
    sheets = {name: rows for name, rows in sheets.items() if any(map(any, rows))}
    if not sheets:
        raise GravityError(f"{source}: the workbook is empty")
    tables = {}
    for name, rows in sheets.items():
        text = io.StringIO()
        csv.writer(text, delimiter="\t").writerows(map(_spelled, row) for row in rows)
        where = source if len(sheets) == 1 else f"{source}/{name}"
        tables[name] = Lines.of_text(text.getvalue(), where, "row")
    return tables


def _spelled(cell: object) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="milliseconds")
    if isinstance(cell, timedelta):  # A clock, or an angle in the format [h]:mm:ss.
        minutes, seconds = divmod(abs(cell.total_seconds()), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell).removesuffix(".0") if isinstance(cell, float) else " ".join(str(cell).split())
