"""A DataFrame as the table of text that a file would hold, so that both are read alike."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gravity_sr.errors import GravityError
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import Fields, Lines


def frame_sheet(frame: pd.DataFrame, source: str) -> Sheet:
    """Return the columns, then the index if it has a name or holds times. Rows count from 0."""
    if frame.empty:
        raise GravityError(f"{source}: the table is empty")
    labelled = list(frame.items())
    for level, name in enumerate(frame.index.names):
        values = frame.index.get_level_values(level)
        if name is None and isinstance(values, pd.DatetimeIndex):
            name = "time"
        if name is not None and name not in frame.columns:
            labelled.append((name, pd.Series(values)))
    numbered = all(isinstance(label, int | np.integer) for label in frame.columns)
    names = [] if numbered else [_name(label) for label, _ in labelled]
    columns = [_text(values) for _, values in labelled]
    text = pc.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string()))
    lines = Lines(source, text, np.arange(len(frame)), -1, "row")
    return Sheet(Fields.of_columns(lines, columns), names, [])


def _name(label: object) -> str:
    """Join the levels of a name, such as ("faa", "mGal")."""
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _text(values: pd.Series) -> Any:
    """Return Arrow strings that lose no digit, empty where a value is absent. Times are UTC."""
    if pd.api.types.is_datetime64_any_dtype(values):
        values = pd.to_datetime(values, utc=True).dt.tz_localize(None).dt.as_unit("ms")
    elif pd.api.types.is_bool_dtype(values):
        values = values.astype("Int8")
    elif not pd.api.types.is_numeric_dtype(values):
        values = values.astype("string").str.strip()
    text = pc.cast(pa.array(values, from_pandas=True), pa.large_string()).fill_null("")
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
