"""Grids written as text: xyz dumps, Scripps extracts on Mercator rows, and ICGEM's .gdf."""

import re
from dataclasses import replace

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.grids.axes import Geographic
from gravity_sr.formats.grids.grid import Grid, Label
from gravity_sr.formats.layout import AsStored, TableLayout
from gravity_sr.formats.tables.names import find_column, stated_scale
from gravity_sr.formats.tables.sheet import Sheet
from gravity_sr.formats.tables.text import Fields, Lines
from gravity_sr.formats.tracks.columns import choose_columns
from gravity_sr.formats.tracks.cruise import Records
from gravity_sr.formats.tracks.positions import read_positions
from gravity_sr.formats.tracks.table import checked_width
from gravity_sr.geometry import Region

LEAST_FILL = 0.1
_FREE_AIR = "gravity_anomaly(?!_bg)"


def grid_of_points(source: str, records: Records) -> Grid | None:
    """Return the grid on whose nodes the points lie, in any order; None if they are scattered."""
    placed = np.isfinite(records.lon) & np.isfinite(records.lat)
    lon, lat, faa = records.lon[placed], records.lat[placed], records.faa[placed]
    if len(lon) < 4:
        return None
    lon = np.round(Region.around(lon, lat).unwrap(lon), 7)
    xs, ys = np.unique(lon), np.unique(lat)
    if min(len(xs), len(ys)) < 2 or len(lon) < max(
        LEAST_FILL * len(xs) * len(ys), len(xs) + len(ys)
    ):
        return None
    try:
        frame = Geographic.fit(source, xs, ys, gaps=True)
    except GravityError:
        return None
    if len(lon) < LEAST_FILL * frame.x.count * frame.y.count:
        return None
    row, column = (np.rint(index).astype(int) for index in frame.index(lon, lat))
    values = np.full((frame.y.count, frame.x.count), np.nan, np.float32)
    values[row, column] = faa
    if (np.abs(values[row, column] - faa) > 0.01).any():
        return None
    return Grid(source, "xyz grid", frame, lambda rows, columns: values[rows, columns])


def depth_grid(sheet: Sheet, layout: AsStored) -> Grid:
    """Return the grid of a table's depths, or of their codes, as they are written."""
    if layout.gravity is None:
        named = find_column(sheet.source, sheet.names, layout.role)
        layout = layout if named is None else layout.model_copy(update={"gravity": named + 1})
    columns = choose_columns(sheet, checked_width(sheet), layout)
    values = sheet.fields.numbers(columns.gravity, "depth")
    notes = sheet.fields.check_last_line(columns.gravity, values)
    lon, lat = read_positions(sheet, columns.lon, columns.lat)
    grid = grid_of_points(sheet.source, Records(lon, lat, values))
    if grid is None:
        raise GravityError(
            f"{sheet.source}: not a grid: its points do not lie on evenly spaced rows and columns; "
            "gmt blockmedian -C or gmt xyz2grd makes one of soundings"
        )
    return replace(grid, notes=notes, label=Label(sheet.label(columns.gravity)))


def has_square_cells(grid: Grid) -> bool:
    """Tell a grid from parallel survey lines, whose readings are much closer than the lines."""
    ratio = grid.frame.x.step / grid.frame.y.step
    shrink = np.cos(np.radians((grid.region.south + grid.region.north) / 2))
    return bool(ratio > 0.45 and ratio * shrink < 2.2)


def is_icgem(lines: Lines) -> bool:
    """Recognise the line that ends an ICGEM header."""
    return any(line.startswith("end_of_head") for line in lines.head(300))


def _listed_columns(source: str, listed: list[tuple[str, str, str]]) -> list[int]:
    """Return where longitude, latitude and the anomaly lie, from each (number, name, unit)."""
    names = [name for _, name, _ in listed]
    if not {"longitude", "latitude"} <= set(names):
        raise GravityError(f"{source}: ICGEM points without a longitude and a latitude")
    value = next((i for i, name in enumerate(names) if re.match(_FREE_AIR, name)), len(names) - 1)
    return [names.index("longitude"), names.index("latitude"), value]


def read_gdf(lines: Lines, layout: TableLayout) -> Grid:
    """Read ICGEM's gravity anomalies: a grid, or user-defined points that lie on one."""
    source, head = lines.source, lines.head(300)
    end = next(row for row, line in enumerate(head) if line.startswith("end_of_head"))
    header = {words[0]: words[1] for line in head[:end] if len(words := line.split()) > 1}
    width = 4 if "height" in header.get("grid_format", "") else 3
    columns = [0, 1, width - 1]
    if "number_of_points" in header or any("description of columns" in line for line in head):
        listed = re.findall(
            r"(?m)^\s*(\d+)\s+([a-zA-Z]\w+)[^\[\n]*(?:\[(.*)\])?", "\n".join(head[:end])
        )
        columns, width = _listed_columns(source, listed), len(listed)
        header |= {"functional": listed[columns[2]][1], "unit": listed[columns[2]][2]}
    elif "gridstep" not in header and "grid_format" not in header:
        raise GravityError(f"{source}: an ICGEM file, but not a grid (coefficients?)")
    functional = header.get("functional", "gravity_anomaly")
    if not re.match(_FREE_AIR, functional) and not isinstance(layout, AsStored):
        raise NoGravityError(
            f"{source}: no gravity anomaly: it holds {functional}; ask ICGEM for gravity_anomaly"
        )
    if end == len(lines) - 1:
        raise lines.error(-1, "no values follow the header; the file is cut off")
    fields = Fields.split(lines.where(np.arange(len(lines)) > end), None)
    fields.lines.refuse(fields.counts != width, f"expected {width} numbers")
    promised = header.get("number_of_gridpoints") or header.get(
        "number_of_points", str(len(fields))
    )
    if promised != str(len(fields)):
        raise lines.error(
            -1, f"{len(fields)} nodes where the header says {promised}; is it cut off?"
        )
    lon, lat, values = (fields.numbers(index, "value") for index in columns)
    fields.check_last_line(columns[2], values)
    if re.fullmatch(r"-?\d+\.?\d*", header.get("gapvalue", "")):
        values[values == float(header["gapvalue"])] = np.nan
    label = Label(functional, header.get("unit", ""))
    scale = layout.scale or stated_scale(source, "", label.units) or 1.0
    grid = grid_of_points(source, Records(lon, lat, values))
    if grid is None:
        raise GravityError(f"{source}: its ICGEM points do not lie on a regular grid")
    notes = (f"{header.get('modelname', 'model')} to degree {header.get('max_used_degree', '?')}",)
    return Grid(source, "ICGEM grid", grid.frame, grid.window, scale, notes, label=label)
