"""Fit one district: the covariance, the networks, the weights on them, then the field."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt, gaussian_filter

from gravity_sr.fusion.collocation import REACH_KM, Covariance, fit_covariance
from gravity_sr.fusion.collocation.ship_errors import ERRORS
from gravity_sr.fusion.collocation.spectrum import WAVELENGTHS_KM
from gravity_sr.fusion.inpainting import Inpainting
from gravity_sr.fusion.local import LocalFit
from gravity_sr.fusion.raster import CELL_KM, Raster
from gravity_sr.fusion.survey import Survey
from gravity_sr.fusion.validation import LEAST_SAMPLES, UNTRAINED_GROUP, HeldOut, sslmf_columns
from gravity_sr.fusion.weights import Weights
from gravity_sr.geometry.fields import Fields
from gravity_sr.geometry.windows import filled, smoothstep
from gravity_sr.sdrl.prior import Prior

if TYPE_CHECKING:
    from gravity_sr.sslmf.field import SslmfField

CONTEXT_KM = 15.0
"""The inpainter sees this far beyond the ships' reach."""
FADE_KM = (16.0, 36.0)
"""The ships' effect fades out between these distances from them."""


@dataclass(frozen=True)
class Methods:
    """Which networks may help collocation, and where SSLMF runs."""

    inpainting: bool = True
    sslmf: bool = True
    device: str = "auto"


def fit_district(
    readings: pd.DataFrame, fields: Fields, prior: Prior, methods: Methods
) -> tuple[LocalFit, pd.DataFrame]:
    """Return the fit to readings from `with_blind_levels`, and each one predicted without it."""
    correction, error, relief = prior.steps_at(readings.lon, readings.lat)
    if relief is not None:
        readings = readings.assign(relief=relief)
    survey = Survey.of(readings.assign(correction=correction, prior_error=error))
    plane, samples, misfit = survey.plane, survey.samples, survey.misfit()
    raster = Raster.around(samples.xy, REACH_KM + CONTEXT_KM)
    residual = misfit - survey.correction
    covariance = fit_covariance(samples, residual, survey.stated_errors())
    inpainting = Inpainting.of(fields.satellite, plane, raster) if methods.inpainting else None
    read_low = fields.reference.read
    if prior.relief_:
        read_low = partial(prior.relief_.alone, fields.reference)
        if inpainting is not None:
            inpainting = replace(inpainting, displaced=raster.resampled(prior.displaced, plane))

    sslmf = reference = None
    untrained = samples.group == UNTRAINED_GROUP
    if methods.sslmf and untrained.any() and np.sum(~untrained) >= LEAST_SAMPLES:
        reference = raster.holding(filled(raster.resampled(read_low, plane)))
        low = reference.at(plane.project(readings.lon, readings.lat))
        survey = replace(survey, readings=survey.readings.assign(reference=low))
        sslmf = _trained_sslmf(survey, untrained[survey.member], methods.device)

    held_out, weights = HeldOut.of(survey, covariance, inpainting, sslmf), Weights()
    if held_out.is_enough:
        blurred = float(prior.gain(*plane.unproject(samples.xy)).mean())
        weights = held_out.chosen(weights, inpainting is not None, sslmf is not None, blurred)

    residual -= (weights.relief - 1) * survey.relief
    inpainted = None
    if inpainting is not None and weights.inpainting:
        inpainted = inpainting.missed(samples, covariance, misfit - survey.relief, shown=True)
        residual -= weights.inpainting * (
            inpainted.at(samples.xy) + survey.relief - survey.correction
        )
    findings = _findings(held_out, covariance, weights, methods.sslmf and sslmf is None)
    parts = _nearness(raster, samples.xy), inpainted, sslmf, reference, findings
    return LocalFit(plane, samples, residual, covariance, weights, *parts), held_out.table(weights)


def _trained_sslmf(survey: Survey, untrained: np.ndarray, device: str) -> "SslmfField":
    from gravity_sr.sslmf.field import SslmfField

    lon, lat, ship, medium, low = sslmf_columns(survey)
    field = SslmfField.fit(lon, lat, ship, medium, low, untrained, seed=0, device=device)
    return field.following(lon, lat, ship, medium, low)


def _nearness(raster: Raster, xy: np.ndarray) -> Raster:
    """Return a weight that falls with the distance from the samples, blurred to have no crease."""
    free = np.ones(raster.spline.shape, bool)
    free[tuple(np.rint(raster.cells(xy)).astype(int))] = False
    km = gaussian_filter(distance_transform_edt(free, CELL_KM), 2)
    return raster.holding(smoothstep((FADE_KM[1] - km) / (FADE_KM[1] - FADE_KM[0])))


def _findings(
    held_out: HeldOut, covariance: Covariance, weights: Weights, lacks_sslmf: bool
) -> dict[str, Any]:
    """Return what was fitted, as standard deviations in mGal, and what could not be."""
    survey, notes = held_out.survey, []
    if not held_out.is_enough:
        notes.append(
            "There is too little track to validate on: the covariance rests largely on "
            "assumed values, and the uncertainty is not calibrated."
        )
    if lacks_sslmf:
        notes.append("SSLMF did not run: it needs about 130 km of track.")
    estimates = {"prior": survey.correction, "collocation": held_out.collocation(weights)}
    unit = np.mean(survey.samples.prior_error**2)
    return {
        "readings": len(survey.readings),
        "samples": len(survey.samples),
        "validation_rms": {
            name: float(np.sqrt(np.mean((held_out.observed - values) ** 2)))
            for name, values in estimates.items()
        },
        "spectrum": {
            "wavelength_km": WAVELENGTHS_KM.tolist(),
            "signal_mgal": np.sqrt(unit * covariance.spectrum.sum(axis=1)).round(3).tolist(),
        },
        "noise_mgal": {
            str(name): dict(zip(ERRORS, sigmas.round(3).tolist(), strict=True))
            for name, sigmas in zip(
                survey.readings.cruise.unique(), np.sqrt(covariance.errors), strict=True
            )
        },
        "notes": notes,
    }
