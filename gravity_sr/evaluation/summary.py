"""Score the satellite and every method on readings that none of them saw."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from gravity_sr.evaluation.coherence import NO_COHERENCE, along_track_coherence
from gravity_sr.evaluation.images import stretch_metrics
from gravity_sr.evaluation.statistics import (
    LEAST_BLOCKS,
    METHODS,
    calibration,
    error_statistics,
    methods_in,
    ratio_with_interval,
    rms_ratio,
)

DISTANCE_EDGES_KM = (0, 1, 2, 5, 10, 20, 50, 100, None)
STEPS = {"relief": "relief", "sdrl": "network", "gravity": "ships"}
"""Each estimate in the chain, and the step that makes it from the one before."""


def summarise(withheld: pd.DataFrame) -> dict:
    """Return the `evaluation` part of metrics.json, which holds None where it would hold NaN.

    `withheld` has the columns cruise, lon, lat, along_km, stretch, gridded, fold, observed,
    uncertainty and ship_distance, and one for each estimate: satellite, gravity and any of
    relief (the satellite with the relief's term), sdrl, sslmf and collocation. It may have
    ship_error, each reading's own standard error.
    """
    table = withheld
    if len(table):
        table = table[np.isfinite(table[["observed", "satellite", "gravity"]]).all(axis=1)]
    if table.empty:
        return {
            "readings": 0,
            "headline": {"ratio": None, "interval": None, "blocks": 0},
            "methods": {},
            "gains": [],
            "by_fold": [],
            "by_cruise": [],
            "by_distance": [],
            "calibration": None,
            "calibration_with_ships": None,
            "paper": {},
            "coherence": None,
            "notes": ["No ship readings were withheld here, so the errors could not be measured."],
        }

    methods = methods_in(table)
    complete = [name for name in methods if table[name].notna().all()]
    both = np.hypot(table.uncertainty, table.get("ship_error", np.nan))
    summary = {
        **_scores(table, methods),
        "headline": ratio_with_interval(table),
        "gains": _gains(table, methods),
        "by_fold": _grouped(table, "fold", methods),
        "by_cruise": _grouped(table, "cruise", methods),
        "by_distance": list(_by_distance(table, methods)),
        "calibration": calibration(table),
        "calibration_with_ships": calibration(table.assign(uncertainty=both)),
        "paper": {name: stretch_metrics(table, name) for name in methods},
        "coherence": along_track_coherence(table, complete),
    }
    return summary | {"notes": list(_notes(summary, len(withheld)))}


def _scores(table: pd.DataFrame, methods: list[str]) -> dict:
    observed = table.observed.to_numpy(float)
    errors = {name: table[name].to_numpy(float) - observed for name in methods}
    return {
        "readings": len(table),
        "methods": {
            name: error_statistics(error) | {"ratio": rms_ratio(error, errors["satellite"])}
            for name, error in errors.items()
        },
    }


def _gains(table: pd.DataFrame, methods: list[str]) -> list[dict]:
    """Return the fall in RMS error at each step, in mGal and as a share of the satellite's.

    All are taken on the same readings, so they add up. With no prior, the steps cannot be parted.
    """
    chain = ["satellite", *(name for name in STEPS if name in methods)]
    errors = table[chain].sub(table.observed, axis=0).dropna()
    if "sdrl" not in chain or errors.empty:
        return []
    rms = (errors**2).mean() ** 0.5
    return [
        {
            "step": STEPS[name],
            "fall_mgal": float(fall),
            "share": float(fall / rms["satellite"]) if rms["satellite"] else None,
        }
        for name, fall in (-rms.diff()).iloc[1:].items()
    ]


def _grouped(table: pd.DataFrame, column: str, methods: list[str]) -> list[dict]:
    groups = table.groupby(column, observed=True)
    return [{column: str(key), **_scores(part, methods)} for key, part in groups]


def _by_distance(table: pd.DataFrame, methods: list[str]) -> Iterator[dict]:
    for near, far in pairwise(DISTANCE_EDGES_KM):
        part = table[table.ship_distance.between(near, far or np.inf, inclusive="left")]
        if len(part):
            scores = _scores(part, methods)
            yield {"from_km": near, "to_km": far, **scores, "calibration": calibration(part)}


def _notes(summary: dict, given: int) -> Iterator[str]:
    scored, coherence = summary["readings"], summary["coherence"]
    if scored < given:
        yield f"{given - scored:,} withheld readings have no estimate and were not scored."
    for name, scores in summary["methods"].items():
        if scores["readings"] < scored:
            yield (
                f"{METHODS[name]} has a value at only {scores['readings']:,} of the {scored:,} "
                "readings: compare its ratio, not its RMS. It has no coherence."
            )
    if (blocks := summary["headline"]["blocks"]) < LEAST_BLOCKS:
        yield (
            f"The ratio to the satellite has no confidence interval: that takes withheld "
            f"readings in {LEAST_BLOCKS} separate places, and these lie in {blocks}."
        )
    if summary["calibration"] is None:
        yield "No uncertainty is stated at the withheld readings, so it could not be checked."
    if coherence is None:
        yield NO_COHERENCE
    elif any(result["limit"] == "longer" for result in coherence["methods"].values()):
        yield (
            f"The withheld pieces of track resolve wavelengths up to "
            f"{coherence['wavelength_km'][0]:.0f} km. Where coherence is below 0.5 already there, "
            "the wavelength at which it falls is unknown."
        )
