"""Along-track coherence between ship readings and an estimate, by Welch's method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from gravity_sr.geometry import cartesian_km

STEP_KM = 0.5
GAP_KM = 5.0
TURN_DEGREES, TURN_KM = 20, 2.0
"""A track is cut where its courses over this distance before and after differ by this angle."""

WINDOWS_KM = (200, 100, 50, 28, 20)
LEAST_WINDOWS = 8
"""The longest window is used that fits this many times into the tracks without overlap."""

LEAST_CYCLES = 2
"""A wavelength is resolved if it fits into the window this many times."""

SHORTEST_KM = 2.0
BAND_RATIO = 1.15

CHANCE = 0.01
"""How often unrelated series exceed the significance level."""

LEAST_POWER, ABOVE_ARTEFACTS = 0.1, 10
"""To resolve a wavelength, an estimate needs this much of the ship's power and the sampling's."""

NO_COHERENCE = (
    f"Coherence could not be estimated: it takes {LEAST_WINDOWS} straight pieces of track, "
    f"each {WINDOWS_KM[-1]} km long with no gap over {GAP_KM:g} km."
)


def unbroken_runs(table: pd.DataFrame, least_km: float) -> Iterator[pd.DataFrame]:
    """Yield the pieces of track longer than `least_km` with no gap over 5 km. Grids have none."""
    tracks = table[~table.gridded.astype(bool)].sort_values(["cruise", "along_km"], kind="stable")
    starts = (tracks.cruise != tracks.cruise.shift()) | (tracks.along_km.diff() > GAP_KM)
    number = starts.to_numpy(bool).cumsum()
    along = tracks.along_km.groupby(number)
    long = (along.transform("max") - along.transform("min")).to_numpy() > least_km
    return (run for _, run in tracks[long].groupby(number[long]))


def along_track_coherence(table: pd.DataFrame, names: list[str]) -> dict | None:
    """Return the squared coherence of the named columns with `observed`; None if tracks are few.

    Only readings where every column has a value are used. `half_wavelength_km` is where the
    coherence first falls to 0.5, or the estimate runs out of power of its own. If the tracks
    cannot place that, it is None, and `limit` says that it is "longer" or "shorter" than
    `limit_km`, or "unknown" where no coherence is significant.
    """
    columns = ["observed", *names]
    unbroken = unbroken_runs(table.dropna(subset=columns), WINDOWS_KM[-1])
    runs = [piece for run in unbroken for piece in _straight_pieces(run, columns)]
    for window_km in WINDOWS_KM:
        size = round(window_km / STEP_KM)
        long = [run for run in runs if len(run[0]) > size]
        windows = sum((len(values) - 1) // size for values, _ in long)
        if windows >= LEAST_WINDOWS:
            break
    else:
        return None

    spacing_km = STEP_KM * sum(len(values) for values, _ in long) / sum(n - 1 for _, n in long)
    cycles = np.arange(LEAST_CYCLES, int(window_km / max(SHORTEST_KM, 2 * spacing_km)) + 1)
    band = np.unique(np.floor(np.log(cycles) / np.log(BAND_RATIO)), return_inverse=True)[1]
    in_band = band[:, None] == np.unique(band)
    pieces = np.concatenate([_slopes(values, size) for values, _ in long])
    course, profiles, kinks = np.split(pieces, [3, 3 + len(columns)], axis=1)
    taper = np.sin(np.pi * np.arange(size) / size) ** 2

    def spectra(series: np.ndarray) -> np.ndarray:
        return np.fft.rfft((series - series.mean(axis=-1, keepdims=True)) * taper)[..., cycles]

    # Bends in the track and interpolation between readings roughen both profiles alike.
    steepness = np.mean(profiles**2, axis=-1, keepdims=True) / STEP_KM**2
    bends = steepness * np.sum(np.abs(spectra(course)) ** 2, axis=1, keepdims=True)
    artefacts = np.sum(bends + np.abs(spectra(kinks)) ** 2, axis=0) @ in_band
    first, second = spectra(profiles), spectra(np.diff(profiles, prepend=profiles[..., :1]))
    wavelength = window_km * in_band.sum(axis=0) / (cycles @ in_band)
    return {
        "window_km": window_km,
        "windows": windows,
        "wavelength_km": wavelength.tolist(),
        "methods": {
            name: _compared(first[:, [0, k]], second[:, [0, k]], artefacts[k], in_band, wavelength)
            for k, name in enumerate(names, 1)
        },
    }


def _compared(
    first: np.ndarray,
    second: np.ndarray,
    artefacts: np.ndarray,
    in_band: np.ndarray,
    wavelength: np.ndarray,
) -> dict:
    """Judge one estimate by the spectra of the ship's differences and its own.

    `first` and `second` are (windows, 2, cycles). `artefacts` is the power (bands,) that sampling
    alone gives the estimate.
    """
    ship, own = np.maximum(np.sum(np.abs(first) ** 2, axis=0) @ in_band, 1e-30)
    by_window = (first[:, 0] * first[:, 1].conj()) @ in_band
    cross = np.maximum(np.abs(by_window.sum(axis=0)), 1e-40)
    coherence = cross**2 / (ship * own)
    # A few rough windows may hold all the power, and then the rest are no evidence.
    independent = ship * own / np.maximum(np.sum(np.abs(by_window) ** 2, axis=0), 1e-90)
    level = 1 - CHANCE ** (1 / np.maximum(independent - 1, 1e-3))
    # Long waves leak into a band, but one more difference scales them by their true frequency.
    gain = np.abs(np.sum(second[:, 0] * second[:, 1].conj(), axis=0) @ in_band) / cross
    shared_km = np.pi * STEP_KM / np.arcsin(np.clip(np.sqrt(gain) / 2, 1e-6, 1))
    proven = (coherence > level) & (own > ABOVE_ARTEFACTS * artefacts)
    window_km = LEAST_CYCLES * wavelength[0]
    within_band = window_km / shared_km + 1 - window_km / wavelength / np.sqrt(BAND_RATIO)
    margin = np.min([coherence - 0.5, np.log(own / ship / LEAST_POWER), within_band], axis=0)
    return {
        "coherence": coherence.tolist(),
        "significance": level.tolist(),
        **_half_point(wavelength, np.maximum(shared_km, wavelength), margin, proven),
    }


def half_point_text(coherence: dict, name: str) -> str:
    """Say where an estimate's coherence falls to 0.5, or as much as is known of that."""
    result = coherence["methods"][name]
    if result["limit"] == "unknown":
        return "not significant"
    if result["limit"] == "longer":
        return f"over {result['limit_km']:.0f} km"
    if result["limit"] == "shorter":
        return f"under {result['limit_km']:.1f} km"
    return f"{result['half_wavelength_km']:.1f} km"


def _straight_pieces(run: pd.DataFrame, columns: list[str]) -> Iterator[tuple[np.ndarray, int]]:
    """Yield each straight piece, as `_evenly_spaced` gives it, and its count of readings.

    A turn puts the same kink, and so the same short wavelengths, into any two smooth profiles.
    """
    along = run.along_km.to_numpy(float)
    table = np.column_stack([cartesian_km(run.lon, run.lat), run[columns].to_numpy(float)])
    even = _evenly_spaced(along, table)
    index, arm = np.arange(len(even)), round(TURN_KM / STEP_KM)
    before, after = (even[np.clip(index + k, 0, index[-1]), :3] - even[:, :3] for k in (-arm, arm))
    lengths = np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1)
    turning = -np.sum(before * after, axis=1) < np.cos(np.radians(TURN_DEGREES)) * lengths
    for piece in np.split(index, np.flatnonzero(np.diff(turning)) + 1):
        if not turning[piece[0]]:
            yield even[piece], round(len(run) * len(piece) / len(even))


def _evenly_spaced(along_km: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Resample (readings, columns) to 0.5 km, first averaging denser readings against aliasing.

    The first three columns are the position. For each of the others, a further column holds what
    the linear interpolation adds to a smooth curve.
    """
    from scipy.interpolate import CubicSpline

    step = ((along_km - along_km[0]) // STEP_KM).astype(int)
    count = np.bincount(step)
    km, *means = (
        np.bincount(step, column)[count > 0] / count[count > 0] for column in (along_km, *values.T)
    )
    even = np.arange(km[0], km[-1], STEP_KM)
    linear = np.column_stack([np.interp(even, km, column) for column in means])
    smooth = CubicSpline(km, np.column_stack(means[3:]))(even)
    return np.hstack([linear, linear[:, 3:] - smooth])


def _slopes(values: np.ndarray, size: int) -> np.ndarray:
    """Return (windows, columns, size) of the differences, which keep long waves from leaking."""
    return sliding_window_view(np.diff(values, axis=0), size, axis=0)[:: size // 2]


def _half_point(
    wavelength: np.ndarray, shared_km: np.ndarray, margin: np.ndarray, significant: np.ndarray
) -> dict:
    """Find where `margin` first falls below zero, on the scale of the wavelengths truly shared."""
    passed = np.argmax(np.append(margin, -1) < 0)
    proven = np.flatnonzero(significant[:passed])
    if not len(proven):
        return _outcome("unknown" if passed else "longer", None if passed else wavelength[0])
    last = proven[-1]
    reached = shared_km[proven].min()
    if last + 1 < passed or passed == len(margin):
        return _outcome("shorter", reached)
    share = margin[last] / (margin[last] - margin[passed])
    crossing = reached * min(shared_km[passed] / reached, 1) ** share
    if crossing > wavelength[0]:
        return _outcome("longer", wavelength[0])
    return {"half_wavelength_km": float(crossing), "limit": None, "limit_km": None}


def _outcome(limit: str, km: float | None) -> dict:
    return {"half_wavelength_km": None, "limit": limit, "limit_km": km and float(km)}
