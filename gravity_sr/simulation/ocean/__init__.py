"""A simulated ocean whose true field is known, with its satellite grid and its ships."""

from gravity_sr.simulation.ocean.demo import Demo, write_demo
from gravity_sr.simulation.ocean.field import Ocean, simulate_ocean
from gravity_sr.simulation.ocean.ships import ShipErrors, sail, survey_grid, survey_lines, transit

__all__ = [
    "Demo",
    "Ocean",
    "ShipErrors",
    "sail",
    "simulate_ocean",
    "survey_grid",
    "survey_lines",
    "transit",
    "write_demo",
]
