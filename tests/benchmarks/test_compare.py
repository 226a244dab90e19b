"""The comparison of grids gives the right figures where the answer is known."""

import json

import numpy as np
import pandas as pd
import pytest
import yaml

from benchmarks import compare
from benchmarks.__main__ import main
from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region
from gravity_sr.simulation.ocean import files, simulate_ocean


def test_a_known_error_gives_the_known_metrics():
    ramp = np.tile(np.linspace(0, 20, 21), 2)
    readings = pd.DataFrame({"levelled": ramp, "satellite": ramp, "along_km": np.arange(42.0)})
    readings = readings.assign(cruise="a", gridded=False, stretch=np.arange(42) // 21)
    half = np.where(readings["stretch"] == 0, ramp, np.nan)
    table = compare.side_by_side(readings, {"high": ramp + 2, "half": half})
    power = np.mean(np.linspace(0, 1, 21) ** 2)
    assert table.loc["high"].to_dict() == pytest.approx(
        {"readings": 21, "rms": 2, "bias": 2, "spread": 0, "psnr": 20, "mse": 0.01, "mae": 0.1}
        | {"snr": 10 * np.log10(power / 0.01), "ssim": 0.6001 / 0.6101, "mre": 0.2}
    )


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """One exact line, which is held out, and grids that differ from the truth by a constant."""
    folder, ocean = tmp_path_factory.mktemp("study"), simulate_ocean(Region(-125, -124, -36, -35))
    grids = {"satellite": ocean.satellite, "reference": ocean.reference, "truth": ocean.truth}
    grids |= {"high": ocean.truth + 3, "far": ocean.truth.assign_coords(lat=ocean.truth.lat + 9)}
    for name, grid in grids.items():
        files.write_grid(grid, folder / f"{name}.nc")
    lon, lat = np.linspace(-124.9, -124.1, 200), np.linspace(-35.8, -35.2, 200)
    np.savetxt(folder / "line.xyz", np.c_[lon, lat, ocean.truth_at(lon, lat)])
    recipe = {"satellite": "satellite.nc", "reference": "reference.nc", "ships": "line.xyz"}
    recipe |= {"region": [-125, -124, -36, -35], "training": {"enabled": False}, "output": "out"}
    (folder / "seen.yaml").write_text(yaml.safe_dump(recipe))
    recipe |= {"holdout": {"cruises": ["line"]}, "cruises": {"line": {"offset": 0}}}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    return folder


def test_the_command_scores_each_grid_on_ships_that_ours_has_not_seen(study, monkeypatch, capsys):
    monkeypatch.chdir(study)
    words = "benchmarks compare --recipe recipe.yaml --grids truth.nc high.nc"
    monkeypatch.setattr("sys.argv", words.split())
    main()
    rows = json.loads(capsys.readouterr().out.splitlines()[-1])["withheld"]
    assert rows["truth.nc"]["rms"] < 0.05
    assert rows["high.nc"]["bias"] == pytest.approx(3, abs=0.01)
    assert rows["ours, with ships"] == pytest.approx(rows["ours, the prior"])
    assert 0.5 < rows["ours, with ships"]["rms"] < rows["satellite"]["rms"]


@pytest.mark.parametrize(
    ("recipe", "grid", "cause"),
    [("seen.yaml", "truth.nc", "add a `holdout`"), ("recipe.yaml", "far.nc", "far.nc: 0")],
)
def test_a_comparison_that_would_say_nothing_is_refused(study, recipe, grid, cause):
    with pytest.raises(GravityError, match=cause):
        compare.run(False, study / recipe, [study / grid])
