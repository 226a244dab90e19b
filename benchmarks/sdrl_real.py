"""SDRL's Tables 1 to 3 on the real cruises, with the Southeast Indian Ridge withheld."""

from benchmarks._sdrl_tables import tables


def run(full: bool) -> dict:
    """Print the six metrics and mGal for each arm."""
    return tables("real", full)
