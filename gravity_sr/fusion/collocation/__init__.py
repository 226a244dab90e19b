"""Least-squares collocation of ship minus prior, on a plane in km."""

from gravity_sr.fusion.collocation.covariance import Covariance
from gravity_sr.fusion.collocation.fitting import blind_variance, fit_covariance, rescale
from gravity_sr.fusion.collocation.offsets import fit_offsets
from gravity_sr.fusion.collocation.samples import Plane, Samples, average_readings
from gravity_sr.fusion.collocation.solver import cross_validate, predict
from gravity_sr.fusion.collocation.windows import REACH_KM

__all__ = [
    "REACH_KM",
    "Covariance",
    "Plane",
    "Samples",
    "average_readings",
    "blind_variance",
    "cross_validate",
    "fit_covariance",
    "fit_offsets",
    "predict",
    "rescale",
]
