"""The time that the prior takes, with its reading, against the forward passes inside it."""

import time

import torch

from benchmarks._real import SATELLITE, require_real_data
from gravity_sr.formats import open_grid
from gravity_sr.geometry import Lattice, Region
from gravity_sr.geometry.fields import Fields
from gravity_sr.sdrl.correcting import networks
from gravity_sr.sdrl.prior import Prior


def run(full: bool) -> dict:
    """Grid the open Pacific with the packaged network, tile by tile, on one core."""
    require_real_data()
    torch.set_num_threads(1)
    side, marks, prior = 30 if full else 10, [], Prior(device="cpu")

    def mark(*_: object) -> None:
        marks.append(time.process_time())

    network = networks(prior.model, prior.key, prior.device).unet
    network.register_forward_pre_hook(mark)
    network.register_forward_hook(mark)
    with open_grid(SATELLITE) as satellite:
        prior.fit(Fields(satellite, satellite))
        start = time.process_time()
        for tile in Lattice.covering(Region(-140, -140 + side, -55, -55 + side)).tiles(5):
            prior.grid(tile)
        whole = time.process_time() - start
    forward = sum(marks[1::2]) - sum(marks[::2])
    print(f"{side}° x {side}°, CPU seconds: prior {whole:.1f}, forward passes {forward:.1f}")
    return {"prior_seconds": whole, "forward_seconds": forward, "ratio": whole / forward}
