"""Least-squares collocation of ship minus prior, on a plane in km."""

from gravity_sr.fusion.collocation.covariance import Covariance
from gravity_sr.fusion.collocation.fitting import blind_roughness, fit_covariance
from gravity_sr.fusion.collocation.samples import Samples, average_readings
from gravity_sr.fusion.collocation.solver import leave_out, predict
from gravity_sr.fusion.collocation.windows import REACH_KM

__all__ = [
    "REACH_KM",
    "Covariance",
    "Samples",
    "average_readings",
    "blind_roughness",
    "fit_covariance",
    "leave_out",
    "predict",
]
