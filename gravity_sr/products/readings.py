"""The cleaned readings as tab-separated text that GMT reads."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gravity_sr.ships.cleaning import FLAGS

READINGS = "readings.txt"
COLUMNS = ["lon", "lat", "raw", "levelled", "flag", "residual", "along_km", "cruise"]
HEADER = (
    "# Ship readings in mGal. residual is levelled minus satellite. flag: "
    + ", ".join(f"{code} {name}" for code, name in enumerate(FLAGS))
    + "\n# "
    + "\t".join(COLUMNS)
    + "\n"
)


def as_word(name: str) -> str:
    """Return a name as one word that no shell or spreadsheet would act on."""
    return re.sub(r"^\W|[^\w.-]", "_", name)


def write_readings(path: Path, cruises: Iterable[pd.DataFrame]) -> None:
    """Write every reading of each cleaned cruise, flagged ones included."""
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        file.write(HEADER.encode())
        for readings in cruises:
            table = readings.assign(
                raw=readings["faa"],
                flag=pd.Categorical(readings["flag"], FLAGS).codes,
                residual=readings["levelled"] - readings["satellite"],
                cruise=as_word(readings["cruise"].iloc[0]),
            )[COLUMNS].round(dict.fromkeys(COLUMNS, 3) | {"lon": 6, "lat": 6})
            columns = {name: pa.array(table[name], from_pandas=False) for name in COLUMNS}
            csv.write_csv(pa.table(columns), file, options)


def read_readings(path: Path) -> pd.DataFrame:
    """Return the text as a table, with the flags by name."""
    table = pd.read_csv(path, sep="\t", comment="#", names=COLUMNS, converters={"cruise": str})
    return table.assign(flag=pd.Categorical.from_codes(table["flag"].astype(int), FLAGS))
