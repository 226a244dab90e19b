"""A step of each phase of SDRL's training with its data loading, against the bare step."""

import time

import pandas as pd
import torch
from torch.utils.data import DataLoader

from benchmarks._sdrl_data import simulated
from gravity_sr.sdrl.loop import Stepper
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.phases import all_phases
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.training import make_accelerator
from gravity_sr.sdrl.validation import Validator

STEPS = {"dense": (150, 600), "simulation": (15, 3500), "seafloor": (15, 60), "trunk": (15, 60)}
"""Quick and full. The simulation's first steps make its provinces, so it is timed whole."""


def run(full: bool) -> dict:
    """Time the default preset on a CPU, on dense simulated labels, which are the most to load."""
    settings, accelerator, rows = Settings(), make_accelerator(), {}
    primary = Primary(settings.architecture)
    validator = Validator(simulated(full)[0], primary.window, torch.device("cpu"))
    for phase in all_phases(primary, validator, settings, accelerator):
        count = min(len(phase.batches), STEPS[phase.name][full])
        stepper, bare = Stepper(phase, accelerator), 0.0
        stepper(0, phase.batches[0])
        start = time.process_time()
        for step, batch in enumerate(DataLoader(phase.batches, None, sampler=range(count))):
            before = time.process_time()
            stepper(step, batch)
            bare += time.process_time() - before
        whole = time.process_time() - start
        rows[phase.name] = {"steps": count, "bare_ms": 1e3 * bare / count, "ratio": whole / bare}
    table = pd.DataFrame(rows).T.round(3)
    print(table.to_string())
    return table.to_dict("index")
