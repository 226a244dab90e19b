"""GMT's tiled sets, from a local server with tiles made by GMT's own recipe."""

import multiprocessing
import re
import shutil
import subprocess

import numpy as np
import pytest

import gravity_sr
from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid
from gravity_sr.geometry import Lattice, Region
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.stages.plan import Plan
from tests.formats.samples import field, write_grid

pytestmark = pytest.mark.skipif(
    not (shutil.which("gmt") and shutil.which("gdal_translate")), reason="needs GMT and GDAL"
)
SETS = {"earth_relief_06m_p": (0.5, 0, 10), "earth_faa_06m_p": (0.025, 300, 30)}
CORNERS = {"earth_relief_06m_p": ("S10E170", "S10W180"), "earth_faa_06m_p": ("S30E150", "S30W180")}
ACROSS = Region.from_bounds(179, -179, -6, -4)


def truth(name, lon, lat):
    return field(lon, lat) if "faa" in name else 30 * field(lon, lat) - 3000


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    for name, (scale, offset, degrees) in SETS.items():
        for corner in CORNERS[name]:
            west, south = int(corner[4:]) * (-1 if "W" in corner else 1), -int(corner[1:3])
            cells = Lattice.covering(Region(west, west + degrees, south, south + degrees), 10)
            values = truth(name, cells.lon, cells.lat[:, None])
            values[0, 0] = np.nan
            write_grid(folder / "whole.nc", cells.lon, cells.lat, values)
            for command in (
                f"gmt grdconvert whole.nc -Gcut.nc=ns+s{scale}+o{offset}",
                "gdal_translate -q -of JP2OpenJPEG -co QUALITY=100 -co REVERSIBLE=YES "
                f"-co YCBCR420=NO cut.nc {corner}.{name}.jp2",
            ):
                subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


class Server:
    def __init__(self, folder):
        self.folder, self.date, self.sent, self.cut = folder, "2026-05-01", [], None

    def __call__(self, path):
        if path == "/gmt_data_server.txt":
            rows = (
                f"/server/earth/{name[:-6]}/\t{name}/\t06m\tp\t{s}\t{o}\t 9M\t{size}\t{self.date}"
                for name, (s, o, size) in SETS.items()
            )
            return 200, "\n".join(["2", "# Dir\tName", *rows]).encode()
        found = re.fullmatch(r"/server/earth/(\w+)/(\1_06m_p)/(\w+\.\2\.jp2)", path)
        if not found or not (file := self.folder / found[3]).exists():
            return 404, b""
        self.sent.append(file.name[:7])
        return 200, file.read_bytes()[: self.cut]


@pytest.fixture
def server(made, loopback, save, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAVITY_SR_CACHE", str(tmp_path / "cache"))
    server = Server(made)
    url = f"[{loopback(lambda _: (404, b''))}, {loopback(server)}/]"
    server.catalog = save(
        f"floor: {{kind: bathymetry, url: {url}, tiles: earth_relief_06m_p, citation: A (2020).}}\n"
        f"faa: {{kind: satellite, url: {url}, tiles: earth_faa_06m_p}}\n"
        f"none: {{kind: bathymetry, url: {url}, tiles: earth_gebco_15s_p}}\n",
        "own.yaml",
    )
    return server


def plan_of(server, tmp_path):
    lon, lat = np.arange(175, 185, 0.1), np.arange(-9, -1, 0.1)
    if not (gravity := tmp_path / "gravity.nc").exists():
        write_grid(gravity, lon, lat)
    keys = {"satellite": gravity, "reference": gravity, "bathymetry": "Floor"}
    keys |= {"region": ACROSS.bounds, "catalogs": server.catalog}
    return Plan.of(load_recipe(keys), needs_region=True)


def test_a_run_fetches_only_its_tiles_once_and_reads_across_180(server, tmp_path):
    plan = plan_of(server, tmp_path)
    assert server.sent == []
    assert plan.bathymetry[0].citation == "A (2020). GMT's earth_relief_06m_p of 2026-05-01."
    plan.check_data()
    assert server.sent == ["S10E170", "S10W180"]
    cells = Lattice.covering(ACROSS, 60)
    expected = truth("relief", cells.lon, cells.lat[:, None])
    np.testing.assert_allclose(plan.fields().bathymetry.read(cells), expected, atol=0.5)
    assert plan_of(server, tmp_path).signature == plan.signature
    assert len(server.sent) == 2


def test_gravity_tiles_take_the_servers_scale_and_offset(server):
    grid = open_grid(Catalog.load([server.catalog]).open("faa"))
    lon, lat = np.array([179.97, -179.98, 175.05]), np.array([-20.0, -15.11, -16.05])
    np.testing.assert_allclose(grid.sample(lon, lat), field(lon, lat), atol=0.02)
    assert np.isnan(grid.values(slice(600, 601), slice(0, 2))).tolist() == [[True, False]]


def test_processes_that_need_one_tile_download_it_once(server):
    tiles = Catalog.load([server.catalog]).open("floor")
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        first, *others = pool.starmap(tiles.tile, [(8, 0)] * 4, chunksize=1)
    assert server.sent == ["S10W180"]
    assert all(np.array_equal(first, other) for other in others)


def test_tiles_of_two_releases_are_never_mixed(server):
    gravity_sr.fetch("floor", server.catalog, region="174/176/-6/-4")
    server.date = "2027-05-01"
    folder = gravity_sr.fetch("floor", server.catalog, region="174/176/-6/-4")
    with pytest.raises(GravityError, match=r"release of 2027-05-01.* 2026-05-01 \(delete"):
        gravity_sr.fetch("floor", server.catalog, region=ACROSS.bounds)
    assert [path.name for path in folder.glob("*.npy")] == ["S10E170.npy"]


def test_what_is_wrong_with_a_server_is_named_and_nothing_is_kept(server, tmp_path):
    server.cut = 700
    for name, region, cause in (
        ("floor", "174/176/-6/-4", "S10E170.*damaged"),
        ("floor", "4/6/4/6", "N00E000.*404"),
        ("floor", None, "give a region"),
        ("none", "4/6/4/6", "lists no tiles of earth_gebco_15s_p"),
    ):
        with pytest.raises(GravityError, match=cause):
            gravity_sr.fetch(name, server.catalog, region=region)
    assert not list(tmp_path.rglob("*.npy"))
