"""Collocation's time against GMT's surface, on the five real surveys that score the fusion."""

import sys
import time
from importlib import import_module

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from benchmarks._gmt import surface
from benchmarks._real import SHARED, require_real_data
from benchmarks._surveys import usable
from gravity_sr.fusion import fuse
from gravity_sr.geometry import Lattice, Region


def _timed(given: pd.DataFrame, region: Region) -> dict[str, float]:
    """Time the fit, its validation and the 15″ grid with uncertainty; then GMT."""
    readings = usable(given.assign(cruise="given"))
    lattice = Lattice.covering(region)
    flat = np.zeros(lattice.shape)
    with threadpool_limits(1):  # As GMT runs. Idle threads spin, which would count as work.
        start = time.process_time()
        fuse(readings, 3.5, use_sslmf=False)[0].grid(lattice, flat, flat, flat)
        seconds = time.process_time() - start
    return {"seconds": seconds, "gmt_seconds": surface(readings, region)[1]}


def run(full: bool) -> dict:
    """Print CPU seconds for each survey; the quick size takes the first. Nothing is scored."""
    require_real_data()
    sys.path.append(str(bench := SHARED / "bench"))
    cases, rows = yaml.safe_load((bench / "cases.yaml").read_text())["infill"], {}
    for name, case in list(cases.items())[: None if full else 1]:
        split = import_module("score").load_case("infill", bench / case["track"], case["region"])
        rows[name] = _timed(split.given, Region(*case["region"]))
    table = pd.DataFrame(rows).T
    print(table.round(1).to_string())
    return {"time_over_gmt": round(table.seconds.sum() / table.gmt_seconds.sum(), 2)}
