"""Read a recipe from YAML, and write a commented one to start from."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from gravity_sr.catalog.yamlfile import read_yaml
from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region, wrap_longitude
from gravity_sr.workflow import recipe
from gravity_sr.workflow.locating import as_path
from gravity_sr.workflow.recipe import Entry, Recipe

Kind = TypeVar("Kind", Entry, recipe.DepthEntry)

SECTIONS = {
    **dict.fromkeys(("ships", "satellite", "reference", "truth"), Entry),
    "bathymetry": recipe.DepthEntry,
    "cleaning": recipe.CleaningRules,
    "cruises": recipe.CruiseRules,
    "exclude": recipe.Stretch,
    "holdout": recipe.Holdout,
    "training": recipe.Training,
    "fusion": recipe.FusionRules,
}

TEMPLATE = """\
# A gravity-sr recipe. Run it with: gravity-sr run THIS_FILE
# Paths are relative to this file.

region: {region}   # west, east, south, north; west > east crosses 180
satellite: ssv32.1   # a catalog name (gravity-sr fetch lists them) or a grid file
reference: egm2008   # likewise; used to screen the ships
bathymetry: gebco    # likewise; delete the line to go without
ships: []            # files, folders, globs, archives: [tracks/, "mgds/*.grd"]
output: out

# A grid or a ship entry may also say how its table is laid out:
# satellite: {{path: cut.xyz, lon: 2, lat: 1, gravity: 3, units: 0.1 mGal}}

# Later depth grids are laid over earlier ones. A TID grid says which cells were sounded:
# bathymetry: [{{path: gebco.nc, tid: gebco_tid.nc}}, {{path: multibeam.grd, sounded: true}}]

# model: ../other/out/model   # use this model and skip training
# transfer: true              # allow a model that was trained on another satellite product

# cruises:
#   ew0114:
#     exclude: [{{km: [120, 180]}}]   # or time: [start, end], or box: [W, E, S, N]
#     noise: 1.5                    # mGal
#     filters: false                # keep every reading
#     level: false                  # keep its offset and drift
#   leg1: {{drift: false}}            # remove an offset only
#   leg2: {{offset: -13.6}}           # a known offset, in mGal; nothing else is removed
#   leg3: {{readmit: false}}          # never take back a reading that a filter flagged
#   leg4: {{exclude: true}}           # leave out the whole cruise

# holdout: {{cruises: [ew0114]}}      # only score against these
# training: {{preset: paper}}         # the published set-up, for a GPU
"""


def load_recipe(source: Path | str | Mapping[str, Any] | Recipe) -> Recipe:
    """Return the recipe in a YAML file, or in a mapping whose paths start from here."""
    if isinstance(source, Recipe):
        return source
    if isinstance(source, Mapping):
        name, keys, folder = "recipe", source, Path.cwd()
    else:
        path = as_path(source, "recipe", "a path or a mapping")
        name, keys, folder = str(source), read_yaml(path), path.absolute().parent
    if not isinstance(keys, Mapping) or not keys:
        raise GravityError(f"{name}: a recipe is lines of `key: value`; gravity-sr init writes one")
    try:
        return checked_recipe(keys, folder)
    except GravityError as error:
        raise GravityError(f"{name}: {error}") from None


def checked_recipe(keys: Mapping[str, Any], folder: Path | None = None) -> Recipe:
    """Return the recipe of these keys, whose paths start from `folder`, or else from here."""
    try:
        loaded = Recipe.model_validate(dict(keys))
    except ValidationError as error:
        raise GravityError("; ".join(map(_explain, error.errors()))) from None
    return loaded.model_copy(update={"folder": (folder or Path.cwd()) / loaded.folder})


def checked_entry(value: Any, argument: str, kind: type[Kind] = Entry) -> Kind:  # type: ignore[assignment]
    """Return a function's argument as the entry that it would be in a recipe."""
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        faults = (_explain(fault, kind, argument) for fault in error.errors())
        raise GravityError("; ".join(faults)) from None


def _explain(fault: Mapping[str, Any], top: type = Recipe, *within: str) -> str:
    place = [*within, *map(str, fault["loc"])]
    if fault["type"] != "extra_forbidden":
        cause = fault["msg"].removeprefix("Value error, ")
        brief = isinstance(fault["input"], str | int | float | list | tuple)
        shown = f" (got {' '.join(repr(fault['input']).split()):.60})" if brief else ""
        return f"{'.'.join(place)}: {cause}{shown}"
    section = next((SECTIONS[part] for part in reversed(place[:-1]) if part in SECTIONS), top)
    known = list(section.model_fields)  # type: ignore[attr-defined]
    close = get_close_matches(place[-1], known, 1)
    hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
    return f"unknown key {'.'.join(place)} ({hint})"


def write_template(region: Region, path: Path) -> None:
    """Write a commented recipe. An existing file is never replaced."""
    crosses = region.east > 180 and region.width < 360
    east = float(wrap_longitude(region.east)) if crosses else region.east
    bounds = ", ".join(f"{x:.10g}" for x in (region.west, east, region.south, region.north))
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(TEMPLATE.format(region=f"[{bounds}]"))
    except FileExistsError:
        raise GravityError(f"{path} exists already; choose another name with --out") from None
