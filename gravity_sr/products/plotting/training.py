"""Charts of how the SDRL model was trained. Call these inside `house_style`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from gravity_sr.products.plotting.charts import panels
from gravity_sr.products.plotting.style import COLOURS, INK

NOT_LOSS_TERMS = ["step", "validation_rms", "alpha", "learning_rate", "seconds"]
MOST_PATCHES = 1500


def training_curves(history: list[dict], satellite_rms: float | None) -> Figure:
    """Draw the loss and its terms, the validation error and α, with each phase equally wide."""
    log = pd.DataFrame(history).dropna(axis=1, how="all")
    phases = log.groupby("phase", sort=False).step
    lengths = phases.max()
    log["step"] = phases.ngroup() + log.step / phases.transform("max").clip(lower=1)
    figure, (losses, validation) = panels(2)

    for name in log.select_dtypes("number").columns.difference(NOT_LOSS_TERMS, sort=False):
        look = {"color": INK, "linewidth": 1.8} if name == "loss" else {"linewidth": 1}
        _curve(losses, log, name, label=name.replace("_", " "), **look)
    losses.set(title="Training loss", ylabel="loss")
    validation.set(title="Validation error", ylabel="RMS, mGal")
    if "validation_rms" in log:
        _curve(validation, log, "validation_rms", label="SDRL", color=COLOURS["sdrl"], marker=".")
    if satellite_rms is not None:
        validation.axhline(satellite_rms, color=COLOURS["satellite"], label="Satellite")
    if "alpha" in log:
        _curve(losses, log, "alpha", label="α, the weight of SSIM", color=INK, linestyle=":")

    for axes in (losses, validation):
        low, high = axes.get_ylim()
        axes.set_ylim(low - 0.08 * (high - low), high + 0.3 * (high - low))
        axes.ticklabel_format(axis="y", useOffset=False)
        if axes.lines:
            axes.legend(loc="upper right", ncols=3, columnspacing=1)
        _mark_phases(axes, lengths)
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
    """Draw one line, broken between phases."""
    parts = log[log[name].notna()].groupby("phase", sort=False)
    points = [np.r_[part[["step", name]].to_numpy(float), [[np.nan] * 2]] for _, part in parts]
    axes.plot(*np.concatenate(points).T, **look)


def _mark_phases(axes: Axes, lengths: pd.Series) -> None:
    labels = [f"{phase}\n{steps:,} steps" for phase, steps in lengths.items()]
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels)
    axes.tick_params(axis="x", length=0)
    for border in range(1, len(labels)):
        axes.axvline(border, color=INK, linewidth=0.5, alpha=0.4)
