import json

import numpy as np
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import NoGravityError
from gravity_sr.formats.checks.describing import describe
from gravity_sr.formats.checks.inspection import inspect
from gravity_sr.formats.grids import grid
from tests.formats.samples import TRACK, a77, h77, m77t, rows, write_grid
from tests.formats.waves import FAA, LAT, LON, Waves


def test_a_track_is_described_before_its_datum_change(save):
    facts = json.loads(json.dumps(inspect(save(h77() + a77())), allow_nan=False))
    faa = TRACK["faa"]
    assert [facts[key] for key in ("count", "mean", "min", "max")] == pytest.approx(
        [40, faa.mean(), faa.min(), faa.max()]
    )
    assert facts["bounds"] == [TRACK.lon.min(), TRACK.lon.max(), TRACK.lat.min(), TRACK.lat.max()]
    assert facts["problems"] == []
    assert "AB01: 40 readings, 2001-12-13 to 2001-12-14" in describe(facts)


def test_a_grid_is_summed_band_by_band(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "BAND_CELLS", 70)
    values = np.arange(600.0).reshape(20, 30)
    values[:2] = np.nan
    facts = inspect(write_grid(tmp_path / "g.nc", np.arange(30.0), np.arange(20.0), values))
    assert [facts[key] for key in ("count", "mean", "min", "max")] == [540, 329.5, 60, 599]


def test_no_gravity_is_an_answer_unless_a_role_is_asked_for(save):
    path = save("lon,lat,depth\n" + rows("{x},{y},4100"))
    facts = inspect(path)
    assert (facts["count"], facts["mean"]) == (0, None)
    assert "no gravity" in describe(facts)
    with pytest.raises(NoGravityError):
        inspect(path, "ships")
    with pytest.raises(GravityError, match="cannot be the satellite"):
        inspect(save(m77t()), "satellite")


def test_problems_are_listed(save):
    assert "depths" in inspect(save(rows("{x} {y} -4100")))["problems"][0]
    assert "backwards in time: 1" in inspect(save(m77t() * 2))["problems"][0]
    flipped = save("".join(f"{x} {y} {-g}\n" for x, y, g in zip(LON, LAT, FAA, strict=True)))
    assert "flipped" in inspect(flipped, reference=Waves())["problems"][0]


def test_a_name_from_a_file_cannot_steer_the_terminal(save):
    text = describe(inspect(save("cruise,lon,lat,faa\n" + rows("\x1b[31mA,{x},{y},{g}"))))
    assert "?[31mA: 40 readings" in text
