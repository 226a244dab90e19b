"""Lay panels out on a page, in inches: an automatic layout would draw everything twice."""

import textwrap
from dataclasses import dataclass
from itertools import groupby
from math import ceil
from pathlib import Path
from string import ascii_lowercase
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from gravity_sr.errors import GravityError, printable
from gravity_sr.products.plotting.colour_bar import draw_colour_bar
from gravity_sr.products.plotting.frame import Frame, Pixels
from gravity_sr.products.plotting.graticule import Line, draw_graticule, graticule
from gravity_sr.products.plotting.layers import Panel, painted
from gravity_sr.products.plotting.marks import draw_layer, draw_scale_bar
from gravity_sr.products.plotting.style import INK, LETTER_INCHES
from gravity_sr.products.plotting.tracks import Tracks

CM = 2.54
TITLE_LINE, TICKS, BAR, HEADING_LINE = 0.14, 0.26, 0.47, 0.19
"""Inches for a line of a title, the longitudes, a colour bar, and a line of the heading."""

HEADING_LETTER = 1.2 * LETTER_INCHES

TALLEST_CM, SMALLEST_MAP_CM, MOST_PIXELS = 23, 1.5, 60e6


@dataclass(frozen=True)
class Page:
    """A figure's settings. Sizes are in cm; without a height, it is as tall as its maps need."""

    width: float | None = None
    height: float | None = None
    dpi: float = 300
    columns: int | None = None
    azimuth: float = 315
    scale_bar: bool = False
    colour_bars: bool = True


@dataclass(frozen=True)
class Layout:
    """In inches: the page's size, each map's size, and the lower left corner of each."""

    size: np.ndarray
    map_size: np.ndarray
    corners: list[np.ndarray]
    columns: int
    lines: list[Line]
    heading: list[str]
    titles: list[str]

    @classmethod
    def of(cls, frame: Frame, titles: list[str], page: Page, title: str) -> Self:
        """Fit maps with these titles on the page."""
        count = len(titles)
        columns = min(page.columns or (1 if frame.is_wide else 2 if count == 4 else 3), count)
        rows, curved = ceil(count / columns), not frame.is_rectangle
        width = (page.width or (18 if columns > 1 or frame.is_wide else 12)) / CM
        heading = textwrap.wrap(printable(title), max(int(width / HEADING_LETTER), 8), max_lines=3)
        top = HEADING_LINE * len(heading) + 0.06 * bool(heading)
        letters = max(int((width / columns - 0.5) / LETTER_INCHES), 12)
        titles = [textwrap.fill(printable(text), letters, max_lines=3) for text in titles]
        above = 0.12 + TITLE_LINE * max(len(text.splitlines()) for text in titles) + 0.15 * curved
        tallest = ((page.height or max(TALLEST_CM, 8 * rows)) / CM - top) / rows
        below = TICKS + BAR * page.colour_bars
        tallest -= above + below
        left, gap, right = 0.4, 0.25, 0.1
        for _ in range(3):  # The labels set the margins, and the margins the room for labels.
            room = (width - left - right - gap * (columns - 1)) / columns
            across = min(room, tallest / frame.aspect)
            if across * max(frame.aspect, 1) < SMALLEST_MAP_CM / CM:
                raise GravityError(f"size: too small for {count} panel{'s' * (count > 1)}")
            lines = graticule(frame, across)
            wide, tall = (_label_inches(lines, parallels) for parallels in (False, True))
            left = max(tall, wide if curved else 0) + 0.1
            west, east = _overhangs(lines, frame, across)
            right = left if curved else east + 0.1
            gap = left + right if curved else max(west + east + 0.15, 0.25)
        across = min((width - left - right - gap * (columns - 1)) / columns, across)
        step = np.array([max(across, min(room, 1.5)) + gap, above + across * frame.aspect + below])
        needed = np.array([left + columns * step[0] - gap + right, top + rows * step[1]])
        least = max([needed[0], *(HEADING_LETTER * len(line) for line in heading)])
        size = np.array([page.width or least * CM, page.height or needed[1] * CM]) / CM
        if size.prod() * page.dpi**2 > MOST_PIXELS:
            raise GravityError(f"size and dpi: they give over {MOST_PIXELS / 1e6:g} million pixels")
        first = (size - needed) / 2 + [left + (step[0] - gap - across) / 2, below]
        places = [(at % columns, rows - 1 - at // columns) for at in range(count)]
        corners = [first + step * place for place in places]
        map_size = across * np.array([1, frame.aspect])
        return cls(size, map_size, corners, columns, lines, heading, titles)

    def box(self, corner: np.ndarray, size: np.ndarray) -> tuple[float, float, float, float]:
        """Return a box as shares of the page."""
        return (*(corner / self.size), *(size / self.size))


def _label_inches(lines: list[Line], parallels: bool) -> float:
    labels = [line.label for line in lines if line.is_parallel == parallels]
    return LETTER_INCHES * max(map(len, labels), default=4)


def _overhangs(lines: list[Line], frame: Frame, across: float) -> tuple[float, float]:
    """Return the inches by which the longitudes' labels pass a rectangle's two sides."""
    meridians = [line for line in lines if not line.is_parallel]
    at = np.interp([line.points[0, 0] for line in meridians], frame.extent[:2], (0, across))
    half = np.array([len(line.label) for line in meridians]) * LETTER_INCHES / 2
    return np.max(half - at, initial=0), np.max(at + half - across, initial=0)


def sheet(
    panels: list[Panel], frame: Frame, readings: pd.DataFrame, title: str, page: Page
) -> Figure:
    """Draw the panels, each on its own axes. Call inside `map_style`."""
    titles = [panel.field.caption.title for panel in panels]
    if len(panels) > 1:
        titles = [f"({mark}) {text}" for mark, text in zip(ascii_lowercase, titles, strict=False)]
    elif titles[0] == "Result" or (page.colour_bars and titles[0] in panels[0].field.caption.label):
        titles = [""]
    layout = Layout.of(frame, titles, page, title)
    across, up = layout.map_size
    pixels = Pixels(frame, round(across * page.dpi))
    layers = painted(panels, [pixels] * len(panels), page.azimuth)
    tracks = Tracks.of(readings, frame) if any(panel.tracks for panel in panels) else None

    figure = Figure(tuple(layout.size), dpi=page.dpi)
    top = 1 - 0.08 / layout.size[1]
    figure.text(0.5, top, "\n".join(layout.heading), ha="center", va="top", fontsize=10)
    outline = frame.outline
    for number, (layer, corner) in enumerate(zip(layers, layout.corners, strict=True)):
        axes = figure.add_axes(layout.box(corner, layout.map_size))
        axes.set_axis_off()
        axes.set(xlim=frame.extent[:2], ylim=frame.extent[2:])
        draw_layer(axes, layer, pixels, tracks)
        axes.add_artist(Polygon(outline, fill=False, ec=INK, lw=0.6, clip_on=False, zorder=3))
        latitudes = number % layout.columns == 0 or not frame.is_rectangle
        draw_graticule(axes, frame, layout.lines, across, latitudes)
        if page.scale_bar and number == 0:
            draw_scale_bar(axes, frame)
        at = (corner + np.array([0, up + 0.08 + 0.15 * (not frame.is_rectangle)])) / layout.size
        figure.text(at[0], at[1], layout.titles[number])
    beside = groupby(range(len(layers)), lambda at: (at // layout.columns, id(layers[at].scale)))
    for _, members in beside if page.colour_bars else ():
        numbers = list(members)
        (left, bottom), right = layout.corners[numbers[0]], layout.corners[numbers[-1]][0] + across
        length = np.clip(0.85 * (right - left), min(1.3, layout.size[0] / layout.columns - 0.4), 3)
        layer = layers[numbers[0]]
        label = printable(layer.panel.field.caption.label)
        draw_colour_bar(figure, layer.scale, label, (left + right) / 2, bottom - TICKS, length)
    return figure


def save(figure: Figure, path: Path) -> None:
    """Write the figure in the format of the path's suffix. Call inside `map_style`."""
    options = {".png": {"compress_level": 1}, ".jpg": {"quality": 92, "subsampling": 0}}
    if path.suffix.lower() in options:
        figure.savefig(path, pil_kwargs=options[path.suffix.lower()])
    else:
        figure.savefig(path)
