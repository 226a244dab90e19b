"""The options of `plot`, checked. Numbers may come as text, and pairs as GMT's low/high."""

from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from math import inf, isfinite
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap

from gravity_sr.errors import GravityError
from gravity_sr.products.plotting.colours import Limits, Palette
from gravity_sr.products.plotting.cpt import read_cpt
from gravity_sr.products.plotting.layers import SHADE, Panel
from gravity_sr.products.plotting.sheet import Page

AUTO = "auto"


def styled(panels: list[Panel], **options: Any) -> list[Panel]:
    """Apply limits, palette, shade, contours and label.

    One value serves the panels of the first one's kind and units; a list has one for each panel.
    """
    like = [(panel.field.caption.kind, panel.field.caption.units) for panel in panels]
    for name, given in options.items():
        is_list = isinstance(given, list | tuple | np.ndarray)
        if name == "limits" and is_list:
            is_list = not all(isinstance(end, Real) for end in given)
        values = []
        read: dict[Any, Any] = {}  # Panels with one palette share a colour bar.
        for one in list(given) if is_list else [given]:
            key = one if isinstance(one, str | PathLike) else id(one)
            values.append(read.setdefault(key, _READERS[name](one) if _is_set(one) else None))
        if len(values) == 1:
            values = [values[0] if kind == like[0] else None for kind in like]
        if len(values) != len(panels):
            raise GravityError(
                f"{name}: give one value, or one a panel, not {len(values)} for {len(panels)}"
            )
        panels = [
            panel if value is None else _with(panel, name, value)
            for panel, value in zip(panels, values, strict=True)
        ]
    return panels


def page_for(size: Any, dpi: Any, columns: Any, azimuth: Any, scale_bar: bool) -> Page:
    """Return the settings of the whole figure."""
    width = height = None
    if size is not None:
        expected = "a width in cm, or width/height, from 3 to 200"
        text = size.replace("cm", "").replace("c", "") if isinstance(size, str) else size
        width, height, *_ = *_numbers("size", text, expected, (1, 2), 3, 200), None
    if columns is not None:
        (columns,) = _numbers("columns", columns, "a whole number from 1", (1,), 1)
        if columns % 1:
            raise GravityError(f"columns: expected a whole number from 1, not {columns:g}")
    (dpi,) = _numbers("dpi", dpi, "a number from 30 to 2400", (1,), 30, 2400)
    (azimuth,) = _numbers("azimuth", azimuth, "degrees clockwise from north", (1,), -360, 360)
    return Page(width, height, dpi, columns and int(columns), azimuth, bool(scale_bar))


def _is_set(value: Any) -> bool:
    return value is not None and not (isinstance(value, str) and value == AUTO)


def _with(panel: Panel, name: str, value: Any) -> Panel:
    if name != "label":
        return replace(panel, **{name: value})
    caption = replace(panel.field.caption, label=value)
    return replace(panel, field=replace(panel.field, caption=caption))


def _numbers(
    name: str,
    value: Any,
    expected: str,
    counts: tuple[int, ...],
    low: float = -inf,
    high: float = inf,
) -> list[float]:
    try:
        parts = (
            value.replace("−", "-").split("/") if isinstance(value, str) else np.atleast_1d(value)
        )
        numbers = [float(part) for part in parts]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in counts or not all(isfinite(n) and low <= n <= high for n in numbers):
        raise GravityError(f"{name}: expected {expected}, not {value!r}")
    return numbers


def _limits(value: Any) -> Limits:
    low, high = _numbers("limits", value, "low/high, such as -50/80", (2,))
    if low >= high:
        raise GravityError(f"limits: {low:g} must be less than {high:g}")
    return low, high


def _shade(value: Any) -> float:
    if value is True:
        return SHADE
    return _numbers("shade", value, "a strength from 0 to 1", (1,), 0, 1)[0]


def _contours(value: Any) -> float:
    if value is True:
        raise GravityError("contours: expected the interval between them, not True")
    return _numbers("contours", value, "the interval between them", (1,), 0)[0]


def _palette(value: Any) -> Palette:
    if isinstance(value, Colormap):
        return value
    if not isinstance(value, str | PathLike):
        raise GravityError(f"palette: expected a name or a .cpt file, not {type(value).__name__}")
    if isinstance(value, str) and value in colormaps:
        return colormaps[value]
    if (path := Path(value).expanduser()).is_file():
        return read_cpt(path)
    if path.suffix:
        raise GravityError(f"palette: {value}: no such file")
    close = "".join(
        f" (is it {name}?)" for name in get_close_matches(path.name, list(colormaps), 1)
    )
    raise GravityError(
        f"palette: matplotlib has none called {value}{close}. For one of GMT's, give the file that "
        "`gmt makecpt` writes, or its master .cpt"
    )


_READERS: dict[str, Callable[[Any], Any]] = {
    "limits": _limits,
    "palette": _palette,
    "shade": _shade,
    "contours": _contours,
    "label": str,
}
