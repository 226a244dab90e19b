"""The maps that every run draws: map.png, and the single panels of the report."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from gravity_sr.products.plotting.fields import Field
from gravity_sr.products.plotting.frame import frame_for
from gravity_sr.products.plotting.layers import Panel, Scene
from gravity_sr.products.plotting.sheet import Page, save, sheet
from gravity_sr.products.plotting.style import map_style
from gravity_sr.products.plotting.tracks import FLAG_MARKS, draw_flags

__all__ = ["FLAG_MARKS", "draw_map", "report_maps", "standard_panels"]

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
    page = Page(24 if len(panels) > 1 and 0.52 <= frame.aspect <= 2.5 else None, dpi=DPI)
    with map_style():
        save(sheet(panels, frame, readings, title, page), path)


def report_maps(scene: Scene, readings: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    """Yield the report's maps that have something to show, each under its variable's name."""
    overview, frame = scene.overview, scene.frame
    gravity, satellite = Field.of(overview, "gravity"), Field.of(overview, "satellite")
    fields = {"gravity": gravity, "difference": gravity.less(satellite)}
    for name in ("uncertainty", "ship_distance", "relief"):
        if name in overview:
            fields[name] = Field.of(overview, name)
    for name in ("sdrl", "sslmf"):
        if name in overview:
            fields[name] = Field.of(overview, name).less(satellite)
    for name, field in fields.items():
        ships = name == "ship_distance" and len(readings) > 0
        if name == "gravity" or ships or not field.is_flat:
            with map_style():
                page = Page(20 if frame.is_wide else 10, dpi=DPI)
                figure = sheet([Panel(field, tracks=ships)], frame, readings, "", page)
                if ships:
                    draw_flags(figure.axes[0], frame, readings)
            yield name, figure
