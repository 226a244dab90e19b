"""Predict the signal and its variance, window by window."""

import numpy as np
from scipy.linalg import blas, cho_solve, lapack
from scipy.spatial import KDTree

from gravity_sr.collocation.covariance import Covariance, Pairs, System
from gravity_sr.collocation.kernels import STEP_KM
from gravity_sr.collocation.samples import Samples
from gravity_sr.collocation.windows import cover

CHUNK = 512


def predict(
    samples: Samples, residual: np.ndarray, covariance: Covariance, xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the signal in mGal at points (m, 2), and the share of its variance left unexplained.

    The signal is C_ps (C_ss + C_errors)⁻¹ residual. A point's value does not depend on which other
    points are asked for.
    """
    curve, tree = covariance.curve(), KDTree(xy, balanced_tree=False, compact_nodes=False)
    signal, explained, total = np.zeros((3, len(xy)))
    for window in cover(samples.xy):
        reach = window.half.max() + window.taper_km
        points = np.array(tree.query_ball_point(window.centre, reach, p=np.inf), np.intp)
        weight = window.weight(xy[points])
        points, weight = points[weight > 0], weight[weight > 0]
        if not len(points):
            continue
        system = System.build(Pairs.of(samples, window.rows), covariance, curve)
        sources, targets = samples.xy[window.rows] - window.centre, xy[points] - window.centre
        mean, power = _evaluate(system, residual[window.rows], curve, sources, targets)
        signal[points] += weight * mean
        explained[points] += weight * power
        total[points] += weight
    total = np.maximum(total, 1e-12)
    signal *= np.sqrt(covariance.roughness.at(xy)) / total
    return signal, np.clip(1 - explained / total / max(curve[0], 1e-12), 0, 1)


def _evaluate(
    system: System, residual: np.ndarray, curve: np.ndarray, sources: np.ndarray, xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the explained variance at a roughness of one, in single precision."""
    alpha = (cho_solve((system.factor, True), residual) * system.amplitude).astype(np.float32)
    whiten = (lapack.dtrtri(system.factor, lower=True)[0] * system.amplitude).astype(np.float32)
    table = curve.astype(np.float32)
    (east, north), (x, y) = ((p.T / STEP_KM).astype(np.float32, order="C") for p in (sources, xy))
    mean, power = np.empty((2, len(xy)))
    for start in range(0, len(xy), CHUNK):
        part = slice(start, start + CHUNK)
        steps = np.square(x[part, None] - east)
        steps += np.square(y[part, None] - north)
        cross = table.take(
            np.rint(np.sqrt(steps, out=steps), out=steps).astype(np.intp), mode="clip"
        )
        mean[part] = cross @ alpha
        white = blas.strmm(1.0, whiten, cross.T, lower=True, overwrite_b=True)
        power[part] = np.einsum("ij,ij->j", white, white)
    return mean, power


def cross_validate(
    samples: Samples, residuals: np.ndarray, covariance: Covariance
) -> tuple[np.ndarray, np.ndarray]:
    """Predict the signal at each sample without its stretch, for each column of `residuals`.

    Returns the signal (n, columns) and the share of its variance left unexplained (n,). Removing
    a stretch is a low-rank change to the inverse, so each window is factorised once.
    """
    curve = covariance.curve()
    signal, left = np.zeros_like(residuals), np.ones(len(samples))
    for window in cover(samples.xy):
        core = window.holds(samples.xy[window.rows])
        if not core.any():
            continue
        system = System.build(Pairs.of(samples, window.rows), covariance, curve)
        inverse, stretches = system.inverse(), samples.stretch[window.rows]
        alpha = inverse @ residuals[window.rows]
        for stretch in np.unique(stretches[core]):
            out = np.flatnonzero(stretches == stretch)
            wanted = out[core[out]]
            cross = system.signal[wanted]
            gain = cross @ inverse
            lost = np.linalg.solve(inverse[np.ix_(out, out)], gain[:, out].T).T
            signal[window.rows[wanted]] = cross @ alpha - lost @ alpha[out]
            explained = (gain * cross).sum(axis=1) - (lost * gain[:, out]).sum(axis=1)
            left[window.rows[wanted]] = 1 - explained / (system.signal[wanted, wanted] + 1e-12)
    return signal, np.clip(left, 0, 1)
