import numpy as np
import pandas as pd
import pytest
import xarray as xr
from PIL import Image

import gravity_sr
from gravity_sr import GravityError
from gravity_sr.geometry import Lattice, Region, wrap_longitude
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.tiles import PROVENANCE, tile_names
from tests.pipeline.study import waves, write_track

CELLS = Lattice.covering(Region(179.4, 180.6, -38.3, -37.7))
GRID = xr.DataArray(
    (np.round(64 * waves(CELLS.lon - 180, CELLS.lat[:, None])) / 64).astype("f4"),
    {"lat": CELLS.lat, "lon": CELLS.lon},
)
TABLE = pd.DataFrame({"lon": [1.0, 1.1], "lat": [2.0, 2.3], "faa": [3.0, 4.0]})


def test_a_grid_scores_the_same_in_every_form_and_across_180(tmp_path):
    ships = pd.read_csv(write_track(tmp_path / "a.csv", 180))
    ships["faa"] = waves(ships.lon % 360 - 180, ships.lat)
    GRID.to_netcdf(tmp_path / "grid.nc")
    (tmp_path / "tiles").mkdir()
    for tile, name in zip(tiles := CELLS.tiles(1), tile_names(tiles), strict=True):
        part = tile, {"gravity": GRID.to_numpy()[CELLS.slices(tile)]}
        write_netcdf(tmp_path / name, tile, [part], dict.fromkeys(PROVENANCE, ""))
    expected = gravity_sr.score(tmp_path / "grid.nc", ships)
    assert (expected["readings"], len(tiles)) == (len(ships), 4)
    assert expected["rms"] < 0.01
    wrapped = GRID.assign_coords(lon=wrap_longitude(GRID.lon.to_numpy()))
    forms = [GRID, GRID.T[:, ::-1].chunk(40), wrapped, wrapped.sortby("lon")]
    for form in (*forms, tmp_path, gravity_sr.Result(tmp_path), gravity_sr.open_tiles(tmp_path)):
        found = gravity_sr.score(form, ships)
        assert (found["readings"], found["rms"]) == pytest.approx(
            (len(ships), expected["rms"]), abs=1e-6
        )


def test_a_result_stands_for_its_folder(finished, tmp_path):
    result = gravity_sr.Result(finished / "out")
    exported = xr.load_dataset(gravity_sr.export(result, tmp_path / "a.nc"))
    np.testing.assert_array_equal(exported.gravity, gravity_sr.open_tiles(result).gravity)
    used = result.readings.query("flag == 'ok'").rename(columns={"levelled": "faa"})
    scores = gravity_sr.score(result, used)
    assert scores["readings"] > 100
    assert scores["rms"] == pytest.approx(gravity_sr.score(result.grid.gravity, used)["rms"])
    assert {row["cruise"] for row in scores["by_cruise"]} <= set(used.cruise)
    assert gravity_sr.plot(result, tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_plot_draws_what_a_grid_in_memory_has(tmp_path):
    def pixels(data, **options):
        with Image.open(
            gravity_sr.plot(data, tmp_path / "a.png", overwrite=True, **options)
        ) as file:
            return np.asarray(file)

    one = pixels(GRID)
    np.testing.assert_array_equal(pixels(GRID.T[:, ::-1].rename(lon="x", lat="y")), one)
    assert (pixels(GRID, readings=pd.read_csv(write_track(tmp_path / "a.csv", 180))) != one).any()
    three = pixels(xr.Dataset({"gravity": GRID, "satellite": 0.9 * GRID}))
    assert three.shape[1] / three.shape[0] > 1.5 * one.shape[1] / one.shape[0]


def test_inspect_takes_data_and_entries():
    assert gravity_sr.inspect(GRID, "satellite", reference=GRID)["count"] == GRID.size
    assert gravity_sr.inspect(TABLE)["mean"] == 3.5
    assert gravity_sr.inspect({"path": TABLE, "units": "0.1 mGal"})["mean"] == 0.35


@pytest.mark.parametrize(
    ("verb", "arguments", "message"),
    [
        ("run", [TABLE], "recipe: expected a path or a mapping, not DataFrame"),
        ("run", [{"ships": np.ones((9, 3))}], "ships.0: expected a path.* not ndarray"),
        ("run", [{"ships": "1 2 3\n" * 99}], "no file can have this text as its name"),
        ("run", [{"ships": {"lon": 1}}], "ships.0.path"),
        ("run", [{"output": GRID}], "output: expected a path, not DataArray"),
        ("run", [{"satellite": {"path": GRID, "unit": "mGal"}}], r"did you mean units\?"),
        ("inspect", [[1, 2]], "path: expected a path.* not list"),
        ("inspect", ["x" * 300], "no file can have"),
        ("inspect", [TABLE, "ship"], "role: ship is not one of ships"),
        ("score", [GRID.to_numpy(), TABLE], "grid: expected a path.* not ndarray"),
        ("score", [TABLE, GRID], "DataFrame: not a grid"),
        ("score", [GRID, TABLE], "no value at any"),
        ("score", [GRID, [TABLE, TABLE.set_axis(["lon", "lat", "depth"], axis=1)]], "DataFrame2"),
        ("plot", [TABLE, "a.png"], "output: expected .* not DataFrame"),
        ("plot", [GRID, None], "path: expected a path, not NoneType"),
        ("export", [GRID, "a.nc"], "output: expected a run's output folder or its Result"),
        ("open_tiles", [3], "not int"),
    ],
)
def test_the_wrong_kind_of_argument_is_named(verb, arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GravityError, match=message):
        getattr(gravity_sr, verb)(*arguments)
    assert not list(tmp_path.iterdir())
