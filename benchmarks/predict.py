"""The predict stage, with its reading and writing, against the forward passes inside it."""

import tempfile
import time
from pathlib import Path

import torch

from benchmarks._real import MODEL, real_recipe
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.predict import Prior, predict
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Workers, Workspace


def run(full: bool) -> dict:
    """Predict the open Pacific with the trained model, in one process."""
    side, marks = 30 if full else 10, []

    def mark(*_: object) -> None:
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        marks.append(time.process_time())

    recipe = load_recipe(real_recipe(region=[-140, -140 + side, -55, -55 + side], model=MODEL))
    plan = Plan.of(recipe, needs_region=True)
    prior = Prior.of(plan.satellite, plan.model)
    network = prior.predictor().network
    network.register_forward_pre_hook(mark)
    network.register_forward_hook(mark)
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace.open(Path(folder), Workers(), Terminal(quiet=True)) as workspace,
    ):
        start = time.process_time()
        predict(workspace, prior, plan.tiles)
        stage = time.process_time() - start
    forward = sum(marks[1::2]) - sum(marks[::2])
    print(f"{side}° x {side}°, CPU seconds: stage {stage:.1f}, forward passes {forward:.1f}")
    return {"stage_seconds": stage, "forward_seconds": forward, "ratio": stage / forward}
