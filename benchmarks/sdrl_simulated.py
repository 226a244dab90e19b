"""SDRL's Tables 1 to 3 on dense simulated surveys, tested against the truth."""

from benchmarks._sdrl_tables import tables


def run(full: bool) -> dict:
    """Print the six metrics and mGal for each arm."""
    return tables("simulated", full)
