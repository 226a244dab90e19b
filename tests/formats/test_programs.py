"""Files as other programs and archives write them."""

import io
import json
import struct
import subprocess
import sys

import netCDF4
import numpy as np
import openpyxl
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import NoGravityError, TableLayout, open_grid, read_ships
from gravity_sr.formats.checks.inspection import inspect
from gravity_sr.formats.tracks.datum import normal_gravity
from gravity_sr.formats.tracks.values import false_zeros
from tests.formats.samples import TRACK, a77, assert_track, field, h77, m77t, rows, write_grid
from tests.formats.test_tracks import tar_of, zip_of

LON, LAT = -31 + np.arange(12) / 10, 36 + np.arange(9) / 20
NODES = field(LON, LAT[:, None]).round(3)


def assert_nodes(source, layout=None, hole=False):
    expected = NODES.copy()
    if hole:
        expected[0, 1] = np.nan
    with open_grid(source, layout) as grid:
        np.testing.assert_allclose(grid.sample(LON, LAT[:, None]), expected, atol=0.006)


def with_hole(code):
    return np.where(np.arange(NODES.size).reshape(NODES.shape) == 1, code, NODES)


@pytest.fixture
def cruise_file(save):
    return save(h77() + a77(zone=-11), "AB01.mgd77")


@pytest.mark.parametrize(("option", "suffix"), [("t", "dat"), ("m", "m77t"), ("c", "nc")])
def test_what_mgd77convert_writes(cruise_file, gmt, option, suffix):
    gmt(f"mgd77convert AB01.mgd77 -Fa -T{option}")
    (cruise,) = read_ships(cruise_file.with_suffix(f".{suffix}"))
    assert_track(cruise)
    assert cruise.name == "AB01"
    np.testing.assert_allclose(cruise.readings["correction"], -2.9, atol=0.1)


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-h",
        "-Fmgd77",
        "-Fmgd77 -h",
        "-Fdat",
        "-Fdat -h",
        "-Flat,lon,depth,faa,rtime -h --IO_COL_SEPARATOR=,",
        "-Fdist,azim,vel,date,hhmm,lat,lon,gobs,faa -h",
        "-Fytime,faa,lat,lon,id -h --FORMAT_FLOAT_OUT=%.14g",
        "-Fatime,lat,lon,faa --FORMAT_GEO_OUT=ddd:mm:ss.xxxF",
    ],
)
def test_what_mgd77list_writes(cruise_file, gmt, tmp_path, options):
    gmt(f"mgd77list AB01.mgd77 {options} ->listing.txt")
    assert_track(read_ships(tmp_path / "listing.txt")[0])


def test_mgd77_plus_errata(cruise_file, gmt, tmp_path):
    gmt("mgd77convert AB01.mgd77 -Fa -Tc")
    with netCDF4.Dataset(tmp_path / "AB01.nc", "a") as file:
        bits = [1 << 18, 1 << 3, 1 << 4, 1 << 7, 1] + [0] * 35
        file.createVariable("MGD77_flags", "i4", "time")[:] = bits
        file.renameVariable("gobs", "absent")
        observed = normal_gravity(4, TRACK["lon"], TRACK["lat"]) + TRACK["faa"] + 5
        file.createVariable("gobs", "f8", "time")[:] = observed.to_numpy()
        file["faa"].adjust = np.int32(4)
    readings = read_ships(tmp_path / "AB01.nc")[0].readings
    assert np.flatnonzero(readings["suspect"]).tolist() == [0, 1, 2]
    assert np.flatnonzero(readings["time"].isna()).tolist() == [4]
    np.testing.assert_allclose(readings["faa"], TRACK["faa"] + 5, atol=1e-3)
    np.testing.assert_allclose(readings["correction"], -14)  # It is still on the Potsdam datum.


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be", "utf-32", "latin-1"])
def test_encodings(save, encoding):
    text = "Lon (°E)\tLat (°N)\tfaa (µm/s²)\n" + rows("{x}\t{y}\t{g}e1")
    assert_track(read_ships(save(text.replace("\n", "\r\n").encode(encoding)))[0], times=False)


@pytest.mark.parametrize(
    "names", ["/ XYZ EXPORT\n/  X  Y  Lat  Long  FAA\n/=== ==\n", "/X Y lat lon faa\n"]
)
def test_geosoft_xyz(save, names):
    body = rows("500100.5 4200100.5 {y} {x} {g}").splitlines(keepends=True)
    text = f"{names}//Flight 2\n//Date 2001/12/13\nLine 10.1\n* * * * *\n{''.join(body[:9])}"
    assert_track(read_ships(save(f"{text}TIE  20\n1 2 -38 -109 *\n{''.join(body[9:])}"))[0], False)


def test_pangaea_prefixes_and_events(save):
    names = "/* DATA DESCRIPTION:\n*/\nEvent\tDate/Time\tLatitude\tLongitude\tFAA [mGal] (by KSS)\n"
    first = rows("PS1\t{t:%Y-%m-%dT%H:%M}\t{y}\t{x}\t@{g}")
    for prefix in ("?", "/", "*", "<"):
        first = first.replace("@", prefix, 1)
    one, two = read_ships(save(names + first.replace("@", "") + rows("PS2\t{t}\t{y}\t{x}\t{g}")))
    assert_track(one)
    assert (one.name, two.name) == ("PS1", "PS2")
    assert one.readings["suspect"].tolist() == [True] * 4 + [False] * 36


@pytest.mark.parametrize(
    ("remark", "cell"),
    [
        ("#field_missing: -50", "-50.00"),
        ("# field_missing: ,,gap", "gap"),
        ("# Missing value: -50.5", "-50.5"),
    ],
)
def test_a_declared_code_for_missing(save, remark, cell):
    text = f"{remark}\nlon,lat,faa\n{rows('{x},{y},{g}')}-110,-38.3,{cell}\n"
    assert_track(read_ships(save(text))[0], times=False)


def test_aseg_gdf2_fields_may_touch(save):
    fields = ["X:2I2", "LONGITUDE:F10.5", "LATITUDE:F9.5", "FA:F7.1:NULL=-555.0,UNITS=um/s2"]
    save("".join(f"DEFN {n} ST=RECD,RT=;{f}\n" for n, f in enumerate(fields)), "a.dfn")
    body = "".join(f"1112{r.lon:10.5f}{r.lat:9.5f}{r.faa * 10:7.1f}\n" for r in TRACK.itertuples())
    path = save(f"COMM a remark\n{body}1112-110.00000-38.30000 -555.0\n", "a.dat")
    assert_track(read_ships(path)[0], times=False)


@pytest.mark.parametrize("order", "<>")
def test_old_gmt_binary(save, order):
    content = struct.pack(f"{order}2i10s", 2001, 41, b"LDEO") + struct.pack(
        f"{order}3i3h", 0, 1, 1, -32000, 0, 0
    )
    for t, x, y, g in TRACK.itertuples(index=False):
        place = int(t.timestamp()) - 978307200, round(y * 1e6), round(x % 360 * 1e6)
        content += struct.pack(f"{order}3i3h", *place, round(g * 10), 0, 0)
    assert_track(read_ships(save(content, "a.gmt"))[0])


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        for row in table:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_workbooks(save):
    whole = [["Leg 1, 2001"], [], [None, *TRACK], *([None, *row] for row in TRACK.to_numpy())]
    apart = [["Date", "Time", "Lon", "Lat", "FAA\n(mGal)"]]
    apart += [[t.date(), t.time(), *rest] for t, *rest in TRACK.to_numpy()]
    content = workbook(notes=[["Processed in 2002"]], a=whole, b=apart)
    for path in (save(content, "legs.dat"), save(zip_of({"legs.xlsx": content}), "a.zip")):
        cruises = read_ships(path)
        assert [cruise.name for cruise in cruises] == ["legs_a", "legs_b"]
        for cruise in cruises:
            assert_track(cruise)
    whole[9][4] = "broken"
    with pytest.raises(GravityError, match=r"legs\.xlsx/a, row 10: gravity 'broken'"):
        read_ships(save(workbook(a=whole, b=apart), "legs.xlsx"))
    with pytest.raises(GravityError, match="damaged"):
        read_ships(save(content[:-200], "legs.xlsx"))


@pytest.mark.parametrize("per_line", [5, 6, 12])
def test_gravsoft(save, per_line):
    text = "36.0 36.4 329.0 330.1 0.05 0.1\n"
    for row in with_hole(9999.99)[::-1]:
        text += (
            "".join(f"\n{v}" if i % per_line == 0 else f" {v}" for i, v in enumerate(row)) + "\n"
        )
    assert_nodes(save(text), hole=True)
    with pytest.raises(GravityError, match=r"GRAVSOFT.*cut off"):
        open_grid(save(text[:-90]))


@pytest.mark.parametrize("kind", ["bf", "bd", "bs+s0.01+n-32768", "bf -T"])
def test_gmt_native_grids(gmt, tmp_path, kind):
    write_grid(tmp_path / "a.nc", LON, LAT, with_hole(np.nan))
    if "-T" in kind:
        gmt("grdedit a.nc -T")
    gmt(f"grdconvert a.nc -Ga.grd={kind.split()[0]}")
    assert_nodes(tmp_path / "a.grd", hole=True)


@pytest.mark.parametrize("by_rows", [True, False])
def test_geosoft_grids(save, by_rows):
    stored = np.rint(with_hole(np.nan) * 100 - 500)
    stored = np.nan_to_num(stored if by_rows else stored.T, nan=-32767).astype("<i2")
    order, steps = (1, (0.1, 0.05)) if by_rows else (-1, (0.05, 0.1))
    header = struct.pack("<5i7d", 2, 1, *stored.shape[::-1], order, *steps, -31, 36, 0, 5, 100)
    assert_nodes(save(header.ljust(512, b"\0") + stored.tobytes(), "a.grd"), hole=True)


def test_gxf(save):
    keys = {"POINTS": 12, "ROWS": 9, "PTSEPARATION": 0.1, "RWSEPARATION": 0.05, "DUMMY": -555.0}
    keys |= {"XORIGIN": -31, "YORIGIN": 36}
    text = "A comment\n" + "".join(f"#{key}\n{value}\n" for key, value in keys.items())
    grid = "#GRID\n" + "".join(" ".join(map(str, row)) + "\n" for row in with_hole(-555.0))
    assert_nodes(save(text + grid, "a.gxf"), hole=True)
    with pytest.raises(GravityError, match="GXF with #TRANSFORM"):
        open_grid(save(f"{text}#TRANSFORM\n0.1,5\n{grid}", "a.gxf"))


def test_a_band_and_a_prj_file(save, tmp_path):
    import rasterio
    import rioxarray

    place = {"crs": "EPSG:32626", "transform": rasterio.Affine(1e3, 0, 4e5, 0, -1e3, 41e5)}
    for name, driver, bands in (("a.tif", "GTiff", 2), ("a.asc", "AAIGrid", 1)):
        with rasterio.open(
            tmp_path / name, "w", driver, 12, 9, bands, dtype="float32", **place
        ) as file:
            file.write(NODES, bands)
    with pytest.raises(GravityError, match="several bands"):
        open_grid(tmp_path / "a.tif")
    zipped = save(zip_of({n: (tmp_path / n).read_bytes() for n in ("a.asc", "a.prj")}), "a.zip")
    with rioxarray.open_rasterio(tmp_path / "a.asc") as array:
        for source, layout in (
            (tmp_path / "a.tif", TableLayout(gravity=2)),
            (zipped, None),
            (array, None),
        ):
            readings = read_ships(source, layout)[0].readings
            np.testing.assert_allclose(readings["faa"], NODES[::-1].ravel(), atol=1e-4)
            assert readings["lon"].mean() == pytest.approx(-28.06, abs=0.01)


def test_a_zipped_grid_is_found_among_other_files(save):
    nodes = "".join(
        f"{x} {y} 7 {NODES[j, i]}\n" for j, y in enumerate(LAT) for i, x in enumerate(LON)
    )
    path = save(zip_of({"about.txt": "Free-air anomaly\n", "a.xyz": nodes}), "a.zip")
    assert_nodes(path, TableLayout(gravity=4))


ANCILLARY = {
    "line1.sgy": "C 1 CLIENT".ljust(3200).encode("cp037") + bytes(range(256)) * 9,
    "line2": bytes(400) + bytes(range(256)),
    "scan": b"\x89PNG\r\n\x1a\n" + bytes(99),
    "watch.txt": b"Watch log\n12:00 meter clamped at -62.5 -58.3, seas 4 m\n13:00 unclamped\n",
    "events.csv": b"shot,time,remark\n1,12:00,start\n2,12:01,guns, all four\n",
    "gps.log": rows("{x} {y} 8 1.2 33.0").encode(),
    "ties.csv": b"date,station,gravity\n1,2,980000.1\n2,3,980000.2\n",
    "fixes.txt": b"lat lon heading\n1.5 2.5 3\n1.6 2.6 3 4\n",
    "empty": b"",
}


def test_ancillary_files_are_left_out_and_damage_is_not(save):
    *others, ship = read_ships(save(zip_of(ANCILLARY | {"z.m77t": m77t()}), "order.zip"))
    assert_track(ship)
    assert [len(cruise.readings) for cruise in others if cruise.notes] == [0] * len(ANCILLARY)
    for name, content in ANCILLARY.items():
        with pytest.raises(NoGravityError):
            read_ships(save(content, name))
    damaged = {
        "a.m77t": "\0" * 900,
        "a.dat": a77()[:700] + "\0" * 900,
        "a.txt": rows("{x} {y} {g}").replace("15.4", "1x.4"),
        "b.m77t": "<html>404</html>",
        "a.log": "lon lat faa\n1 2\n1 2 3\n",
    }
    for name, text in damaged.items():
        with pytest.raises(GravityError, match=name):
            read_ships(save(tar_of({name: text, "z.m77t": m77t()}), "order.tgz"))


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_a_scan_is_no_gravity(tmp_path):
    import rasterio

    for kind, bands in (("uint8", 3), ("uint16", 1)):
        with rasterio.open(tmp_path / "a.tif", "w", "GTiff", 4, 4, bands, dtype=kind) as file:
            file.write(np.ones((bands, 4, 4), kind))
        with pytest.raises(NoGravityError, match="a picture"):
            read_ships(tmp_path / "a.tif")


def test_a_netcdf_file_in_use_is_not_called_damaged(tmp_path):
    path = write_grid(tmp_path / "a.nc", LON, LAT)
    hold = "import netCDF4, sys; f = netCDF4.Dataset(sys.argv[1], 'a'); print(flush=True); input()"
    command = [sys.executable, "-c", hold, path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"HDF5_USE_FILE_LOCKING": "TRUE"}, **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(GravityError, match="in use"):
            open_grid(path)
        writer.communicate(b"\n")
    assert_nodes(path)


def test_false_zeros_are_told_from_a_field_at_zero(save):
    field = 30 * np.sin(np.arange(3000) / 200)
    for real in (field.round(), np.repeat(field.round(1), 20), (field / 20).round()):
        assert not false_zeros(real).any()
    for gap in (slice(300, 304), slice(620, 680), slice(2900, None), slice(None, None, 2)):
        spoiled = field.round(2) + 0.001
        spoiled[gap] = 0
        np.testing.assert_array_equal(false_zeros(spoiled), spoiled == 0)
    stuck = TRACK.assign(faa=TRACK["faa"].where(TRACK.index < 28, 0))
    assert read_ships(save(stuck.to_csv()))[0].readings["suspect"].sum() == 12


def test_the_made_up_cases_give_their_figures(shared_data):
    for name, known in json.loads((shared_data / "cases/expected.json").read_text()).items():
        layout = TableLayout(gravity=3) if "extra_column" in name else None
        facts = inspect(shared_data / "cases" / name, known["as"], layout)
        assert facts["count"] == known["count"], name
        assert facts["mean"] == pytest.approx(known["mean"], abs=0.01), name
        assert facts["bounds"] == pytest.approx(known.get("bounds", facts["bounds"]), abs=2e-3)
        for key in {"start", "end"} & set(known):
            assert facts["cruises"][0][key] == known[key], name
