import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import laplace

from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.geometry import COARSE, Lattice, Region, strips
from gravity_sr.geometry.fields import Fields
from gravity_sr.geometry.land import is_land, sea_share
from gravity_sr.geometry.upsampling import interpolated
from gravity_sr.sdrl import correcting, prior
from gravity_sr.sdrl.prior import Prior
from gravity_sr.simulation.ocean import simulate_ocean
from tests.sdrl.hills import PACIFIC, Hills, rms

FORMAT_1 = Path(__file__).parent / "stored" / "version_1"
MIDDLE = Lattice.covering(Region(-124.75, -123.25, -36.6, -35.4))


def fitted(satellite, model=None):
    return Prior(model, "cpu").fit(Fields(satellite, satellite))


def on_cells(hills, blur_km):
    """Return the error and the standard error at the 1′ cells away from the edges, and the km."""
    inner, satellite = np.s_[20:-20, 20:-20], hills.grid(blur_km)
    mean, error = fitted(satellite).predict(hills.lattice.lon, hills.lattice.lat[:, None])
    missed = satellite.read(hills.lattice) + mean - hills.true
    return missed[inner], error[inner], hills.km[inner]


@pytest.fixture(scope="module")
def ocean():
    return simulate_ocean(PACIFIC, seed=5)


def test_with_no_ship_and_no_training_it_beats_the_satellite_and_knows_its_error(ocean):
    satellite = open_grid(ocean.satellite)
    missed = ocean.truth.values[ocean.lattice.slices(MIDDLE)] - interpolated(satellite.read, MIDDLE)
    mean, error = fitted(satellite).grid(MIDDLE)
    assert rms(missed - mean) < 0.92 * rms(missed)
    assert 0.9 < np.mean(np.abs(missed - mean) < 2 * error) < 0.995


def test_the_standard_error_covers_random_oceans():
    covered = []
    for seed, (mgal, blur_km) in enumerate([(3, 3.5), (5, 3), (8, 2.5), (10, 2)]):
        missed, error, _ = on_cells(Hills(seed, mgal, seamount=(20 * seed, 5)), blur_km)
        covered.append(np.mean(np.abs(missed) < 2 * error))
    assert min(covered) > 0.88
    assert 0.9 < np.mean(covered) < 0.99


def test_a_seamount_has_its_own_standard_error():
    missed, error, km = on_cells(Hills(0, 2, seamount=(100, 4)), 3)
    assert np.abs(missed[km == 0]) < 4 * error[km == 0]
    assert error[km == 0] > 2 * error[km > 40].max()


@pytest.mark.parametrize("model", [None, FORMAT_1])
@pytest.mark.parametrize(
    ("mgal", "seamount", "blur_km", "noise"),
    [(5, (60, 5), 0.3, 0), (2, (100, 4), 1, 0), (10, (0, 1), 0.7, 1)],
)
def test_any_model_leaves_a_sharp_product_alone(model, mgal, seamount, blur_km, noise):
    sharp = fitted(Hills(1, mgal, seamount=seamount).grid(blur_km, noise), model)
    assert np.abs(sharp.grid(MIDDLE).mean).max() < 0.01
    assert sharp.gain(-124, -36) < 0.01


def test_a_blurred_product_keeps_its_gain_in_spite_of_noise():
    assert fitted(Hills(1).grid(3, noise=0.3)).gain(-124, -36) > 0.99


@pytest.mark.parametrize(
    ("region", "model"),
    [
        (Region(178.5, 181.5, -39, -37), None),
        (Region(175, 185, 77, 79.5), None),
        (Region(179, 181, -38.7, -37.3), FORMAT_1),
    ],
)
def test_a_value_depends_on_its_place_alone(region, model):
    satellite, lattice = Hills(2, 10, region).grid(), Lattice.covering(region).padded(-60, -60)
    whole = np.array(fitted(satellite, model).grid(lattice))
    assert whole[0].std() > 0.03
    prior._recent.clear()
    again = fitted(satellite, model)
    for tile in lattice.tiles(2)[::-1]:
        expected = whole[:, *lattice.slices(tile)]
        np.testing.assert_allclose(again.grid(tile), expected, atol=0.002)
        points = again.predict(tile.lon[::37], tile.lat[::29, None])
        np.testing.assert_allclose(points, expected[:, ::29, ::37], atol=0.002)


@pytest.mark.parametrize("south", [-80, -2.5, 57])
def test_panels_join_without_a_trace_round_the_globe(south):
    def read(lattice):
        return np.sin(np.radians(900 * lattice.lon)) + np.cos(9 * lattice.lat[:, None])

    band = Lattice.covering(Region(-180, 180, south, south + 2.5), COARSE)
    again = strips.blended(band, lambda panel: panel.raster(read(panel.source))[0][None], 1)
    np.testing.assert_allclose(again[0], read(band), atol=2e-4)


def test_no_seam_or_cell_shows_in_the_laplacian():
    """Four panels meet at the middle of this region."""
    region = Region(178.5, 181.5, -3.5, -0.5)
    lattice = Lattice.covering(region).padded(-120, -120)
    for field in fitted(Hills(3, 10, region).grid()).grid(lattice):
        curvature = laplace(field.astype(float))[1:-1, 1:-1]
        for rows in (curvature, curvature.T):
            power = np.abs(np.fft.rfft(rows * np.hanning(rows.shape[1]))).mean(axis=0)
            assert power[np.fft.rfftfreq(rows.shape[1]) > 0.125].max() < 0.01 * power.max()


def test_each_place_is_worked_out_once(monkeypatch):
    passes, hills = [], Hills(4)
    missed = correcting.Networks._missed
    monkeypatch.setattr(
        correcting.Networks, "_missed", lambda *given: passes.append(1) or missed(*given)
    )
    first = fitted(hills.grid()).grid(MIDDLE)
    done = len(passes)
    fitted(hills.grid()).predict(MIDDLE.lon, MIDDLE.lat[9])
    assert 0 < done == len(passes) <= 4
    assert rms(fitted(hills.grid(4)).grid(MIDDLE).mean - first.mean) > 0.05


def test_a_cut_gives_nearly_what_the_whole_gives(ocean):
    cut = ocean.satellite.isel(lat=slice(11, -14), lon=slice(17, -9))
    whole, part = (
        fitted(open_grid(a)).grid(MIDDLE.padded(-40, -40)) for a in (ocean.satellite, cut)
    )
    assert rms(part.mean - whole.mean) < 0.3 * rms(whole.mean)
    np.testing.assert_allclose(part.error, whole.error, rtol=0.1)


def test_the_correction_fades_at_holes_and_edges_but_not_for_one_missing_cell(ocean):
    holed = ocean.satellite.copy()
    holed[20:60, 20:70] = holed[100, 120] = np.nan
    satellite, lattice = open_grid(holed), ocean.lattice.padded(40, 40)
    mean, error = fitted(satellite).grid(lattice)
    assert np.isfinite(mean).all()
    assert (error > 0).all()
    empty = np.isnan(interpolated(satellite.read, lattice))
    speck = np.s_[420:464, 500:544]
    empty[speck] = False
    assert np.abs(mean[empty]).max() < 0.01
    whole = fitted(open_grid(ocean.satellite)).grid(lattice).mean
    assert rms((mean - whole)[speck]) < 0.3 * rms(whole[speck])
    assert np.abs(laplace(mean)).max() < 1.5 * np.abs(laplace(whole)).max()


def test_smooth_land_does_not_make_it_magnify_the_sea_and_it_fades_inland():
    region = Region(150, 154, -35, -32)
    hills, lattice = Hills(6, 2, region), Lattice.covering(region).padded(-60, -60)
    alike = hills.array(2.8, noise=0.03)
    land = is_land(alike.lon, alike.lat.values[:, None])
    filled = alike + hills.blurred(land * 1.0, 4) * (hills.blurred(alike.values, 12) - alike)
    filled.attrs = alike.attrs
    expected, mean = (fitted(open_grid(a)).grid(lattice).mean for a in (alike, filled))
    assert rms(mean) < 1.3 * rms(expected)
    assert (sea_share(lattice) == 0).any()
    assert not mean[sea_share(lattice) == 0].any()


def test_a_real_scripps_grid_gains_and_its_coast_is_calm(shared_data):
    satellite = open_grid(shared_data / "formats/bonin_sandwell.txt")
    lon, lat, faa = np.loadtxt(shared_data / "formats/dme28.xyz", usecols=(0, 1, 2), unpack=True)
    misfit = faa - satellite.sample(lon, lat)
    over = np.isfinite(misfit)
    bonin = fitted(satellite)
    assert np.std(misfit[over] - bonin.predict(lon[over], lat[over]).mean) < 0.98 * np.nanstd(
        misfit
    )
    assert bonin.gain(lon[over], lat[over]).mean() > 0.9

    tasman = fitted(open_grid(shared_data / "formats/tasman_mercator.nc"))
    assert rms(tasman.grid(Lattice.covering(Region(151, 152, -35, -34.2))).mean) < 1


def test_points_off_the_grid_or_without_a_position():
    tiny = fitted(open_grid(Hills(0).array()[:5, :6]))
    mean, error = tiny.predict([-125.45, 30, np.nan], [-37.2, -60, 0])
    assert mean[:2].tolist() == [0, 0]
    assert (error[:2] > 0).all()
    assert np.isnan([mean[2], error[2]]).all()
    assert tiny.predict([], []).mean.shape == (0,)


def test_the_key_is_that_of_the_weights_and_needs_no_torch(tmp_path):
    code = (
        "import sys; from gravity_sr.sdrl.prior import Prior; import gravity_sr.sdrl.product;"
        "print(Prior().key); assert 'torch' not in sys.modules"
    )
    packaged = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert packaged == pickle.loads(pickle.dumps(Prior())).key != Prior(FORMAT_1).key
    with pytest.raises(GravityError, match=r"model\.json"):
        _ = Prior(tmp_path).key


def test_a_model_of_format_1_gives_what_release_0_3_2_gave():
    """The stored values are that release's, on every 16th cell, out to the grid's edges."""
    region = Region(-125, -123.5, -36.5, -35.5)
    mean = fitted(Hills(7, 30, region).grid(3.5), FORMAT_1).grid(Lattice.covering(region)).mean
    released = np.load(FORMAT_1.with_name("version_1_on_hills.npy"))
    assert rms(mean[::16, ::16] - released) < 0.03 * rms(released)
