"""NetCDF grids: CF and COARDS, and GMT's old one-dimensional layout."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_GRID_CELLS, check_size
from gravity_sr.formats.grids.axes import frame_of
from gravity_sr.formats.grids.grid import Grid, Label, Window, oriented
from gravity_sr.formats.grids.mercator import mercator_cut
from gravity_sr.formats.layout import AsStored, TableLayout
from gravity_sr.formats.netcdf_file import floats, label
from gravity_sr.formats.tables.names import find_column, stated_scale


def is_grid(dataset: Any, layout: TableLayout) -> bool:
    """Tell a grid from a track."""
    return "x_range" in dataset.variables or bool(_surfaces(dataset, layout))


def netcdf_grid(dataset: Any, source: str, layout: TableLayout) -> Grid:
    """Return the gravity grid of an open file."""
    if {"x_range", "y_range", "dimension", "z"} <= set(dataset.variables):
        return _old_style(dataset, source, layout)
    variable = _gravity_variable(dataset, source, layout)
    check_size(source, int(np.prod(variable.shape, dtype=float)), MAX_GRID_CELLS, "cells")
    names = _plane(variable)
    axes = {name: _coordinate(dataset, name, layout) for name in names}
    if None in axes.values():
        raise GravityError(
            f"{source}: {variable.name} has no one-dimensional coordinates for {', '.join(names)}"
        )
    transposed = _eastness(axes[names[0]], layout) > _eastness(axes[names[1]], layout)
    y_name, x_name = names[::-1] if transposed else names
    x_axis, y_axis = axes[x_name], axes[y_name]

    def window(rows: slice, columns: slice) -> np.ndarray:
        parts = {y_name: rows, x_name: columns}
        values = floats(variable[tuple(parts.get(name, 0) for name in variable.dimensions)])
        return values.T if transposed else values

    x, y = (floats(axis[:]).astype(float) for axis in (x_axis, y_axis))
    stored: Window = window
    crs = _crs(dataset, variable, source)
    if crs is not None and crs.is_projected:
        if label(x_axis, "units") == "km":
            x, y = (axis * 1000 / crs.axis_info[0].unit_conversion_factor for axis in (x, y))
    elif re.fullmatch(r"k?m|(kilo)?met(er|re)s?", label(x_axis, "units")):
        raise GravityError(f"{source}: its coordinates are projected, but it names no CRS")
    elif np.abs(x).max(initial=0) <= 360:
        x, stored = _across_seam(x, stored)
    flip = (bool(y[0] > y[-1]), bool(x[0] > x[-1]))
    x, y = x[:: -1 if flip[1] else 1], y[:: -1 if flip[0] else 1]
    read = oriented(stored, (len(y), len(x)), flip)
    units = label(variable, "units")
    name = "" if units else f"{variable.name} ({_bracketed(label(variable, 'long_name'))})"
    scale = layout.scale or stated_scale(source, name, units, chosen=True)
    remarks = f"{label(y_axis, 'long_name')} {label(dataset, 'description', 'history')}"
    if crs is None and "Mercator" in remarks and "degree" not in label(y_axis, "units"):
        grid = mercator_cut(source, x, y, read, remarks, scale)
    else:
        grid = Grid(source, "NetCDF grid", frame_of(source, x, y, crs), read, scale or 1.0)
    title = label(variable, "long_name") if variable.name in ("z", "Band1") else variable.name
    return replace(grid, label=Label(title, units or _bracketed(label(variable, "long_name"))))


def _across_seam(x: np.ndarray, window: Window) -> tuple[np.ndarray, Window]:
    """Return longitudes without a jump, joining the halves of a cut that was sorted at its seam."""
    steps = np.abs(np.diff(x))
    gap, step = int(steps.argmax()) + 1, np.median(steps)
    if steps.max() < 1.5 * step or not 0 <= 360 - abs(x[-1] - x[0]) + step / 2 < 2 * step:
        return np.unwrap(x, period=360), window
    repeated = int(360 - abs(x[-1] - x[0]) < step / 2)
    order = np.r_[gap : len(x) - repeated, :gap]

    def joined(rows: slice, columns: slice) -> np.ndarray:
        runs = np.split(order[columns], np.flatnonzero(np.diff(order[columns]) != 1) + 1)
        return np.hstack([window(rows, slice(run[0], run[-1] + 1)) for run in runs])

    is_sorted = abs(np.sign(np.diff(x)).sum()) == len(steps)
    return (
        (np.unwrap(x[order], period=360), joined)
        if is_sorted
        else (np.unwrap(x, period=360), window)
    )


def _plane(variable: Any) -> list[str]:
    sizes = zip(variable.dimensions, variable.shape, strict=True)
    return [name for name, size in sizes if size > 1]


def _coordinate(dataset: Any, dimension: str, layout: TableLayout) -> Any:
    """Return the numbers along a dimension, of which a longitude or latitude comes first."""
    along = [
        variable
        for variable in dataset.variables.values()
        if variable.dimensions == (dimension,)
        and np.dtype(variable.dtype).kind in "fiu"
        and (variable.name == dimension or _eastness(variable, layout))
    ]
    return max(along, key=lambda v: (abs(_eastness(v, layout)), v.name == dimension), default=None)


def _surfaces(dataset: Any, layout: TableLayout) -> list[str]:
    """Return the names of the numeric variables with two long dimensions."""
    bounds = {label(variable, "bounds") for variable in dataset.variables.values()}
    return [
        name
        for name, variable in dataset.variables.items()
        if len(_plane(variable)) == 2
        and np.dtype(variable.dtype).kind in "fiu"
        and (variable.dtype != np.int8 or isinstance(layout, AsStored))
        and name not in bounds
    ]


def _gravity_variable(dataset: Any, source: str, layout: TableLayout) -> Any:
    names = _surfaces(dataset, layout)
    if not names:
        raise GravityError(f"{source}: not a grid: it has no two-dimensional variable")
    if (
        layout.gravity is not None
        and layout.gravity not in names
        and (isinstance(layout.gravity, str) or len(names) > 1)
    ):
        raise GravityError(f"{source}: no variable {layout.gravity} among {', '.join(names)}")
    if len(names) == 1:
        return dataset[names[0]]
    for name in (layout.gravity, layout.role):
        if name in names:
            return dataset[name]
    found = find_column(source, names, layout.role)
    if found is None and "z" not in names:
        raise GravityError(
            f"{source}: cannot tell which of {', '.join(names)} is the free-air anomaly; "
            "name it with `gravity` in the recipe"
        )
    return dataset["z" if found is None else names[found]]


def _eastness(coordinate: Any, layout: TableLayout) -> int:
    """Return how surely a coordinate runs east (1 to 3) or north (-1 to -3); 0 if nothing says."""
    if coordinate.name in (layout.lon, layout.lat):
        return 3 if coordinate.name == layout.lon else -3
    text = f"{coordinate.name} {label(coordinate, 'units', 'axis', 'standard_name', 'long_name')}"
    words = set(re.findall("[a-z]+", text.lower()))
    for sureness, east, north in (
        (2, {"lon", "lons", "long", "longitude"}, {"lat", "lats", "latitude"}),
        (1, {"x", "east", "easting", "e"}, {"y", "north", "northing", "n"}),
    ):
        if side := bool(words & east) - bool(words & north):
            return sureness * side
    return 0


def _crs(dataset: Any, variable: Any, source: str) -> Any:
    names = (label(variable, "grid_mapping"), "spatial_ref", "crs")
    mapping = next((dataset[name] for name in names if name in dataset.variables), None)
    if mapping is None or label(mapping, "grid_mapping_name") == "latitude_longitude":
        return None
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        return CRS.from_cf({key: getattr(mapping, key) for key in mapping.ncattrs()})
    except (CRSError, KeyError) as error:
        raise GravityError(f"{source}: its CRS cannot be read ({error})") from error


def _bracketed(text: str) -> str:
    return "".join(re.findall(r"[\[(]([^\])]*)[\])]\s*$", text))


def _old_style(dataset: Any, source: str, layout: TableLayout) -> Grid:
    z = dataset["z"]
    columns, rows = map(int, dataset["dimension"][:])
    check_size(source, rows * columns, MAX_GRID_CELLS, "cells")
    if min(rows, columns) < 2 or rows * columns != z.size:
        raise GravityError(f"{source}: damaged: {z.size} values for {columns} x {rows} nodes")
    pixel = int(getattr(z, "node_offset", 0))

    def nodes(name: str, count: int) -> np.ndarray:
        low, high = floats(dataset[name][:]).astype(float)
        return low + (np.arange(count) + pixel / 2) * (high - low) / (count - 1 + pixel)

    def window(part: slice, across: slice) -> np.ndarray:
        band = z[part.start * columns : part.stop * columns]
        return floats(band.reshape(-1, columns)[:, across])

    x, y = nodes("x_range", columns), nodes("y_range", rows)
    read = oriented(window, (rows, columns), (True, False))
    text = label(dataset.variables.get("z_range"), "units")
    scale = layout.scale or stated_scale(source, f"({_bracketed(text) or text})", chosen=True)
    remarks = f"{label(dataset['y_range'], 'units')} {label(dataset, 'source')}"
    if "Mercator" in remarks and "degree" not in label(dataset["y_range"], "units"):
        scale = scale if layout.scale or _bracketed(text) else None  # img2grd lists every unit.
        return mercator_cut(source, x, y, read, remarks, scale)
    frame = frame_of(source, x, y)
    return Grid(source, "old-style GMT grid", frame, read, scale or 1.0, label=Label("", text))
