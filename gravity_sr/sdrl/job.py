"""A training job as a folder of files, which one process or several under torchrun can run."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from gravity_sr.files import atomic
from gravity_sr.sdrl.loop import Progress
from gravity_sr.sdrl.patchset import PatchSet
from gravity_sr.sdrl.processes import Launched, Processes
from gravity_sr.sdrl.settings import Settings
from gravity_sr.sdrl.storage import save_model
from gravity_sr.sdrl.training import train


def write_job(job: Path, patches: list[Path], settings: Settings, facts: dict[str, Any]) -> None:
    """Describe a job: its patch sets, its settings and the facts for the model's card."""
    plan = {"patches": list(map(str, patches)), "settings": asdict(settings), "facts": facts}
    with atomic(job / "job.json") as partial:
        partial.write_text(json.dumps(plan))


def run_job(
    job: Path, model: Path, processes: Processes, progress: Progress = lambda *_: None
) -> None:
    """Train, carrying on from any checkpoint in `job`, and write the model into `model`."""
    plan = json.loads((job / "job.json").read_text())
    data = PatchSet.joined([PatchSet.load(Path(path)) for path in plan["patches"]])
    settings = Settings().changed(plan["settings"])
    network, record = train(data, settings, processes, job / "checkpoint.pt", progress)
    if processes.rank == 0:
        save_model(model, network, settings, record | plan["facts"])


if __name__ == "__main__":
    launched = Launched(torch.device(sys.argv[3]))
    run_job(Path(sys.argv[1]), Path(sys.argv[2]), launched)
    launched.leave()
