"""A reference field with a known spectrum, and a noisy track across it."""

import numpy as np


class Waves:
    """A red spectrum of plane waves, down to a wavelength in degrees."""

    def __init__(self, shortest=0.2, scale=1.0, power=0.0):
        rng = np.random.default_rng(3)
        length = np.geomspace(12, 0.2, 40)
        heading, self.phase = rng.uniform(0, 2 * np.pi, (2, 40))
        self.k = 2 * np.pi / length * np.array([np.cos(heading), np.sin(heading)])
        self.amplitude = scale * 5 * length ** (0.4 - power) * (length >= shortest - 1e-9)
        self.calls = 0

    def sample(self, lon, lat):
        self.calls += 1
        return (
            np.sin(np.stack(np.broadcast_arrays(lon, lat), -1) @ self.k + self.phase)
            @ self.amplitude
        )


ALONG = np.linspace(0, 1, 1500)
LON, LAT = 60 + 12 * ALONG, -45 + 6 * np.sin(5 * ALONG)
FAA = Waves().sample(LON, LAT) + np.random.default_rng(0).normal(0, 2, 1500)
