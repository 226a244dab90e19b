"""GRAVSOFT text grids: a label of six numbers, then the rows from north to south."""

import re

import numpy as np
import pyarrow.compute as pc

from gravity_sr.formats.grids.axes import frame_of
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.tables.text import NUMBER, Fields, Lines

UNKNOWN = 9999


def read_gravsoft(lines: Lines, suffix: str) -> Grid | None:
    """Read the grid; None if the first line is not south, north, west, east and two steps."""
    head = [line.replace(",", " ").split() for line in lines.head(3)]
    if len(head[0]) < 6 or not all(re.fullmatch(NUMBER, word) for word in head[0]):
        return None
    south, north, west, east, dlat, dlon = (
        float(re.sub("[dD]", "e", w).replace("−", "-")) for w in head[0][:6]
    )
    if not (0 < dlat <= north - south and 0 < dlon <= east - west) or len(head) < 2:
        return None
    spans = np.array([(north - south) / dlat, (east - west) / dlon])
    rows, columns = (round(span) + 1 for span in np.minimum(spans, 1e9))
    words = Fields.split(lines, None)
    count = int(words.counts.sum()) - 6
    if count != rows * columns:
        even = np.allclose(spans, np.rint(spans), rtol=1e-3) and len(set(words.counts)) > 1
        if suffix == ".gri" or (even and len(head[0]) == 6):
            if max(-south, north) > 90:
                raise lines.error(0, "a GRAVSOFT grid in UTM; give it in geographic coordinates")
            cause = f"{count:,} values, where its GRAVSOFT label gives {rows} rows of {columns}"
            raise lines.error(-1, f"{cause}; is it cut off?")
        return None
    each = Lines(lines.source, words.rows.flatten(), np.repeat(lines.numbers, words.counts), 0)
    values = Fields(each, None).parse(pc.utf8_rtrim(each.text, ","), "value")[6:]
    values = np.where(values >= UNKNOWN, np.nan, values).reshape(rows, columns)[::-1]
    x, y = np.linspace(west, east, columns), np.linspace(south, north, rows)
    frame = frame_of(lines.source, x, y)
    return Grid(lines.source, "GRAVSOFT grid", frame, lambda down, across: values[down, across])
