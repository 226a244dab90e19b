"""Train and score one arm of an SDRL experiment. Patches and scores are cached, so runs resume.

On the real cruises an arm tunes the packaged U-Net, as the default does. On the dense simulated
surveys it trains the paper's encoder and decoder from scratch, at a small size; a supervised arm
then takes twice the steps, as it passes half the patches. Every arm is scored as trained, whether
or not a run would have kept it.
"""

import json
import time
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import gravity_sr
from benchmarks import _sdrl_data
from benchmarks._sdrl_scores import METRICS, by_patch, by_raster, drawn, score
from gravity_sr.catalog.cache import cache_folder
from gravity_sr.device import torch_device
from gravity_sr.files import atomic
from gravity_sr.sdrl.curation import curate
from gravity_sr.sdrl.loop import run_task
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION, PatchSet
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import PRESETS, Architecture, Curation, Objective, Schedule, Settings
from gravity_sr.sdrl.training import sdrl_task
from gravity_sr.workflow.workspace import digest

SIDE, SCORED_PATCHES = 40, 1000
SAMPLE = {True: 120, False: 4}
"""Test patches for a rival that takes a second over each, in a full run and in a quick one."""

RAW = Curation(-np.inf, np.inf, np.inf)
SETTINGS = {
    "real": PRESETS["tuned"].changed({"schedule": {"steps": 100, "validations": 1}}),
    "simulated": replace(
        PRESETS["paper"],
        architecture=Architecture(width=8, blocks=1, attention_width=8, dual_width=8),
        schedule=Schedule(750, batch=16, learning_rate=2e-3, weight_decay=0.1, validations=4),
    ),
}
QUICK_DIVISOR = 25


@cache
def _folder() -> Path:
    """Return a cache for this code and these packaged weights alone."""
    package = Path(gravity_sr.__file__).parent
    files = *package.rglob("*.py"), *package.rglob("*.safetensors")
    files += tuple(Path(__file__).parent.glob("_sdrl_*.py"))
    return cache_folder() / "benchmarks" / digest([path.read_bytes() for path in sorted(files)])


@cache
def patch_sets(data: str, full: bool, limits: Curation | None) -> tuple[PatchSet, PatchSet]:
    """Return the training and test sets; with `limits`, the former is curated."""
    folder = _folder() / digest(data, full, limits)
    paths = folder / "training.safetensors", folder / "test.safetensors"
    if not all(path.exists() for path in paths):
        if limits:
            training, test = patch_sets(data, full, None)
            training = curate(training, limits)[0]
        else:
            training, test = getattr(_sdrl_data, data)(full)
        for path, patches in zip(paths, (training, test), strict=True):
            with atomic(path) as partial:
                patches.save(partial)
    return PatchSet.load(paths[0]), PatchSet.load(paths[1])


@dataclass(frozen=True)
class Arm:
    """`data` is "real" or "simulated". A `long` arm has the default training's whole schedule."""

    data: str
    objective: Objective
    curated: bool = True
    half: bool = False
    trained: bool = True
    long: bool = False
    seed: int = 0

    @classmethod
    def sdrl(cls, data: str) -> "Arm":
        """Return the whole method, on curated patches."""
        return cls(data, SETTINGS[data].objective)

    def with_loss(self, **weights: float) -> "Arm":
        """Change some of the loss's weights."""
        return replace(self, objective=replace(self.objective, **weights))

    def supervised(self) -> "Arm":
        """Drop the dual network and the unlabelled patches."""
        return self.with_loss(cycle=0.0, dual=0.0, consistency=0.0)

    def settings(self, full: bool) -> Settings:
        """Return what it trains with."""
        usual = PRESETS["tuned"] if self.long else SETTINGS[self.data]
        steps = usual.schedule.steps // (1 if full else QUICK_DIVISOR)
        steps *= 2 if self.objective.supervised and not usual.tunes else 1
        return replace(
            usual,
            curation=usual.curation if self.curated else RAW,
            objective=self.objective,
            schedule=replace(usual.schedule, steps=steps, epochs=steps, seed=self.seed),
        )

    def results(self, full: bool) -> dict:
        """Return the cost, and scores on the validation blocks, the test and a SAMPLE of it.

        The paper's network is also scored on a random tenth of the patches, kept from it.
        """
        path = _folder() / f"{digest(self, full)}.json"
        if not path.exists():
            results = self._results(full)
            with atomic(path) as partial:
                partial.write_text(json.dumps(results))
        return json.loads(path.read_text())

    def _results(self, full: bool) -> dict:
        settings = self.settings(full)
        data, test = patch_sets(self.data, full, settings.curation)
        data = _sdrl_data.with_half_the_labels(data) if self.half else data
        labelled = data.canvas_role[data.patch[:, 0]] == TRAINING
        tenth = labelled & (np.random.default_rng(0).random(labelled.size) < 0.1)
        tenth &= not settings.tunes
        alone = Processes(torch_device())
        task = sdrl_task(replace(data, patch=data.patch[~tenth]), settings, alone)[0]
        start = time.process_time()
        if self.trained:
            run_task(task, alone, None, lambda *_: None)
        cost = {"cpu_seconds": time.process_time() - start, "patches": int(sum(labelled & ~tenth))}
        network = task.loss.get_submodule("primary").to(torch.device("cpu")).eval()
        splits = {
            "validation": (data, data.patches(VALIDATION, SIDE), SCORED_PATCHES),
            "test": (test, test.patches(VALIDATION, SIDE), SCORED_PATCHES),
        }
        if self == Arm.sdrl("real"):
            splits["sample"] = test, test.patches(VALIDATION, SIDE), SAMPLE[full]
        if tenth.any():
            splits["random"] = data, data.patch[tenth & (data.patch[:, 3] == SIDE)], SCORED_PATCHES
        correct = (by_raster if settings.tunes else by_patch)(network)
        return cost | {name: score(correct, s[0], drawn(*s)) for name, s in splits.items()}


def compared(arms: dict[str, list[Arm]], split: str, full: bool) -> pd.DataFrame:
    """Return a row for the input, then each name's mean over its arms and the spread of the RMS."""
    rows = {}
    for name, seeds in arms.items():
        results = [arm.results(full) for arm in seeds]
        scores = pd.DataFrame([result[split]["network"] for result in results])[METRICS]
        rows.setdefault("input", pd.Series(results[0][split]["input"])[METRICS])
        costs = pd.DataFrame(results)[["patches", "cpu_seconds"]].mean().round()
        spread = pd.Series({"rms_spread": scores["rms_mgal"].std()})
        rows[name] = pd.concat([scores.mean(), spread, costs])
    table = pd.DataFrame(rows).T.astype(float)
    return table[[*METRICS, "rms_spread", "patches", "cpu_seconds"]].round(5)
