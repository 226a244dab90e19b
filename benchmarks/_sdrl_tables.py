"""The arms of SDRL's Tables 1 to 3."""

from dataclasses import replace

import pandas as pd

from benchmarks._sdrl_arms import Arm, compared


def paper_arms(data: str, seeds: int) -> dict[str, list[Arm]]:
    """Return SDRL and supervised training on curated and raw patches, and with half the labels."""
    sdrl = Arm.sdrl(data)
    return {
        "SDRL, curated": [replace(sdrl, seed=seed) for seed in range(seeds)],
        "supervised, curated": [replace(sdrl.supervised(), seed=seed) for seed in range(seeds)],
        "SDRL, raw": [replace(sdrl, curated=False)],
        "supervised, raw": [replace(sdrl.supervised(), curated=False)],
        "SDRL, half the labels": [replace(sdrl, half=True)],
    }


def tables(arms: dict[str, list[Arm]], full: bool) -> dict[str, pd.DataFrame]:
    """Score every arm on the validation blocks and on the test area."""
    return {split: compared(arms, split, full) for split in ("validation", "test")}
