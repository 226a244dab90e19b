import gzip
import io
import tarfile
import zipfile

import numpy as np
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import (
    NoGravityError,
    archives,
    find_duplicates,
    find_ship_files,
    read_ships,
    same_cruise,
    sidecars,
)
from gravity_sr.formats.tracks.datum import Datum
from tests.formats.samples import M77T_NAMES, TRACK, a77, assert_track, h77, h77t, m77t


def tar_of(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def zip_of(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize("zone", [0, -11])
@pytest.mark.parametrize(
    "write",
    [
        a77,
        lambda zone: a77(zone=zone, old=True),
        lambda zone: (h77() + a77(zone=zone)).replace("\n", "\r\n"),
        m77t,
        lambda zone: M77T_NAMES + m77t(zone=zone),
        lambda zone: h77t() + m77t(zone=zone),
        lambda zone: (M77T_NAMES + m77t(zone=zone)).replace("\t", ";").replace(".", ","),
    ],
)
def test_mgd77_in_every_layout_gives_utc(save, write, zone):
    (cruise,) = read_ships(save(write(zone=zone), "unknown.dat"))
    assert cruise.name == "AB01"
    assert_track(cruise)


@pytest.mark.parametrize("nines", ["99999", "+9999", "-9999", "     "])
def test_mgd77_nines_are_missing(save, nines):
    first = a77()[:121]
    assert_track(read_ships(save(first[:103] + nines + first[108:] + a77()))[0])


def test_quality_codes_mark_readings(save):
    fixed = a77().replace("9\n", "6\n", 3)
    tabbed = m77t().replace("\n", "\t4\n", 2).replace("\t\t\t\t4100", "\t\t5\t\t4100", 3)
    for text in (fixed, tabbed):
        assert read_ships(save(text))[0].readings["suspect"].tolist() == [True] * 3 + [False] * 37


def test_datum_corrections_match_the_published_formulas():
    lat = np.array([0.0, 30, 45, 60, 75])
    np.testing.assert_allclose(
        Datum(2, 2).correction(lat, lat), [2.3, -1.1, -4.5, -7.9, -10.4], atol=0.06
    )
    np.testing.assert_allclose(Datum(3, 3).correction(lat, lat), [-0.8] * 4 + [-0.9], atol=0.06)
    assert not Datum(4, 3).correction(lat, lat).any()
    assert not Datum(0, 2).correction(lat, lat).any()


@pytest.mark.parametrize(("data", "header", "end"), [(a77, h77, ".H77"), (m77t, h77t, ".h77t.gz")])
def test_a_header_beside_the_data_gives_the_correction(save, data, header, end):
    path = save(gzip.compress(data().encode()), "ab01.dat.gz")
    assert not read_ships(path)[0].readings["correction"].any()
    beside = save(gzip.compress(header().encode()) if "gz" in end else header(), "ab01" + end)
    assert sidecars(path) == [beside]
    (cruise,) = read_ships(path)
    assert_track(cruise)
    np.testing.assert_allclose(cruise.readings["correction"], -2.9, atol=0.1)


def test_each_cruise_in_a_file_has_its_own_header(save):
    save(h77t("A", 2, 2) + h77t("B", 3, 3), "order.h77t")
    tabbed = save(m77t("A") + m77t("B") + "C\t0\t20011213\t0100\t1\t2\n", "order.m77t")
    fixed = save(h77("A", 2, 2) + a77("A") + h77("B", 3, 3) + a77("B"), "two.mgd77")
    for path in (tabbed, fixed):
        shifts = {c.name: round(c.readings["correction"].mean(), 1) for c in read_ships(path)[:2]}
        assert shifts == {"A": -2.9, "B": -0.8}
    empty = read_ships(tabbed)[2]
    assert empty.readings.empty
    assert "no gravity" in empty.notes[0]


def test_mgd77_plus_written_by_gmt(save, gmt, tmp_path):
    save(h77() + a77(), "AB01.mgd77")
    gmt("mgd77convert AB01.mgd77 -Fa -Tc")
    (cruise,) = read_ships(tmp_path / "AB01.nc")
    assert_track(cruise)
    np.testing.assert_allclose(cruise.readings["correction"], -2.9, atol=0.1)


@pytest.mark.parametrize("pack", [tar_of, zip_of])
def test_an_order_is_read_without_leaving_files(save, tmp_path, pack):
    members = {
        "item/readme.txt": "Your order",
        "item/a/ab01.m77t": m77t(),
        "item/a/ab01.h77t": h77t(),
        "item/b/depths.csv": "lon,lat,depth\n1,2,3\n",
        "__MACOSX/item/._ab01.m77t": "\0",
        f"{tmp_path}/z.a77": a77("Z"),
    }
    path = save(pack(members), "order")
    first, depths, last = read_ships(path)
    assert_track(first)
    assert first.source == f"{path}/item/a/ab01.m77t"
    assert first.readings["correction"].all()
    assert depths.readings.empty
    assert last.name == "Z"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("pack", [tar_of, zip_of, lambda m: gzip.compress(m["a.m77t"].encode())])
def test_archives_are_refused_when_cut_or_too_large(save, monkeypatch, pack):
    content = pack({"a.m77t": m77t()})
    for size in (len(content) // 2, len(content) - 4):
        with pytest.raises(GravityError, match="order: damaged or cut-off"):
            read_ships(save(content[:size], "order"))
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(GravityError, match="over the limit"):
        read_ships(save(content, "order"))


def test_a_folder_gives_only_data_files(save, tmp_path):
    data = [save("", name) for name in ("a.m77t", "b/c.grd.gz", "b/d.txt")]
    for name in ("a.h77t", "README.txt", "b/mgd77.pdf", ".git/x", "b/.DS_Store", "c.tif.aux.xml"):
        save("", name)
    assert find_ship_files(tmp_path) == data


def test_a_raw_meter_log_is_named(save):
    with pytest.raises(NoGravityError, match="raw meter log"):
        read_ships(save("RGS 2020/01/02 00:00:00.1 980000.1 25000 BGM3 S100 GPS: 1.5 2.5\n"))


def test_the_same_cruise_counts_once(save):
    plain, tabbed, fixed = (
        read_ships(save(text))[0] for text in (TRACK.iloc[::-1, 1:].to_csv(), m77t(), h77() + a77())
    )
    assert plain.fingerprint == tabbed.fingerprint == fixed.fingerprint
    other = TRACK.assign(lat=TRACK["lat"] + 1)
    tables = [plain.readings, other, TRACK[::3], fixed.readings, tabbed.readings, TRACK[:0]]
    assert find_duplicates(tables) == {0: 3, 2: 3, 4: 3}
    assert same_cruise(TRACK, TRACK.round({"lon": 4, "lat": 4}))
    assert not same_cruise(TRACK[:25], TRACK[15:])


def _with_depths(depths):
    fixed = (
        f"{a[:51]}{b:06.0f}{a[57:]}\n" for a, b in zip(a77().splitlines(), depths * 10, strict=True)
    )
    tabbed = (
        a.replace("\t4100", f"\t{b}") + "\n"
        for a, b in zip(m77t().splitlines(), depths, strict=True)
    )
    yield from ("".join(fixed), "".join(tabbed))
    yield TRACK.assign(depth=depths).to_csv(index=False)
    yield TRACK.assign(**{"Bathymetry (km)": -depths / 1000}).to_csv(index=False)


def test_soundings_come_as_positive_metres_and_leave_the_fingerprint_alone(save):
    depths = np.r_[99999.0, 0, 999, 4000 + 1.5 * np.arange(37)]
    (plain,) = read_ships(save(a77()))
    assert "depth" not in plain.readings
    for text in _with_depths(depths):
        (cruise,) = read_ships(save(text))
        np.testing.assert_allclose(cruise.readings["depth"], np.r_[np.nan, np.nan, depths[2:]])
        assert cruise.fingerprint == plain.fingerprint
    (cruise,) = read_ships(save(TRACK.assign(depth="deep").to_csv(index=False)))
    assert_track(cruise)
