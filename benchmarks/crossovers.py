"""Crossovers of real cruises: against `gmt x2sys_cross`, for agreement and for CPU time.

Ours excludes reading the files and Python's imports. GMT reads plain text, and has the same limit
on gaps. With --full it takes every training cruise whole, and else their parts off Sri Lanka.
"""

import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from benchmarks._real import SHARED, require_real_data
from gravity_sr.formats import read_ships
from gravity_sr.geometry import Region, along_track_km, cartesian_km
from gravity_sr.ships.crossovers import GAP_KM, LEAST_ANGLE, LEAST_LOOP_KM
from gravity_sr.ships.ranking import crossover_table, within

SRI_LANKA = Region(78.5, 83, 4, 8)
SAME_KM = 0.5
"""Two crossovers of the same cruises are one if they are this close."""


def real_tracks(folder: Path, region: Region | None) -> pd.DataFrame:
    """Return the folder's cruises as logged, numbered, with the columns of cleaned readings."""
    tables = []
    for path in sorted(path for path in folder.iterdir() if path.suffix != ".h77t"):
        for cruise in read_ships(path):
            if len(table := within(cruise.readings, region)) > 1:
                km = along_track_km(table.lon, table.lat)
                tables.append(table.assign(cruise=len(tables), along_km=km, raw=table.faa))
    readings = pd.concat(tables, ignore_index=True)
    return readings.assign(levelled=readings.raw, residual=0.0, flag="ok", gridded=False)


def x2sys(readings: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Return GMT's crossovers in our columns, with their `angle`, and its CPU seconds."""
    with TemporaryDirectory() as folder:

        def gmt(*words: str) -> str:
            options = {"cwd": folder, "env": os.environ | {"X2SYS_HOME": folder}, "text": True}
            return subprocess.run(
                ["gmt", *words], capture_output=True, check=True, **options
            ).stdout

        names = []
        for number, cruise in readings.groupby("cruise"):
            names.append(f"{number}.xyz")
            np.savetxt(Path(folder, names[-1]), cruise[["lon", "lat", "raw"]], "%.7f")
        gmt("x2sys_init", "T", "-Dgeoz", "-Exyz", "-Gd", "-Rd", "-Ndk", "-jg", f"-Wd{GAP_KM}")
        start = sum(os.times()[2:4])
        text = gmt("x2sys_cross", *names, "-TT", "-Il")
        seconds = sum(os.times()[2:4]) - start
    rows = []
    for words in map(str.split, text.splitlines()):
        if words[0] == ">":
            pair = int(words[1]), int(words[3])
        elif words[0] != "#":
            rows.append([*pair, *(float(words[k]) for k in (0, 1, 4, 5, 6, 7, 10))])
    sides = ["cruise_a", "cruise_b", "lon", "lat", "km_a", "km_b", "heading_a", "heading_b"]
    table = pd.DataFrame(rows, columns=[*sides, "raw_difference"]).dropna()
    angle = 90 - np.abs((table.heading_a - table.heading_b) % 180 - 90)
    return table.assign(angle=angle), seconds


def agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """Match the two tables. `eligible` leaves out, by GMT's figures, shallow angles and loops."""
    ours, theirs = _ordered(ours), _ordered(theirs)
    keys = [np.c_[cartesian_km(t.lon, t.lat), t.cruise_a, t.cruise_b] for t in (ours, theirs)]
    apart, match = KDTree(keys[1]).query(keys[0])
    found, twin = ours[apart < SAME_KM], theirs.iloc[match[apart < SAME_KM]]
    loop = (theirs.cruise_a == theirs.cruise_b) & (theirs.km_b - theirs.km_a < LEAST_LOOP_KM)
    eligible = ((theirs.angle > LEAST_ANGLE) & ~loop).to_numpy()
    mgal = np.abs(found.raw_difference.to_numpy() - twin.raw_difference.to_numpy())
    return {
        "ours": len(ours),
        "gmt": len(theirs),
        "ours_between_cruises": int((ours.cruise_a != ours.cruise_b).sum()),
        "gmt_between_cruises": int((theirs.cruise_a != theirs.cruise_b).sum()),
        "gmt_eligible": int(eligible.sum()),
        "ours_that_gmt_has": len(found) / len(ours),
        "eligible_that_we_have": float(
            np.mean(KDTree(keys[0]).query(keys[1][eligible])[0] < SAME_KM)
        ),
        "median_metres_apart": 1000 * float(np.median(apart)),
        "median_mgal_apart": float(np.median(mgal)),
        "95_percent_within_mgal": float(np.percentile(mgal, 95)),
    }


def _ordered(table: pd.DataFrame) -> pd.DataFrame:
    """Make pass a the one that comes first."""
    own = table.cruise_a == table.cruise_b
    swap = (table.cruise_a > table.cruise_b) | (own & (table.km_a > table.km_b))
    other = {f"{name}_{a}": f"{name}_{b}" for name in ("cruise", "km") for a, b in ("ab", "ba")}
    swapped = table[swap].rename(columns=other)
    return pd.concat([table[~swap], swapped.assign(raw_difference=-swapped.raw_difference)])


def run(full: bool) -> dict:
    """Print and return the figures."""
    require_real_data()
    readings = real_tracks(SHARED / "data" / "train", None if full else SRI_LANKA)
    start = time.process_time()
    ours = crossover_table(readings)
    seconds = time.process_time() - start
    theirs, gmt_seconds = x2sys(readings)
    figures = {"cruises": readings.cruise.nunique(), "readings": len(readings)}
    figures |= agreement(ours, theirs) | {"seconds": seconds, "gmt_seconds": gmt_seconds}
    figures["times_faster_than_gmt"] = gmt_seconds / seconds
    for name, value in figures.items():
        print(f"{name:28}{round(value, 3)}")
    return figures
