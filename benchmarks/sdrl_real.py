"""SDRL's Tables 1 to 3 for the default training, with the Southeast Indian Ridge withheld."""

from dataclasses import replace

from benchmarks._sdrl_arms import Arm
from benchmarks._sdrl_tables import paper_arms, tables
from benchmarks._shown import shown


def run(full: bool) -> dict:
    """Print the six metrics and mGal for the packaged network, and for each way to tune it."""
    sdrl = Arm.sdrl("real")
    arms = {
        "packaged": [replace(sdrl, trained=False)],
        "SDRL, the default": [replace(sdrl, long=True)],
        "supervised, as many steps": [replace(sdrl.supervised(), long=True)],
    }
    return shown(tables(arms | paper_arms("real", 2 if full else 1), full))
