"""Semi-supervised multi-fidelity fusion. The estimator needs only torch and numpy."""

from gravity_sr.sslmf.estimator import SSLMF
from gravity_sr.sslmf.network import Architecture
from gravity_sr.sslmf.training import Schedule

__all__ = ["SSLMF", "Architecture", "Schedule"]
