"""A recipe's grids and model, opened and checked as for a run, but with no output folder."""

import warnings

import pandas as pd

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.formats.checks import WrongDataError, check_bathymetry, check_satellite
from gravity_sr.formats.reference import open_reference
from gravity_sr.geometry import Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.ships.cleaning import clean
from gravity_sr.ships.summary import level_warning, summarise_cruise
from gravity_sr.ships.table import tabulate
from gravity_sr.workflow.cruise_rules import check_names, rules_of
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.depth_sources import check_bathymetry_names, open_seafloor
from gravity_sr.workflow.stages.distinct import distinct_cruises, read_file
from gravity_sr.workflow.stages.model import given_model
from gravity_sr.workflow.stages.plan import check_covers
from gravity_sr.workflow.stages.sources import check_source, fetch_source, find_ships, find_source


class Opened:
    """Has the `fields`, and the folder of the `model` or None."""

    def __init__(self, recipe: Recipe) -> None:
        self.catalog = catalog = Catalog.load()
        satellite, reference = recipe.satellite, recipe.reference
        check_source(recipe, catalog, "satellite", satellite)
        check_source(recipe, catalog, "reference", reference)
        check_bathymetry_names(recipe, catalog)
        self.satellite = open_grid(fetch_source(recipe, catalog, satellite), satellite.layout)
        field = open_reference(fetch_source(recipe, catalog, reference), reference.layout)
        self.seafloor = open_seafloor(recipe, catalog)
        self.fields = Fields(self.satellite, field, self.seafloor)
        self._checked = set[Region | None]()
        model = recipe.model and given_model(recipe, find_source(recipe, catalog, satellite))
        self.model = model.folder if model else None

    def check(self, region: Region | None) -> None:
        """Refuse a satellite grid that lacks the region, or that is not gravity there."""
        if region not in self._checked:
            if region:
                check_covers(self.satellite, self.satellite.source, region)
            name = f"satellite {self.satellite.source}"
            check_satellite(name, self.satellite, self.fields.reference, region)
            check_bathymetry(self.seafloor, self.satellite, region)
            self._checked.add(region)

    def cleaned(self, recipe: Recipe) -> pd.DataFrame:
        """Return a recipe's ships cleaned, and warn of what was left out."""
        self.check(None)
        files = find_ships(recipe, self.catalog)
        found, left_out = distinct_cruises(files, [read_file(f) for f in files if not f.own])
        check_names(recipe, {one.cruise.name: (*one.names, *one.copies) for one in found})
        tables, rules = [], []
        for one in found:
            cruise, own = one.cruise, rules_of(recipe, one.cruise.name, one.names)
            facts = cruise.name, cruise.source, cruise.gridded
            try:
                tables.append(tabulate(cruise.readings, *facts, self.fields, own))
                rules.append(own)
            except WrongDataError as error:
                if one.file.named and one.alone:
                    raise
                left_out.append({"source": cruise.source, "reason": str(error)})
        said = [f"left out {entry['source']}: {entry['reason']}" for entry in left_out]
        if files and not tables:
            raise GravityError(f"ships: no cruise is left to use; {'; '.join(said[:5])}")
        readings = clean(tables, rules)
        summaries = (summarise_cruise(cruise) for _, cruise in readings.groupby("cruise"))
        for warning in (*said, *filter(None, map(level_warning, summaries))):
            warnings.warn(warning, stacklevel=3)
        return readings
