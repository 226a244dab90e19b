"""SDRL's Tables 1 to 3 on one data set, with the random split beside the spatial one."""

from dataclasses import replace

import pandas as pd

from benchmarks._sdrl_arms import Arm, compared, shown
from gravity_sr.sdrl.settings import PRESETS


def tables(data: str, full: bool) -> dict:
    """Score every arm on the validation blocks and on the test area."""
    sdrl, seeds = Arm.sdrl(data), range(3 if full else 2)
    other = "paper" if data == "real" else "tuned"
    arms = {
        "supervised, curated": [replace(sdrl.supervised(), seed=seed) for seed in seeds],
        "SDRL, curated": [replace(sdrl, seed=seed) for seed in seeds],
        "supervised, raw": [replace(sdrl.supervised(), curated=False)],
        "SDRL, raw": [replace(sdrl, curated=False)],
        "SDRL, half the labels": [replace(sdrl, half=True)],
        f"SDRL, loss of the {other} preset": [replace(sdrl, objective=PRESETS[other].objective)],
    }
    splits = {split: compared(arms, split, full) for split in ("validation", "test")}
    ratios = {
        name: {
            split: result[split]["network"]["rms_mgal"] / result[split]["input"]["rms_mgal"]
            for split in ("random", "validation", "test")
        }
        for name in list(arms)[:4]
        for result in [arms[name][0].results(full)]
    }
    return shown(splits | {"rms_over_input_by_split": pd.DataFrame(ratios).T.round(3)})
