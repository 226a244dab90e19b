"""The command line's verbs as Python functions. Each imports only what it needs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from gravity_sr.errors import GravityError
from gravity_sr.workflow.locating import PathLike, as_path, located

if TYPE_CHECKING:
    import xarray as xr

    from gravity_sr.catalog.surveys import Surveys
    from gravity_sr.formats import Source
    from gravity_sr.formats.checks.inspection import Role
    from gravity_sr.workflow.result import Result

RecipeLike = PathLike | Mapping[str, Any]


def init(region: str | Sequence[float], path: PathLike = "recipe.yaml") -> Path:
    """Write a commented recipe for a region: "W/E/S/N", or those four numbers."""
    from gravity_sr.workflow.recipe import parse_region
    from gravity_sr.workflow.recipe.file import write_template

    write_template(parse_region(region), path := as_path(path, "path"))
    return path


def run(
    recipe: RecipeLike, until: str = "report", *, quiet: bool = False, workers: int | None = 1
) -> "Result":
    """Run a recipe, given as a file or as a mapping with the same keys.

    In a mapping, ships may be DataFrames and grids DataArrays.
    `workers` applies unless the recipe sets it; None picks a count from the cores and the work.
    With any but 1, a script needs the usual `if __name__ == "__main__":` guard.
    """
    from gravity_sr.workflow.recipe.file import load_recipe

    loaded = load_recipe(recipe)
    loaded = loaded.model_copy(update={"workers": loaded.workers or workers})

    from gravity_sr.workflow.stages.runner import run_recipe
    from gravity_sr.workflow.terminal import Terminal

    return run_recipe(loaded, str(until).lower(), Terminal(quiet))


def train(recipe: RecipeLike, *, quiet: bool = False, workers: int | None = 1) -> "Result":
    """Run the stages up to training. The recipe needs no region."""
    return run(recipe, "train", quiet=quiet, workers=workers)


def open_tiles(output: "PathLike | Result") -> "xr.Dataset":
    """Return a run's tiles as one lazy dataset."""
    from gravity_sr.workflow.result import Result, output_folder

    return Result(output_folder(output)).grid


def fetch(
    name: str, catalogs: Sequence[PathLike] = (), *, region: str | Sequence[float] | None = None
) -> Path:
    """Return a catalog source's file or folder, downloading what the cache lacks.

    A tiled source, such as gebco, needs the `region` of the run.
    """
    from gravity_sr.catalog import Catalog
    from gravity_sr.workflow.recipe import parse_region

    as_path(name, "name", "a catalog name")
    catalogs = catalogs if isinstance(catalogs, list | tuple) else [catalogs]  # type: ignore[list-item]
    known = Catalog.load([as_path(path, "catalogs") for path in catalogs])
    return known.fetch(str(name), region=None if region is None else parse_region(region))


def find_cruises(region: str | Sequence[float], *, service: str | None = None) -> "Surveys":
    """Ask NOAA NCEI for its gravity surveys in a region, as a `table` with `order_forms`.

    `service` replaces the address of its ArcGIS query, should that move.
    """
    from gravity_sr.catalog.surveys import SERVICE, find_surveys
    from gravity_sr.workflow.recipe import parse_region

    return find_surveys(parse_region(region), service or SERVICE)


def inspect(
    path: "Source | Mapping[str, Any]", role: "Role | None" = None, reference: Any = None
) -> dict[str, Any]:
    """Tell what a file, a DataFrame or a DataArray is, what it covers and what is wrong with it.

    `path` may be a recipe's entry, with columns and units. With a `reference`, given as in a
    recipe, the values are compared with that too.
    """
    from gravity_sr.formats.checks import inspection
    from gravity_sr.formats.reference import open_reference
    from gravity_sr.workflow.recipe import DepthEntry
    from gravity_sr.workflow.recipe.file import checked_entry

    if role not in (None, *get_args(inspection.Role)):
        raise GravityError(f"role: {role} is not one of {', '.join(get_args(inspection.Role))}")
    if role == "bathymetry":
        depths = checked_entry(path, "path", DepthEntry)
        codes = depths.codes and depths.codes.given
        return inspection.inspect_depths(depths.grid.given, depths.layout, codes, depths.scheme)
    entry, field = checked_entry(path, "path"), None
    if reference is not None:
        known = checked_entry(reference, "reference")
        source = located(known.path) if isinstance(known.path, str) else known.given
        field = open_reference(source, known.layout)
    return inspection.inspect(entry.given, role, entry.layout, field)
