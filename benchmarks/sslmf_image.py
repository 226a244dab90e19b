"""SSLMF's image experiment (section 4.2, Tables 3 and 4), on scikit-image's `camera`.

Low is the picture shrunk four times and enlarged again, medium has Gaussian noise, and high is
a random 20% of the pixels. The paper gives no noise level; this one leaves the noisy picture at
about the 26.5 dB that it reports for MFDNN.
"""

import numpy as np
import pandas as pd
from scipy.interpolate import griddata
from skimage import data
from skimage.restoration import denoise_nl_means
from skimage.transform import resize

from benchmarks._rcan import rcan_estimate
from benchmarks._shown import shown
from benchmarks._sslmf_grids import (
    CONVOLUTIONAL,
    VALIDATION_SHARE,
    Picture,
    mfdnn_score,
    network_scores,
    sslmf_scores,
)

NOISE, KNOWN_SHARE = 0.05, 0.2
RATES = (1e-2, 5e-3, 1e-3, 5e-4, 1e-4)
RCAN_RATE = 3e-3
"""Chosen on the validation labels."""


def degraded(truth: np.ndarray) -> Picture:
    """Return the three fidelities of a grey picture."""
    random = np.random.default_rng(0)
    small = resize(truth, np.array(truth.shape) // 4, anti_aliasing=True)
    draw = random.random(truth.shape)
    return Picture(
        low=resize(small, truth.shape, order=3),
        medium=truth + random.normal(0, NOISE, truth.shape),
        truth=truth,
        known=draw < KNOWN_SHARE,
        validation=draw < KNOWN_SHARE * VALIDATION_SHARE,
    )


def plain_scores(picture: Picture) -> dict[str, dict]:
    """Score the inputs, linear interpolation, and a classical denoiser told the noise level."""

    def interpolated(values: np.ndarray) -> np.ndarray:
        arguments = picture.x[picture.known], values[picture.known], picture.x
        inside = griddata(*arguments, "linear")
        return np.where(np.isnan(inside), griddata(*arguments, "nearest"), inside)

    estimates = {
        "low": picture.low,
        "medium": picture.medium,
        "interpolation": interpolated(picture.high),
        "low_plus_interpolation": picture.low + interpolated(picture.high - picture.low),
        "non_local_means": denoise_nl_means(picture.medium, 5, 6, 0.8 * NOISE, sigma=NOISE),
    }
    return {name: picture.score(estimate) for name, estimate in estimates.items()}


def run(full: bool) -> dict:
    """Print each method's PSNR and SSIM, then PSNR at every learning rate."""
    truth = data.camera() / 255
    picture = degraded(truth if full else truth[96:224, 192:320])
    steps, rates = (800, RATES) if full else (100, RATES[::2])
    scores = plain_scores(picture) | network_scores(picture, steps, rates[0], seed=0)
    seconds = scores["sslmf"]["cpu_seconds"]

    def rcan(rate: float, both: bool = True) -> dict[str, float]:
        estimate = rcan_estimate(picture, both, seconds, rate, seed=0)
        return picture.score(estimate) | {"cpu_seconds": seconds}

    scores |= {"rcan": rcan(RCAN_RATE), "rcan_low_only": rcan(RCAN_RATE, both=False)}
    sweep = {f"{rates[0]:g}": {name: scores[name]["psnr"] for name in ("sslmf", "mfdnn")}}
    for rate in rates[1:]:
        sweep[f"{rate:g}"] = {
            "sslmf": sslmf_scores(picture, CONVOLUTIONAL, steps, rate, seed=0)[1]["psnr"],
            "mfdnn": mfdnn_score(picture, 1, 4 * steps, rate, seed=0)["psnr"],
        }
    by_rate = pd.DataFrame(sweep).T.assign(rcan=[rcan(rate)["psnr"] for rate in rates])
    by_rate.loc["variance"] = by_rate.var(ddof=0)
    return shown({"scores": pd.DataFrame(scores).T.round(4), "psnr_by_rate": by_rate.round(3)})
