"""What the user's satellite grid keeps of the true field, and what it adds, from its spectrum.

The rough parts of the grid show where it loses the short wavelengths that sea floor is known to
make. The quiet parts show its noise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from gravity_sr.physics.relief import Plane
from gravity_sr.simulation.training.provinces import CELL_KM, spread

FREQUENCIES = np.arange(100) / 400
"""Cycles per km."""
RESOLVED = slice(7, 16)
"""57 to 27 km. Every altimetric grid keeps these, and relief causes most of their signal."""
MOST_CANVASES = 1000
UNBLURRING_ROUNDS = 20
QUIET_SHARE = 0.1
NOISE_KM = 50.0
"""Altimetry measures slopes, so its error in gravity lies at shorter wavelengths than this."""
NOISE_SHARE = 0.85
"""Of the quiet places' amplitude. The rest is their own sea floor."""
NOISE_SPREAD = 2.0
FLOOR_MGAL = 0.05
"""White noise, without which a network would learn to undo the filter's faintest tail."""
MOST_SMOOTHING = 0.16


@dataclass(frozen=True)
class Altimeter:
    """A grid as the true field plus noise, both low-passed."""

    gain: np.ndarray
    """The share of the true field that the grid keeps at FREQUENCIES."""
    noise: float
    """Before the filter, in mGal on 1′ cells."""

    @classmethod
    def fit(cls, canvases: np.ndarray, provinces: np.ndarray) -> Self:
        """Compare the satellite's canvases (C, m, m) with true fields (N, n, n), in mGal."""
        quiet, rough = _quiet_and_rough(canvases)
        ratio = rough / _quiet_and_rough(provinces)[1]
        ratio /= ratio[RESOLVED].mean()
        ratio[: RESOLVED.stop] = 1
        # Noise can lift the ratio above 1 before the filter brings it down.
        blurred = np.minimum.accumulate(ratio / np.maximum.accumulate(ratio))
        gain = np.sqrt(_unblurred(blurred**2, canvases.shape[-1]))
        noise = NOISE_SHARE * np.min((quiet / blurred)[blurred > 0.75][RESOLVED.start :])
        return cls(np.minimum.accumulate(np.minimum(gain, 1)), float(noise))

    def observe(self, truth: np.ndarray, plane: Plane, random: np.random.Generator) -> np.ndarray:
        """Return a grid of `truth`, a periodic field in mGal on the plane.

        Its noise and smoothing vary from call to call, as they do from sea to sea.
        """
        gain = np.interp(plane.radial, FREQUENCIES, self.gain)
        noise = self.noise * gain * (1 - np.exp(-((plane.radial * NOISE_KM) ** 2)))
        noise *= spread(random, 1 / NOISE_SPREAD, NOISE_SPREAD) * CELL_KM / plane.east_km
        edge = FREQUENCIES[self.gain > 0.5][-1]
        gain *= 1 - random.uniform(0, MOST_SMOOTHING) * np.minimum(plane.radial / edge, 1) ** 2
        white = random.standard_normal(plane.shape)
        return plane.filtered(truth, gain) + plane.filtered(white, np.hypot(noise, FLOOR_MGAL))


def _ring_power(fields: np.ndarray) -> np.ndarray:
    """Return the power (N, frequencies) of square fields. White noise of 1 mGal has 1."""
    side = fields.shape[-1]
    padded = Plane((2 * side, 2 * side), CELL_KM, CELL_KM)
    taper = np.outer(np.hanning(side), np.hanning(side))
    ring, rows = np.rint(padded.radial / FREQUENCIES[1]).astype(int).ravel(), []
    for field in fields:
        spectrum = np.fft.rfft2((field - field.mean()) * taper, padded.shape, (0, 1))
        rows.append(np.bincount(ring, np.abs(spectrum).ravel() ** 2)[: FREQUENCIES.size])
    return np.array(rows) / (np.bincount(ring)[: FREQUENCIES.size] * np.sum(taper**2))


def _quiet_and_rough(fields: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the typical amplitude at FREQUENCIES of the quietest fields and the rougher half."""
    logs = np.log(_ring_power(fields[:: len(fields) // MOST_CANVASES + 1]) + 1e-12) / 2
    logs = logs[np.argsort(logs[:, RESOLVED].mean(axis=1), kind="stable")]
    quiet, rough = logs[: int(QUIET_SHARE * len(logs)) + 1], logs[len(logs) // 2 :]
    return np.exp(quiet.mean(axis=0)), np.exp(rough.mean(axis=0))


def _unblurred(power: np.ndarray, side: int) -> np.ndarray:
    """Undo the taper's blur in frequency, by Richardson and Lucy's iteration.

    Blurred, a sharp filter seems to have a tail, and a network would learn to rely on it.
    """
    sigma = 1 / (np.sqrt(3) * side * CELL_KM)
    blur = np.exp(-0.5 * (np.subtract.outer(FREQUENCIES, FREQUENCIES) / sigma) ** 2)
    blur, sharp = blur / blur.sum(axis=1, keepdims=True), power
    for _ in range(UNBLURRING_ROUNDS):
        sharp = sharp * (blur @ (power / (blur @ sharp)))
    return sharp
