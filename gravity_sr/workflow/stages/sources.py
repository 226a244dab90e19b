"""Turn the entries of a recipe into files or data, before any long work starts."""

import glob
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from gravity_sr.catalog import Catalog
from gravity_sr.catalog.cache import remembered_sha256
from gravity_sr.catalog.tiles import TileSet
from gravity_sr.errors import GravityError
from gravity_sr.formats import (
    Cruise,
    Grid,
    TableLayout,
    find_ship_files,
    is_own_product,
    open_grid,
    read_ships,
    sidecars,
)
from gravity_sr.formats.folders import is_ship_file
from gravity_sr.formats.reference import open_reference
from gravity_sr.geometry import Region
from gravity_sr.geometry.fields import Field
from gravity_sr.physics.coefficients import holds_coefficients, reference_files
from gravity_sr.workflow.recipe import Entry, InMemory, Recipe
from gravity_sr.workflow.recipe.sources import Data
from gravity_sr.workflow.stages.claims import Claims
from gravity_sr.workflow.stages.shared_arrays import SharedArray, remove_shared, share
from gravity_sr.workflow.workspace import digest


@dataclass(frozen=True)
class Source:
    """A grid or a set of coefficients. `content` is a digest of its values and its layout.

    Data in memory reaches other processes as a file within the `output` folder. `sha256` is
    its file's, and empty if it is not one file. `citation` is the catalog's.
    """

    name: str
    content: str
    data: Path | TileSet | Data | SharedArray = field(compare=False, repr=False)
    layout: TableLayout = field(compare=False, repr=False)
    output: Path = field(compare=False, repr=False)
    sha256: str = field(default="", compare=False, repr=False)
    citation: str = field(default="", compare=False, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.data, Data):
            return vars(self) | {"data": share(self.grid(), self.output, self.content)}
        return vars(self)

    @property
    def path(self) -> Path:
        """Its file or, for messages about data in memory, its name."""
        return self.data if isinstance(self.data, Path) else Path(self.name)

    def fetch(self, region: Region) -> None:
        """Download now any tiles that a run on the region reads, so that it cannot fail later."""
        if isinstance(self.data, TileSet):
            self.data.fetch(region)

    def grid(self) -> Grid:
        """Return it as a grid, opened once in a process."""
        return opened_once(_grid, self)

    def field(self) -> Field:
        """Return it as a reference field, opened once in a process."""
        return opened_once(_field, self)


@lru_cache(64)
def opened_once(opener: Callable[[Any], Any], source: Hashable) -> Any:
    """Return what the opener makes of the source, and keep it until `close_sources`."""
    return opener(source)


def _grid(source: Source) -> Grid:
    data = source.data
    return data.open() if isinstance(data, SharedArray) else open_grid(data, source.layout)


def _field(source: Source) -> Field:
    data = source.data
    return data.open() if isinstance(data, SharedArray) else open_reference(data, source.layout)


def close_sources() -> None:
    """Let go of the open files, so that the caller may replace them."""
    opened_once.cache_clear()
    remove_shared()


def check_source(recipe: Recipe, catalog: Catalog, kind: str, entry: Entry) -> None:
    """Refuse a name that is neither a file nor a catalog entry of that kind."""
    if isinstance(name := entry.path, InMemory):
        return
    if name in catalog and catalog[name].kind != kind:
        raise GravityError(f"{kind}: {name} is in the catalog as {catalog[name].kind}")
    if name not in catalog and not recipe.path(name).is_file():
        known = ", ".join(entry.name for entry in catalog if entry.kind == kind)
        cause = f"is neither a file nor one of {known}" if known else "is not a file"
        raise GravityError(f"{kind}: {recipe.path(name)} {cause}")


def fetch_source(recipe: Recipe, catalog: Catalog, entry: Entry) -> Path | TileSet | Data:
    """Return the entry's data or its file, which is downloaded if need be."""
    if isinstance(name := entry.path, InMemory):
        return name.data
    return catalog.open(name) if name in catalog else recipe.path(name)


def find_source(recipe: Recipe, catalog: Catalog, entry: Entry) -> Source:
    """Return the entry's grid or coefficients, under its catalog name or else its file's."""
    data, name = fetch_source(recipe, catalog, entry), str(entry.path)
    sha256, citation = "", catalog[name].citation if name in catalog else ""
    if isinstance(data, Path):
        name = catalog[name].name if name in catalog else data.name
        files = reference_files(data) if holds_coefficients(data) else [data]
        content = [remembered_sha256(file) for file in (*files, *sidecars(data))]
        sha256 = content[files.index(data)] if data in files else content[0]
    elif isinstance(data, TileSet):
        name, content = data.name, [digest(data.tiles, data.release)]
        citation = f"{citation} GMT's {data.tiles} of {data.release.date}.".strip()
    else:
        grid = open_grid(data, entry.layout)
        content = [digest(grid.frame.name, grid.region.bounds, grid.shape, grid.label)]
        content += [digest(band) for _, band in grid.bands()]
    output = recipe.path(recipe.output)
    return Source(name, digest(content, entry.layout), data, entry.layout, output, sha256, citation)


@dataclass(frozen=True)
class ShipFile:
    """`named` is true if the recipe names this very file, rather than a folder or a glob.

    `own` marks a product of this program that a folder or a glob holds. Data in memory comes as
    `cruises`, and then `path` is only what to call it.
    """

    path: Path
    layout: TableLayout
    named: bool
    claims: Claims
    own: bool = False
    cruises: tuple[Cruise, ...] = field(default=(), compare=False, repr=False)
    citation: str = field(default="", compare=False, repr=False)

    @property
    def sha256(self) -> str:
        """Its file's; empty for data in memory."""
        return "" if self.cruises else remembered_sha256(self.path)

    @property
    def key(self) -> str:
        """A digest of all that its readings depend on."""
        if self.cruises:
            parts = (part for c in self.cruises for part in (c.name, c.notes, c.readings))
            return digest(self.path.name, self.cruises[0].gridded, *parts)
        content = [remembered_sha256(file) for file in (self.path, *sidecars(self.path))]
        return digest(self.path.name, self.layout, content)


def find_ships(recipe: Recipe, catalog: Catalog) -> list[ShipFile]:
    """Return each ship file once, then the data in memory.

    An entry for the file itself overrides that of its folder.
    """
    found: dict[Path, ShipFile] = {}
    claims = Claims.of(recipe)
    for entry in sorted(recipe.ships, key=lambda entry: entry.path in catalog):
        if isinstance(name := entry.path, InMemory):
            continue
        path, citation = recipe.path(name), ""
        if name in catalog and not path.exists():
            check_source(recipe, catalog, "ships", entry)
            path, citation = catalog.fetch(name), catalog[name].citation
        if path.is_file():
            found[path.resolve()] = ShipFile(path, entry.layout, True, claims, citation=citation)
            continue
        for file in _files_within(recipe, path, name):
            if (real := file.resolve()) not in found:
                own = is_own_product(file)
                found[real] = ShipFile(file, entry.layout, False, claims, own, citation=citation)
    # A shell's glob names header files too; each is read with its data.
    headers = {header.resolve() for file in found.values() for header in sidecars(file.path)}
    return [file for path, file in found.items() if path not in headers] + _held(recipe, claims)


def _held(recipe: Recipe, claims: Claims) -> list[ShipFile]:
    """Read the ships in memory. Several are called DataFrame1, DataFrame2 and so on."""
    held = [(e.path, e.layout) for e in recipe.ships if isinstance(e.path, InMemory)]
    files = []
    for number, (given, layout) in enumerate(held, 1):
        label = f"{given}{number}" if len(held) > 1 else given.name
        try:
            cruises = read_ships(given.data, layout)
        except GravityError as error:
            raise type(error)(str(error).replace(given.name, label, 1)) from None
        named = (
            replace(cruise, name=label if cruise.name == given.name else cruise.name, source=label)
            for cruise in cruises
        )
        files.append(ShipFile(Path(label), layout, True, claims, cruises=tuple(named)))
    return files


def _files_within(recipe: Recipe, path: Path, name: str) -> list[Path]:
    """Return the files of a folder or a glob, but for the recipe's own grids and output."""
    grids = [entry.path for entry in (recipe.satellite, recipe.reference, recipe.truth) if entry]
    grids += [path for e in recipe.bathymetry for path in (e.path, e.tid, e.sid) if path]
    others = {recipe.path(grid).resolve() for grid in grids if isinstance(grid, str)}
    output = recipe.path(recipe.output).resolve()
    inside = path.resolve().is_relative_to(output)
    files = [
        file
        for file in _expand(path, name, recipe.folder)
        if file.resolve() not in others and (inside or not file.resolve().is_relative_to(output))
    ]
    if not files:
        what = "holds no data file" if path.is_dir() else "matches no file"
        raise GravityError(f"ships: {name} {what} (looked for {path})")
    return files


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
