"""Lay out maps: the run's map.png, and the single panels of the report."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gravity_sr.errors import printable
from gravity_sr.evaluation import METHODS
from gravity_sr.products.plotting.frame import Frame
from gravity_sr.products.plotting.layers import Layer, Scene
from gravity_sr.products.plotting.style import INK, house_style

DPI = 120

LEFT, RIGHT, ABOVE, BELOW = 0.8, 0.45, 0.7, 1.0
"""Inches around a map, for its labels, title and colour bar."""

TRACK_BINS, STIPPLE_BINS, FLAG_BINS = 1200, 70, 250
FLAG_MARKS = {
    "window": ("5σ rule", "x", "#d7191c"),
    "reference": ("3σ rule", "+", "#e66101"),
    "quality": ("poor quality", "1", "#7b3294"),
    "excluded": ("excluded", ".", "#b8860b"),
    "uncovered": ("no satellite", ".", "#e7298a"),
}


def draw_map(overview: xr.Dataset, readings: pd.DataFrame, path: Path, title: str) -> None:
    """Draw the satellite, the result and their difference, with tracks and coast.

    `overview` holds `gravity` and `satellite` on increasing, evenly spaced `lat` and `lon`;
    without `satellite` there is one panel. The suffix of `path` chooses the format.
    `readings` has the columns lon, lat, gridded and flag, and may be empty.
    """
    scene = Scene(overview)
    layers = [scene.field("gravity", "Result" if "satellite" in overview else "")]
    if "satellite" in overview:
        difference = scene.difference("gravity", "Result − satellite")
        layers = [scene.field("satellite", "Satellite"), *layers, difference]
    with house_style():
        figure, panels = _sheet(scene.frame, layers, title)
        ships = _ships(scene, readings)
        for axes, colour in zip(panels[::2], ("white", INK), strict=False):
            _draw_ships(axes, *ships, colour)
        if path.suffix == ".png":
            figure.savefig(path, pil_kwargs={"compress_level": 3})
        else:
            figure.savefig(path)


def report_maps(scene: Scene, readings: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Yield the report's maps, each under its variable's name. Call inside `house_style`."""
    layers = {
        "gravity": scene.field("gravity", "Result"),
        "difference": scene.difference("gravity", "Result − satellite"),
        "uncertainty": scene.magnitude("uncertainty", "Uncertainty", "YlOrBr", "mGal, 1σ"),
        "ship_distance": scene.magnitude(
            "ship_distance", "Ships and flagged readings", "Blues", "to the nearest ship, km"
        ),
    }
    for name in ("sdrl", "sslmf"):
        if name in scene.overview:
            layers[name] = scene.difference(name, f"{METHODS[name]} − satellite")
    for name, layer in layers.items():
        figure, (axes,) = _sheet(scene.frame, [layer])
        if name == "ship_distance" and len(readings):
            _draw_ships(axes, *_ships(scene, readings), INK)
            _draw_flags(axes, scene, readings)
        yield name, figure


def _sheet(frame: Frame, layers: list[Layer], title: str = "") -> tuple[Figure, list[Axes]]:
    """Place the layers by hand, in inches: an automatic layout would draw everything twice."""
    wide = frame.is_wide
    width = 9.5 if wide else min(4.2, 6.5 / frame.aspect)
    height = width * frame.aspect
    bar = float(np.clip(0.8 * width, 2.6, 4))
    cell = np.array([LEFT + max(width, bar) + RIGHT, ABOVE + height + BELOW])
    size = cell * ((1, len(layers)) if wide else (len(layers), 1))
    lines = textwrap.wrap(printable(title), int(8.5 * size[0]), max_lines=3)
    size[1] += 0.28 * len(lines) + 0.12 * bool(lines)

    figure = Figure(tuple(size), dpi=DPI)
    figure.text(0.5, 1 - 0.15 / size[1], "\n".join(lines), ha="center", va="top", fontsize=14)
    panels = []
    for number, layer in enumerate(layers):
        x, y = cell * ((0, len(layers) - 1 - number) if wide else (number, 0))
        x += LEFT + max(width, bar) / 2
        box = np.array([[x - width / 2, y + BELOW], [width, height]]) / size
        panels.append(frame.add_axes(figure, tuple(box.flat), layer.image))
        figure.text(
            x / size[0], (y + cell[1] - 0.27) / size[1], layer.title, ha="center", fontsize=12
        )
        box = np.array([[x - bar / 2, y + 0.52], [bar, 0.11]]) / size
        _colour_bar(figure, figure.add_axes(tuple(box.flat)), layer)
    return figure, panels


def _colour_bar(figure: Figure, axes: Axes, layer: Layer) -> None:
    figure.colorbar(
        layer.colours,
        cax=axes,
        orientation="horizontal",
        label=layer.label,
        extend=layer.extend,
        ticks=MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]),
    )


def _ships(scene: Scene, readings: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the map positions (n, 2) of the tracks in use, and of a stipple over survey grids."""
    if readings.empty:
        return np.empty((0, 2)), np.empty((0, 2))
    used, gridded = (readings.flag == "ok").to_numpy(), readings.gridded.to_numpy(bool)
    places = readings[["lon", "lat"]]
    tracks, grids = places[used & ~gridded], places[used & gridded]
    return scene.dots(tracks, TRACK_BINS), scene.dots(grids, STIPPLE_BINS)


def _draw_ships(axes: Axes, tracks: np.ndarray, stipple: np.ndarray, colour: str) -> None:
    for dots, size in [(tracks, 0.8), (stipple, 1.3)]:
        axes.plot(*dots.T, "o", color=colour, markersize=size, markeredgewidth=0, alpha=0.8)


def _draw_flags(axes: Axes, scene: Scene, readings: pd.DataFrame) -> None:
    places = readings[["lon", "lat"]]
    groups = [
        (readings.fold == "holdout", "held out", ".", "#9aa5b1"),
        *((readings.flag == flag, *mark) for flag, mark in FLAG_MARKS.items()),
        (readings.readmitted, "readmitted", ".", "#008837"),
    ]
    for chosen, label, marker, colour in groups:
        dots = scene.dots(places[chosen.to_numpy(bool)], FLAG_BINS)
        if len(dots):
            axes.plot(*dots.T, marker, color=colour, markersize=4.5, label=label)
    if axes.get_legend_handles_labels()[0]:
        spacing = {"handletextpad": 0, "columnspacing": 0.5, "labelspacing": 0.1, "borderpad": 0}
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, fontsize=8, **spacing)
