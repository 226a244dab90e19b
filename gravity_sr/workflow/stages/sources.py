"""Turn the names in a recipe into files, before any long work starts."""

import glob
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid, TableLayout, find_ship_files, open_grid, sidecars
from gravity_sr.formats.folders import is_ship_file
from gravity_sr.formats.reference import open_reference
from gravity_sr.geometry.fields import Field
from gravity_sr.physics.coefficients import holds_coefficients, reference_files
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.workspace import digest, file_digest


@dataclass(frozen=True)
class Source:
    """A grid or a set of coefficients. Its repr, and so any key, leaves out where it lies."""

    name: str
    content: str
    path: Path = field(repr=False)

    def grid(self) -> Grid:
        """Return it as a grid, opened once in a process."""
        return _opened(self, as_reference=False)  # type: ignore[return-value]

    def field(self) -> Field:
        """Return it as a reference field, opened once in a process."""
        return _opened(self, as_reference=True)


@lru_cache(4)
def _opened(source: Source, as_reference: bool) -> Field:
    return open_reference(source.path) if as_reference else open_grid(source.path)


def close_sources() -> None:
    """Let go of the open files, so that the caller may replace them."""
    _opened.cache_clear()


def check_source(recipe: Recipe, catalog: Catalog, kind: str, name: str) -> None:
    """Refuse a name that is neither a file nor a catalog entry of that kind."""
    if name in catalog and catalog[name].kind != kind:
        raise GravityError(f"{kind}: {name} is in the catalog as {catalog[name].kind}")
    if name not in catalog and not recipe.path(name).is_file():
        known = ", ".join(entry.name for entry in catalog if entry.kind == kind)
        raise GravityError(f"{kind}: {recipe.path(name)} is neither a file nor one of {known}")


def product_name(recipe: Recipe, catalog: Catalog, name: str) -> str:
    """Return the catalog name, or else the file name."""
    return catalog[name].name if name in catalog else recipe.path(name).name


def find_source(recipe: Recipe, catalog: Catalog, name: str) -> Source:
    """Return the named file, downloading it if need be."""
    path = catalog.fetch(name) if name in catalog else recipe.path(name)
    files = reference_files(path) if holds_coefficients(path) else [path]
    return Source(product_name(recipe, catalog, name), digest(*map(file_digest, files)), path)


@dataclass(frozen=True)
class ShipFile:
    """`named` is true if the recipe names this very file, rather than a folder or a glob."""

    path: Path
    layout: TableLayout
    named: bool

    @property
    def key(self) -> str:
        """A digest of all that its readings depend on."""
        content = map(file_digest, [self.path, *sidecars(self.path)])
        return digest(self.path.name, self.layout, *content)


def find_ships(recipe: Recipe, catalog: Catalog) -> list[ShipFile]:
    """Return each ship file once. An entry for the file itself overrides that of its folder."""
    found: dict[Path, ShipFile] = {}
    # A recipe may keep its grids and its output in the folder that holds its ships.
    grids = (recipe.satellite, recipe.reference, recipe.truth or "")
    others = {recipe.path(name).resolve() for name in grids}
    output = recipe.path(recipe.output).resolve()
    for entry in sorted(recipe.ships, key=lambda entry: entry.path in catalog):
        path = recipe.path(entry.path)
        if entry.path in catalog and not path.exists():
            check_source(recipe, catalog, "ships", entry.path)
            path = catalog.fetch(entry.path)
        files = [path] if path.is_file() else _expand(path, entry.path, recipe.folder)
        if not path.is_file():
            inside = path.resolve().is_relative_to(output)
            files = [
                file
                for file in files
                if file.resolve() not in others
                and (inside or not file.resolve().is_relative_to(output))
            ]
        if not files:
            what = "holds no data file" if path.is_dir() else "matches no file"
            raise GravityError(f"ships: {entry.path} {what} (looked for {path})")
        for file in files:
            if path.is_file() or file.resolve() not in found:
                found[file.resolve()] = ShipFile(file, entry.layout, named=path.is_file())
    # A shell's glob names header files too; each is read with its data.
    headers = {header.resolve() for file in found.values() for header in sidecars(file.path)}
    return [file for path, file in found.items() if path not in headers]


def _expand(path: Path, pattern: str, folder: Path) -> list[Path]:
    if path.is_dir():
        return find_ship_files(path)
    # The recipe's own folder is no part of the pattern, whatever characters its name has.
    pattern = str(Path(pattern.replace("\\", "/")).expanduser())
    matches = sorted(folder / name for name in glob.glob(pattern, root_dir=folder, recursive=True))  # noqa: PTH207
    return [
        file.absolute()
        for match in matches
        for file in (find_ship_files(match) if match.is_dir() else [match])
        if is_ship_file(Path(file.name))
    ]
