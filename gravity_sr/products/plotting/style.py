"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import patheffects, style

INK = "#1f2933"
SETTINGS = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "gravity-sr",
}
HALO = [patheffects.withStroke(linewidth=1.4, foreground="white", alpha=0.75)]
"""Keeps text legible on a map."""

LETTER_INCHES = 0.068
"""The mean width of a letter on a map."""


@contextmanager
def map_style() -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, and `$` stays a letter."""
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def number_text(value: float) -> str:
    """Return a number as a figure shows it, with a true minus sign."""
    return f"{value + 0:g}".replace("-", "−")
