"""Read ships as a run does, but with no output folder."""

from typing import Any

from gravity_sr.catalog import Catalog
from gravity_sr.formats import Cruise
from gravity_sr.workflow.recipe.file import checked_recipe
from gravity_sr.workflow.stages.distinct import LeftOut, distinct_cruises, read_file
from gravity_sr.workflow.stages.sources import find_ships


def read_cruises(ships: Any, **settings: Any) -> tuple[list[Cruise], list[LeftOut]]:
    """Return the distinct cruises in what a recipe's `ships` takes, and what was left out.

    `settings` are other keys of a recipe. `holdout` and `cruises` decide which copy of a repeat
    stays, and a file given as `satellite` or `reference` is not taken from a folder of ships.
    """
    files = find_ships(checked_recipe({"ships": ships, **settings}), Catalog.load())
    found, left_out = distinct_cruises(files, [read_file(file) for file in files if not file.own])
    return [one.cruise for one in found], left_out
