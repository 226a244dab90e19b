"""Draw maps of a run's output folder or of any grid, in a file or on cartopy axes."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gravity_sr.errors import GravityError, printable
from gravity_sr.geometry import Region
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.products.overview import MOST_CELLS
from gravity_sr.products.plotting.fields import FREE_AIR, Field
from gravity_sr.products.plotting.frame import frame_for
from gravity_sr.products.plotting.layers import Panel
from gravity_sr.products.plotting.maps import standard_panels
from gravity_sr.products.plotting.options import page_for, styled
from gravity_sr.products.plotting.own_axes import axes_in, draw_on
from gravity_sr.products.plotting.sheet import CM, save, sheet
from gravity_sr.products.plotting.sources import Grids, Tiles
from gravity_sr.products.plotting.style import map_style
from gravity_sr.products.readings import READINGS, read_readings
from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.locating import PathLike, as_path, new_file
from gravity_sr.workflow.recipe.section import as_list, parse_region
from gravity_sr.workflow.result import Result, output_folder

Data = PathLike | Result | xr.Dataset | xr.DataArray

SUFFIXES = (".png", ".pdf", ".svg", ".jpg")
MOST_PANELS, MOST_CELLS_ACROSS = 12, 4800


def plot(
    output: Data,
    path: Any,
    title: str | None = None,
    *,
    variable: Any = None,
    region: Any = None,
    limits: Any = None,
    palette: Any = None,
    shade: Any = None,
    azimuth: float = 315,
    contours: Any = None,
    label: str | list[str] | None = None,
    tracks: bool | None = None,
    readings: pd.DataFrame | None = None,
    scale_bar: bool = False,
    colour_bar: bool = True,
    size: Any = None,
    dpi: float = 300,
    columns: int | None = None,
    overwrite: bool = False,
) -> Any:
    """Draw a map, and return what it was drawn on: a file's Path, or the cartopy axes.

    Args:
        output: A run's folder or Result, a grid file, a Dataset or a DataArray.
        path: A .png, .pdf, .svg or .jpg to write, or cartopy axes, one for each variable.
        title: The heading; "" for none.
        variable: One for each panel: a name as for `export`, "difference", "sdrl-satellite", or
            another grid. A run's default is the satellite, the result and their difference.
        region: West, east, south and north.
        limits: The colour range, (low, high). This, `palette`, `shade`, `contours` and `label`
            take one value for the panels like the first, or a list with one for each.
        palette: A matplotlib colormap or its name, or a GMT .cpt file.
        shade: The strength of the shading, from 0 to 1.
        azimuth: Where the light comes from, in degrees.
        contours: Their interval, in the variable's units.
        label: The colour bar's label.
        tracks: Whether to draw ship tracks on every panel or none.
        readings: The tracks (lon, lat, and optionally flag and cruise); a run has its own.
        scale_bar: Whether the first panel has one.
        colour_bar: Whether to draw colour bars.
        size: A file's width in cm, or (width, height).
        dpi: Pixels per inch, also of the image within a PDF.
        columns: Panels in a row of a file.
        overwrite: Whether to replace a file that exists.
    """
    if not (axes := axes_in(path)):
        path = as_path(path, "path")
    elif size is not None or columns is not None:
        raise GravityError("size and columns: they are for files; axes have their figure's")
    page = replace(page_for(size, dpi, columns, azimuth, scale_bar), colour_bars=bool(colour_bar))
    source = _source(output)
    region = source.region if region is None else parse_region(region)
    cells = min(max(round((page.width or 18) / CM * page.dpi), MOST_CELLS), MOST_CELLS_ACROSS)
    variables = [variable] if isinstance(variable, xr.DataArray) else as_list(variable)
    if axes and not variables:
        variables = ["satellite", "gravity", "difference"] if len(axes) == 3 else source.names[:1]
    panels = _panels(source, variables, region, cells)
    if tracks is None and readings is not None and variables:
        tracks = True
    if tracks is not None:
        panels = [replace(panel, tracks=bool(tracks)) for panel in panels]
    looks = {"limits": limits, "palette": palette, "shade": shade, "contours": contours}
    panels = styled(panels, **looks, label=label)
    if readings is None and any(panel.tracks for panel in panels):
        readings = _own_readings(source)
    if readings is None and tracks:
        raise GravityError(
            f"tracks: draw a run's folder that has its {READINGS}, or in Python give `readings`"
        )
    ships = pd.DataFrame() if readings is None else _ships(readings)
    if axes:
        draw_on(axes, panels, region, ships, page)
        if title:
            axes[0].set_title(printable(title), parse_math=False, usetex=False)
        return path
    if title is None:
        is_run = not variables and panels[0].field.caption.label == FREE_AIR
        simulated = [part for part in source.comment.split(". ") if "simulated" in part.lower()]
        title = ". ".join([f"Free-air anomaly, {region}"] * is_run + simulated)
    with new_file(path, SUFFIXES, overwrite) as partial, map_style():
        save(sheet(panels, frame_for(region), ships, title, page), partial)
    return path


def _source(output: Data) -> Tiles | Grids:
    if isinstance(output, xr.Dataset | xr.DataArray):
        return Grids(output)
    path = output_folder(output, "a run's output folder, its Result, a grid file or an xarray grid")
    if path.is_file():
        return Grids(path)
    mosaic = Mosaic.of(path)

    def seafloor() -> Seafloor:
        from gravity_sr.workflow.run_seafloor import own_seafloor

        return own_seafloor(mosaic)

    return Tiles(mosaic, seafloor)


def _panels(source: Tiles | Grids, variables: list, region: Region, cells: int) -> list[Panel]:
    if len(variables) > MOST_PANELS:
        raise GravityError(f"variable: a figure has at most {MOST_PANELS} panels")
    read = cache(lambda name: source.read(name, region, cells))
    if not variables:
        has_both = {"gravity", "satellite"} <= set(source.names)
        return standard_panels(read(source.names[0]), read("satellite") if has_both else None)

    def field(variable: Any) -> Field:
        if isinstance(variable, str):
            if variable in source.names:
                return read(variable)
            text = "gravity-satellite" if variable == "difference" else variable
            first, _, second = (name.strip() for name in text.partition("-"))
            if {first, second} <= set(source.names):
                return read(first).less(read(second))
        if not isinstance(variable, xr.DataArray):
            variable = as_path(variable, "variable", "a name, a grid file or a DataArray")
            if not variable.is_file():
                raise GravityError(
                    f"variable {variable}: no such file, and not one of {', '.join(source.names)}, "
                    "or a difference between two of them"
                )
        other = Grids(variable)
        grid = other.read(other.names[0], region, cells)
        if isinstance(variable, Path) and not grid.caption.title:
            return replace(grid, caption=replace(grid.caption, title=variable.name))
        return grid

    return [Panel(field(variable)) for variable in variables]


def _own_readings(source: Tiles | Grids) -> pd.DataFrame | None:
    if isinstance(source, Tiles) and (path := source.mosaic.folder / READINGS).exists():
        return read_readings(path)
    return None


def _ships(readings: pd.DataFrame) -> pd.DataFrame:
    """Return the readings with the columns that `Tracks` takes."""
    if not isinstance(readings, pd.DataFrame) or not {"lon", "lat"} <= set(readings):
        raise GravityError("readings: expected a DataFrame with the columns lon and lat")
    gridded = False
    if {"cruise", "along_km"} <= set(readings):
        gridded = readings.groupby("cruise", observed=True)["along_km"].transform("max") == 0
    return readings.assign(flag=readings.get("flag", "ok"), gridded=gridded)
