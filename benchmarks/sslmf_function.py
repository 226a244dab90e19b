"""SSLMF's function experiment (equations 22 to 24, Table 2).

Each seed draws 20 places in [0, 1]. The first 9 to 5 carry the high fidelity and the rest are
unlabelled. Every method is given the exact lower fidelities that it uses, at the 1,000 test
places too. Settings were chosen on seeds 100 to 139, for SSLMF and MFDNN alike.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks._mfdnn import Mfdnn
from gravity_sr.sslmf import SSLMF, Architecture, Schedule

COUNTS, SEEDS, PLACES = (9, 8, 7, 6, 5), range(10), 20
PAPER = {
    "paper_sslmf": (0.0056, 0.0055, 0.0068, 0.0179, 0.1223),
    "paper_mfdnn": (0.0158, 0.0325, 0.1327, 0.1503, 0.1596),
}
SMALL = Architecture(widths=(32,), linear_widths=(), activation="silu")


def fidelities(x: np.ndarray) -> np.ndarray:
    """Return x, low, medium and high along a new last axis."""
    low = np.sin(8 * np.pi * x)
    medium = (x - np.sqrt(2)) * low
    return np.stack([x, low, medium, medium * low], axis=-1)


def sslmf_estimates(
    draws: np.ndarray, count: int, test: np.ndarray, shape: Architecture, schedule: Schedule
) -> np.ndarray:
    """Return estimates before and after the pseudo-labels, shape (2, seeds, test places)."""
    estimates = []
    for seed, draw in zip(SEEDS, draws, strict=True):
        samples = *draw.T[:3], np.where(np.arange(PLACES) < count, draw[:, 3], np.nan)
        model = SSLMF(shape, replace(schedule, rounds=0), seed=seed).fit(*samples)
        before = model.predict(*test.T[:3])
        model.schedule = replace(schedule, steps=0)
        estimates.append([before, model.fit(*samples, resume=True).predict(*test.T[:3])])
    return np.swapaxes(estimates, 0, 1)


def estimates(draws: np.ndarray, count: int, test: np.ndarray, full: bool) -> dict[str, np.ndarray]:
    """Return each method's estimates from `count` labels, shape (seeds, test places)."""
    steps, rounds = (1000, 3) if full else (300, 1)
    schedule = Schedule(steps, 3e-2, rounds, round_steps=50, round_rate=3e-3, weight_decay=2e-3)
    before, after = sslmf_estimates(draws, count, test, SMALL, schedule)
    results = {"sslmf": after, "sslmf_labels_only": before}
    if full:
        published = Schedule(steps=600, rate=2e-3, rounds=3, round_steps=50, round_rate=5e-4)
        results["sslmf_5x60"] = sslmf_estimates(draws, count, test, Architecture(), published)[1]
    tuned = Mfdnn((32,), "silu", 1e-3, coordinate_spread=0.25, steps=2 * steps, rate=2e-2)
    baselines = {
        "mfdnn": (tuned, [0, 1, 2]),
        "mfdnn_low_only": (tuned, [0, 1]),
        "mfdnn_2x10_low_only": (Mfdnn(coordinate_spread=3**-0.5, steps=2 * steps), [0, 1]),
    }
    for name, (baseline, channels) in baselines.items():
        queries = np.tile(test[:, channels], (len(draws), 1, 1))
        results[name] = baseline.estimate(
            draws[:, :count, channels], draws[:, :count, 3], queries, 1
        )
    return results


def run(full: bool) -> dict:
    """Print the median test MSE over ten seeds, and equation 21's relative error."""
    draws = fidelities(np.array([np.random.default_rng(seed).random(PLACES) for seed in SEEDS]))
    test = fidelities(np.linspace(0, 1, 1000))
    errors = pd.concat(
        {
            str(count): pd.DataFrame(
                {
                    name: np.square(estimate - test[:, 3]).mean(axis=1)
                    for name, estimate in estimates(draws, count, test, full).items()
                }
            )
            for count in COUNTS
        }
    ).groupby(level=0, sort=False)
    median = errors.median()
    tables = {
        "relative_error": median / np.square(test[:, 3]).mean(),
        "lower_quartile": errors.quantile(0.25),
        "upper_quartile": errors.quantile(0.75),
    }
    for title, table in {"median_mse": median.assign(**PAPER), **tables}.items():
        print(f"{title}, by number of high-fidelity points\n{table.T.round(4).to_string()}\n")
    return median.round(5).to_dict() | {k: table.round(5).to_dict() for k, table in tables.items()}
