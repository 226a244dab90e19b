"""The cleaned readings as tab-separated text that GMT reads."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gravity_sr.ships.table import FLAGS, WRITTEN

READINGS = "readings.txt"
HEADER = (
    "# Ship readings in mGal. residual is levelled minus satellite. flag: "
    + ", ".join(f"{code} {name}" for code, name in enumerate(FLAGS))
    + "\n# "
    + "\t".join(WRITTEN)
    + "\n"
)


def as_word(name: str) -> str:
    """Return a name as one word that no shell or spreadsheet would act on."""
    return re.sub(r"^\W|[^\w.-]", "_", name)


def write_readings(path: Path, readings: pd.DataFrame) -> None:
    """Write every cleaned reading, flagged ones included."""
    names = pd.Categorical(readings["cruise"])
    table = readings[WRITTEN].assign(
        flag=pd.Categorical(readings["flag"], FLAGS).codes,
        cruise=np.array([as_word(name) for name in names.categories], object)[names.codes],
    )
    table = table.round(dict.fromkeys(WRITTEN, 3) | {"lon": 6, "lat": 6})
    columns = {name: pa.array(table[name], from_pandas=False) for name in WRITTEN}
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        file.write(HEADER.encode())
        csv.write_csv(pa.table(columns), file, options)


def read_readings(path: Path) -> pd.DataFrame:
    """Return the text as a table, with the flags by name."""
    table = pd.read_csv(path, sep="\t", comment="#", names=WRITTEN, converters={"cruise": str})
    return table.assign(flag=pd.Categorical.from_codes(table["flag"].astype(int), FLAGS))
