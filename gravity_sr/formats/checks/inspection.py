"""What a file is, what it covers and what is wrong with it."""

from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats import Cruise, Grid, NoGravityError, TableLayout, find_duplicates
from gravity_sr.formats.checks import (
    LARGEST_MGAL,
    Field,
    WrongDataError,
    check_satellite,
    check_ships,
)
from gravity_sr.formats.content import Wanted
from gravity_sr.formats.depths import DepthLayout
from gravity_sr.formats.depths.meaning import as_elevation
from gravity_sr.formats.depths.soundings import Scheme, as_sounded
from gravity_sr.formats.layout import AsStored
from gravity_sr.formats.reference import open_reference
from gravity_sr.formats.sources import Source, open_content, open_grid, source_name
from gravity_sr.geometry import Lattice, Region, along_track_km
from gravity_sr.physics.coefficients import holds_coefficients, read_coefficients

Role = Literal["ships", "satellite", "reference", "bathymetry"]
Facts = dict[str, Any]

_WANTED: dict[Role | None, Wanted] = {
    "ships": "ships",
    "satellite": "grid",
    "reference": "grid",
    None: None,
}
FASTEST_KM_PER_HOUR = 100


def inspect(
    source: Source,
    role: Role | None = None,
    layout: TableLayout | None = None,
    reference: Field | None = None,
) -> Facts:
    """Return JSON-able facts about a file or an object, in mGal before any datum change.

    A file without gravity is described, with a `count` of 0 and the reason under `problems`.
    Given a `role` that it cannot play, or if it cannot be read, this raises GravityError.
    With a `reference`, `problems` also holds what a run's comparison with it would find.
    """
    path = source_name(source)
    facts = _nothing(path)
    if isinstance(source, str | PathLike) and holds_coefficients(Path(source)):
        return facts | _model_facts(Path(source), role)
    try:
        content = open_content(source, layout, _WANTED[role])
    except NoGravityError as error:
        if role:
            raise
        return facts | {"problems": [str(error).removeprefix(f"{path}: ")]}
    if isinstance(content, Grid):
        with content:
            facts |= _grid_facts(content, role)
            if reference is not None:
                facts["problems"] += _refusal(check_satellite, "the grid", content, reference)
    elif role in ("satellite", "reference"):
        raise GravityError(f"{path}: not a grid, so it cannot be the {role}: it holds ship tracks")
    else:
        facts |= _track_facts(content)
        for cruise in content if reference is not None else ():
            columns = (cruise.readings[name] for name in ("lon", "lat", "faa"))
            facts["problems"] += _refusal(check_ships, cruise.name, *columns, reference)
    if role and not facts["count"]:
        raise NoGravityError(f"{path}: {facts['problems'][0]}")
    return facts


def inspect_depths(
    source: Source, layout: DepthLayout, codes: "Source | None" = None, scheme: Scheme = "tid"
) -> Facts:
    """Return the facts of a depth grid, in metres above sea level, or raise GravityError."""
    with open_grid(source, layout.stored) as stored:
        grid = as_elevation(stored, layout)
        facts = _nothing(grid.source) | _statistics(band for _, band in grid.bands())
    facts |= _layout_facts(grid) | {"metres_per_unit": grid.scale}
    if grid.spacing > 2.5 / 60:
        facts["problems"] = [f"its cells of {grid.spacing * 60:.3g}′ are too coarse to add detail"]
    if codes is not None:
        with open_grid(codes, AsStored(codes=True)) as stored:
            share = _statistics(band for _, band in as_sounded(stored, scheme).bands())["mean"]
        facts["sounded"] = share
    return facts


def _nothing(path: str) -> Facts:
    facts: Facts = {"file": path, "format": "no gravity", "kind": "other", **_statistics([])}
    return facts | {"bounds": None, "cruises": [], "notes": [], "problems": []}


def _refusal(check: Callable[..., None], *arguments: Any) -> list[str]:
    try:
        check(*arguments)
    except WrongDataError as error:
        return [str(error)]
    return []


def _statistics(parts: Iterable[np.ndarray]) -> Facts:
    count, total, low, high = 0, 0.0, np.inf, -np.inf
    for part in parts:
        if (values := part[~np.isnan(part)]).size:
            count, total = count + values.size, total + values.sum(dtype=float)
            low, high = min(low, float(values.min())), max(high, float(values.max()))
    figures = {"mean": total / max(count, 1), "min": low, "max": high}
    return {"count": count} | {k: round(float(v), 6) if count else None for k, v in figures.items()}


def _value_problems(facts: Facts) -> list[str]:
    """Return what the range alone shows; a run also compares the values with the reference."""
    if not facts["count"]:
        return []
    span = f"values of {facts['min']:,.6g} to {facts['max']:,.6g}"
    if facts["mean"] > 900_000:
        return [f"{span} look like observed gravity, not an anomaly"]
    if abs(facts["mean"]) > 500:
        return [f"{span} look like depths in metres, or wrong units, not an anomaly in mGal"]
    if max(-facts["min"], facts["max"]) > LARGEST_MGAL:
        return [f"{span} are too large for mGal: blunders, or 0.1 mGal or µm/s²"]
    if facts["count"] > 1 and facts["min"] == facts["max"]:
        return [f"every value is {facts['min']:g}"]
    return []


def _grid_facts(grid: Grid, role: Role | None) -> Facts:
    facts = _statistics(band for _, band in grid.bands())
    problems = _value_problems(facts) if facts["count"] else ["no gravity: no cell has a value"]
    if role == "satellite" and grid.spacing > 2.5 / 60:
        problems.append(f"its cells of {grid.spacing * 60:.3g}′ are coarse for a satellite grid")
    return facts | _layout_facts(grid) | {"mgal_per_unit": grid.scale, "problems": problems}


def _layout_facts(grid: Grid) -> Facts:
    return {
        "format": grid.format,
        "kind": "grid",
        "bounds": list(grid.region.bounds),
        "rows": grid.shape[0],
        "columns": grid.shape[1],
        "spacing_degrees": grid.spacing,
        "coordinates": grid.frame.name,
        "notes": list(grid.notes),
    }


def _bounds(tables: list[pd.DataFrame]) -> list[float] | None:
    lon, lat = (np.concatenate([table[name] for table in tables]) for name in ("lon", "lat"))
    return [round(edge, 6) for edge in Region.around(lon, lat).bounds] if len(lon) else None


def _track_facts(cruises: list[Cruise]) -> Facts:
    tables = [cruise.readings for cruise in cruises]
    each = [_cruise_facts(cruise) for cruise in cruises]
    for repeat, kept in find_duplicates(tables).items():
        each[repeat]["problems"].append(f"repeats {cruises[kept].source}, and counts once")

    def gathered(key: str) -> list[str]:
        return [f"{c['name']}: " * (len(each) > 1) + text for c in each for text in c[key]]

    return _statistics(table["faa"].to_numpy() for table in tables) | {
        "format": ", ".join(dict.fromkeys(cruise.format for cruise in cruises)),
        "kind": "tracks",
        "records": sum(cruise.records for cruise in cruises),
        "bounds": _bounds(tables),
        "cruises": each,
        "notes": gathered("notes"),
        "problems": gathered("problems"),
    }


def _cruise_facts(cruise: Cruise) -> Facts:
    readings = cruise.readings
    facts = _statistics([readings["faa"].to_numpy()])
    times = readings["time"].dropna()
    problems = [*_value_problems(facts), *_track_problems(cruise)]
    return {
        "name": cruise.name,
        "source": cruise.source,
        **facts,
        "bounds": _bounds([readings]),
        "start": times.min().isoformat() if len(times) else None,
        "end": times.max().isoformat() if len(times) else None,
        "notes": list(cruise.notes) if len(readings) else [],
        "problems": problems if len(readings) else list(cruise.notes),
    }


def _track_problems(cruise: Cruise) -> Iterator[str]:
    readings = cruise.readings
    if suspect := int(readings["suspect"].sum()):
        yield f"readings marked as doubtful: {suspect:,}"
    hours = readings["time"].diff().dt.total_seconds().to_numpy()[1:] / 3600
    if backwards := np.count_nonzero(hours < 0):
        yield f"steps backwards in time: {backwards:,}"
    km = np.diff(along_track_km(readings["lon"], readings["lat"]))
    if jumps := np.count_nonzero(km > 2 + FASTEST_KM_PER_HOUR * np.abs(hours)):
        yield f"jumps in position too fast for a ship: {jumps:,}"


def _model_facts(path: Path, role: Role | None) -> Facts:
    """Describe a spherical harmonic model by its anomaly at the centres of 1° cells."""
    if role in ("ships", "satellite"):
        raise GravityError(f"{path}: spherical harmonic coefficients can only be the reference")
    model = read_coefficients(path)
    globe = Lattice(1, 0, 0, 180, 360)
    return _statistics([open_reference(path).sample(globe.lon, globe.lat[:, None])]) | {
        "format": "spherical harmonic coefficients",
        "kind": "model",
        "model": model.name,
        "degree": model.degree,
        "bounds": list(globe.region.bounds),
        "notes": [f"{model.name} to degree {model.degree}; figures are for a global 1° grid"],
    }
