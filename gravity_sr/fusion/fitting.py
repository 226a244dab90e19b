"""Fit one district: covariance, crossovers, weights and calibration, then the final field."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.fusion.adjustment import LEAST_TESTS, adjust_lines, helps, rms
from gravity_sr.fusion.collocation import Covariance, Plane, fit_covariance, rescale
from gravity_sr.fusion.collocation.ship_errors import ERRORS
from gravity_sr.fusion.collocation.spectrum import WAVELENGTHS_KM
from gravity_sr.fusion.forecast import fields_at, forecast, unaided
from gravity_sr.fusion.model import Fusion
from gravity_sr.fusion.scene import Scene
from gravity_sr.fusion.survey import Survey
from gravity_sr.fusion.validation import validate
from gravity_sr.fusion.weights import SSLMF_SIGMA, Weights, share_of
from gravity_sr.geometry.enlarging import Reader

LEAST_STRETCHES = 6
LEAST_SAMPLES = 60


def fuse(
    readings: pd.DataFrame,
    prior_sigma: float,
    *,
    satellite: Reader | None = None,
    use_sslmf: bool = True,
    crossovers: bool = True,
    seed: int = 0,
) -> tuple[Fusion, pd.DataFrame]:
    """Fit the usable cleaned readings of one district, which also carry a `prior` column.

    `prior_sigma` is the prior's error in mGal, and the inpainter runs if it has the `satellite`
    grid. Returns the fusion of all the readings, and forecast.COLUMNS for the reporting fold,
    predicted by a fusion that never saw that fold. Its `sslmf` is NaN if SSLMF did not run.
    """
    scored, cruises = readings.fold == "reporting", pd.Index(readings.cruise.unique())
    plane = Plane.around(readings.lon, readings.lat)
    whole = Survey.of(readings, cruises, plane)
    stated = whole.stated_errors()
    blind = not scored.all()
    withholds = blind and scored.any()
    seen = Survey.of(readings[~scored], cruises, plane) if withholds else whole
    covariance, rejected = fit_covariance(seen.samples, seen.residual(), seen.guide(), stated)
    scene = None
    if satellite and covariance.spectrum.any():
        scene = Scene.of(satellite, plane, whole.samples.xy)
    weights = Weights(prior_sigma, 1 - rejected, floor=prior_sigma / 2)
    seen = seen.relevelled(covariance, seen.residual(weights.prior_trust))
    trial = _choose(seen, plane, scene, covariance, weights, crossovers)
    trial, seen = _settled(trial, seen, scene)
    if use_sslmf:
        trial = _add_sslmf(trial, seen, scene, seed)
    if blind:
        table = forecast(trial, seen.readings, readings[scored])
    else:
        table = unaided(readings, prior_sigma)
    final, whole = _extend(trial, whole, scene, stated) if withholds else (trial, seen)
    findings = final.findings | _describe(final.covariance, whole.offsets, cruises)
    if not final.covariance.spectrum.any():
        note = "The ships show nothing beyond their own errors, so they add no detail."
        findings["notes"] = [*findings["notes"], note]
    findings |= {"readings": len(readings), "samples": len(whole.samples)}
    return replace(final, findings=findings), table


def _choose(
    survey: Survey,
    plane: Plane,
    scene: Scene | None,
    covariance: Covariance,
    weights: Weights,
    crossovers: bool,
) -> Fusion:
    """Settle collocation's weights, and decide on the crossover adjustment."""
    readings, samples, notes = survey.readings, survey.samples, []
    enough = len(np.unique(samples.stretch)) >= LEAST_STRETCHES and len(samples) >= LEAST_SAMPLES
    validation = None
    if enough:
        weights, validation = validate(survey, covariance, weights, scene)
    else:
        notes.append(
            "There is too little track to validate on: the covariance rests largely on "
            "assumed values, and the uncertainty is not calibrated."
        )
    selection = (readings.fold == "selection").to_numpy()
    correction, figures = adjust_lines(readings, samples.line[survey.member], selection)
    applied = crossovers and helps(figures)
    if crossovers and figures["selection_count"] < LEAST_TESTS:
        notes.append("Too few crossovers lie on the selection fold to test an adjustment.")
    findings = {
        "crossovers": figures | {"applied": applied},
        "validation_rms": validation,
        "notes": notes,
    }
    adjustment = pd.Series(correction * applied, readings.index)
    residual = survey.residual(weights.prior_trust)
    return Fusion(plane, samples, residual, covariance, weights, None, adjustment, findings)


def _settled(fusion: Fusion, survey: Survey, scene: Scene | None) -> tuple[Fusion, Survey]:
    """Return the fusion of all the survey's samples, and the survey with its final offsets.

    They are solved once more after the inpainter, whose field explains some of what looked like
    an offset.
    """
    every = np.ones(len(survey.samples), bool)
    fusion = _resting_on(fusion, survey, scene, every)
    if fusion.inpainted is None:
        return fusion, survey
    survey = survey.relevelled(fusion.covariance, fusion.residual)
    return _resting_on(fusion, survey, scene, every), survey


def _resting_on(fusion: Fusion, survey: Survey, scene: Scene | None, kept: np.ndarray) -> Fusion:
    """Return the fusion of those samples of the survey alone, with the same choices."""
    weights, covariance, inpainted = fusion.weights, fusion.covariance, None
    residual = survey.residual(weights.prior_share)
    if scene is not None and weights.inpainting:
        inpainted = scene.inpainted(survey, covariance, kept)
        residual -= weights.inpainting * inpainted.at(survey.samples.xy)
    return replace(
        fusion,
        samples=survey.samples.take(kept),
        residual=residual[kept],
        covariance=replace(
            covariance, bursts=covariance.bursts[kept], spikes=covariance.spikes[kept]
        ),
        inpainted=inpainted,
    )


def _labels(survey: Survey, adjustment: pd.Series) -> list[np.ndarray]:
    """Return lon, lat, ship, medium and low for SSLMF.

    A crossover adjustment already ties the cruises together, so it stands in for their offsets.
    """
    table, cruise = survey.readings, survey.samples.cruise[survey.member]
    level = adjustment if adjustment.any() else -survey.offsets[cruise]
    columns = table.lon, table.lat, table.levelled + level, table.prior, table.reference
    return [column.to_numpy(float) for column in columns]


def _add_sslmf(fusion: Fusion, survey: Survey, scene: Scene | None, seed: int) -> Fusion:
    """Train SSLMF without the selection fold, and weigh it against collocation on that fold."""
    selection = (survey.readings.fold == "selection").to_numpy()
    chosen = survey.mean(selection) > 0.5
    if not chosen.any() or np.sum(~chosen) < LEAST_SAMPLES:
        note = "SSLMF did not run: it needs about 100 km of track and a selection stretch."
        notes = [*fusion.findings["notes"], note]
        return replace(fusion, findings=fusion.findings | {"notes": notes})
    from gravity_sr.sslmf.field import SslmfField

    lon, lat, ship, medium, low = _labels(survey, fusion.adjustment)
    field = SslmfField.fit(lon, lat, ship, medium, low, selection, seed=seed)
    rival = replace(_resting_on(fusion, survey, scene, ~chosen), sslmf=field)
    rows = np.unique(survey.member, return_index=True)[1][chosen]
    guess = fields_at(rival, survey.readings.iloc[rows])
    change, misfit = guess["sslmf"] - guess["collocation"], ship[rows] - guess["collocation"]
    share = share_of(change, misfit, fusion.samples.stretch[chosen], SSLMF_SIGMA)
    share *= bool(fusion.covariance.spectrum.any())
    selection_rms = {"collocation": rms(misfit), "sslmf": rms(misfit - change)}
    return replace(
        fusion,
        sslmf=field,
        weights=replace(fusion.weights, sslmf=share),
        findings=fusion.findings | {"selection_rms": selection_rms},
    )


def _extend(
    trial: Fusion, whole: Survey, scene: Scene | None, stated: np.ndarray
) -> tuple[Fusion, Survey]:
    """Keep the trial's choices, and take in the reporting fold."""
    readings, correction = whole.readings, np.zeros(len(whole.readings))
    if trial.findings["crossovers"]["applied"]:
        correction = adjust_lines(readings, whole.samples.line[whole.member], correction != 0)[0]
    adjustment = pd.Series(correction, readings.index)
    residual = whole.residual(trial.weights.prior_trust)
    if trial.covariance.spectrum.any():
        covariance = rescale(trial.covariance, whole.samples, residual, stated)
    else:  # The only feature may lie in the reporting fold.
        covariance = fit_covariance(whole.samples, residual, 0 * residual, stated)[0]
    final = replace(trial, covariance=covariance, adjustment=adjustment)
    final, whole = _settled(final, whole.relevelled(covariance, residual), scene)
    sslmf = None if trial.sslmf is None else trial.sslmf.refit(*_labels(whole, adjustment))
    return replace(final, sslmf=sslmf), whole


def _describe(covariance: Covariance, offsets: np.ndarray, cruises: pd.Index) -> dict[str, Any]:
    """Return the cruises' offsets and the fitted standard deviations, in mGal."""
    return {
        "further_offset_mgal": dict(zip(map(str, cruises), offsets.round(3).tolist(), strict=True)),
        "spectrum": {
            "wavelength_km": WAVELENGTHS_KM.tolist(),
            "signal_mgal": np.sqrt(covariance.spectrum.sum(axis=1)).round(3).tolist(),
        },
        "noise_mgal": {
            str(name): dict(zip(ERRORS, sigmas.round(3).tolist(), strict=True))
            for name, sigmas in zip(cruises, np.sqrt(covariance.errors), strict=True)
        },
    }
