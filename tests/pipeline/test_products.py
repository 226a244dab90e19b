import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

import gravity_sr
from gravity_sr.products.readings import as_word
from tests.pipeline.study import REGION, command, waves, write_track, write_waves

needs_gmt = pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")
needs_gdal = pytest.mark.skipif(not shutil.which("gdalinfo"), reason="needs GDAL's programs")
ACROSS = [179.5, 180.25, -38.25, -37.5]
LON, LAT = 179.5 + np.array([0.5, 100.5, 179.5]) / 240, -38.25 + np.array([0.5, 50.5, 179.5]) / 240


def output(*arguments, folder, text=""):
    options = {"capture_output": True, "text": True, "check": True}
    return subprocess.run(arguments, input=text, cwd=folder, **options).stdout


@pytest.fixture(scope="module")
def across(tmp_path_factory):
    recipe = write_waves(tmp_path_factory.mktemp("across"), 180)
    return gravity_sr.run(recipe | {"region": [179.5, -179.75, -38.25, -37.5]}, quiet=True).output


@pytest.fixture(scope="module")
def expected(across):
    """The tiles' gravity at LON and LAT, where their satellite is the field that was given."""
    cells = gravity_sr.open_tiles(across).sel(lon=LON, lat=LAT, method="nearest")
    np.testing.assert_allclose(np.diag(cells.satellite), waves(LON - 180, LAT), atol=0.02)
    return np.diag(cells.gravity)


@needs_gmt
def test_gmt_reads_the_bounds_and_values(across, expected, tmp_path):
    def info(path):
        return list(map(float, output("gmt", "grdinfo", "-Cn", path, folder=tmp_path).split()))

    joined = info(across / "gravity.nc")
    assert joined[:4] == pytest.approx(ACROSS)
    assert joined[6:] == pytest.approx([1 / 240, 1 / 240, 180, 180, 1, 1])
    gravity = gravity_sr.open_tiles(across).gravity.values
    assert joined[4:6] == pytest.approx([gravity.min(), gravity.max()])
    assert info(across / "tiles" / "S39W180.nc")[:4] == pytest.approx([-180, -179.75, *ACROSS[2:]])
    points = "".join(f"{x} {y}\n" for x, y in zip(LON, LAT, strict=True))
    track = output("gmt", "grdtrack", f"-G{across}/gravity.nc", "-nn", text=points, folder=tmp_path)
    np.testing.assert_allclose(np.loadtxt(io.StringIO(track))[:, 2], expected, atol=1e-4)


@needs_gmt
def test_gmt_reads_the_cleaned_readings(finished, tmp_path):
    text = output("gmt", "convert", finished / "out/readings.txt", "-o0:5", folder=tmp_path)
    table = gravity_sr.Result(finished / "out").readings
    columns = table.assign(flag=table.flag.cat.codes).iloc[:, :6]
    np.testing.assert_allclose(np.loadtxt(io.StringIO(text)), columns, atol=1e-6)


@needs_gdal
@pytest.mark.parametrize("name", ["gravity.nc", "gravity.tif"])
def test_gdal_reads_the_bounds_and_values(across, expected, name, tmp_path):
    info = json.loads(output("gdalinfo", "-json", across / name, folder=tmp_path))
    assert info["geoTransform"] == pytest.approx([179.5, 1 / 240, 0, -37.5, 0, -1 / 240])
    assert info["size"] == [180, 180]
    assert "WGS 84" in info["coordinateSystem"]["wkt"]
    points = "".join(f"{x} {y}\n" for x, y in zip(LON, LAT, strict=True))
    arguments = "gdallocationinfo", "-valonly", "-geoloc", across / name
    values = np.array(output(*arguments, text=points, folder=tmp_path).split(), float)
    np.testing.assert_allclose(values, expected, atol=1e-4)


def test_the_tiles_pass_a_cf_checker(finished):
    checker = Path(sys.executable).with_name("compliance-checker")
    files = next((finished / "out/tiles").iterdir()), finished / "out/gravity.nc"
    result = subprocess.run([checker, "--test=cf:1.8", *files], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_tiles_open_lazily_and_export_whole(finished, tmp_path):
    grid = gravity_sr.open_tiles(finished / "out")
    assert grid.uncertainty.data.numblocks == (2, 2)
    gravity_sr.export(finished / "out", tmp_path / "a.nc", "uncertainty")
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "a.nc").uncertainty, grid.uncertainty)
    with rasterio.open(gravity_sr.export(finished / "out", tmp_path / "a.tif", "sdrl")) as file:
        assert file.tags(ns="IMAGE_STRUCTURE")["LAYOUT"] == "COG"
        assert [file.bounds[k] for k in (0, 2, 1, 3)] == pytest.approx(REGION)
        np.testing.assert_array_equal(file.read(1)[::-1], grid.sdrl)
    with pytest.raises(gravity_sr.GravityError, match="exists already"):
        gravity_sr.export(finished / "out", tmp_path / "a.nc")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.nc", "a.tif"]


def test_a_missing_tile_or_an_unknown_version_is_refused(again):
    first, second, *_ = (again / "out/tiles").iterdir()
    first.unlink()
    with pytest.raises(gravity_sr.GravityError, match="tiles are missing"):
        gravity_sr.open_tiles(again / "out")
    with netCDF4.Dataset(second, "a") as file:
        file.format_version = 7
    with pytest.raises(gravity_sr.GravityError, match="format version is 7"):
        gravity_sr.open_tiles(again / "out")


def test_any_grid_is_scored_alike_however_it_is_given(across, tmp_path):
    table = pd.read_csv(write_track(tmp_path / "a.csv", 180, -0.4, 0.6))
    array = gravity_sr.open_tiles(across).gravity
    along = {"lon": xr.DataArray(table.lon % 360), "lat": xr.DataArray(table.lat)}
    error = array.load().interp(along).to_numpy() - table.faa
    printed = json.loads(command("score", across / "gravity.tif", tmp_path, "--json").stdout)
    for scores in (printed, gravity_sr.score(across, tmp_path), gravity_sr.score(array, table)):
        assert scores["readings"] == len(table)
        assert scores["bias"] == pytest.approx(error.mean(), abs=0.03)
        assert scores["rms"] == pytest.approx(np.sqrt(np.mean(error**2)), abs=0.03)


def test_a_name_cannot_become_a_formula_or_a_comment():
    assert as_word("=cmd|'a b'#1") == "_cmd__a_b__1"
