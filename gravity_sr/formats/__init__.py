"""Readers for ship tracks and grids. Files are recognised by their content."""

from gravity_sr.formats.base import NoGravityError
from gravity_sr.formats.folders import find_ship_files, sidecars
from gravity_sr.formats.grids.grid import Grid
from gravity_sr.formats.layout import TableLayout
from gravity_sr.formats.own_products import OWN_PRODUCT, is_own_product
from gravity_sr.formats.sources import Source, open_grid, read_ships, source_name
from gravity_sr.formats.tracks.cruise import Cruise
from gravity_sr.formats.tracks.repeats import find_duplicates, same_cruise

__all__ = [
    "OWN_PRODUCT",
    "Cruise",
    "Grid",
    "NoGravityError",
    "Source",
    "TableLayout",
    "find_duplicates",
    "find_ship_files",
    "is_own_product",
    "open_grid",
    "read_ships",
    "same_cruise",
    "sidecars",
    "source_name",
]
