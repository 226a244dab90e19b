"""Turn a recipe's `bathymetry` into sources that key a piece, and those into one sea floor."""

from dataclasses import dataclass, field
from functools import lru_cache

from gravity_sr.catalog import Catalog
from gravity_sr.formats import Grid, open_grid
from gravity_sr.formats.depths import DepthLayout, Layer, Layers
from gravity_sr.formats.depths.meaning import as_elevation
from gravity_sr.formats.depths.soundings import Scheme, as_sounded
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.recipe.sources import DepthEntry
from gravity_sr.workflow.stages.sources import Source, check_source, fetch_source, find_source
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
        known = vars(grid) | {"content": content}
        return DepthSource(**known, rules=entry.layout, codes=codes, scheme=entry.scheme)

    return tuple(map(find, recipe.bathymetry))


@lru_cache(2)
def seafloor(sources: tuple[DepthSource, ...]) -> Layers | None:
    """Return the sources as one floor, opened once in a process; None if there are none."""
    layers = [_layer(s.grid(), s.rules, s.codes and s.codes.grid(), s.scheme) for s in sources]
    return Layers(tuple(layers)) if layers else None


def open_seafloor(recipe: Recipe, catalog: Catalog) -> Layers | None:
    """Return a recipe's floor without taking any digest."""
    layers = []
    for entry in recipe.bathymetry:
        grid, codes = (
            part and open_grid(fetch_source(recipe, catalog, part), part.layout)
            for part in (entry.grid, entry.codes)
        )
        assert grid is not None
        layers.append(_layer(grid, entry.layout, codes, entry.scheme))
    return Layers(tuple(layers)) if layers else None


def _layer(grid: Grid, rules: DepthLayout, codes: Grid | None, scheme: Scheme) -> Layer:
    return Layer(as_elevation(grid, rules), as_sounded(codes, scheme) if codes else rules.sounded)
