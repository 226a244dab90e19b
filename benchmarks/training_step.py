"""A step of each of SDRL's two trainings with its data loading, against the bare step."""

import time

import pandas as pd
import torch
from torch.utils.data import DataLoader

from benchmarks._sdrl_data import simulated
from gravity_sr.sdrl.loop import Stepper
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.training import dense_phase, make_accelerator, trunk_phase
from gravity_sr.sdrl.validation import Validator


def run(full: bool) -> dict:
    """Time the default preset on a CPU, on dense simulated labels, which are the most to load."""
    settings, accelerator, rows = Settings(), make_accelerator(), {}
    primary = Primary(settings.architecture)
    validator = Validator(simulated(full)[0], primary.window, torch.device("cpu"))
    steps = 60 if full else 15
    for phase, count in (
        (trunk_phase(primary, validator, settings, accelerator), steps),
        (dense_phase(primary.dense, validator, settings), 10 * steps),
    ):
        stepper, bare = Stepper(phase, accelerator), 0.0
        stepper(0, phase.batches[0])
        start = time.process_time()
        for step, batch in enumerate(DataLoader(phase.batches, None, sampler=range(count))):
            before = time.process_time()
            stepper(step, batch)
            bare += time.process_time() - before
        whole = time.process_time() - start
        rows[phase.name] = {"bare_ms": 1e3 * bare / count, "ratio": whole / bare}
    table = pd.DataFrame(rows).T.round(3)
    print(table.to_string())
    return table.to_dict("index")
