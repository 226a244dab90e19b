"""ASEG-GDF2: a .dat of fixed-width records, which the .dfn beside it defines."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import Fields, Lines, matches

_FIELD = (
    r"(?i)\s*(?P<name>[^:]+?)\s*:\s*(?P<count>\d*)(?P<kind>[AIFEDLX])(?P<width>\d*)[.\d]*"
    r"\s*(?::(?P<rest>.*))?"
)


def read_aseg(lines: Lines, definitions: Lines) -> Sheet:
    """Return the data records with their names, units and null values."""
    names, units, nulls, spans, end = [], [], [], [], 0
    for row, line in enumerate(definitions.head(len(definitions))):
        record, *fields = line.split(";")
        if re.search(r"(?i)RT\s*=\s*(COMM|PROJ|TRNS)", record):
            continue
        for text in (text for text in fields if text.strip().upper() not in ("", "END DEFN")):
            if not (field := re.fullmatch(_FIELD, text)):
                raise definitions.error(row, f"not an ASEG-GDF2 field: {text[:60]!r}")
            count, width = int(field["count"] or 1), int(field["width"] or 1)
            said = dict(re.findall(r"(?i)(UNIT|NULL)S?\s*=\s*([^,:]*)", field["rest"] or ""))
            said = {key.upper(): value.strip() for key, value in said.items()}
            for index in range(min(count, 1000) if field["kind"] not in "xX" else 0):
                names.append(field["name"] + f" {index + 1}" * (count > 1))
                units.append(said.get("UNIT", ""))
                nulls.append(said.get("NULL", ""))
                spans.append((end + index * width, end + (index + 1) * width))
            end += count * width
    lines = lines.where(~matches(lines.text, "(COMM|PROJ|TRNS).*"))
    if not names or not len(lines):
        raise GravityError(f"{lines.source}: an ASEG-GDF2 file without fields or without records")
    table = Fields.split(lines, None)
    if (table.counts != len(names)).any():  # Fields may touch, or be blank.
        lengths = np.asarray(pc.utf8_length(pc.utf8_rtrim_whitespace(lines.text)))
        short = np.asarray(pc.utf8_length(lines.text)) <= spans[-1][0]
        lines.refuse(short | (lengths > end), f"its ASEG-GDF2 .dfn gives {end} characters a record")
        columns: list[pa.Array] = [pc.utf8_slice_codeunits(lines.text, *span) for span in spans]
        table = Fields.of_columns(lines, columns)
    return Sheet(table.with_nulls(nulls), names, units, format="ASEG-GDF2")
