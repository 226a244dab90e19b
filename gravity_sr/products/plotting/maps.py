"""The map that every run draws."""

from pathlib import Path

import pandas as pd
import xarray as xr

from gravity_sr.products.plotting.fields import Field
from gravity_sr.products.plotting.frame import frame_for
from gravity_sr.products.plotting.layers import Panel
from gravity_sr.products.plotting.sheet import Page, save, sheet
from gravity_sr.products.plotting.style import map_style

DPI = 160


def standard_panels(gravity: Field, satellite: Field | None) -> list[Panel]:
    """Return the satellite, the result and their difference, or only the result if that is nil."""
    if satellite is None or (difference := gravity.less(satellite)).is_flat:
        return [Panel(gravity, tracks=True)]
    return [Panel(satellite, tracks=True), Panel(gravity), Panel(difference, tracks=True)]


def draw_map(overview: xr.Dataset, readings: pd.DataFrame, path: Path, title: str) -> None:
    """Draw the satellite, the result and their difference, with tracks and coast.

    `overview` holds `gravity`, and any `satellite`, on increasing, evenly spaced `lat` and `lon`.
    `readings` has the columns lon, lat, gridded and flag, and may be empty.
    """
    gravity = Field.of(overview, "gravity")
    satellite = Field.of(overview, "satellite") if "satellite" in overview else None
    panels = standard_panels(gravity, satellite)
    frame = frame_for(gravity.region)
    page = Page(
        24 if len(panels) > 1 and not frame.is_wide and frame.aspect < 2.5 else None, dpi=DPI
    )
    with map_style():
        save(sheet(panels, frame, readings, title, page), path)
