"""Along-track coherence between ship readings and an estimate, by Welch's method."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

STEP_KM = 0.5
GAP_KM = 5.0
WINDOWS_KM = (200, 100, 50, 28, 20)
LEAST_WINDOWS = 8
"""The longest window is used that fits this many times into the tracks without overlap."""

LEAST_CYCLES = 2
"""A wavelength is resolved if it fits into the window this many times."""

SHORTEST_KM = 2.0
BAND_RATIO = 1.15

NO_COHERENCE = (
    f"Coherence could not be estimated: it takes {LEAST_WINDOWS} pieces of track, "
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
    coherence first falls to 0.5. If that is outside the wavelengths resolved, it is None and
    `limit` says on which side it lies: "longer" or "shorter".
    """
    columns = ["observed", *names]
    runs = []
    for run in unbroken_runs(table.dropna(subset=columns), WINDOWS_KM[-1]):
        along = run.along_km.to_numpy(float)
        runs.append((_evenly_spaced(along, run[columns].to_numpy(float)), np.ptp(along), len(run)))
    for window_km in WINDOWS_KM:
        size = round(window_km / STEP_KM)
        long = [run for run in runs if len(run[0]) > size]
        windows = sum((len(values) - 1) // size for values, _, _ in long)
        if windows >= LEAST_WINDOWS:
            break
    else:
        return None

    spacing_km = sum(km for _, km, _ in long) / sum(count - 1 for _, _, count in long)
    cycles = np.arange(LEAST_CYCLES, int(window_km / max(SHORTEST_KM, 2 * spacing_km)) + 1)
    band = np.unique(np.floor(np.log(cycles) / np.log(BAND_RATIO)), return_inverse=True)[1]
    spectra = np.concatenate([_spectra(values, size)[..., cycles] for values, _, _ in long])
    in_band = band[:, None] == np.unique(band)
    power = np.sum(np.abs(spectra) ** 2, axis=0) @ in_band
    cross = np.sum(spectra[:, :1] * spectra[:, 1:].conj(), axis=0) @ in_band
    coherence = np.abs(cross) ** 2 / np.maximum(power[0] * power[1:], 1e-30)
    wavelength = window_km * in_band.sum(axis=0) / (cycles @ in_band)
    return {
        "window_km": window_km,
        "windows": windows,
        "wavelength_km": wavelength.tolist(),
        "methods": {
            name: {"coherence": curve.tolist(), **_half_point(wavelength, curve)}
            for name, curve in zip(names, coherence, strict=True)
        },
    }


def half_point_text(coherence: dict, name: str) -> str:
    """Say where an estimate's coherence falls to 0.5, or on which side of what is resolved."""
    result, wavelength = coherence["methods"][name], coherence["wavelength_km"]
    if result["limit"] == "longer":
        return f"over {wavelength[0]:.0f} km"
    if result["limit"] == "shorter":
        return f"under {wavelength[-1]:.1f} km"
    return f"{result['half_wavelength_km']:.1f} km"


def _evenly_spaced(along_km: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Resample (readings, columns) to 0.5 km, first averaging denser readings against aliasing."""
    step = ((along_km - along_km[0]) // STEP_KM).astype(int)
    count = np.bincount(step)
    km, *means = (
        np.bincount(step, column)[count > 0] / count[count > 0] for column in (along_km, *values.T)
    )
    even = np.arange(km[0], km[-1], STEP_KM)
    return np.column_stack([np.interp(even, km, column) for column in means])


def _spectra(values: np.ndarray, size: int) -> np.ndarray:
    """Return (windows, columns, cycles) of the slopes, which keep long waves from leaking."""
    slopes = sliding_window_view(np.diff(values, axis=0), size, axis=0)[:: size // 2]
    taper = np.sin(np.pi * np.arange(size) / size) ** 2
    return np.fft.rfft((slopes - slopes.mean(axis=-1, keepdims=True)) * taper)


def _half_point(wavelength: np.ndarray, coherence: np.ndarray) -> dict:
    below = np.flatnonzero(coherence < 0.5)
    if not len(below) or below[0] == 0:
        return {"half_wavelength_km": None, "limit": "longer" if len(below) else "shorter"}
    pair = [below[0], below[0] - 1]
    crossing = np.exp(np.interp(0.5, coherence[pair], np.log(wavelength[pair])))
    return {"half_wavelength_km": float(crossing), "limit": None}
