import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gravity_sr.formats import open_grid, read_ships
from gravity_sr.formats.reference import open_reference
from gravity_sr.geometry import Region
from gravity_sr.geometry.land import is_land
from gravity_sr.physics.periodic import PeriodicPlane, free_air_mgal
from gravity_sr.simulation.ocean import (
    ShipErrors,
    sail,
    simulate_ocean,
    survey_grid,
    survey_lines,
    transit,
    write_demo,
)
from gravity_sr.simulation.ocean.seafloor import DEPTH_KM, PLATE_KM

REGION = Region.from_bounds(179, -179, -41, -39)
SURVEY = Region.from_bounds(179.3, -179.3, -40.7, -39.3)


@pytest.fixture(scope="module")
def ocean():
    return simulate_ocean(REGION, seed=1)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo"), size=2)


def satellite_error(ocean):
    grid = ocean.satellite
    return grid.values - ocean.truth_at(grid.lon.values, grid.lat.values[:, None])


def test_a_small_steep_hill_attracts_like_its_summed_mass():
    plane = PeriodicPlane((512, 512), 0.25, 0.25)
    north, east = plane.position
    relief = 0.8 * np.exp(-(north**2 + east**2) / 1.5**2)
    top, base = (np.sqrt(north**2 + east**2 + z**2) for z in (DEPTH_KM - relief, DEPTH_KM))
    columns = 6.6743e-11 * 1720 * np.sum(1 / top - 1 / base) * 0.25**2 * 1e8
    assert free_air_mgal(plane, relief, DEPTH_KM, PLATE_KM)[256, 256] == pytest.approx(
        columns, rel=0.02
    )


def test_a_broad_swell_is_compensated():
    plane = PeriodicPlane((4, 400), 10, 10)
    relief = 0.1 * np.cos(2 * np.pi * plane.position[1] / 4000) * np.ones((4, 1))
    bouguer_slab = 41.9 * 1.72 * 0.1
    assert 0 < free_air_mgal(plane, relief, DEPTH_KM, PLATE_KM)[0, 200] < 0.02 * bouguer_slab


def test_the_satellite_misses_a_few_mgal_and_the_reference_is_smoother(ocean):
    assert (ocean.truth.shape, ocean.satellite.shape) == ((480, 480), (120, 120))
    assert 2 < satellite_error(ocean).std() < 6
    assert ocean.reference.diff("lon").std() < 0.85 * ocean.satellite.diff("lon").std()


def test_a_right_satellite_equals_the_truth_at_its_own_centres():
    error = satellite_error(simulate_ocean(REGION, satellite_right=True))
    assert np.abs(error[2:-2, 2:-2]).max() < 0.005


def test_truth_at_takes_either_longitude_and_ends_at_the_edge(ocean):
    cell = ocean.truth[100, 400]
    lon, lat = float(cell.lon), float(cell.lat)
    np.testing.assert_allclose(ocean.truth_at([lon, lon - 360], lat), float(cell), atol=1e-4)
    assert np.isnan(ocean.truth_at(170, lat))


def test_each_ship_error_has_the_size_asked_for(ocean):
    def error(**sizes):
        cruise = sail(ocean, survey_lines(SURVEY, 3), ShipErrors(**{"noise": 0} | sizes))
        return cruise.assign(error=cruise.faa - ocean.truth_at(cruise.lon, cruise.lat))

    assert error(noise=2).error.std() == pytest.approx(2, rel=0.02)
    ramp = error(offset=7, drift=4).error
    assert (ramp.iloc[0], ramp.iloc[-1]) == pytest.approx((5, 9), abs=0.01)
    spiky = error(spikes=0.02)
    assert spiky.spike.mean() == pytest.approx(0.02, abs=0.005)
    assert ((spiky.error.abs() > 59) == spiky.spike).all()
    lines = error(line=10).groupby("line").error
    assert lines.std().max() < 1e-6
    assert lines.mean().std() == pytest.approx(10, rel=0.25)


def test_transits_stay_inside_and_sail_evenly(ocean):
    for seed in range(5):
        cruise = sail(ocean, transit(REGION, seed), step_km=1)
        assert cruise.faa.notna().all()
        assert cruise.lon.abs().between(179, 180).all()
        assert cruise.along_km.diff().median() == pytest.approx(1, rel=0.02)
        assert cruise.time.is_monotonic_increasing


def test_a_survey_grid_is_the_truth_plus_its_errors(ocean):
    grid = survey_grid(ocean, SURVEY, noise=0.5, offset=3)
    error = grid.values - ocean.truth_at(grid.lon.values, grid.lat.values[:, None])
    assert (error.mean(), error.std()) == pytest.approx((3, 0.5), abs=0.05)


def test_the_demo_repeats_from_its_seed_byte_for_byte(demo, tmp_path):
    def content(folder):
        return {path.name: path.read_bytes() for path in folder.rglob("*.*")}

    write_demo(tmp_path / "same", size=2)
    write_demo(tmp_path / "other", seed=1, size=2)
    assert content(tmp_path / "same") == content(demo.truth.parent)
    assert content(tmp_path / "other")["truth.nc"] != demo.truth.read_bytes()


def test_every_demo_file_says_that_it_is_simulated(demo):
    paths = [path for path in demo.truth.parent.rglob("*.*") if path.suffix != ".m77t"]
    assert {path.suffix for path in paths} == {".nc", ".h77t", ".mgd77", ".xyz", ".csv"}
    assert all(b"simulated" in path.read_bytes().lower() for path in paths)


def test_the_largest_demo_has_no_land(demo):
    around = np.linspace(-6, 6, 721)
    lon, lat = (
        (demo.region.west + demo.region.east) / 2,
        (demo.region.south + demo.region.north) / 2,
    )
    assert not is_land(lon + around, lat + around[:, None]).any()


@pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")
def test_gmt_reads_the_demo_files_as_meant(demo):
    def gmt(*arguments):
        output = subprocess.run(
            ["gmt", *arguments], cwd=demo.ships, capture_output=True, text=True, check=True
        )
        return pd.DataFrame(line.split() for line in output.stdout.splitlines())

    bounds = gmt("grdinfo", "-Cn", demo.satellite).astype(float).iloc[0, :4]
    assert bounds.tolist() == pytest.approx([-125, -123, -37, -35])
    lon, lat, faa = gmt("mgd77list", "SIM01.mgd77", "-Flon,lat,faa").to_numpy(float).T
    with xr.open_dataarray(demo.truth) as truth:
        error = faa - truth.interp(lon=xr.DataArray(lon), lat=xr.DataArray(lat)).values
    assert np.median(np.abs(np.diff(error))) < 2
    assert abs(np.median(error)) < 25


def test_every_demo_file_reads_back_as_the_truth_plus_ship_errors(demo):
    truth = open_grid(demo.truth)
    paths = [path for path in demo.ships.iterdir() if path.suffix != ".h77t"]
    assert len(paths) == 5
    for path in paths:
        (cruise,) = read_ships(path)
        table = cruise.readings
        error = table.faa - truth.sample(table.lon, table.lat)
        assert (cruise.name, cruise.gridded) == (path.stem, path.suffix == ".nc")
        assert 0.3 < (error - error.median()).abs().median() < 4
        assert table.time.notna().all() == (path.suffix not in (".nc", ".xyz"))
        assert (table.correction == 0).all()


def test_the_demo_reference_opens_as_a_grid(demo):
    with xr.open_dataarray(demo.reference) as grid:
        cell = grid[40, 70].load()
    value = open_reference(demo.reference).sample([float(cell.lon)], [float(cell.lat)])
    assert value == pytest.approx([float(cell)], abs=1e-3)


def test_the_demo_floor_explains_what_the_satellite_misses_only_where_it_was_sounded(demo):
    with (
        xr.open_dataarray(demo.bathymetry) as depth,
        xr.open_dataarray(demo.tid) as tid,
        xr.open_dataarray(demo.truth) as truth,
    ):
        plane = PeriodicPlane(depth.shape, 0.463, 0.463 * np.cos(np.radians(36)))
        pull = free_air_mgal(plane, depth.values / 1000 + DEPTH_KM, DEPTH_KM, PLATE_KM)
        short = 1 - 0.5 ** ((plane.radial * 10) ** 4)
        inner = np.s_[40:-40, 40:-40]
        wanted, left = (
            plane.filtered(v, short)[inner] for v in (truth.values, truth.values - pull)
        )
        sounded = tid.values[inner] == 11
    assert 0.1 < sounded.mean() < 0.7
    assert left[sounded].std() < 0.3 * wanted[sounded].std()
    assert left[~sounded].std() > 0.6 * wanted[~sounded].std()
