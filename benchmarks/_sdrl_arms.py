"""Train and score one arm of an SDRL experiment. Patches and scores are cached, so runs resume.

Every arm trains the paper's encoder and decoder from scratch, at a small size, and passes as
many patches through it: a supervised arm, having no unlabelled ones, takes twice the steps.
"""

import json
import time
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import torch

from benchmarks import _sdrl_data
from gravity_sr.catalog.cache import cache_folder
from gravity_sr.device import torch_device
from gravity_sr.evaluation import image_metrics
from gravity_sr.files import atomic
from gravity_sr.sdrl.curation import curate
from gravity_sr.sdrl.layers import bicubic, crop
from gravity_sr.sdrl.losses import unit_scaling
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.patchset import TRAINING, VALIDATION, PatchSet
from gravity_sr.sdrl.processes import Processes
from gravity_sr.sdrl.settings import (
    MARGIN,
    PRESETS,
    Architecture,
    Curation,
    Objective,
    Schedule,
    Settings,
)
from gravity_sr.sdrl.training import train
from gravity_sr.workflow.workspace import digest

FULL_STEPS, QUICK_STEPS = 750, 30
SCORED_PATCHES = 400
RAW = Curation(-np.inf, np.inf, np.inf)
SMALL = replace(
    PRESETS["paper"],
    architecture=Architecture(width=8, blocks=1, attention_width=8, dual_width=8),
    schedule=Schedule(batch=16, learning_rate=2e-3, weight_decay=0.1, validations=4),
)
PRESET_OF = {"real": PRESETS["tuned"], "simulated": PRESETS["paper"]}
"""Whose loss and curation each data set gets: the published ones need dense labels."""

METRICS = ["psnr", "snr", "ssim", "mse", "mae", "mre", "rms_mgal"]


@cache
def _patches(data: str, full: bool, limits: Curation | None) -> tuple[PatchSet, PatchSet]:
    """Return the training and test sets; with `limits`, the former is curated."""
    folder = cache_folder() / "benchmarks" / digest(data, full, limits)
    paths = folder / "training.safetensors", folder / "test.safetensors"
    if not all(path.exists() for path in paths):
        training, test = _patches(data, full, None) if limits else getattr(_sdrl_data, data)(full)
        if limits:
            training = curate(training, limits)[0]
        for path, patches in zip(paths, (training, test), strict=True):
            with atomic(path) as partial:
                patches.save(partial)
    return PatchSet.load(paths[0]), PatchSet.load(paths[1])


@torch.no_grad()
def _score(network: Primary, data: PatchSet, patches: np.ndarray) -> dict[str, dict]:
    """Return the six metrics and the RMS in mGal, for the input and for the network."""
    patches = patches[[data.labels_in(patch)[0].size >= patch[3] for patch in patches]]
    patches = np.random.default_rng(0).permutation(patches)[:SCORED_PATCHES]
    context = torch.from_numpy(data.context(patches))
    residual, weight = data.labels(patches)
    floor, span = (part.numpy() for part in unit_scaling(crop(context, MARGIN)))
    base = bicubic(context, MARGIN).numpy() - floor
    correction = torch.cat([network(part) for part in context.split(16)]).numpy()
    return {
        name: image_metrics((base + change) / span, (base + residual) / span, weight)
        | {"rms_mgal": float(np.average((residual - change) ** 2, weights=weight) ** 0.5)}
        for name, change in (("input", 0), ("network", correction))
    }


@dataclass(frozen=True)
class Arm:
    """`data` is "real" or "simulated"."""

    data: str
    objective: Objective
    curated: bool = True
    half: bool = False
    seed: int = 0

    @classmethod
    def sdrl(cls, data: str) -> "Arm":
        """Return the whole method, on curated patches."""
        return cls(data, PRESET_OF[data].objective)

    def with_loss(self, **weights: float) -> "Arm":
        """Change some of the loss's weights."""
        return replace(self, objective=replace(self.objective, **weights))

    def supervised(self) -> "Arm":
        """Drop the dual network and the unlabelled patches."""
        return self.with_loss(cycle=0.0, dual=0.0, consistency=0.0)

    def results(self, full: bool) -> dict:
        """Return scores on a random tenth of the patches, the validation blocks and the test."""
        steps = (FULL_STEPS if full else QUICK_STEPS) * (1 + self.objective.supervised)
        settings = replace(
            SMALL,
            curation=PRESET_OF[self.data].curation if self.curated else RAW,
            objective=replace(self.objective, anchor=0.0),
            schedule=replace(SMALL.schedule, steps=steps, epochs=steps, seed=self.seed),
        )
        path = cache_folder() / "benchmarks" / f"{digest(self, full, settings)}.json"
        if not path.exists():
            results = self._trained(settings, full)
            with atomic(path) as partial:
                partial.write_text(json.dumps(results))
        return json.loads(path.read_text())

    def _trained(self, settings: Settings, full: bool) -> dict:
        data, test = _patches(self.data, full, settings.curation)
        data = _sdrl_data.with_half_the_labels(data) if self.half else data
        labelled = data.canvas_role[data.patch[:, 0]] == TRAINING
        drawn = labelled & (np.random.default_rng(0).random(labelled.size) < 0.1)
        start, side = time.process_time(), settings.architecture.window
        alone = Processes(torch_device())
        network, record = train(replace(data, patch=data.patch[~drawn]), settings, alone)
        return {
            "cpu_seconds": time.process_time() - start,
            "patches": int(np.sum(labelled & ~drawn)),
            "kept": record["validation"]["kept"],
            "random": _score(network, data, data.patch[drawn & (data.patch[:, 3] == side)]),
            "validation": _score(network, data, data.patches(VALIDATION, side)),
            "test": _score(network, test, test.patches(VALIDATION, side)),
        }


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


def shown(tables: dict[str, pd.DataFrame]) -> dict:
    """Print the tables, and return them as plain data."""
    for title, table in tables.items():
        print(f"{title}\n{table.to_string(na_rep='')}\n")
    return {title: json.loads(table.to_json(orient="index")) for title, table in tables.items()}
