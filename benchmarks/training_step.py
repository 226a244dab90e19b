"""A step of the default training with its data loading, against the bare step."""

import time

import torch
from torch.utils.data import DataLoader

from benchmarks._sdrl_data import simulated
from gravity_sr.sdrl.loop import Stepper
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.training import sdrl_task


def run(full: bool) -> dict:
    """Time the default preset on a CPU, on dense simulated labels, which are the most to load."""
    steps, alone = 60 if full else 8, Processes(torch.device("cpu"))
    settings = Settings().changed({"schedule": {"steps": steps, "epochs": steps}})
    task = sdrl_task(simulated(full)[0], settings, alone)[0]
    stepper, bare = Stepper(task, alone), 0.0
    stepper(0, task.batches[0])
    start = time.process_time()
    for step, batch in enumerate(DataLoader(task.batches, None)):
        before = time.process_time()
        stepper(step, batch)
        bare += time.process_time() - before
    ratio = (time.process_time() - start) / bare
    print(f"{steps} steps of {1e3 * bare / steps:.0f} ms; with loading, {ratio:.3f} times as long")
    return {"steps": steps, "bare_ms": 1e3 * bare / steps, "ratio": ratio}
