"""Charts of errors on withheld readings. Call these inside `house_style`."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from gravity_sr.errors import printable
from gravity_sr.evaluation import METHODS, error_statistics
from gravity_sr.evaluation.coherence import unbroken_runs
from gravity_sr.evaluation.statistics import methods_in
from gravity_sr.products.plotting.style import COLOURS, INK

PANEL_INCHES = np.array([5.35, 3.2])
PROFILE_KM = (5.0, 150.0)
PROFILE_POINTS = 600


def panels(count: int = 1) -> tuple[Figure, list[Axes]]:
    """Return a figure with that many axes, two to a row."""
    columns, rows = min(count, 2), (count + 1) // 2
    figure = Figure(tuple(PANEL_INCHES * (columns, rows)))
    axes = []
    for number in range(count):
        corner = np.array([number % 2 + 0.14, rows - 1 - number // 2 + 0.16])
        box = np.array([corner, (0.82, 0.72)]) / (columns, rows)
        axes.append(figure.add_axes(tuple(box.flat)))
        axes[-1].xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes[-1].yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return figure, axes


def distance_label(row: dict) -> str:
    """Name a class of distance to the nearest ship, in km."""
    return f"{row['from_km']}–{row['to_km']}" if row["to_km"] else f"≥{row['from_km']}"


def error_histogram(withheld: pd.DataFrame) -> Figure:
    """Draw the distribution of each estimate's errors."""
    figure, (axes,) = panels()
    errors = withheld[methods_in(withheld)].sub(withheld.observed, axis=0)
    limit = max(np.nanpercentile(errors[["satellite", "gravity"]].abs(), 99.5), 0.1)
    edges = np.linspace(-limit, limit, int(np.clip(np.sqrt(len(errors)), 8, 60)))
    for name in errors:
        share = np.histogram(errors[name].dropna(), edges)[0] / errors[name].count()
        axes.stairs(100 * share, edges, **_line(name))
    axes.set(title="Errors", xlabel="estimate − ship, mGal", ylabel="share of readings, %")
    axes.legend(loc="upper left")
    return figure


def error_by_distance(rows: list[dict]) -> Figure:
    """Draw RMS error and stated uncertainty against the distance to the nearest ship used."""
    figure, (axes,) = panels()
    for name in rows[0]["methods"]:
        rms = np.array([row["methods"][name]["rms"] for row in rows], float)
        axes.plot(rms, marker="o", markersize=4, **_line(name))
    stated = np.array([(row["calibration"] or {}).get("uncertainty_rms") for row in rows], float)
    axes.plot(stated, "_--", color=INK, linewidth=1, label="stated uncertainty")
    axes.set_xticks(range(len(rows)), map(distance_label, rows))
    axes.set(title="Error by distance", xlabel="nearest ship used, km", ylabel="RMS, mGal")
    axes.set(xlim=(-0.5, len(rows) - 0.5), ylim=(0, 1.35 * axes.get_ylim()[1]))
    axes.legend(loc="upper left", ncols=3, columnspacing=1)
    return figure


def coherence_curves(coherence: dict) -> Figure:
    """Draw each estimate's coherence with the ships against wavelength."""
    figure, (axes,) = panels()
    wavelength = np.array(coherence["wavelength_km"])
    for name, result in coherence["methods"].items():
        curve = np.array(result["coherence"])
        axes.plot(wavelength, curve, **_line(name))
        proven = curve > result["significance"]
        axes.plot(wavelength[proven], curve[proven], ".", color=COLOURS[name])
    axes.plot([], [], ".", color=INK, label="significant")
    axes.axhline(0.5, color=INK, linewidth=0.7, linestyle=":")
    ticks = [2, 3, 5, 7, 10, 14, 20, 30, 50, 100]
    axes.set_xscale("log")
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(wavelength[-1] / 1.1, wavelength[0] * 1.1), ylim=(0, 1.02))
    axes.set(title="Coherence with the ships", xlabel="wavelength, km", ylabel="squared coherence")
    axes.legend(loc="best")
    return figure


def chosen_profiles(withheld: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Pick up to four pieces of track by a fixed rule, the worst among them, each cut to 150 km."""
    runs = [
        run[run.along_km.to_numpy() <= run.along_km.iloc[0] + PROFILE_KM[1]]
        for run in unbroken_runs(withheld.dropna(subset=["satellite", "gravity"]), PROFILE_KM[0])
    ]
    if not runs:
        return {}
    order = np.argsort([_rms(run, "gravity") - _rms(run, "satellite") for run in runs])
    longest = np.argmax([np.ptp(run.along_km.to_numpy()) for run in runs])
    picks = {order[-1]: "worst", order[len(runs) // 2]: "median", order[0]: "best"}
    picks.setdefault(longest, "longest")
    if len(runs) < 3:
        picks = {number: f"piece {number + 1}" for number in range(len(runs))}
    return {reason: runs[number] for number, reason in picks.items()}


def profiles(chosen: dict[str, pd.DataFrame]) -> Figure:
    """Draw the ship's readings and each estimate along pieces of withheld track."""
    figure, axes_list = panels(len(chosen))
    for axes, (reason, run) in zip(axes_list, chosen.items(), strict=True):
        shown = run.iloc[:: len(run) // PROFILE_POINTS + 1]
        km = shown.along_km.to_numpy()
        for name in methods_in(run):
            axes.plot(km, shown[name].to_numpy(), **_line(name))
        axes.plot(km, shown.observed.to_numpy(), ".", color=INK, markersize=3, label="Ship")
        cruise = textwrap.fill(printable(run.cruise.iloc[0]), 24, max_lines=1, placeholder="…")
        change = f"{_rms(run, 'satellite'):.1f} → {_rms(run, 'gravity'):.1f} mGal RMS"
        axes.set_title(f"{cruise}, {reason}: {change}")
        axes.set(xlabel="distance sailed, km", ylabel="free-air anomaly, mGal")
        axes.ticklabel_format(useOffset=False)
    low, high = axes_list[0].get_ylim()
    axes_list[0].set_ylim(low, high + 0.3 * (high - low))
    axes_list[0].legend(loc="upper left", ncols=3)
    return figure


def _rms(run: pd.DataFrame, name: str) -> float:
    return error_statistics(run[name].to_numpy() - run.observed.to_numpy())["rms"]


def _line(name: str) -> dict:
    width = 1.8 if name in ("satellite", "gravity") else 1.0
    return {"color": COLOURS[name], "label": METHODS[name], "linewidth": width}
