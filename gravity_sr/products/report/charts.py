"""What the report's charts of withheld readings show. The browser draws them."""

from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.evaluation.coherence import GAP_KM
from gravity_sr.products.report.rendering import packed

PROFILE_KM = 120.0


def error_histogram(withheld: pd.DataFrame, methods: list[str]) -> dict[str, Any]:
    """Return the bins' centres in mGal, and each estimate's percentage of errors in them."""
    errors = withheld[methods].sub(withheld.observed, axis=0)
    limit = max(np.nanpercentile(errors[["satellite", "gravity"]].abs(), 99.5), 0.1)
    edges = np.linspace(-limit, limit, int(np.clip(np.sqrt(len(errors)), 8, 60)))
    shares = {
        name: packed(100 * np.histogram(error.dropna(), edges)[0] / error.count(), 100)
        for name, error in errors.items()
    }
    return {"centres": packed((edges[1:] + edges[:-1]) / 2, 1000), "shares": shares}


def chosen_profiles(withheld: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the worst, the median and the best piece of track, by the fall in RMS error.

    Unbroken track is cut every 120 km. Pieces under half as long as is usual take no part.
    """
    tracks = withheld[~withheld.gridded.astype(bool)].dropna(subset=["satellite", "gravity"])
    tracks = tracks.sort_values(["cruise", "along_km"], kind="stable", ignore_index=True)
    km = tracks.along_km
    run = ((tracks.cruise != tracks.cruise.shift()) | (km.diff() > GAP_KM)).astype(int).cumsum()
    part = (km - km.groupby(run).transform("min")) // PROFILE_KM
    piece = ((run.diff() != 0) | (part.diff() != 0)).cumsum()
    length = km.groupby(piece).max() - km.groupby(piece).min()
    if not length.any():
        return {}
    squares = tracks[["gravity", "satellite"]].sub(tracks.observed, axis=0) ** 2
    rms = squares.groupby(piece).mean()[length >= np.average(length, weights=length) / 2] ** 0.5
    order = (rms.satellite - rms.gravity).sort_values().index
    picks = {"worst": order[0], "median": order[len(order) // 2], "best": order[-1]}
    if len(order) < 3:
        picks = {f"piece {number}": key for number, key in enumerate(order, 1)}
    return {reason: tracks[piece == key] for reason, key in picks.items()}


def profiles(withheld: pd.DataFrame, methods: list[str]) -> list[dict[str, Any]]:
    """Return the chosen pieces, each with its title and its values less the satellite's."""
    found = []
    for reason, piece in chosen_profiles(withheld).items():
        before, after = (
            ((piece[name] - piece.observed) ** 2).mean() ** 0.5 for name in ("satellite", "gravity")
        )
        title = f"{reason.capitalize()}: {piece.cruise.iloc[0]}, {before:.1f} → {after:.1f} mGal"
        above = {
            name: packed(piece[name] - piece.satellite, 100) for name in ("observed", *methods)
        }
        found.append({"title": title, "along_km": packed(piece.along_km, 1000)} | above)
    return found
