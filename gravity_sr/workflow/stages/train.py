"""Train: fit SDRL to the patches, here, under torchrun, or on a worker of the cluster."""

import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.geometry import FINE
from gravity_sr.products.layout import MODEL
from gravity_sr.sdrl.card import (
    CARD,
    PACKAGED,
    WEIGHTS,
    cells_holding,
    gave_way,
    read_card,
    weights_digest,
)
from gravity_sr.sdrl.labels import merge_labels
from gravity_sr.sdrl.product import fingerprint
from gravity_sr.sdrl.settings import Settings
from gravity_sr.workflow.stages.clean import CleanCruise
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.patch import patch
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.regrid import regrid
from gravity_sr.workflow.workspace import Piece, Workspace, digest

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
    settings = plan.recipe.training.settings
    merged = merge_labels(pd.concat(labels))
    patches = patch(workspace, plan.satellite, merged, settings, plan.bathymetry)
    if not patches or "train" not in stages:
        return None
    teachers = {
        cruise.summary["name"]: _identity(cruise, own)
        for cruise, own in zip(cruises, labels, strict=True)
        if len(own)
    }
    return train(workspace, plan, teachers, *patches)


def train(
    workspace: Workspace,
    plan: Plan,
    cruises: dict[str, dict[str, Any]],
    patches: list[Path],
    curation: dict[str, Any],
) -> Model:
    """Write model/, unless it already comes from these patches and settings."""
    training, terminal = plan.recipe.training, workspace.terminal
    facts = {
        "satellite": plan.satellite.name,
        "simulated": plan.truth is not None,
        "bathymetry": [source.name for source in plan.bathymetry],
        "cruises": cruises,
        "curation": curation,
        "product": fingerprint(plan.satellite.grid()),
    }
    start = weights_digest(PACKAGED) if training.settings.tunes else None
    pieces = [path.parent.name for path in patches]
    key = digest(pieces, training.settings, start, training.processes, facts)
    job = workspace.folder("checkpoints", key)
    write = partial(
        _train, job, patches, training.settings, facts, training.processes, plan.recipe.device
    )
    if here := plan.recipe.scheduler is None:
        write = partial(write, progress=terminal.progress)
    workspace.build("train", [Piece(key, write, MODEL_FILES)], here=here)
    model = Model(workspace.path(MODEL), read_card(workspace.path(MODEL)), trained_here=True)
    terminal.say(_validation(model.card))
    if verdict := gave_way(model.card):
        terminal.say(verdict)
    terminal.say(f"To reuse this model and skip training, add to a recipe:  model: {model.folder}")
    return model


def _validation(card: dict[str, Any]) -> str:
    errors = card["validation"]
    names = {"satellite": "satellite_rms", "SDRL": "trained_rms"}
    if card["preset"] == "tuned":
        names = {"satellite": "satellite_rms", "packaged": "untrained_rms", "tuned": "trained_rms"}
    figures = ", ".join(f"{name} {errors[key]:.2f}" for name, key in names.items())
    relief = ", the networks with the relief" if card.get("bathymetry") else ""
    return f"Validation on {errors['blocks']} blocks of 1°{relief}, RMS in mGal: {figures}"


def _identity(cruise: CleanCruise, labels: pd.DataFrame) -> dict[str, Any]:
    cells = cells_holding(labels["row"].to_numpy(), labels["column"].to_numpy(), FINE)
    return {key: cruise.summary[key] for key in ("fingerprint", "bounds")} | {"cells": cells}


def _train(
    job: Path,
    patches: list[Path],
    settings: Settings,
    facts: dict[str, Any],
    processes: int | None,
    setting: str,
    folder: Path,
    progress: Callable[[str, int, int], None] = lambda *_: None,
) -> None:
    import torch

    from gravity_sr.device import torch_device
    from gravity_sr.sdrl.job import run_job, write_job
    from gravity_sr.sdrl.processes import Processes

    write_job(job, patches, settings, facts)
    device = torch_device(setting)
    gpus = torch.cuda.device_count() if device.type == "cuda" else 0
    processes = processes or max(gpus, 1)
    if 0 < gpus < processes:
        raise GravityError(f"training.processes is {processes}, but this host has {gpus} GPU(s)")
    if processes == 1:
        run_job(job, folder / MODEL, Processes(device), progress)
        return
    launch = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    local = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    result = subprocess.run(
        [*launch, *local, "-m", "gravity_sr.sdrl.job", job, folder / MODEL, device.type],
        env=os.environ | {"OMP_NUM_THREADS": str(max(torch.get_num_threads() // processes, 1))},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        (job / "log.txt").write_text(result.stderr)
        raise GravityError(f"training on {processes} processes failed; see {job / 'log.txt'}")
