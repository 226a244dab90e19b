import json

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from scipy import ndimage
from skimage import metrics as skimage

from gravity_sr.evaluation import image_metrics, score_grid, score_table, summarise
from gravity_sr.evaluation.statistics import ratio_with_interval
from gravity_sr.geometry import KM_PER_DEGREE

pytestmark = pytest.mark.filterwarnings("error")


def track(km=3000, name="A", seed=0, step=0.5, **columns):
    """Along the equator: the satellite is off by 4 mGal and the result by 2, both white."""
    rng = np.random.default_rng(seed)
    along = np.arange(0, km, step)
    observed = 100 * ndimage.gaussian_filter1d(rng.standard_normal(len(along)), 10)
    return pd.DataFrame(
        {
            "cruise": name,
            "lon": along / KM_PER_DEGREE,
            "lat": 0.0,
            "along_km": along,
            "stretch": (along // 30).astype(int),
            "gridded": False,
            "fold": "holdout",
            "observed": observed,
            "satellite": observed + rng.normal(0, 4, len(along)),
            "gravity": observed + rng.normal(0, 2, len(along)),
            "uncertainty": 2.0,
            "ship_distance": 100.0,
        }
    ).assign(**columns)


def with_half_point(table, wavelength_km):
    """White signal, and an estimate whose gain against white noise is 1 at that wavelength."""
    signal, noise = np.random.default_rng(3).standard_normal((2, len(table)))
    frequency = np.fft.rfftfreq(len(table), table.along_km.diff().median())
    gain = 10 * 0.1 ** ((frequency * wavelength_km) ** 2)
    return table.assign(observed=signal, gravity=np.fft.irfft(np.fft.rfft(signal) * gain) + noise)


def test_errors_are_estimate_minus_ship_in_every_group():
    near = track(30, "near", fold="reporting", ship_distance=1.5, observed=0, gravity=3.0)
    far = track(90, "far", observed=0, gravity=-1.0)
    summary = summarise(pd.concat([near, far]).assign(satellite=6.0))
    assert summary["methods"]["gravity"] == pytest.approx(
        {"readings": 240, "rms": 3**0.5, "bias": 0, "mae": 1.5, "ratio": 3**0.5 / 6}
    )

    def bias(group, key):
        return {row[key]: row["methods"]["gravity"]["bias"] for row in summary[group]}

    assert bias("by_cruise", "cruise") == {"near": 3, "far": -1}
    assert bias("by_fold", "fold") == {"reporting": 3, "holdout": -1}
    assert bias("by_distance", "from_km") == {1: 3, 100: -1}


def test_the_interval_covers_the_true_ratio_when_errors_are_shared_along_track():
    covered, base = 0, track(2400, step=5, observed=0.0)
    for seed in range(40):
        errors = np.random.default_rng(seed).normal(0, (4, 2), (80, 2))[base.stretch]
        table = base.assign(satellite=errors[:, 0], gravity=errors[:, 1])
        low, high = ratio_with_interval(table)["interval"]
        covered += low < 0.5 < high
        assert high - low < 0.4
    assert covered >= 34


def test_repeating_a_cruise_does_not_narrow_the_interval():
    once = summarise(track(600))["headline"]
    twice = summarise(pd.concat([track(600), track(600, "B")]))["headline"]
    assert twice["interval"] == pytest.approx(once["interval"])


def test_calibration_tells_an_honest_uncertainty_from_a_boastful_one():
    assert summarise(track())["calibration"] == pytest.approx(
        {
            "uncertainty_rms": 2,
            "error_in_sigmas": 1,
            "within_one_sigma": 0.683,
            "within_two_sigma": 0.954,
        },
        abs=0.02,
    )
    boastful = summarise(track(uncertainty=0.5))["calibration"]
    assert boastful["error_in_sigmas"] == pytest.approx(4, rel=0.03)


@pytest.mark.parametrize(("wavelength", "step"), [(8, 0.1), (8, 0.7), (25, 0.5), (25, 2)])
def test_coherence_finds_a_planted_wavelength(wavelength, step):
    table = with_half_point(track(7000, step=step), wavelength)
    found = summarise(table)["coherence"]["methods"]["gravity"]
    assert found["half_wavelength_km"] == pytest.approx(wavelength, rel=0.08)


def test_short_stretches_give_a_bound_for_a_wavelength_that_they_cannot_hold():
    def summary(wavelength):
        table = with_half_point(track(12000), wavelength)
        return summarise(table[table.stretch % 3 == 0])

    short, long = summary(7), summary(25)
    found = short["coherence"]["methods"]["gravity"]
    assert found["half_wavelength_km"] == pytest.approx(7, rel=0.12)
    assert long["coherence"]["wavelength_km"][0] == 14
    found = long["coherence"]["methods"]["gravity"]
    assert (found["half_wavelength_km"], found["limit"]) == (None, "longer")
    assert "up to 14 km" in long["notes"][-1]


def test_coherence_stops_at_what_the_spacing_resolves():
    table = track(step=4)
    coherence = summarise(table.assign(observed=table.gravity))["coherence"]
    assert min(coherence["wavelength_km"]) >= 8
    result = coherence["methods"]["gravity"]
    assert result["limit"] == "shorter"
    assert 8 <= result["limit_km"] <= 14


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (pd.DataFrame(), "could not be measured"),
        (track(0), "could not be measured"),
        (track(10, gravity=np.nan), "could not be measured"),
        (track(0.5), "no confidence interval"),
        (track(20, observed=1, satellite=1, gravity=1), "Coherence could not"),
        (track(gridded=True, along_km=0), "Coherence could not"),
        (track(along_km=0, lon=0), "no confidence interval"),
        (track(uncertainty=np.nan), "could not be checked"),
    ],
)
def test_too_little_data_gives_notes_and_strict_json(table, note):
    summary = json.loads(json.dumps(summarise(table), allow_nan=False))
    assert summary.keys() == summarise(track(10)).keys()
    assert note in " ".join(summary["notes"])


def test_a_method_with_gaps_is_compared_on_its_own_readings():
    table = track(observed=0.0, sdrl=np.nan)
    first = table.along_km < 100
    table = table.assign(satellite=np.where(first, 2, 9), sslmf=np.where(first, 1, np.nan))
    summary = summarise(table)
    assert list(summary["methods"]) == ["satellite", "sslmf", "gravity"]
    assert summary["methods"]["sslmf"]["ratio"] == 0.5
    assert "SSLMF has a value at only 200" in summary["notes"][0]


def test_a_stretch_is_scored_like_a_patch_of_one_window():
    table = track(24.5)
    both = table[["observed", "satellite"]].to_numpy()
    result, truth = (table[["gravity", "observed"]].to_numpy().T - both.min()) / np.ptp(both)
    expected = image_metrics(result.reshape(7, 7), truth.reshape(7, 7), np.ones((7, 7)))
    assert summarise(table)["paper"]["gravity"] == pytest.approx(expected)


@pytest.fixture
def patches():
    rng = np.random.default_rng(0)
    truth = ndimage.gaussian_filter(rng.random((3, 32, 40)), (0, 1, 1))
    return truth + rng.normal(0, [[[0.01]], [[0.03]], [[0.1]]], truth.shape), truth


def test_image_metrics_equal_scikit_image_on_a_full_mask(patches):
    found = image_metrics(*patches, np.ones((3, 32, 40), bool))
    pairs = list(zip(*patches, strict=True))
    expected = {
        "ssim": [skimage.structural_similarity(p, t, data_range=1) for p, t in pairs],
        "psnr": [skimage.peak_signal_noise_ratio(t, p, data_range=1) for p, t in pairs],
        "mse": [skimage.mean_squared_error(t, p) for p, t in pairs],
        "snr": [-20 * np.log10(skimage.normalized_root_mse(t, p)) for p, t in pairs],
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(np.mean(values))


def test_image_metrics_see_only_labelled_cells(patches):
    predicted, truth = patches
    mask = np.zeros(truth.shape, bool)
    mask[:2, 10] = True
    found = image_metrics(
        np.where(mask, 1.1 * truth, predicted), np.where(mask, truth, np.nan), mask
    )
    assert (found["patches"], found["mre"], found["snr"]) == pytest.approx((2, 0.1, 20))
    assert found["mae"] == pytest.approx(0.1 * truth[mask].mean())
    assert 0.98 < found["ssim"] < 1
    assert image_metrics(1 - truth, truth, mask)["ssim"] < 0
    assert set(image_metrics(predicted, truth, mask & False).values()) == {0, None}


def test_a_grid_score_separates_offsets_from_spread():
    readings = pd.concat([track(name="[bold]A\x1b[2J"), track(name="B", seed=1)])
    estimate = readings.gravity.to_numpy() + np.repeat([10, -10], 6000)
    estimate[:100] = np.nan
    score = score_grid(readings, estimate)
    assert (score["rms"], score["spread"]) == pytest.approx((104**0.5, 2), rel=0.02)
    assert [row["bias"] for row in score["by_cruise"]] == pytest.approx([-10, 10], abs=0.1)

    console = Console(width=100, color_system=None)
    with console.capture() as output:
        console.print(score_table(score))
    assert "[bold]A [2J" in output.get()
    assert "no value at 100 of the 12,000 readings" in output.get()


def test_a_grid_that_covers_no_reading_scores_nothing():
    score = score_grid(track(10), np.full(20, np.nan))
    assert (score["readings"], score["rms"], score["by_cruise"]) == (0, None, [])
    assert score_table(score).row_count == 1
