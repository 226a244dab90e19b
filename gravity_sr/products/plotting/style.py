"""The look that all figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib import style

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
    "svg.fonttype": "none",
    "svg.hashsalt": "gravity-sr",
}


@contextmanager
def house_style() -> Iterator[None]:
    """Draw and save inside this. It ignores the user's matplotlibrc, and `$` stays a letter."""
    with style.context(["default", SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield
