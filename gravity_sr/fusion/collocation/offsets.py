"""What levelling leaves of each cruise's offset, solved for all the cruises together."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve

from gravity_sr.fusion.collocation.covariance import Covariance, System
from gravity_sr.fusion.collocation.fitting import all_blocks
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.ship_errors import OFFSET
from gravity_sr.fusion.collocation.spectrum import covariance_table

OFFSET_MGAL = 3.0
"""How far a cruise's level may be wrong on quiet sea floor, beyond what the covariance has fitted.

On rough floor its median may fall anywhere in the spread of its misfit, which is added to this.
"""


def fit_offsets(samples: Samples, residual: np.ndarray, covariance: Covariance) -> np.ndarray:
    """Return the offset (cruises,) in `residual` (n,), in mGal, by generalised least squares.

    Levelling takes a cruise's median misfit for its offset, which on rough sea floor is partly
    signal. Here quiet water and crossings count most. The covariance's own offsets fall short:
    they are fitted to cruises that levelling has centred, and the inpainter does not see them.
    A cruise whose offset has no variance is held at zero.
    """
    errors, fitted = covariance.errors.copy(), covariance.errors[:, OFFSET]
    errors[:, OFFSET] = 0
    covariance, free = replace(covariance, errors=errors), fitted > 0
    table = covariance_table(covariance.spectrum)
    spread = pd.Series(residual).groupby(samples.cruise).var(ddof=0)
    variance = OFFSET_MGAL**2 + fitted + spread.reindex(range(len(free)), fill_value=0).to_numpy()
    normal, pull = np.diag(1 / variance), np.zeros(len(free))
    for pairs in all_blocks(samples):
        present = np.unique(pairs.cruise)
        design = (pairs.cruise[:, None] == present) * free[present].astype(float)
        system = System.build(pairs, covariance, table)
        weighted = cho_solve((system.factor, True), design)
        normal[np.ix_(present, present)] += design.T @ weighted
        pull[present] += residual[pairs.rows] @ weighted
    return np.linalg.solve(normal, pull)
