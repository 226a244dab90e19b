"""SDRL's Tables 1 to 3 for the paper's network on dense simulated surveys, against the truth."""

import pandas as pd

from benchmarks._sdrl_tables import paper_arms, tables
from benchmarks._shown import shown


def run(full: bool) -> dict:
    """Print the six metrics and mGal for each arm, and the random split beside the spatial one."""
    arms = paper_arms("simulated", 3 if full else 1)
    ratios = {
        name: {
            split: result[split]["network"]["rms_mgal"] / result[split]["input"]["rms_mgal"]
            for split in ("random", "validation", "test")
        }
        for name, seeds in arms.items()
        for result in [seeds[0].results(full)]
    }
    by_split = pd.DataFrame(ratios).T.round(3)
    return shown(tables(arms, full) | {"rms_over_input_by_split": by_split})
