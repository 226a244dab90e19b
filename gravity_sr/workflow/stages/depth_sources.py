"""Turn a recipe's `bathymetry` into sources that key a piece, and those into one sea floor."""

from dataclasses import dataclass, field
from typing import Any

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid, open_grid
from gravity_sr.formats.depths import DepthLayout, Layer, Layers
from gravity_sr.formats.depths.meaning import as_elevation
from gravity_sr.formats.depths.soundings import Scheme, as_sounded
from gravity_sr.workflow.recipe import DepthEntry, Entry, Recipe
from gravity_sr.workflow.stages.sources import (
    Source,
    check_source,
    fetch_source,
    find_source,
    opened_once,
)
from gravity_sr.workflow.workspace import digest


@dataclass(frozen=True)
class DepthSource(Source):
    """A depth grid, with its TID or SID grid as `codes`. `content` covers both, and the rules."""

    rules: DepthLayout = field(compare=False, repr=False, kw_only=True)
    codes: Source | None = field(compare=False, repr=False, kw_only=True)
    scheme: Scheme = field(compare=False, repr=False, kw_only=True)


def check_bathymetry_names(recipe: Recipe, catalog: Catalog) -> None:
    """Refuse a name that is neither a file nor a catalog entry of its kind."""
    for entry in recipe.bathymetry:
        check_source(recipe, catalog, "bathymetry", entry.grid)
        if entry.codes:
            check_source(recipe, catalog, entry.scheme, entry.codes)


def find_bathymetry(recipe: Recipe, catalog: Catalog) -> tuple[DepthSource, ...]:
    """Return the recipe's depth grids, the lowest layer first."""

    def find(entry: DepthEntry) -> DepthSource:
        grid = find_source(recipe, catalog, entry.grid)
        codes = find_source(recipe, catalog, entry.codes) if entry.codes else None
        content = digest(grid.content, entry.layout, codes and codes.content, entry.scheme)
        known: dict[str, Any] = vars(grid) | {"content": content}
        return DepthSource(**known, rules=entry.layout, codes=codes, scheme=entry.scheme)

    return tuple(map(find, recipe.bathymetry))


def seafloor(sources: tuple[DepthSource, ...]) -> Layers | None:
    """Return the sources as one floor, opened once in a process; None if there are none."""
    return Layers(tuple(opened_once(_layer_of, s) for s in sources)) if sources else None


def open_seafloor(recipe: Recipe, catalog: Catalog) -> Layers | None:
    """Return a recipe's floor without taking any digest."""

    def opened(entry: Entry) -> Grid:
        return open_grid(fetch_source(recipe, catalog, entry), entry.layout)

    layers = []
    for entry in recipe.bathymetry:
        codes = opened(entry.codes) if entry.codes else None
        layers.append(_layer(opened(entry.grid), entry.layout, codes, entry.scheme))
    return Layers(tuple(layers)) if layers else None


def _layer_of(source: DepthSource) -> Layer:
    codes = source.codes.grid() if source.codes else None
    return _layer(source.grid(), source.rules, codes, source.scheme)


def _layer(grid: Grid, rules: DepthLayout, codes: Grid | None, scheme: Scheme) -> Layer:
    if codes and not codes.region.overlaps(grid.region):
        raise GravityError(
            f"{scheme}: {codes.source} covers {codes.region}, and none of {grid.source}, which "
            f"covers {grid.region}"
        )
    return Layer(as_elevation(grid, rules), as_sounded(codes, scheme) if codes else rules.sounded)
