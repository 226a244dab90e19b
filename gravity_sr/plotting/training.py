"""Charts of how the SDRL model was trained. Call these inside `house_style`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gravity_sr.plotting.charts import panels
from gravity_sr.plotting.style import COLOURS, INK

NOT_LOSS_TERMS = ["step", "validation_rms", "alpha", "learning_rate", "seconds"]
MOST_PATCHES = 1500


def training_curves(history: list[dict], satellite_rms: float | None) -> Figure:
    """Draw the loss and its terms, the validation error and α, with phases end to end."""
    log = pd.DataFrame(history)
    restarts = log.step.diff() < 0
    log["step"] += log.step.shift().where(restarts, 0).cumsum()
    log = log.dropna(axis=1, how="all")
    figure, (losses, validation) = panels(2)

    for name in log.select_dtypes("number").columns.difference(NOT_LOSS_TERMS, sort=False):
        look = {"color": INK, "linewidth": 1.8} if name == "loss" else {"linewidth": 1}
        _curve(losses, log, name, label=name.replace("_", " "), **look)
    losses.set(title="Training loss", xlabel="step", ylabel="loss")
    validation.set(title="Validation error", xlabel="step", ylabel="RMS, mGal")
    if "validation_rms" in log:
        _curve(validation, log, "validation_rms", label="SDRL", color=COLOURS["sdrl"], marker=".")
    if satellite_rms is not None:
        validation.axhline(satellite_rms, color=COLOURS["satellite"], label="Satellite")
    if "alpha" in log:
        _curve(losses, log, "alpha", label="α, the weight of SSIM", color=INK, linestyle=":")

    for axes in (losses, validation):
        low, high = axes.get_ylim()
        axes.set_ylim(low - 0.08 * (high - low), high + 0.3 * (high - low))
        axes.ticklabel_format(useOffset=False)
        if axes.lines:
            axes.legend(loc="upper right", ncols=3, columnspacing=1)
        if log.phase.nunique() > 1:
            _mark_phases(axes, log)
    return figure


def curation_plot(curation: dict) -> Figure:
    """Draw the patches' SSIM against RMSE, with the thresholds and which were kept."""
    figure, (axes,) = panels()
    ssim, rmse = np.array(curation["ssim"], float), np.array(curation["rmse"], float)
    kept = np.array(curation["kept"], bool)
    shown = np.random.default_rng(0).permutation(len(kept)) < MOST_PATCHES
    for chosen, label, colour in [(kept, "kept", COLOURS["sdrl"]), (~kept, "dropped", "#d55e00")]:
        dots = ssim[chosen & shown], rmse[chosen & shown]
        axes.plot(*dots, ".", color=colour, markersize=4, alpha=0.6, mew=0, label=label)
    (low, high), most = curation["ssim_range"], curation["rmse_max"]
    axes.set(xlim=(min(axes.get_xlim()[0], 0), 1.02), ylim=(0, 1.2 * axes.get_ylim()[1]))
    if most is not None:
        axes.add_patch(Rectangle((low, 0), high - low, most, fill=False, ls="--", label="limits"))
    axes.set(title="Curation of training patches", xlabel="SSIM of satellite and ships")
    axes.set_ylabel("RMSE, scaled to [0, 1]")
    axes.legend(loc="upper right", ncols=3, markerscale=2.5, columnspacing=1)
    return figure


def _curve(axes: Axes, log: pd.DataFrame, name: str, **look: Any) -> None:
    known = log[log[name].notna()]
    axes.plot(known.step.to_numpy(), known[name].to_numpy(float), **look)


def _mark_phases(axes: Axes, log: pd.DataFrame) -> None:
    for phase, step in log.groupby("phase", sort=False).step.min().items():
        axes.axvline(step, color=INK, linewidth=0.5, alpha=0.4)
        place: dict = {"xycoords": ("data", "axes fraction"), "alpha": 0.7, "fontsize": 8}
        axes.annotate(phase, (step, 0), (3, 3), textcoords="offset points", **place)
