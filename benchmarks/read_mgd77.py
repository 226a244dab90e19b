"""Reading MGD77 records: against `gmt mgd77list`, and at ten times the rows.

The records are simulated. Times are CPU seconds, the least of three. Ours exclude Python's imports,
which are given apart; GMT writes the same four columns in binary, its fastest form.
"""

import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gravity_sr.formats import read_ships

REPEATS = 3


def write_cruise(path: Path, count: int) -> None:
    """Write an MGD77 file of one record a second."""
    header = ["4BENCH   MGD7700000000    5550020200101Simulated", *[""] * 23]
    header[9] = "A(I1,A8,I3,I4,3I2,F5.3,F8.5,F9.5,I1,F6.4,F6.1,I2,I1,3F6.1,I1,F5.1,F6.0,F7.1,"
    header[10] = "F6.1,F5.1,A5,A6,I1)"
    faa = np.random.default_rng(0).integers(-2000, 2000, count).tolist()
    unused = "1" + "9" * 27 + "+999999+9999+999999999999+99999"
    with path.open("w") as file:
        file.writelines(f"{line:78}{number:02}\n" for number, line in enumerate(header, 1))
        file.writelines(
            f"5BENCH   +00202001{1 + i // 86400:02}{i // 3600 % 24:02}{i % 3600 * 1000 // 60:05}"
            f"{-4_000_000 + i:+08}{10_000_000 + 2 * i:+09}{unused}{faa[i]:+05}999999999999\n"
            for i in range(count)
        )


def cpu_seconds(job: Callable[[], object]) -> float:
    """Return the least CPU time of the job and its child processes."""

    def clock() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    costs = []
    for _ in range(REPEATS):
        start = clock()
        job()
        costs.append(clock() - start)
    return min(costs)


def gmt_seconds(path: Path) -> float:
    """Time GMT on the file, and check that it reads the values that we do."""
    output = path.with_suffix(".bin")

    def list_records() -> None:
        with output.open("wb") as file:
            command = ["gmt", "mgd77list", path.name, "-Flon,lat,faa,atime", "-bo4d", "-Ve"]
            subprocess.run(command, cwd=path.parent, stdout=file, check=True)

    seconds = cpu_seconds(list_records)
    theirs = np.fromfile(output).reshape(-1, 4)[:, :3]
    ours = read_ships(path)[0].readings[["lon", "lat", "faa"]]
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    return seconds


def run(full: bool) -> dict:
    """Print and return the figures, for a million records or, when not `full`, 200,000."""
    count = 1_000_000 if full else 200_000
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.mgd77"), Path(folder, "large.mgd77")
        write_cruise(small, count // 10)
        write_cruise(large, count)
        ours = cpu_seconds(lambda: read_ships(large))
        tenth = cpu_seconds(lambda: read_ships(small))
        gmt = gmt_seconds(large) if shutil.which("gmt") else None
    importing = [sys.executable, "-c", "import gravity_sr.formats"]
    figures = {
        "records": count,
        "seconds": ours,
        "seconds_for_a_tenth": tenth,
        "cost_of_ten_times_the_rows": ours / tenth,
        "import_seconds": cpu_seconds(lambda: subprocess.run(importing, check=True)),
        "gmt_seconds": gmt,
        "times_faster_than_gmt": gmt / ours if gmt else None,
    }
    for name, value in figures.items():
        print(f"{name:28}{'needs gmt' if value is None else round(value, 3)}")
    return figures
