"""Predict the signal and its variance, window by window."""

import numpy as np
from scipy.linalg import blas, cho_solve, lapack
from scipy.spatial import KDTree

from gravity_sr.fusion.collocation.covariance import Covariance, Pairs, System
from gravity_sr.fusion.collocation.samples import Samples
from gravity_sr.fusion.collocation.spectrum import (
    CELL_KM,
    SIDE,
    covariance_table,
    snap,
    table_index,
)
from gravity_sr.fusion.collocation.windows import cover

CHUNK = 256


def predict(
    samples: Samples, residual: np.ndarray, covariance: Covariance, xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the signal at points (m, 2), and the share of its variance left unexplained.

    The signal is C_ps (C_ss + C_errors)⁻¹ residual, in units of the prior's error at the point. It
    does not depend on which other points are asked for.
    """
    table = covariance_table(covariance.spectrum)
    tree = KDTree(xy, balanced_tree=False, compact_nodes=False)
    signal, explained, total = np.zeros((3, len(xy)))
    for window in cover(samples.xy):
        reach = window.half.max() + window.taper_km
        points = np.array(tree.query_ball_point(window.centre, reach, p=np.inf), np.intp)
        weight = window.weight(xy[points])
        points, weight = points[weight > 0], weight[weight > 0]
        if not len(points):
            continue
        system = System.build(Pairs.of(samples, window.rows), covariance, table)
        sources = snap(samples.xy[window.rows])
        mean, power = _evaluate(system, residual[window.rows], table, sources, xy[points])
        signal[points] += weight * mean
        explained[points] += weight * power
        total[points] += weight
    total = np.maximum(total, 1e-12)
    signal *= np.sqrt(covariance.roughness.at(xy)) / total
    return signal, np.clip(1 - explained / total / max(covariance.spectrum.sum(), 1e-12), 0, 1)


def _evaluate(
    system: System, residual: np.ndarray, table: np.ndarray, sources: np.ndarray, xy: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the explained variance at a roughness of one.

    The mean is interpolated between the table's cells, which would otherwise show as steps.
    """
    alpha = (cho_solve((system.factor, True), residual) * system.amplitude).astype(np.float32)
    whiten = lapack.strtri(system.factor, lower=True)[0] * system.amplitude
    mean, power = np.empty((2, len(xy)))
    for start in range(0, len(xy), CHUNK):
        part = slice(start, start + CHUNK)
        cells = snap(xy[part])
        index, rest = table_index(cells, sources), xy[part] / CELL_KM - cells
        cross = table.take(index)
        mean[part] = snapped = cross @ alpha
        for axis, stride in enumerate((SIDE, 1)):
            beside = index + stride * np.sign(rest[:, axis, None]).astype(int)
            change = table.take(beside, mode="clip") @ alpha - snapped
            mean[part] += np.abs(rest[:, axis]) * change
        white = blas.strmm(1.0, whiten, cross.T, lower=True, overwrite_b=True)
        power[part] = np.einsum("ij,ij->j", white, white)
    return mean, power


def leave_out(
    samples: Samples, residual: np.ndarray, covariance: Covariance
) -> tuple[np.ndarray, np.ndarray]:
    """Return what `predict` would at each sample if its stretch were left out, but in mGal.

    Removing a stretch is a low-rank change to the inverse, so each window is factorised once.
    `residual` is (n,), or (n, k) for several at once.
    """
    table = covariance_table(covariance.spectrum)
    signal, left = np.zeros(residual.shape), np.ones(len(samples))
    for window in cover(samples.xy):
        core = window.holds(samples.xy[window.rows])
        if not core.any():
            continue
        system = System.build(Pairs.of(samples, window.rows), covariance, table)
        inverse, stretches = system.inverse(), samples.stretch[window.rows]
        alpha = inverse @ residual[window.rows]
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
