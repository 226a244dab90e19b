"""Everything that can be checked before the first stage."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid
from gravity_sr.formats.checks import check_bathymetry, check_satellite
from gravity_sr.geometry import Lattice, Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.depth_sources import (
    DepthSource,
    check_bathymetry_names,
    find_bathymetry,
    seafloor,
)
from gravity_sr.workflow.stages.model import Model, given_model
from gravity_sr.workflow.stages.sources import (
    ShipFile,
    Source,
    check_source,
    find_ships,
    find_source,
)
from gravity_sr.workflow.workspace import digest

JOINED_MOST_CELLS = 100_000_000
"""A larger region gets tiles alone; `export` joins them."""

BYTES_PER_CELL = {"tiles": 8.0, "pieces": 4.5, "joined": 9.0}
"""On the high side of what the compressed files take."""


@dataclass(frozen=True)
class Plan:
    """A recipe with its inputs found. `lattice` is None if there is no region."""

    recipe: Recipe
    satellite: Source
    reference: Source
    truth: Source | None
    ships: list[ShipFile]
    model: Model | None
    lattice: Lattice | None
    bathymetry: tuple[DepthSource, ...] = ()

    @classmethod
    def of(cls, recipe: Recipe, *, needs_region: bool) -> Self:
        """Check the recipe against the files that it names, the quickest checks first."""
        if needs_region and recipe.region is None:
            raise GravityError("region: the recipe needs one, as [west, east, south, north]")
        catalog = Catalog.load([recipe.path(name) for name in recipe.catalogs])
        check_source(recipe, catalog, "satellite", recipe.satellite)
        check_source(recipe, catalog, "reference", recipe.reference)
        if recipe.truth:
            check_source(recipe, catalog, "satellite", recipe.truth)
        check_bathymetry_names(recipe, catalog)
        ships = find_ships(recipe, catalog)
        satellite = find_source(recipe, catalog, recipe.satellite)
        model = given_model(recipe, satellite)
        lattice = Lattice.covering(recipe.region) if needs_region and recipe.region else None
        if lattice:
            check_covers(satellite.grid(), satellite.name, lattice.region)
        reference = find_source(recipe, catalog, recipe.reference)
        truth = find_source(recipe, catalog, recipe.truth) if recipe.truth else None
        bathymetry = find_bathymetry(recipe, catalog)
        return cls(recipe, satellite, reference, truth, ships, model, lattice, bathymetry)

    def fields(self) -> Fields:
        """Return the grids, which a process opens once."""
        return Fields(self.satellite.grid(), self.reference.field(), seafloor(self.bathymetry))

    @property
    def output(self) -> Path:
        """The output folder."""
        return self.recipe.path(self.recipe.output)

    @property
    def signature(self) -> str:
        """A digest of the inputs' content and of the settings that shape the result."""
        inputs = {
            "satellite": self.satellite,
            "reference": self.reference,
            "bathymetry": self.bathymetry,
            "truth": self.truth,
            "ships": sorted(file.key for file in self.ships),
            "model": self.model and self.model.key,
        }
        places = {"folder", "output", "catalogs", "workers", "scheduler", "device"}
        return digest(inputs, self.recipe.model_dump(exclude={*inputs, *places}))

    @property
    def tiles(self) -> list[Lattice]:
        """The region's tiles, row by row from the south-west."""
        return self.lattice.tiles(self.recipe.tile_degrees) if self.lattice else []

    @property
    def cells(self) -> int:
        """The region's 15″ cells."""
        return self.lattice.rows * self.lattice.columns if self.lattice else 0

    @property
    def title(self) -> str:
        """What maps and the report are headed."""
        title = self.recipe.title or f"Free-air anomaly, {self.recipe.region}"
        return f"{title} (simulated data)" if self.truth else title

    def check_data(self) -> None:
        """Refuse a satellite grid or a depth grid that is something else."""
        name = f"satellite {self.satellite.path}"
        region = self.lattice.region if self.lattice else None
        if region:
            for source in (self.satellite, *self.bathymetry):
                source.fetch(region)
        check_satellite(name, self.satellite.grid(), self.reference.field(), region)
        check_bathymetry(seafloor(self.bathymetry), self.satellite.grid(), region)
        boxes = {source.name: source.grid().region for source in self.bathymetry}
        if region and boxes and not any(map(region.overlaps, boxes.values())):
            covered = "; ".join(f"{name} covers {box}" for name, box in boxes.items())
            raise GravityError(f"bathymetry: none of it lies in the region {region}: {covered}")

    def check_disk(self, written: int) -> int:
        """Return the estimated bytes, refusing if those not yet `written` will not fit."""
        kinds = ["tiles", "pieces"] + ["joined"] * (self.cells <= JOINED_MOST_CELLS)
        size = int(self.cells * sum(BYTES_PER_CELL[kind] for kind in kinds))
        if size - written > (free := shutil.disk_usage(self.output).free):
            raise GravityError(
                f"output {self.output}: the run needs about {(size - written) / 1e9:.2f} GB of "
                f"disk space, and {free / 1e9:.2f} GB is free"
            )
        return size


def check_covers(satellite: Grid, name: str, region: Region) -> None:
    """Refuse a region that the satellite grid does not hold whole."""
    if not (covered := satellite.region).covers(region):
        raise GravityError(
            f"region {region} is {'partly ' * covered.overlaps(region)}outside the satellite grid "
            f"{name}, which covers {covered} (west/east/south/north)"
        )
