import numpy as np
import pytest
from pydantic import ValidationError

from gravity_sr.errors import GravityError
from gravity_sr.formats import NoGravityError, TableLayout, read_ships
from gravity_sr.formats.units import mgal_per_unit
from tests.formats.samples import TRACK, assert_track, rows

BODY = rows("{t:%Y-%m-%dT%H:%M:%S},{x},{y},{g}")
CSV = "time,lon,lat,faa\n" + BODY
XYZ = rows("{x} {y} {g}")

TIMED = {
    "clean": CSV,
    "bom and crlf": "\ufeff" + CSV.replace("\n", "\r\n"),
    "semicolons": CSV.replace(",", ";").replace(".", ","),
    "title": "Cruise 12 leg 3,,,\nlon and lat from GPS,,,\n,,,\n" + CSV,
    "empty rows": CSV.replace("\n", "\n,,,\n\n"),
    "no last line end": CSV.rstrip(),
    "other names": "Date_Time,LONGITUDE (°E),Lat_deg,Free-Air Anomaly [mGal]\n" + BODY,
    "unnamed index": "faa,lat,lon,\n" + rows("{g},{y},{x},{t}+00:00"),
    "quoted": "lon,lat,faa,time,remark\n" + rows('"{x}","{y}","{g}","{t}","calm, then\nrough"'),
    "repeated names": CSV.replace("\n2001-12-14T00:00", "\ntime,lon,lat,faa\n2001-12-14T00:00"),
    "totals": CSV + "Average,-109.9,-38.1,20\n",
    "units row": "time,lon,lat,faa\nUTC,deg,deg,0.1 mGal\n" + rows("{t},{x},{y},{g}e1"),
    "units in name": "time,lon,lat,faa (µm/s²)\n" + rows("{t},{x},{y},{g}e1"),
    "legacy encoding": ("time,lon,lat,faa (µm/s²)\n" + rows("{t},{x},{y},{g}e1")).encode("cp1252"),
    "geocsv": "#field_unit: ISO_8601,deg,deg,uGal\ntime,lon,lat,faa\n" + rows("{t},{x},{y},{g}e3"),
    "pangaea": "/* DATA\nSize:\t40\t4\n*/\n" + CSV.replace(",", "\t"),
    "comment names": "# lat lon time faa\n" + rows("{y}\t{x}\t{t}\t{g}"),
    "blank in time": "time lon lat Free Air Anomaly\n" + rows("{t} {x} {y} {g}"),
    "no names": rows("{x} {y} {t} {g}"),
    "day first": "date;time;lon;lat;faa\n" + rows("{t:%d.%m.%Y;%H:%M};{x};{y};{g}"),
    "month first": "time,lon,lat,faa\n" + rows("{t:%m/%d/%y %I:%M:%S %p},{x},{y},{g}"),
    "month name": "time,lon,lat,faa\n" + rows("{t:%d-%b-%Y %H:%M},{x},{y},{g}"),
    "packed": "date,time,lon,lat,faa\n" + rows("{t:%Y%m%d,%H%M%S},{x},{y},{g}"),
    "unix": "time,lon,lat,faa\n" + rows("{t.value}e-9,{x},{y},{g}"),
    "calendar": "year,month,day,hour,min,lon,lat,faa\n" + rows("{t:%Y,%m,%d,%H,%M},{x},{y},{g}"),
    "rivals": "time,lon,lat,faa,gravity,faa_error\n" + rows("{t},{x},{y},{g},980000,1"),
}
UNTIMED = {
    "xyz": XYZ,
    "decimal commas": XYZ.replace(".", ","),
    "segments": "> line 1\n" + XYZ + "> line 2\n",
    "title": "Gravity of cruise 12 leg 3\n" + XYZ,
    "wordy comment": "# lat lon faa from the second leg\n" + rows("{y} {x} {g}"),
    "x y z": "X,Y,Z\n" + rows("{x},{y},{g}"),
    "0 to 360": "".join(f"{r.lon + 360:.5f} {r.lat} {r.faa}\n" for r in TRACK.itertuples()),
    "westward": "Lon (°W),Lat (°S),faa\n"
    + "".join(f"{-r.lon},{-r.lat},{r.faa}\n" for r in TRACK.itertuples()),
    "minutes": "lon,lat,faa\n"
    + "".join(
        f"109°{(-r.lon - 109) * 60:.4f}'W,38° {(-r.lat - 38) * 60:.4f}' S,{r.faa}\n"
        for r in TRACK.itertuples()
    ),
}
UNTIMED["hemispheres"] = UNTIMED["westward"].replace("(°W)", "").replace("\n1", "\nW1")


@pytest.mark.parametrize("name", TIMED)
def test_tables_as_people_save_them(save, name):
    assert_track(read_ships(save(TIMED[name]))[0])


@pytest.mark.parametrize("name", UNTIMED)
def test_tables_without_times(save, name):
    assert_track(read_ships(save(UNTIMED[name]))[0], times=False)


def test_time_zones_are_removed(save):
    for zone in ("+05:30", " +0530"):
        (cruise,) = read_ships(save("time,lon,lat,faa\n" + rows("{t}" + zone + ",{x},{y},{g}")))
        assert cruise.readings["time"][0].isoformat() == "2001-12-13T18:10:00"


@pytest.mark.parametrize(
    ("text", "cause", "settings"),
    [
        (rows("{x} {y} 4100 {g}"), "unclear which is gravity", {"gravity": 4}),
        (rows("{y} {x} {g}"), "look swapped", {"lon": 2, "lat": 1}),
        (
            "B;L;Schwere\n" + rows("{y};{x};{g}"),
            "cannot tell",
            {"lon": "l", "lat": "B", "gravity": 3},
        ),
        ("lon,lat,faa_1,faa_2\n" + rows("{x},{y},0,{g}"), "could each be", {"gravity": "faa_2"}),
        (
            "lon,lat,z,dg2\n" + rows("{x},{y},4100,{g}e1"),
            "no gravity",
            {"gravity": 4, "units": "gu"},
        ),
    ],
)
def test_an_ambiguity_is_named_and_a_layout_settles_it(save, text, cause, settings):
    with pytest.raises(GravityError, match=cause):
        read_ships(save(text))
    assert_track(read_ships(save(text), TableLayout(**settings))[0], times=False)


def test_day_and_month_are_not_guessed(save):
    path = save("time,lon,lat,faa\n" + rows("01/02/2003 {t:%H:%M},{x},{y},{g}"))
    with pytest.raises(GravityError, match=r"line 2: .*01/02/2003.*date_order"):
        read_ships(path)
    for order, month in (("dmy", 2), ("MDY", 1)):
        assert read_ships(path, TableLayout(date_order=order))[0].readings["time"][0].month == month


@pytest.mark.parametrize("code", ["NaN", "", "#N/A", "-9999", "999.9", "99999", "1e38", "-99.9"])
def test_codes_for_missing_are_not_readings(save, code):
    values = [code if i % 8 == 3 else g for i, g in enumerate(TRACK["faa"])]
    text = TRACK.assign(faa=values).to_csv(index=False)
    expected = TRACK["faa"][TRACK.index % 8 != 3]
    np.testing.assert_allclose(read_ships(save(text))[0].readings["faa"], expected)


def test_a_real_value_of_minus_99_stays_and_a_named_code_goes(save):
    path = save(TRACK.assign(faa=np.tile([-98.0, -99, -100, -99], 10)).to_csv(index=False))
    assert len(read_ships(path)[0].readings) == 40
    assert len(read_ships(path, TableLayout(missing=-100))[0].readings) == 30


def test_lost_fixes_are_left_out(save):
    assert_track(read_ships(save(XYZ + "0 0 3\n999.999 99.999 4\n"))[0], times=False)


@pytest.mark.parametrize(
    "text",
    [
        "lon,lat,depth\n" + rows("{x},{y},4100"),
        "lon,lat,gravity\n" + rows("{x},{y},980123.4"),
        "lon,lat,anomaly (nT)\n" + rows("{x},{y},{g}"),
        "lon,lat,bouguer_anomaly\n" + rows("{x},{y},{g}"),
        rows("{x} {y}"),
        rows("{x} {y} NaN"),
    ],
)
def test_other_quantities_are_no_gravity(save, text):
    with pytest.raises(NoGravityError, match=r"track\.txt.*no gravity"):
        read_ships(save(text))


@pytest.mark.parametrize("names", ["", "#" + " ".join("TU") + " LON LAT" + " C" * 10 + "\n"])
def test_r2r_takes_the_final_anomaly_and_its_flag(save, names):
    text = rows("{t:%Y-%m-%dT%H:%M:%SZ} 1008286800 {x} {y} 980000 00 1 2 {g} 3 4 5 6 7")
    (cruise,) = read_ships(save(names + text.replace(" 00 ", " 01 ", 2)))
    assert_track(cruise)
    assert cruise.readings["suspect"].tolist() == [True] * 2 + [False] * 38


def test_a_cruise_column_splits_the_table(save):
    text = "cruise,lon,lat,faa\n" + rows("B 1,{x},{y},{g}") + rows("A,{x},{y},{g}")
    cruises = read_ships(save(text.replace("B 1", "B\xa01", 1)))
    assert [(c.name, len(c.readings)) for c in cruises] == [("B 1", 40), ("A", 40)]


@pytest.mark.parametrize(
    ("units", "factor"),
    [
        ("mGal", 1),
        ("milligals", 1),
        ("0.1 mGal", 0.1),
        ("mGal*10", 0.1),
        ("um/s^2", 0.1),
        ("µm s-2", 0.1),
        ("1e-5 m s-2", 1),
        ("m/s2", 1e5),
        ("microGal", 1e-3),
    ],
)
def test_units(units, factor):
    assert mgal_per_unit(units) == pytest.approx(factor)


@pytest.mark.parametrize("settings", [{"units": "nT"}, {"lon": 0}, {"gravty": 3}])
def test_a_layout_refuses_nonsense(settings):
    with pytest.raises(ValidationError):
        TableLayout(**settings)
