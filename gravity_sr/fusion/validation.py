"""Leave out each stretch in turn, to set the weights and calibrate the uncertainty."""

from dataclasses import replace

import numpy as np

from gravity_sr.fusion.adjustment import rms
from gravity_sr.fusion.collocation import Covariance, blind_variance, cross_validate
from gravity_sr.fusion.scene import Scene
from gravity_sr.fusion.survey import Survey
from gravity_sr.fusion.weights import (
    GAIN_SIGMA,
    INPAINTING_SHARE,
    INPAINTING_SIGMA,
    SHIP_MGAL,
    Weights,
    calibrate,
    share_of,
)

GROUPS = 4
"""The inpainter runs this many times, each without one such share of the stretches."""


def validate(
    survey: Survey, covariance: Covariance, weights: Weights, scene: Scene | None
) -> tuple[Weights, dict[str, float | None]]:
    """Return the weights, and the RMS misfit in mGal of the prior and of collocation."""
    samples, residual = survey.samples, survey.residual(weights.prior_trust)
    group = samples.stretch % GROUPS
    changes = np.zeros((GROUPS, len(samples)))
    if scene is not None:
        changes -= weights.prior_trust * survey.guide()
        for k, change in enumerate(changes):
            change += scene.inpainted(survey, covariance, group != k).at(samples.xy)
    signals, left = cross_validate(samples, np.vstack([residual, changes]).T, covariance)
    rows, signal = np.arange(len(samples)), signals[:, 0]
    # Collocation is linear, so it takes back its own prediction of any change to the prior.
    change, taken_back = changes[group, rows], signals[rows, 1 + group]
    misfit = residual - signal
    share = (scene is not None) * share_of(
        change - taken_back,
        misfit - misfit.mean(),
        samples.stretch,
        INPAINTING_SIGMA,
        INPAINTING_SHARE,
    )
    signal, rest = signal - share * taken_back, residual - share * change
    loss = share_of(-signal * left, rest - signal, samples.stretch, GAIN_SIGMA)
    weights = replace(weights, inpainting=float(share), gain=1 - loss)
    misfit = rest - weights.shrink(signal, left)
    variance = left * blind_variance(covariance, samples, residual)
    ship = survey.mean(survey.readings.noise.fillna(SHIP_MGAL) ** 2)
    scale, floor = calibrate(misfit - misfit.mean(), variance, ship, weights.prior_sigma)
    figures = {"prior": rms(survey.residual()), "collocation": rms(misfit)}
    return replace(weights, variance_scale=scale, floor=floor), figures
