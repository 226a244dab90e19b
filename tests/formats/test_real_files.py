import json

import numpy as np
import pytest

from gravity_sr.formats import find_duplicates, find_ship_files, open_grid, read_ships
from gravity_sr.formats.checks import WrongDataError, check_satellite, check_ships
from gravity_sr.formats.checks.inspection import inspect
from gravity_sr.formats.reference import open_reference


def test_every_sample_gives_its_figures(shared_data):
    for name, expected in json.loads((shared_data / "expected.json").read_text()).items():
        facts = inspect(shared_data / name)
        count = expected["with_faa"] if "with_faa" in expected else expected["nx"] * expected["ny"]
        assert facts["count"] == count, name
        if not count:
            assert "no gravity" in facts["problems"][0], name
            continue
        prefix, scale = "faa" if "with_faa" in expected else "z", 0.1 if "tasman" in name else 1
        for key in ("mean", "min", "max"):
            assert facts[key] == pytest.approx(scale * expected[f"{prefix}_{key}"], abs=1e-4), name
        if first := expected.get("first_with_faa", {}).get("time_utc"):
            assert read_ships(shared_data / name)[0].readings["time"][0].isoformat() == first
    assert "raw meter log" in inspect(shared_data / "formats/raw_meter_log.RGS")["problems"][0]


def test_mercator_grids_are_in_place(shared_data):
    with open_grid(shared_data / "formats/tasman_mercator.nc") as tasman:
        assert tasman.region.bounds == pytest.approx((145, 170, -50.016, -24.97), abs=1e-3)
    ship = read_ships(shared_data / "train/dme28.m77t")[0].readings
    with open_grid(shared_data / "formats/bonin_sandwell.txt") as bonin:
        satellite = bonin.sample(ship["lon"], ship["lat"])
    inside = np.isfinite(satellite)
    assert np.corrcoef(satellite[inside], ship["faa"][inside])[0, 1] > 0.99


def test_copies_in_other_formats_are_found(shared_data):
    copies = ["dme28.xyz", "rc2308_mgd77plus.nc", "rc2308_lon_lat_time_faa.txt"]
    paths = [shared_data / "train/dme28.m77t", shared_data / "train/01010221.mgd77"]
    paths += [shared_data / "formats" / name for name in copies]
    assert find_duplicates([read_ships(p)[0].readings for p in paths]) == {2: 0, 3: 1, 4: 1}


def test_real_data_pass_against_a_degree_120_model(shared_data):
    reference = open_reference(shared_data / "formats/egm2008_degree120.gfc")
    paths = find_ship_files(shared_data / "train")
    assert len(paths) == 53
    for path in paths:
        readings = read_ships(path)[0].readings
        check_ships(path.name, readings["lon"], readings["lat"], readings["faa"], reference)
    for name in ("bonin_sandwell.txt", "pacific_sandwell_1min.nc"):
        with open_grid(shared_data / "formats" / name) as grid:
            check_satellite(name, grid, reference, None)
    with pytest.raises(WrongDataError):
        check_ships("a", readings["lon"], readings["lat"], readings["faa"] * 10, reference)
