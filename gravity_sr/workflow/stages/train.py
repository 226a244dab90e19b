"""Train: fit SDRL to the patches, here, under torchrun, or on a worker of the cluster."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.card import CARD, WEIGHTS, read_card
from gravity_sr.sdrl.settings import Settings
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.patch import patch
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.regrid import regrid
from gravity_sr.workflow.workspace import Piece, Workspace, digest

MODEL = "model"
MODEL_FILES = (f"{MODEL}/{WEIGHTS}", f"{MODEL}/{CARD}")


def learn(
    workspace: Workspace, plan: Plan, cruises: list[CleanCruise], stages: tuple[str, ...]
) -> Model | None:
    """Run those of `stages` that lead to a model. Returns None if none is trained."""
    if "regrid" not in stages or not cruises or not plan.recipe.training.enabled:
        return None
    labels = regrid(workspace, cruises)
    if "patch" not in stages:
        return None
    patches = patch(workspace, plan.satellite, labels, plan.recipe.training.settings)
    return train(workspace, plan, cruises, *patches) if patches and "train" in stages else None


def train(
    workspace: Workspace,
    plan: Plan,
    cruises: list[CleanCruise],
    patches: list[Path],
    curation: dict[str, Any],
) -> Model:
    """Write model/, unless it already comes from these patches and settings."""
    training, terminal = plan.recipe.training, workspace.terminal
    facts = {
        "satellite": plan.satellite.name,
        "simulated": plan.truth is not None,
        "cruises": {c.summary["name"]: _identity(c) for c in cruises if c.summary["trains"]},
        "curation": curation,
    }
    key = digest(
        [path.parent.name for path in patches], training.settings, training.processes, facts
    )
    job = workspace.folder("checkpoints", key)
    write = partial(_train, job, patches, training.settings, facts, training.processes)
    if here := plan.recipe.scheduler is None:
        write = partial(write, progress=terminal.progress)
    workspace.build("train", [Piece(key, write, MODEL_FILES)], here=here)
    model = Model(workspace.path(MODEL), read_card(workspace.path(MODEL)), trained_here=True)
    errors = model.card["validation"]
    terminal.say(
        f"Validation on {errors['blocks']} blocks of 1°: SDRL {errors['sdrl_rms']:.2f} mGal, "
        f"satellite {errors['satellite_rms']:.2f} mGal"
    )
    terminal.say(f"To reuse this model and skip training, add to a recipe:  model: {model.folder}")
    return model


def _identity(cruise: CleanCruise) -> dict[str, Any]:
    return {key: cruise.summary[key] for key in ("fingerprint", "bounds")}


def _train(
    job: Path,
    patches: list[Path],
    settings: Settings,
    facts: dict[str, Any],
    processes: int | None,
    folder: Path,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> None:
    import torch

    from gravity_sr.sdrl.job import run_job, write_job

    write_job(job, patches, settings, facts)
    gpus = torch.cuda.device_count()
    processes = processes or max(gpus, 1)
    if 0 < gpus < processes:
        raise GravityError(f"training.processes is {processes}, but this host has {gpus} GPU(s)")
    if processes == 1:
        run_job(job, folder / MODEL, progress)
        return
    launch = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    result = subprocess.run(
        [*launch, *local, "-m", "gravity_sr.sdrl.job", job, folder / MODEL],
        env=os.environ | {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // processes, 1))},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        (job / "log.txt").write_text(result.stderr)
        raise GravityError(f"training on {processes} processes failed; see {job / 'log.txt'}")
