"""Predict every stretch without it, and from that choose the weights and check the errors."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from gravity_sr.fusion.collocation import Covariance, Samples, blind_roughness, leave_out
from gravity_sr.fusion.inpainting import Inpainting
from gravity_sr.fusion.readings import BLIND
from gravity_sr.fusion.survey import Survey
from gravity_sr.fusion.weights import (
    INPAINTING_SHARE,
    INPAINTING_SIGMA,
    RELIEF_SIGMA,
    SSLMF_SIGMA,
    Weights,
    calibrate,
    share_of,
)
from gravity_sr.geometry import nearest_km
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM
from gravity_sr.ships.bins import first_rows
from gravity_sr.ships.folds import GROUPS

if TYPE_CHECKING:
    from gravity_sr.sslmf.field import SslmfField

LEAST_STRETCHES, LEAST_SAMPLES = 6, 60
UNTRAINED_GROUP = 1
"""SSLMF does not train on this group, which stops its training and sets its share."""


@dataclass(frozen=True)
class HeldOut:
    """Each sample's value and the parts of its prediction, all made without its own stretch.

    Collocation leaves out that stretch alone. Levelling, the inpainter and SSLMF leave out its
    whole group. Arrays are (samples,), in mGal above the satellite.
    """

    survey: Survey
    observed: np.ndarray
    inpainted: np.ndarray
    collocated: np.ndarray
    """(4, samples): what collocation makes of the other ships, prior, inpainter and relief."""
    unexplained: np.ndarray
    """The share of the signal's variance that collocation leaves."""
    variance: np.ndarray
    """The signal's whole variance, mGal²."""
    noise: np.ndarray
    """The variance of the ship's own error, mGal²."""
    sslmf: np.ndarray

    @classmethod
    def of(
        cls,
        survey: Survey,
        covariance: Covariance,
        inpainting: Inpainting | None,
        sslmf: "SslmfField | None",
    ) -> Self:
        """Predict with the fitted covariance and networks."""
        samples, correction, relief = survey.samples, survey.correction, survey.relief
        group, rows = samples.group, np.arange(len(samples))
        misfits = np.array([survey.misfit(without) for without in range(GROUPS)])
        inpainted, learnt = np.zeros_like(misfits), correction.copy()
        inpainting = inpainting and inpainting.trimmed()
        for without in np.unique(group):
            out = group == without
            if inpainting is not None:
                field = inpainting.missed(samples, covariance, misfits[without] - relief, ~out)
                inpainted[without] = relief + field.at(samples.xy)
            if sslmf is not None:
                learnt[out] += _sslmf_without(sslmf, survey, without)
        signals, unexplained = leave_out(
            samples, np.vstack([misfits, inpainted, relief, correction]).T, covariance
        )
        factor = blind_roughness(covariance, samples, survey.misfit() - correction)
        collocated = np.stack(
            [signals[rows, group], signals[:, -1], signals[rows, GROUPS + group], signals[:, -2]]
        )
        collocated *= np.sqrt(factor / covariance.roughness.at(samples.xy))
        variance = covariance.spectrum.sum() * factor * samples.prior_error**2
        parts = misfits[group, rows], inpainted[group, rows], collocated, unexplained, variance
        return cls(survey, *parts, covariance.scatter(samples.cruise), learnt)

    @property
    def is_enough(self) -> bool:
        """Whether there is enough track to choose and calibrate on."""
        samples = self.survey.samples
        return len(np.unique(samples.stretch)) >= LEAST_STRETCHES and len(samples) >= LEAST_SAMPLES

    def collocation(self, weights: Weights) -> np.ndarray:
        """Return the prediction before SSLMF has its share.

        Collocation is linear, so it takes back its own prediction of what the networks add.
        """
        shares = np.array([1 - weights.inpainting, weights.inpainting, weights.relief - 1])
        signal = self.collocated[0] - shares @ self.collocated[1:]
        networks = shares @ np.stack([self.survey.correction, self.inpainted, self.survey.relief])
        return networks + signal

    def gravity(self, weights: Weights) -> np.ndarray:
        """Return the whole prediction."""
        return (1 - weights.sslmf) * self.collocation(weights) + weights.sslmf * self.sslmf

    def chosen(
        self, weights: Weights, has_inpainting: bool, has_sslmf: bool, blurred: float
    ) -> Weights:
        """Return the weights that predict best, each drawn towards its usual value.

        The inpainter's falls with `blurred` (0..1), as it harms a satellite grid that is sharp.
        """
        samples, every = self.survey.samples, np.ones(len(self.observed), bool)

        def share(
            full: Weights, sigma: float, usual: float = 0.0, rows: np.ndarray = every
        ) -> float:
            start = self.gravity(weights)
            change, misfit = self.gravity(full) - start, self.observed - start
            misfit -= misfit.mean()
            return share_of(change[rows], misfit[rows], samples.stretch[rows], sigma, usual)

        if self.survey.relief.any():
            weights = replace(weights, relief=0.0)
            half = share(replace(weights, relief=2.0), RELIEF_SIGMA / 2, 0.5)
            weights = replace(weights, relief=2 * half)
        if has_inpainting:
            usual = INPAINTING_SHARE * blurred
            found = share(replace(weights, inpainting=1.0), INPAINTING_SIGMA, usual)
            weights = replace(weights, inpainting=found)
        if has_sslmf:
            untrained = samples.group == UNTRAINED_GROUP
            found = share(replace(weights, sslmf=1.0), SSLMF_SIGMA, rows=untrained)
            weights = replace(weights, sslmf=found)
        misfit = self.observed - self.gravity(weights)
        scale, floor = calibrate(
            misfit - misfit.mean(), self.variance, self.unexplained, self.noise
        )
        return replace(weights, variance_scale=scale, floor=floor)

    def table(self, weights: Weights) -> pd.DataFrame:
        """Return the readings' values and estimates in mGal, and km to the nearest other ship."""
        survey, readings = self.survey, self.survey.readings
        prior, own = readings.satellite + readings.correction, survey.samples.group[survey.member]
        estimates = {
            "gravity": self.gravity(weights),
            "collocation": self.collocation(weights),
            "sslmf": self.sslmf,
        }
        columns = {
            k: prior + survey.at_readings(v - survey.correction) for k, v in estimates.items()
        }
        if "relief" in readings:
            columns["relief"] = readings.satellite + readings.relief
        variance = weights.variance(self.variance, self.unexplained, survey.samples.level_error**2)
        return pd.DataFrame(columns).assign(
            observed=readings[BLIND].to_numpy()[np.arange(len(own)), own],
            sdrl=prior,
            uncertainty=np.sqrt(survey.at_readings(variance)),
            ship_distance=survey.at_readings(_distance_without(survey.samples)),
        )


def sslmf_columns(survey: Survey, without: int | None = None) -> np.ndarray:
    """Return lon, lat, ship, medium and low for SSLMF, shape (5, readings)."""
    table = survey.readings
    medium = table.satellite + table.correction
    return np.array([table.lon, table.lat, survey.ship(without), medium, table.reference])


def _sslmf_without(field: "SslmfField", survey: Survey, without: int) -> np.ndarray:
    """Return the mGal that SSLMF adds to the prior at one group's samples, from the others."""
    columns, out = sslmf_columns(survey, without), survey.samples.group == without
    _, _, _, medium, low = survey.mean(columns.T)[out].T
    lon, lat = survey.plane.unproject(survey.samples.xy[out])
    return field.following(*columns[:, ~out[survey.member]]).predict(lon, lat, medium, low) - medium


def _distance_without(samples: Samples) -> np.ndarray:
    """Return km from each sample to the nearest in another stretch."""
    tree, distance = KDTree(samples.xy), np.empty(len(samples))
    for first in first_rows(samples.stretch):
        own = samples.stretch == samples.stretch[first]
        near = np.array(tree.query_ball_point(samples.xy[first], 1.5 * DISTANCE_CAP_KM))
        distance[own] = nearest_km(samples.xy[own], samples.xy[near[~own[near]]], DISTANCE_CAP_KM)
    return distance
