"""The cleaned readings and their crossovers, as tab-separated text that GMT reads."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, csv

from gravity_sr.ships.ranking import CROSSOVER_COLUMNS
from gravity_sr.ships.table import FLAGS, WRITTEN

READINGS, CROSSOVERS = "readings.txt", "crossovers.txt"
COLUMNS = [*WRITTEN, "grid"]
_CODES = "flag: " + ", ".join(f"{code} {name}" for code, name in enumerate(FLAGS))
HEADER = (
    f"# Ship readings in mGal. residual is levelled minus satellite. {_CODES}\n"
    + "# "
    + "\t".join(COLUMNS)
    + "\n"
)
CROSSOVER_HEADER = (
    f"# Ship crossovers in mGal. A difference is pass a minus pass b. {_CODES}\n"
    + "# "
    + "\t".join(CROSSOVER_COLUMNS)
    + "\n"
)


def as_word(name: str) -> str:
    """Return a name as one word that no shell or spreadsheet would act on."""
    return re.sub(r"^\W|[^\w.-]", "_", name)


def write_readings(path: Path, readings: pd.DataFrame) -> None:
    """Write every cleaned reading, flagged ones included. A column that is absent is NaN."""
    _write(path, HEADER, readings.reindex(columns=COLUMNS))


def write_crossovers(path: Path, crossovers: pd.DataFrame) -> None:
    """Write what `crossover_table` gives."""
    _write(path, CROSSOVER_HEADER, crossovers)


def _write(path: Path, header: str, table: pd.DataFrame) -> None:
    columns = {name: _written(str(name), column) for name, column in table.items()}
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with path.open("wb") as file:
        file.write(header.encode())
        csv.write_csv(pa.table(columns), file, options)


def _written(name: str, column: pd.Series) -> pa.Array:
    """Return a column as single words. GMT takes NaN for any missing value."""
    match name.split("_")[0]:
        case "flag":
            return pa.array(pd.Categorical(column, FLAGS).codes)
        case "cruise":
            codes, names = pd.factorize(column)
            return pa.array([as_word(name) for name in names], pa.string()).take(codes)
        case "time":
            times = pa.array(column.astype("datetime64[ms]")).cast(pa.string())
            times = compute.replace_substring(
                compute.replace_substring(times, ".000", ""), " ", "T"
            )
            return times.fill_null("NaN")
    numbers = column.to_numpy(float).round(6 if name in ("lon", "lat") else 3)
    return pa.array(numbers, from_pandas=True).cast(pa.string()).fill_null("NaN")


def read_readings(path: Path) -> pd.DataFrame:
    """Return the text as a table, with the flags by name. Releases up to 0.3 wrote 8 columns."""
    options = {"converters": {"cruise": str}, "dtype": {"time": str}}
    table = pd.read_csv(path, sep="\t", comment="#", names=COLUMNS, **options)
    return table.assign(
        flag=pd.Categorical.from_codes(table["flag"].astype(int), FLAGS),
        time=pd.to_datetime(table["time"], format="ISO8601").astype("datetime64[ms]"),
        readmitted=table["readmitted"] == 1,
    ).astype({"depth": np.float64, "grid": np.float64})
