"""Meridians and parallels, with labels. Cartopy's gridliner takes longer than all of a map."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from gravity_sr.geometry import wrap_longitude
from gravity_sr.products.plotting.frame import Frame, edges
from gravity_sr.products.plotting.style import HALO, INK, LETTER_INCHES

STEPS_SECONDS = (
    *(5, 10, 30),
    *(60 * minutes for minutes in (1, 2, 5, 10, 15, 30)),
    *(3600 * degrees for degrees in (1, 2, 5, 10, 20, 30, 60, 90)),
)
TICK_INCHES = 0.04


@dataclass(frozen=True)
class Line:
    """Points (n, 2) on the map, and the unit vector along which the label stands off the first."""

    label: str
    points: np.ndarray
    outward: np.ndarray
    is_parallel: bool


def graticule(frame: Frame, width_inches: float) -> list[Line]:
    """Return as many lines as have room for their labels on a map that wide."""
    region, (lon, lat) = frame.region, edges(frame.region)
    polar = frame.projection == "stere"
    if polar and region.south < 0:
        lat = lat[::-1]

    def inches(points: np.ndarray) -> float:
        length = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
        return length * width_inches / (frame.extent[1] - frame.extent[0])

    def line(label: str, points: np.ndarray, is_parallel: bool) -> Line:
        outward = points[0] - points[1]
        if frame.projection == "eqearth":
            outward = np.array([-1, 0] if is_parallel else [0, -1])
        return Line(label, points, outward / max(np.hypot(*outward), 1e-12), is_parallel)

    lines = []
    across = inches(frame.project(lon, lat[0]))
    for meridian in _round_values(region.west, region.east, across, LETTER_INCHES, 0.15):
        if meridian < region.west + 360:
            points = frame.project(np.clip(meridian, lon[0], lon[-1]), lat)
            lines.append(line(_label(float(wrap_longitude(meridian)), "WE"), points, False))
    up = inches(frame.project(lon[len(lon) // 2], lat))
    for parallel in _round_values(region.south, region.north, up, 0, 0.4):
        if abs(parallel) < 90:
            lines.append(line(_label(parallel, "SN"), frame.project(lon, parallel), True))
    return lines


def draw_graticule(
    axes: Axes, frame: Frame, lines: list[Line], width_inches: float, latitudes: bool
) -> None:
    """Draw ticks and labels, and the lines themselves where they curve."""
    tick = TICK_INCHES * (frame.extent[1] - frame.extent[0]) / width_inches
    ticks = [line.points[0] + [[0], [tick]] * line.outward for line in lines]
    axes.add_collection(LineCollection(ticks, colors=INK, linewidths=0.6, clip_on=False), False)
    if not frame.is_rectangle:
        paths = [line.points for line in lines]
        axes.add_collection(LineCollection(paths, colors=INK, linewidths=0.3, alpha=0.4), False)
    for line in lines:
        if latitudes or not line.is_parallel:
            x, y = line.outward
            across = ("right", "center", "left")[round(x) + 1]
            up = ("top", "center_baseline", "bottom")[round(y) + 1]
            at = line.points[0] + 1.7 * tick * line.outward
            text = axes.add_artist(Text(at[0], at[1], line.label, ha=across, va=up, clip_on=False))
            if line.is_parallel and frame.projection == "stere" and frame.region.width > 340:
                text.set_path_effects([*HALO])


def _round_values(low: float, high: float, inches: float, letter: float, gap: float) -> np.ndarray:
    """Return at most 9 round numbers of degrees, whose labels stay `gap` inches apart."""
    outer = None
    for seconds in STEPS_SECONDS:
        step, letters = seconds / 3600, 5 + 3 * (seconds < 3600) + 3 * (seconds < 60)
        values = step * np.arange(np.ceil(low / step - 1e-3), np.floor(high / step + 1e-3) + 1)
        least = (letters * letter + gap) / inches * (high - low)
        if step >= max(least, (high - low) / 8):
            break
        if len(values) > 1 and np.ptp(values) >= least:
            outer = values[[0, -1]]
    # One label gives no scale, so two of a finer step are better.
    return values if len(values) > 1 or outer is None else outer


def _label(degrees: float, sides: str) -> str:
    whole, rest = divmod(round(abs(degrees) * 3600), 3600)
    minutes, seconds = divmod(rest, 60)
    text = f"{whole}°" + f"{minutes:02}′" * bool(rest) + f"{seconds:02}″" * bool(seconds)
    return text + sides[int(degrees > 0)] * bool(rest or whole % 180)
