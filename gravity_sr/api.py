"""The command line's verbs as Python functions. Each imports only what it needs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gravity_sr.errors import GravityError
from gravity_sr.files import atomic
from gravity_sr.workflow.locating import PathLike, located

if TYPE_CHECKING:
    import xarray as xr

    from gravity_sr.formats.checks.inspection import Role
    from gravity_sr.workflow.result import Result

RecipeLike = PathLike | Mapping[str, Any]


def init(region: str | Sequence[float], path: PathLike = "recipe.yaml") -> Path:
    """Write a commented recipe for a region: "W/E/S/N", or those four numbers."""
    from gravity_sr.workflow.recipe import parse_region
    from gravity_sr.workflow.recipe.file import write_template

    write_template(parse_region(region), Path(path))
    return Path(path)


def run(
    recipe: RecipeLike, until: str = "report", *, quiet: bool = False, workers: int | None = 1
) -> "Result":
    """Run a recipe, given as a file or as a mapping with the same keys.

    `workers` applies unless the recipe sets it; None picks a count from the cores and the work.
    With any but 1, a script needs the usual `if __name__ == "__main__":` guard.
    """
    from gravity_sr.workflow.recipe.file import load_recipe

    loaded = load_recipe(recipe)
    loaded = loaded.model_copy(update={"workers": loaded.workers or workers})

    from gravity_sr.workflow.result import Result
    from gravity_sr.workflow.stages.runner import run_recipe
    from gravity_sr.workflow.terminal import Terminal

    run_recipe(loaded, until.lower(), Terminal(quiet))
    return Result(loaded.path(loaded.output))


def train(recipe: RecipeLike, *, quiet: bool = False, workers: int | None = 1) -> "Result":
    """Run the stages up to training. The recipe needs no region."""
    return run(recipe, "train", quiet=quiet, workers=workers)


def open_tiles(output: PathLike) -> "xr.Dataset":
    """Return a run's tiles as one lazy dataset."""
    from gravity_sr.workflow.result import Result

    return Result(output).grid


@contextmanager
def _new_file(path: Path, suffixes: Sequence[str], overwrite: bool) -> Iterator[Path]:
    if path.suffix.lower() not in suffixes:
        raise GravityError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.exists() and not overwrite:
        raise GravityError(f"{path} exists already; choose another name, or ask to overwrite it")
    with atomic(path) as partial:
        yield partial


def export(
    output: PathLike, path: PathLike, variable: str = "gravity", *, overwrite: bool = False
) -> Path:
    """Stream one variable of a run's tiles into one NetCDF file or cloud-optimised GeoTIFF."""
    from gravity_sr.products.tiles import Mosaic

    with _new_file(Path(path), (".nc", ".grd", ".tif", ".tiff"), overwrite) as partial:
        Mosaic.of(Path(output)).export(partial, variable)
    return Path(path)


def plot(
    output: PathLike, path: PathLike, title: str | None = None, *, overwrite: bool = False
) -> Path:
    """Draw a run's satellite grid, result and difference, with the tracks and the coast."""
    from gravity_sr.products.overview import assembled, overview_lattice, reduced
    from gravity_sr.products.plotting import draw_map
    from gravity_sr.products.tiles import Mosaic
    from gravity_sr.workflow.result import Result

    with _new_file(Path(path), (".png", ".pdf", ".svg", ".jpg"), overwrite) as partial:
        mosaic = Mosaic.of(Path(output))
        lattice, names = overview_lattice(mosaic.lattice), ["gravity", "satellite"]
        parts = (reduced(file, tile, names, lattice) for tile, file in mosaic.tiles.items())
        readings = Result(next(iter(mosaic.tiles.values())).parents[1]).readings
        readings["gridded"] = readings.groupby("cruise")["along_km"].transform("max") == 0
        heading = f"Free-air anomaly, {mosaic.lattice.region}. {mosaic.provenance['comment']}"
        draw_map(assembled(lattice, parts), readings, partial, title or heading)
    return Path(path)


def fetch(name: str, catalogs: Sequence[PathLike] = ()) -> Path:
    """Return a catalog source's file, downloading it into the cache if it is not there."""
    from gravity_sr.catalog import Catalog

    return Catalog.load([Path(path) for path in catalogs]).fetch(name)


def inspect(
    path: PathLike, role: "Role | None" = None, reference: PathLike | None = None
) -> dict[str, Any]:
    """Tell what a file is, what it covers and what is wrong with it.

    With a `reference` (a file or a catalog name), its values are compared with that too.
    """
    from gravity_sr.formats.checks import inspection
    from gravity_sr.formats.reference import open_reference

    field = open_reference(located(reference)) if reference else None
    return inspection.inspect(path, role, reference=field)
