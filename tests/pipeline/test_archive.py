"""A joined grid says what made it, and an output folder knows its own bathymetry."""

import hashlib
import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import xarray as xr

import gravity_sr
from gravity_sr.geometry import COARSE, Lattice, Region
from tests.pipeline.study import command, write_track, write_waves
from tests.pipeline.test_products import needs_gdal, needs_gmt, output
from tests.pipeline.test_released_outputs import STORED

QUICK = {"region": [-0.2, 0.2, -38.1, -37.9], "training": {"enabled": False}}


def depths():
    cells = Lattice.covering(Region(-2, 2, -40, -36), COARSE)
    values = -3500 + 900 * np.sin(11 * cells.lon) * np.cos(13 * cells.lat[:, None])
    coords = {"lat": cells.lat, "lon": cells.lon}
    return xr.DataArray(values, coords, name="elevation", attrs={"units": "m"})


def bouguer(folder, **options):
    return gravity_sr.Result(folder).derived("bouguer", **options).to_numpy()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "private_name"
    recipe = write_waves(folder, 0) | QUICK | {"bathymetry": folder / "floor.nc"}
    depths().to_netcdf(recipe["bathymetry"])
    ships = write_track(folder / "étape.csv", 0, -0.2, 0.4)
    gravity_sr.run(recipe | {"ships": ships, "fusion": {"sslmf": False}}, quiet=True)
    return folder


@pytest.fixture(scope="module")
def archive(project):
    done = command("export", project / "out", project / "a.nc", "--variable", "gravity,uncertainty")
    assert done.returncode == 0, done.stderr
    return project / "a.nc"


def test_joined_grids_name_their_inputs_cruises_settings_and_citations(project, archive):
    with rasterio.open(project / "out/gravity.tif") as file:
        tags = file.tags()
    for facts in (tags, *(xr.load_dataset(p).attrs for p in (archive, project / "out/gravity.nc"))):
        files = {"satellite": "satellite.nc", "bathymetry": "floor.nc", "ships": "étape.csv"}
        for role, name in files.items():
            sha256 = hashlib.sha256((project / name).read_bytes()).hexdigest()
            assert f"{role}: {name} sha256:{sha256}" in facts["inputs"].splitlines()
        assert facts["cruises"].startswith("étape: étape.csv, ")
        assert json.loads(facts["settings"])["fusion"] == {"sslmf": False}
        assert "Dual Regression Learning" in facts["references"]
    grid = xr.load_dataset(archive)
    assert grid.gravity.ancillary_variables == "uncertainty"
    np.testing.assert_array_equal(
        grid.uncertainty, gravity_sr.open_tiles(project / "out").uncertainty
    )


def test_no_file_to_share_holds_a_path_and_no_tile_names_a_cruise(project, archive):
    shared = [archive, *(project / "out").glob("*.*"), *(project / "out/tiles").iterdir()]
    assert not [p for p in shared if p.is_file() and b"private_name" in p.read_bytes()]
    assert not [p for p in (project / "out/tiles").iterdir() if b"tape.csv" in p.read_bytes()]


def test_archives_and_derived_grids_pass_a_cf_checker(project, archive, tmp_path):
    derived = gravity_sr.export(project / "out", tmp_path / "a.nc", "vgg,bouguer", height_km=1)
    checker = Path(sys.executable).with_name("compliance-checker")
    result = subprocess.run([checker, "--test=cf:1.8", archive, derived], capture_output=True)
    assert result.returncode == 0, result.stdout.decode()


@needs_gmt
@needs_gdal
@pytest.mark.parametrize("name", ["gravity", "uncertainty"])
def test_gmt_and_gdal_read_each_variable_of_an_archive(archive, tmp_path, name):
    cell = xr.load_dataset(archive)[name][30, 70]
    point, source = f"{cell.lon:f} {cell.lat:f}\n", f"{archive}?{name}".removesuffix("?gravity")
    track = output("gmt", "grdtrack", f"-G{source}", "-nn", text=point, folder=tmp_path)
    assert np.loadtxt(io.StringIO(track))[2] == pytest.approx(float(cell))
    arguments = "gdallocationinfo", "-valonly", "-geoloc", f"NETCDF:{archive}:{name}"
    assert float(output(*arguments, text=point, folder=tmp_path)) == pytest.approx(float(cell))


def test_the_bathymetry_is_found_after_a_move_and_never_mistaken(project, tmp_path):
    expected = bouguer(project / "out", bathymetry=project / "floor.nc")
    np.testing.assert_array_equal(
        bouguer(shutil.copytree(project / "out", tmp_path / "b")), expected
    )
    moved = shutil.copytree(project, tmp_path / "moved")
    np.testing.assert_array_equal(bouguer(moved / "out"), expected)
    (depths() - 100).to_netcdf(moved / "floor.nc")
    with pytest.raises(gravity_sr.GravityError, match=r"floor\.nc has changed since the run"):
        bouguer(moved / "out")
    shutil.rmtree(moved / "out/.gravity-sr")
    with pytest.raises(gravity_sr.GravityError, match=r"floor\.nc, is; .* --bathymetry"):
        bouguer(moved / "out")


def test_bathymetry_given_in_memory_is_kept_with_the_run(tmp_path):
    recipe = write_waves(tmp_path, 0) | QUICK | {"bathymetry": depths()}
    folder = gravity_sr.run(recipe, "fuse", quiet=True).output
    np.testing.assert_allclose(bouguer(folder), bouguer(folder, bathymetry=depths()), atol=0.02)


def test_one_more_file_changes_the_joined_grid_and_no_tile(project, tmp_path):
    folder = shutil.copytree(project, tmp_path / "copy")
    (folder / "depths.csv").write_text("lon,lat,depth\n0,-38,4000\n0.1,-38,4100\n")
    (folder / "ships").mkdir()
    for name in ("étape.csv", "depths.csv"):
        (folder / name).rename(folder / "ships" / name)
    before = {path: path.stat().st_mtime_ns for path in (folder / "out/tiles").iterdir()}
    grids = dict.fromkeys(("satellite", "reference"), folder / "satellite.nc")
    recipe = {
        "bathymetry": folder / "floor.nc",
        "ships": folder / "ships",
        "output": folder / "out",
    }
    gravity_sr.run(recipe | grids | QUICK | {"fusion": {"sslmf": False}}, quiet=True)
    assert "depths.csv" in xr.load_dataset(folder / "out/gravity.nc").inputs
    assert before == {path: path.stat().st_mtime_ns for path in before}


def test_a_released_folder_gives_derived_grids(tmp_path):
    path = gravity_sr.export(STORED, tmp_path / "a.nc", ["gravity", "uncertainty", "vgg"])
    grid = xr.load_dataset(path)
    assert grid.source == "gravity-sr 0.3.2"
    assert grid.vgg.std() > 1 and grid.vgg.notnull().all()
