"""Stopping data that are not a free-air anomaly in mGal at the stated place.

Values that follow the reference pass at once. Otherwise each usual mistake is undone in turn, and
one is named if that brings agreement too close for chance. Chance is judged by the number of the
reference's own features that the data cross, so a short track or a smooth model raises no alarm.
"""

from gravity_sr.formats.checks.agreement import Field
from gravity_sr.formats.checks.plausibility import (
    LARGEST_MGAL,
    WrongDataError,
    check_bathymetry,
    check_satellite,
    check_ships,
)

__all__ = [
    "LARGEST_MGAL",
    "Field",
    "WrongDataError",
    "check_bathymetry",
    "check_satellite",
    "check_ships",
]
