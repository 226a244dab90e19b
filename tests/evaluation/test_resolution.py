import numpy as np
import pandas as pd
import pytest

from gravity_sr.evaluation.coherence import along_track_coherence, half_point_text
from gravity_sr.geometry import KM_PER_DEGREE

pytestmark = pytest.mark.filterwarnings("error")


def field(rng, x, y, shortest, longest):
    """Plane waves with a red spectrum, all between those wavelengths in km."""
    wavelength = np.exp(rng.uniform(np.log(shortest), np.log(longest), 60))
    azimuth, phase = rng.uniform(0, 2 * np.pi, (2, 60))
    across = x[:, None] * np.cos(azimuth) + y[:, None] * np.sin(azimuth)
    return np.cos(2 * np.pi * across / wavelength + phase) @ (wavelength / 18) ** 1.3


def survey(rng, km, step, line_km):
    along = np.cumsum(step * rng.uniform(0.7, 1.3, int(km / step)))
    course = rng.uniform(0, 2 * np.pi, int(km // line_km) + 3)[(along // line_km).astype(int)]
    x, y = (np.cumsum(np.diff(along, prepend=0) * part(course)) for part in (np.cos, np.sin))
    columns = {"lon": x / KM_PER_DEGREE, "lat": y / KM_PER_DEGREE, "along_km": along}
    return pd.DataFrame(columns).assign(cruise="a", gridded=False), x, y


def claimed_km(table):
    """The resolution that is stated, as a figure or as an upper bound."""
    coherence = along_track_coherence(table, ["grid"])
    result = coherence["methods"]["grid"] if coherence else {"limit": "unknown"}
    return {None: result.get("half_wavelength_km"), "shorter": result.get("limit_km")}.get(
        result["limit"]
    )


@pytest.mark.parametrize("step", [0.3, 3.0])
@pytest.mark.parametrize("line_km", [45, 130, 5000])
@pytest.mark.parametrize("detail", [0.0, 0.1])
def test_a_field_with_nothing_under_18_km_resolves_nothing_shorter(step, line_km, detail):
    claims = []
    for seed, km in enumerate([400, 700, 1200, 2500, 2500]):
        rng = np.random.default_rng(seed)
        table, x, y = survey(rng, km, step, line_km)
        grid = field(rng, x, y, 18, 300)
        ship = grid + detail * (field(rng, x, y, 4, 18) + rng.standard_normal(len(x)))
        table = table.assign(grid=grid, observed=ship)
        claims += [claimed_km(table), claimed_km(table[table.along_km // 30 % 2 == 0])]
    claims = [km for km in claims if km]
    assert min(claims, default=18) > 15.5
    assert line_km == 45 or min(claims) < 26


def test_unrelated_series_get_no_resolution():
    claims = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        table, _, _ = survey(rng, 250, 0.5, 5000)
        # One rough stretch holds most of the power of both, as over a seamount.
        rough = 1 + 30 * np.exp(-(((table.along_km.to_numpy() - 100) / 8) ** 2)) * (seed % 2)
        ship, grid = rough * rng.standard_normal((2, len(table)))
        claims.append(claimed_km(table.assign(observed=ship, grid=grid)))
    assert claims == [None] * 40


def test_one_feature_is_no_evidence_of_a_resolution():
    table, x, _ = survey(np.random.default_rng(0), 250, 0.5, 5000)
    noise = np.random.default_rng(1).normal(0, 0.1, (2, len(x)))
    ship, grid = 100 * np.exp(-(((table.along_km.to_numpy() - 98) / 2) ** 2)) + noise
    coherence = along_track_coherence(table.assign(observed=ship, grid=grid), ["grid"])
    assert coherence["methods"]["grid"]["coherence"][0] > 0.99
    assert half_point_text(coherence, "grid") == "not significant"


def test_a_faint_trace_of_the_short_waves_does_not_resolve_them():
    table, x, _ = survey(np.random.default_rng(0), 4000, 0.5, 5000)
    table["along_km"] = 0.5 * np.arange(len(x))
    ship = np.random.default_rng(1).standard_normal(len(x))
    gain = 0.1 ** (0.5 * (12 * np.fft.rfftfreq(len(x), 0.5)) ** 2)
    grid = np.fft.irfft(np.fft.rfft(ship) * gain)
    assert claimed_km(table.assign(observed=ship, grid=grid)) == pytest.approx(12, rel=0.08)
