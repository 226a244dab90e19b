"""A made-up run over the simulated ocean, in the shapes that the report takes."""

import numpy as np
import pandas as pd
import xarray as xr

from gravity_sr.evaluation import error_statistics, summarise
from gravity_sr.geometry import cartesian_km, nearest_km
from gravity_sr.ships.ranking import crossover_table, rank_cruises
from gravity_sr.simulation.ocean import ShipErrors, sail, simulate_ocean, survey_grid, transit

AWKWARD_NAME = "<b id=x>$\\R&D^$ 海洋\x1b"
HOSTILE_NAME = '<a href="//x">%{x}</a></script><img id=x src=x onerror=alert(1)>'
SHARES = {
    "satellite": 0,
    "relief": 0.15,
    "sdrl": 0.2,
    "sslmf": 0.4,
    "collocation": 0.6,
    "gravity": 0.7,
}
"""How much of the satellite's error each estimate removes."""


def example_run(region):
    """Return metrics, overview, readings and withheld."""
    ocean = simulate_ocean(region)
    truth = ocean.truth.drop_attrs()
    satellite = ocean.satellite.interp_like(truth, kwargs={"fill_value": None}).drop_attrs()
    fields = {name: satellite + share * (truth - satellite) for name, share in SHARES.items()}
    readings = _readings(ocean)
    used = readings[readings.fold == "training"].iloc[::5]
    coarse = truth[::8, ::8]
    km = nearest_km(
        cartesian_km(coarse.lon, coarse.lat.values[:, None]), cartesian_km(used.lon, used.lat), 100
    )
    distance = coarse.copy(data=km).interp_like(truth, kwargs={"fill_value": None})
    overview = xr.Dataset(
        fields | {"ship_distance": distance, "uncertainty": 3 - 2.2 * np.exp(-distance / 8)}
    )

    at = overview.sel(
        lon=xr.DataArray(region.unwrap(readings.lon)),
        lat=xr.DataArray(readings.lat.values),
        method="nearest",
    )
    readings = readings.assign(observed=readings.faa, **{name: at[name].values for name in at})
    readings["residual"] = readings.levelled - readings.satellite
    withheld = readings[(readings.fold != "training") & (readings.flag == "ok")]
    ranking = rank_cruises(readings, crossover_table(readings))
    overview["relief"] = overview.relief - satellite
    metrics = bare_metrics(region.bounds) | {
        "simulated": True,
        "evaluation": summarise(withheld),
        "truth": {name: error_statistics(field - truth) for name, field in fields.items()},
        "cruises": [_cruise(name, part, ranking) for name, part in readings.groupby("cruise")],
        "left_out": [{"source": "depths<i>.xyz", "reason": "holds depths"}],
        "crossovers": {"count": 9, "raw_rms": 8.0, "levelled_rms": 2.0, "adjusted_rms": None},
        "fusion": [example_district()],
        "inputs": [{"role": "bathymetry", "name": "depths.nc", "citation": "A. Sounder (1999)."}],
        "model": example_model(),
    }
    return metrics, overview, readings, withheld


def bare_metrics(bounds):
    return {
        "title": AWKWARD_NAME,
        "region": list(bounds),
        "satellite": "satellite.nc",
        "reference": "reference.nc",
        "inputs": [],
        "recipe": {},
        "simulated": False,
        "warnings": [],
        "notes": [],
        "evaluation": summarise(pd.DataFrame()),
        "truth": None,
        "cruises": [],
        "left_out": [],
        "crossovers": dict.fromkeys(["count", "raw_rms", "levelled_rms", "adjusted_rms"]),
        "fusion": [],
        "model": None,
    }


def example_district():
    return {
        "name": "40S179E",
        "readings": 9,
        "weights": {"inpainting": 0.6, "sslmf": 0.12, "variance_scale": 0.64, "floor": 0.5},
        "sslmf_ran": True,
        "validation_rms": {"prior": 3.0, "collocation": 2.0},
        "spectrum": {"wavelength_km": [4, 8, 16, 32], "signal_mgal": [0.1, 2, 2, 0.1]},
        "noise_mgal": {"B": {"white": 0.3, "line": 0.4}, "C": {"white": 2, "line": 0}},
        "notes": [],
    }


def example_model():
    rng = np.random.default_rng(0)
    ssim, rmse = rng.beta(5, 2, 3000), rng.gamma(3, 0.05, 3000)
    kept = (ssim > 0.2) & (ssim < 0.9) & (rmse < 0.4)
    history = [
        {
            "phase": phase,
            "step": step,
            "loss": 2 + 9 / (step + 9),
            "dual": 0.3 if phase == "dual" else None,
            "validation_rms": 4 - number / 10 - step / 2000 if step % 40 == 0 else None,
            "alpha": 0.9 - step / 2000,
        }
        for number, phase in enumerate(["supervised", "dual"])
        for step in range(0, 201, 10)
    ]
    return {
        "satellite": "satellite.nc",
        "preset": "default",
        "parameters": 260_000,
        "trained_here": True,
        "validation": {"readings": 4321, "satellite_rms": 4.0, "sdrl_rms": 3.8},
        "history": history,
        "curation": {
            "counts": {"kept": int(kept.sum()), "outside_limits": int((~kept).sum())},
            "ssim_range": [0.2, 0.9],
            "rmse_max": 0.4,
            "ssim": ssim.tolist(),
            "rmse": rmse.tolist(),
            "kept": kept.tolist(),
        },
    }


def _readings(ocean):
    errors = ShipErrors(noise=0.7, spikes=0.004)
    tables = [
        sail(ocean, transit(ocean.region, seed), errors, name=name, seed=seed)
        for seed, name in enumerate([AWKWARD_NAME, "B", HOSTILE_NAME])
    ]
    west, _, south, _ = ocean.region.bounds
    box = type(ocean.region)(west + 0.2, west + 0.6, south + 0.2, south + 0.5)
    nodes = survey_grid(ocean, box).to_dataframe("faa").reset_index()
    table = pd.concat([*tables, nodes.assign(cruise="grid", along_km=0.0, spike=False)])
    stretch = (table.along_km // 30).astype(int)
    return table.assign(
        gridded=table.cruise == "grid",
        flag=np.where(table.spike, "window", "ok"),
        readmitted=table.truth > 70,
        stretch=stretch,
        raw=table.faa + 3,
        corrected=table.faa + 3,
        levelled=table.faa + 30 * (table.cruise == HOSTILE_NAME),
        depth=4000 - 20 * table.truth,
        fold=np.select(
            [table.cruise == AWKWARD_NAME, stretch % 8 == 6], ["holdout", "reporting"], "training"
        ),
    ).reset_index(drop=True)


def _cruise(name, part, ranking):
    return {
        "name": name,
        "source": f"ships/{name}.xyz",
        "gridded": bool(part.gridded.all()),
        "readings": len(part),
        "used": int((part.flag == "ok").sum()),
        "flagged": {"window": int(part.spike.sum()), "reference": 0},
        "readmitted": int(part.readmitted.sum()),
        "offset_mgal": -3.21,
        "drift_mgal": None,
        "quality": ranking[name],
    }
