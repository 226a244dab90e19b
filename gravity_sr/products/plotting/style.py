"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import patheffects, rc_context, style

INK = "#1f2933"
COLOURS = {
    "satellite": "#8a8f98",
    "sdrl": "#009e73",
    "sslmf": "#cc79a7",
    "collocation": "#56b4e9",
    "gravity": "#d55e00",
}
"""From Okabe and Ito's palette, which colour-blind readers can tell apart."""

SETTINGS = {
    "font.size": 10,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": "#7b8794",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gravity-sr",
}
HALO = [patheffects.withStroke(linewidth=1.4, foreground="white", alpha=0.75)]
"""Keeps text legible on a map."""

LETTER_INCHES = 0.068
"""The mean width of a letter on a map."""


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, and `$` stays a letter."""
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


@contextmanager
def map_style() -> Iterator[None]:
    """The same, with the small type of a journal's page."""
    with house_style(), rc_context({"font.size": 8}):
        yield


def number_text(value: float) -> str:
    """Return a number as a figure shows it, with a true minus sign."""
    return f"{value + 0:g}".replace("-", "−")
