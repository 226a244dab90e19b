"""A colour scale from the values on a map, and whatever limits and palette the user gave."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap, Normalize

from gravity_sr.products.plotting.cpt import Table
from gravity_sr.products.plotting.fields import Kind

Palette = Colormap | Table
Limits = tuple[float, float]

STEPS = 4096
NO_DATA = (0.62, 0.62, 0.62, 1.0)
PALETTES = {"anomaly": "viridis", "signed": "RdBu_r", "error": "YlOrBr", "distance": "Blues"}
LINEAR_SHARE = 0.8
"""With no limits given, colour is about linear in the values over this share of the map."""


@dataclass(frozen=True)
class Scale:
    """Colours over evenly spaced values. `extend` says which ends the map's values pass."""

    colours: Colormap
    limits: Limits
    extend: str

    @property
    def norm(self) -> Normalize:
        """Takes the limits to 0 and 1."""
        return Normalize(*self.limits)

    def strip(self, count: int) -> np.ndarray:
        """Return the colours from end to end, uint8 (1, count, 4)."""
        return self.colours((np.arange(count)[None] + 0.5) / count, bytes=True)


def scale_for(
    values: np.ndarray, kind: Kind, limits: Limits | None, palette: Palette | None
) -> Scale:
    """Return the scale for finite `values` (n,).

    Without limits it spans them all, so that no peak is cut off. Colour then changes ever more
    slowly away from the common values, or one seamount would leave none for the plain around it.
    """
    values = values if len(values) else np.zeros(1)
    fixed = isinstance(palette, Table) and not palette.is_master and limits is None
    if isinstance(palette, Table) and fixed and not palette.cyclic:
        limits = palette.ends
    low, high = limits or _span(values, kind)
    at = low + (np.arange(STEPS) + 0.5) / STEPS * (high - low)
    spread = _spread(values, kind) if limits is None else np.asarray
    if isinstance(palette, Table):
        z = at if fixed else _stretched(palette, spread, at, low, high)
        listed, beyond = palette(z), palette.beyond
    else:
        share = np.interp(spread(at), spread([low, high]), (0, 1))
        if palette is None and kind in ("error", "distance"):
            share = 0.03 + 0.75 * share  # Tracks are drawn on these.
        listed, beyond = (palette or colormaps[PALETTES[kind]])(share), {}
        if palette is not None:
            beyond = {"B": palette.get_under(), "F": palette.get_over()}
    under, over, bad = (tuple(beyond[k]) if k in beyond else None for k in "BFN")
    colours = ListedColormap(listed).with_extremes(under=under, over=over, bad=bad or NO_DATA)
    passed = int(values.min() < low) + 2 * int(values.max() > high)
    return Scale(colours, (low, high), ("neither", "min", "max", "both")[passed])


def _span(values: np.ndarray, kind: Kind) -> Limits:
    """Return limits of two digits that hold all the values."""
    low, high = float(values.min()), float(values.max())
    if kind == "signed":
        low, high = min(low, -high), max(high, -low)
    elif kind != "anomaly":
        low = min(low, 0)
    if low == high:
        return low - (kind in ("anomaly", "signed")), high + 1
    step = 10 ** (np.floor(np.log10(high - low)) - 1)
    return float(step * np.floor(low / step)), float(step * np.ceil(high / step))


def _spread(values: np.ndarray, kind: Kind) -> Callable[..., np.ndarray]:
    """Return a smooth, increasing function that is steepest among the common values."""
    if kind in ("error", "distance"):
        return np.asarray
    values = values[:: len(values) // 20_000 + 1]
    centre = 0 if kind == "signed" else np.median(values)
    away = np.abs(values - centre)
    width = max(2 * np.quantile(away, LINEAR_SHARE), away.max() / 30) or 1
    return lambda at: np.arcsinh((np.asarray(at) - centre) / width)


def _stretched(
    table: Table, spread: Callable[..., np.ndarray], at: np.ndarray, low: float, high: float
) -> np.ndarray:
    """Return the table's z for each value. As in GMT, a hard hinge stays at its value."""
    (first, last), hinge = table.ends, table.hinge
    knots = [(low, first), (high, last)]
    if hinge is not None and first < (middle := 0 if table.is_master else hinge) < last:
        if hinge <= low:
            knots[0] = low, middle
        elif hinge >= high:
            knots[1] = high, middle
        else:
            knots.insert(1, (hinge, middle))
    given, z = zip(*knots, strict=True)
    return np.interp(spread(at), spread(given), z)
