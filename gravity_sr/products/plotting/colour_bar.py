"""A colour bar drawn straight on a figure. Matplotlib's, on axes, takes a third of a map's time."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox, TransformedBbox

from gravity_sr.products.plotting.colours import Scale
from gravity_sr.products.plotting.style import INK, LETTER_INCHES, number_text

THICKNESS, TIP, TICK = 0.08, 0.09, 0.035
"""Inches."""


def draw_colour_bar(
    figure: Figure, scale: Scale, label: str, middle: float, top: float, length: float
) -> None:
    """Draw a level bar, placed in inches, with a tip at each end that the map's values pass."""
    inches, (low, high) = figure.dpi_scale_trans, scale.limits
    left, right, bottom = middle - length / 2, middle + length / 2, top - THICKNESS
    box = TransformedBbox(Bbox([[left, bottom], [right, top]]), inches)
    strip = BboxImage(box, interpolation="nearest", data=scale.strip(1024))
    figure.add_artist(strip)
    outline = []
    for x, side, end, beyond in ((left, -1, "min", -np.inf), (right, 1, "max", np.inf)):
        corners = [(x, bottom), (x, top)][::side]
        if scale.extend in (end, "both"):
            corners.insert(1, (x + side * TIP, top - THICKNESS / 2))
            figure.add_artist(Polygon(corners, fc=scale.colours(beyond), lw=0, transform=inches))
        outline += corners
    values = _ticks(low, high, length)
    places = left + (values - low) / (high - low) * length
    lines = [[*outline, outline[0]], *([(x, bottom), (x, bottom - TICK)] for x in places)]
    figure.add_artist(LineCollection(lines, colors=INK, linewidths=0.6, transform=inches))
    for x, value in zip(places, values, strict=True):
        figure.text(x, bottom - 0.155, number_text(value), ha="center", transform=inches)
    figure.text(middle, bottom - 0.31, label, ha="center", transform=inches)


def _ticks(low: float, high: float, length: float) -> np.ndarray:
    """Return as many round values as have room for their labels."""
    for count in range(8, 0, -1):
        values = np.array(MaxNLocator(count, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high))
        step = values[1] - values[0]
        values = step * np.round(values / step)
        values = values[np.abs(values - (low + high) / 2) <= (high - low) * (0.5 + 1e-9)]
        letters = max((len(number_text(value)) for value in values), default=0)
        if step / (high - low) * length > LETTER_INCHES * letters + 0.1:
            break
    return values
