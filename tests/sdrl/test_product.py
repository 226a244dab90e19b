import json
import shutil
from pathlib import Path

import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.geometry import Region
from gravity_sr.sdrl.product import fingerprint, likeness
from gravity_sr.workflow.stages.model import open_model
from tests.sdrl.hills import Hills

HOME, AWAY = Region(176, 184, -50, -44), Region(-30, -27, 10, 12.5)


@pytest.fixture(scope="module")
def hills():
    return Hills(0, region=HOME)


@pytest.fixture(scope="module")
def known(hills):
    return json.loads(json.dumps(fingerprint(hills.grid()), allow_nan=False))


def test_a_copy_is_the_same_product_in_any_extent_convention_or_format(hills, known, tmp_path):
    whole = hills.array()
    east = whole.sel(lon=slice(182, 182.4), lat=slice(-45, -44.6))
    east.assign_coords(lon=east.lon - 360).round(1).to_dataframe(dim_order=["lon", "lat"]).to_csv(
        tmp_path / "rounded.csv"
    )
    between = {name: whole[name].values[5:200] + 1 / 120 for name in ("lon", "lat")}
    copies = [whole, whole[::-1], whole.where(whole > -5), whole.interp(between, method="cubic")]
    for copy in [*copies, east[:10, :10], tmp_path / "rounded.csv"]:
        assert likeness(known, open_grid(copy)) == "same"
    assert likeness(fingerprint(open_grid(east)), hills.grid()) == "same"


def test_another_grid_of_the_same_ground_is_another_product(hills, known):
    for other in (
        hills.grid(0.7),
        hills.grid(2.3),
        hills.grid(3, 0.6),
        Hills(1, region=HOME).grid(),
    ):
        assert likeness(known, other) == "other"


def test_without_shared_ground_only_the_spectrum_can_tell(known):
    assert likeness(known, Hills(1, 8, AWAY).grid(3)) == "alike"
    assert likeness(known, Hills(1, 8, AWAY).grid(0.7)) == "other"


def model_with(folder, **facts):
    shutil.copytree(Path(__file__).parent / "stored" / "version_1", folder, dirs_exist_ok=True)
    card = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(card | facts))
    return folder


def test_a_model_goes_by_content_and_not_by_name(hills, known, tmp_path):
    folder = model_with(tmp_path, satellite="a.nc", product=known)
    assert not open_model(folder, hills.grid(), "renamed.nc", transfer=False).transferred
    with pytest.raises(GravityError, match="transfer: true"):
        open_model(folder, hills.grid(0.7), "a.nc", transfer=False)
    assert open_model(folder, hills.grid(0.7), "a.nc", transfer=True).transferred
    assert open_model(folder, Hills(1, region=AWAY).grid(), "a.nc", transfer=False).transferred


def test_a_card_with_only_a_name_knows_the_file_that_the_catalog_downloads(hills, tmp_path):
    for trained_on, name in [("ssv32.1", "grav_32.1.nc"), ("grav_32.1.nc", "ssv32.1")]:
        folder = model_with(tmp_path, satellite=trained_on)
        assert not open_model(folder, hills.grid(), name, transfer=False).transferred
        with pytest.raises(GravityError, match="transfer: true"):
            open_model(folder, hills.grid(), "grav_33.1.nc", transfer=False)


@pytest.mark.parametrize("damage", [{"probes": "AAAA"}, {"step": 0}, {"step": 7}, {"cells": None}])
def test_a_damaged_fingerprint_is_named(hills, known, tmp_path, damage):
    with pytest.raises(GravityError, match="damaged"):
        open_model(model_with(tmp_path, product=known | damage), hills.grid(), "", transfer=True)


def test_a_grid_of_land_alone_has_a_fingerprint():
    sahara = Hills(0, region=Region(10, 11, 20, 21)).grid()
    assert likeness(fingerprint(sahara), sahara) != "other"
