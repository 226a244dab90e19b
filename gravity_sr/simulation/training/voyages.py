"""Random ship tracks over a province, and the errors of what a ship reads along them."""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.ndimage import gaussian_filter1d, map_coordinates

from gravity_sr.simulation.training.provinces import CELL_KM, PROVINCE, spread

STEP_KM = 1.5
"""Between samples, as collocation averages them."""
HALF_KM = PROVINCE.shape[0] / 2 * CELL_KM
MOST_LINES, MOST_KM = 45, 5000.0


def _waypoints(random: np.random.Generator) -> np.ndarray:
    """Return km east + i north: a survey with tie lines, a wandering cruise or a transit."""

    def anywhere(count: int, half_km: float) -> np.ndarray:
        return random.uniform(-half_km, half_km, (count, 2)) @ [1, 1j]

    if random.random() < 0.35:
        return anywhere(round(spread(random, 2, 30)), random.uniform(50, 1.3 * HALF_KM))
    spacing, length = spread(random, 2, 50), random.uniform(30, 2 * HALF_KM)
    lines = int(np.clip(random.uniform(40, 2 * HALF_KM) / spacing, 2, MOST_LINES))
    across = np.cumsum(spacing * np.exp(random.normal(0, random.uniform(0, 0.5), lines)))
    across = np.repeat(across - across.mean(), 2)
    across += random.normal(0, spacing * spread(random, 0.02, 0.7), 2 * lines)
    along = np.resize([-0.5, 0.5, 0.5, -0.5], 2 * lines) * length
    along += random.normal(0, length * random.uniform(0, 0.2), 2 * lines)
    ties = anywhere(int(random.integers(6)), HALF_KM)
    survey = np.r_[across + 1j * along, ties] * np.exp(2j * np.pi * random.random())
    return survey + anywhere(1, 30)


def _noise(count: int, bands: list[tuple[float, float]], random: np.random.Generator) -> np.ndarray:
    """Return a sum of smooth noises along the track, each given as its RMS and its length in km."""
    size = next_fast_len(count + 300, real=True)
    frequency, power = rfftfreq(size, STEP_KM), np.zeros(size // 2 + 1)
    for rms, km in bands:
        shape = (1 + (2 * np.pi * km * frequency) ** 2) ** -2.0
        power += rms**2 * shape / shape.mean()
    return irfft(rfft(random.standard_normal(size)) * np.sqrt(power), size)[:count]


def voyage(
    truth: np.ndarray, satellite: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a cruise's rows and columns (2, n) on a province, and its misfit (n,) in mGal.

    The true field and the satellite's come as the coefficients of periodic cubic splines.
    """
    points = _waypoints(random)
    corners = np.r_[0, np.abs(np.diff(points)).cumsum()]
    km = np.arange(0, min(corners[-1], MOST_KM) + STEP_KM, STEP_KM)

    def cells(place: np.ndarray) -> np.ndarray:
        return (np.array([place.imag, place.real]) + HALF_KM) / CELL_KM

    def sample(field: np.ndarray, place: np.ndarray) -> np.ndarray:
        return map_coordinates(field, cells(place), mode="grid-wrap", prefilter=False)

    wander = [(spread(random, 0.05, 1.5), 10.0)]
    logged = np.interp(km, corners, points) + _noise(km.size, wander, random) * (1 + 1j)
    lost, delay = [(spread(random, 0.02, 1.5), 30.0)], random.normal(0, spread(random, 0.03, 0.9))
    sailed = logged + np.interp(km - delay, corners, points) - np.interp(km, corners, points)
    sailed += _noise(km.size, lost, random) + 1j * _noise(km.size, lost, random)
    read = gaussian_filter1d(sample(truth, sailed), spread(random, 0.4, 1.8) / STEP_KM)
    misfit = read - sample(satellite, logged) + _errors(np.searchsorted(corners, km), random)
    stretch = (km / random.uniform(10, 60)).astype(int)
    kept = random.random(stretch[-1] + 1)[stretch] > random.uniform(0, 0.45)
    kept &= ((cells(logged) >= 0) & (cells(logged) < PROVINCE.shape[0] - 1)).all(axis=0)
    return cells(logged[kept]), misfit[kept] - np.median(misfit)


def _errors(line: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return a meter's noise with bursts, its drift and an offset for each line, in mGal."""
    quality = spread(random, 0.25, 3.5)
    fast = [(spread(random, 0.2, 1.2), km) for km in (0.1, spread(random, 0.5, 3))]
    slow = [(spread(random, 0.15, 1.2), km) for km in (spread(random, 3, 15), 60.0)]
    bursts = np.exp(_noise(line.size, [(random.uniform(0, 0.9), 8.0)], random))
    offsets = spread(random, 0.1, 1.5) * random.standard_t(4, line[-1] + 1)[line]
    noise = bursts * _noise(line.size, fast, random) + _noise(line.size, slow, random)
    return quality * (noise + offsets)
