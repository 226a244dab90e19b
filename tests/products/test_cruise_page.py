"""cruises.html in a browser, and the tables that come with it."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import yaml

import gravity_sr
from gravity_sr.formats import is_own_product, read_ships
from gravity_sr.formats.layout import TableLayout
from gravity_sr.geometry import wrap_longitude
from gravity_sr.products.readings import as_word, read_readings
from tests.pipeline.study import waves, write_waves
from tests.products.example import HOSTILE_NAME

REGION = [179.7, 180.3, -38.3, -37.7]
LONG, SPIKE = 40_000, 12_345
needs_gmt = pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")


def line(name, start, end, count, error=0.0):
    """A straight track across 180°, given in degrees east of there and north of 38°S."""
    east, north = np.linspace(start, end, count).T
    noise = np.random.default_rng(count).normal(0, 0.5, count)
    columns = {"lon": wrap_longitude(180 + east), "lat": north - 38, "survey_id": name}
    return pd.DataFrame(columns).assign(faa=waves(east, north - 38) + noise + error)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """A long cruise with a spike and a wave, three sound ones across it, and one far away."""
    folder = tmp_path_factory.mktemp("cruises")
    bad = line(HOSTILE_NAME, (-1, -0.1), (1, 0.1), LONG, 7 + 6 * np.sin(np.linspace(0, 60, LONG)))
    bad.loc[SPIKE, "faa"] += 80
    bad["time"] = pd.date_range("2001-02-03", periods=LONG, freq="1s")
    bad["depth"] = 4000.0 + np.arange(LONG) // 100
    sound = [line(f"N{k}", (0.2 * k - 0.2, -0.5), (0.2 * k - 0.2, 0.5), 300 + k) for k in range(3)]
    ships = [bad, *sound, line("far", (1.2, 1), (1.5, 1.2), 100)]
    for number, ship in enumerate(ships):
        ship.to_csv(folder / f"{number}.csv", index=False)
    quick = {"training": {"enabled": False}, "fusion": {"inpainting": False, "sslmf": False}}
    keys = {"region": REGION, "ships": [folder / "*.csv"], "workers": 1, "tile_degrees": 1}
    return write_waves(folder, 180) | keys | quick


@pytest.fixture(scope="module")
def cleaned(recipe):
    return gravity_sr.run(recipe, "clean", quiet=True)


def drag(page, start, end):
    """Zoom the profile between two km with the mouse, and wait for the rule to follow."""
    before = page.locator("#rule").text_content()
    page.mouse.move(*pixel(page, start))
    page.mouse.down()
    page.mouse.move(*pixel(page, end), steps=3)
    page.mouse.up()
    page.locator("#rule", has_not_text=before).wait_for()


def pixel(page, km, mgal=None):
    """Return where a value of the lower panel is on the screen, by default at its middle."""
    box = page.locator("#profile .nsewdrag[data-subplot=xy2]").bounding_box()
    (x0, x1), (y0, y1) = page.evaluate("['xaxis', 'yaxis2'].map(a => profile.layout[a].range)")
    down = 0.5 if mgal is None else (y1 - mgal) / (y1 - y0)
    return box["x"] + box["width"] * (km - x0) / (x1 - x0), box["y"] + box["height"] * down


def test_a_user_finds_the_bad_cruise_zooms_and_gets_a_rule_that_works(
    recipe, cleaned, browse, tmp_path
):
    page = browse(cleaned.output / "cruises.html")
    names = page.locator("#ranking tbody .name").all_text_contents()
    assert (names[0], sorted(names[1:])) == (HOSTILE_NAME, ["N0", "N1", "N2"])
    assert page.locator("#name").text_content() == HOSTILE_NAME
    assert HOSTILE_NAME[:24] + "…" in page.locator("#map .annotation").all_text_contents()
    assert page.locator("#x, svg a").count() == 0

    readings = cleaned.readings.groupby("cruise").get_group(as_word(HOSTILE_NAME))
    spike = readings.iloc[SPIKE]
    drawn = page.evaluate("profile.data.find(t => t.name == 'ship' && t.yaxis == 'y2').y")
    assert len(drawn) < LONG / 10
    assert max(drawn) == pytest.approx(spike.raw - spike.levelled + spike.residual, abs=0.03)
    page.mouse.move(*pixel(page, spike.along_km, max(drawn)))
    pointed = f"km {spike.along_km:.3f} · {spike.time.isoformat()} UTC"
    assert pointed in page.locator("#profile .hovertext").text_content()

    drag(page, spike.along_km - 10, spike.along_km + 10)
    low, high = page.evaluate("profile.layout.xaxis.range")
    assert (low, high) == pytest.approx((spike.along_km - 10, spike.along_km + 10), abs=0.5)
    by_km, by_time = page.locator("#rule").text_content().split("# or ")
    for rule in (yaml.safe_load(by_km)["cruises"], yaml.safe_load(by_time)):
        again = gravity_sr.run(recipe | {"cruises": rule, "output": tmp_path}, "clean", quiet=True)
        excluded = again.readings.index[again.readings.flag == "excluded"]
        assert list(excluded) == list(readings.index[readings.along_km.between(low, high)])

    page.get_by_role("button", name="Whole cruise").click()
    page.locator("#rule", has_text="exclude: true").wait_for()
    page.locator("#ranking tbody tr", has_text="N1").click()
    page.locator("#rule", has_text='"N1"').wait_for()


def test_with_no_region_every_cruise_and_grid_is_ranked(recipe, tmp_path, browse):
    east, north = np.random.default_rng(0).uniform(-0.9, 0.9, (2, 400))
    nodes = pd.DataFrame({"lon": 180 + east, "lat": north - 38, "faa": waves(east, north - 38)})
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    changes = {"region": None, "ships": [*recipe["ships"], tmp_path / "nodes.csv"]}
    changes |= {"output": tmp_path / "out", "cruises": {"n0": {"exclude": True}}}
    page = browse(gravity_sr.run(recipe | changes, "clean", quiet=True).output / "cruises.html")
    names = page.locator("#ranking tbody .name").all_text_contents()
    assert (len(names), names[-1]) == (6, "N0")
    page.locator("#ranking tbody tr", has_text="nodes").click()
    page.locator("#selection", has_text="A grid has no km").wait_for()


def test_a_region_that_no_cruise_enters_still_gets_its_page(recipe, tmp_path):
    changes = {"region": [178.2, 178.4, -39.5, -39.3], "output": tmp_path}
    page = gravity_sr.run(recipe | changes, "clean", quiet=True).output / "cruises.html"
    assert "No cruise has a reading in the region. 5 cruises lie" in page.read_text("utf-8")


def gmt(folder, *words):
    done = subprocess.run(["gmt", *words], cwd=folder, capture_output=True, text=True, check=True)
    assert not done.stderr
    return np.loadtxt(done.stdout.splitlines(), ndmin=2)


@needs_gmt
def test_gmt_reads_the_crossovers_and_the_new_columns(cleaned, tmp_path):
    lon, _, raw, levelled, *_ = gmt(
        tmp_path, "convert", cleaned.output / "crossovers.txt", "-o0:7"
    ).T
    assert np.sort(lon % 360) == pytest.approx([179.8, 180, 180.2], abs=1e-4)
    assert raw - levelled == pytest.approx([7] * 3, abs=3)
    columns = "-i8:11", "-fi0T", "-fo0t", "--TIME_SYSTEM=unix"
    time, depth, readmitted, grid = gmt(
        tmp_path, "convert", cleaned.output / "readings.txt", *columns
    ).T
    assert time[:2] == pytest.approx(
        pd.Timestamp("2001-02-03").timestamp() + np.arange(2), abs=0.01
    )
    assert (depth[100], readmitted[0]) == (4001, 0)
    assert np.isnan([*grid, time[-1], depth[-1]]).all()


def test_the_products_are_never_ships_unless_named(cleaned):
    assert all(map(is_own_product, cleaned.output.glob("[cr]*.*")))
    cruises = read_ships(cleaned.output / "readings.txt", TableLayout(gravity="levelled"))
    faa = pd.concat(cruise.readings for cruise in cruises).faa
    np.testing.assert_allclose(faa, cleaned.readings.levelled)


def test_the_grid_s_values_come_with_the_grid_and_stay_with_it(recipe, cleaned, tmp_path):
    recipe = recipe | {"output": shutil.copytree(cleaned.output, tmp_path / "out")}
    result = gravity_sr.run(recipe, quiet=True)
    table = result.readings
    inside = table[(table.lon % 360).between(*REGION[:2]) & table.lat.between(*REGION[2:])]
    assert table.grid.count() == inside.grid.count() == len(inside)
    places = inside.assign(lon=inside.lon % 360)[["lon", "lat"]].to_xarray()
    expected = result.grid.gravity.load().interp(places, method="cubic").to_numpy()
    within = (np.abs(places.lon - 180) < 0.29) & (np.abs(places.lat + 38) < 0.29)
    np.testing.assert_allclose(inside.grid[within.values], expected[within], atol=0.02)
    report = (result.output / "report.html").read_text("utf-8").split("<script")[0]
    assert not re.search("SSLMF|npainting|too few ships", report)

    assert gravity_sr.run(recipe, "clean", quiet=True).output == result.output
    assert not result.out_of_date
    pd.testing.assert_frame_equal(result.readings, table)
    edited = gravity_sr.run(recipe | {"cruises": {"n0": {"exclude": True}}}, "clean", quiet=True)
    assert {path.name for path in edited.output.iterdir()} == {
        *("readings.txt", "crossovers.txt", "cruises.html")
    }
    assert edited.readings.grid.isna().all()
    pd.testing.assert_frame_equal(read_readings(result.output / "readings.txt"), table)


@pytest.mark.parametrize("name", ["crossovers.txt", "cruises.html"])
def test_a_user_s_file_of_the_same_name_is_kept(recipe, name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(gravity_sr.GravityError, match="was not written by gravity-sr"):
        gravity_sr.run(recipe | {"output": tmp_path}, "clean", quiet=True)
    assert (tmp_path / name).read_text() == "mine"
