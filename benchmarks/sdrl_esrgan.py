"""Real-ESRGAN beside the default training (SDRL's Table 3), on a sample of sdrl_real's test.

A small generator is trained on our patches for as many CPU seconds as the tuning took. It has the
supervised loss and no discriminator, since tracks give no dense picture to judge.
"""

from argparse import ArgumentParser
from pathlib import Path

import pandas as pd
import torch

from benchmarks._budget import train_for
from benchmarks._esrgan import AsCorrector, AsPicture, load_generator
from benchmarks._sdrl_arms import SAMPLE, SIDE, Arm, patch_sets
from benchmarks._sdrl_scores import METRICS, by_patch, drawn, score
from benchmarks._shown import shown
from gravity_sr.sdrl.batches import PatchBatches
from gravity_sr.sdrl.losses import Loss
from gravity_sr.sdrl.networks import Dual
from gravity_sr.sdrl.patchset import VALIDATION, PatchSet
from gravity_sr.sdrl.settings import Settings

RATE = 5e-3


def add_options(parser: ArgumentParser) -> None:
    """Declare `run`'s other arguments."""
    text = "also score the published generator, from RealESRGAN_x4plus.pth or .safetensors"
    parser.add_argument("--weights", type=Path, metavar="FILE", help=text)


def trained(data: PatchSet, settings: Settings, seconds: float) -> AsCorrector:
    """Return the small generator after that many CPU seconds."""
    torch.manual_seed(0)
    network, batches = AsCorrector(), PatchBatches(data, settings)
    loss = Loss(network, Dual(settings.architecture), settings.objective)
    train_for(seconds, loss, lambda step: loss(*batches[step])[0], RATE)
    return network


def run(full: bool, weights: Path | None = None) -> dict:
    """Print the six metrics and mGal for the input, SDRL and the generators."""
    rivals = {"Real-ESRGAN, as given": AsPicture(load_generator(weights))} if weights else {}
    sdrl = Arm.sdrl("real")
    ours, settings = sdrl.results(full), sdrl.supervised().with_loss(anchor=0.0).settings(full)
    data, test = patch_sets("real", full, settings.curation)
    rivals["a small generator, trained here"] = trained(data, settings, ours["cpu_seconds"])
    patches = drawn(test, test.patches(VALIDATION, SIDE), SAMPLE[full])
    rows = {"input": ours["sample"]["input"], "SDRL": ours["sample"]["network"]}
    rows |= {name: score(by_patch(net), test, patches)["network"] for name, net in rivals.items()}
    return shown({"test": pd.DataFrame(rows).T[["patches", *METRICS]].round(5)})
