"""No word or column that could change a position, a unit or a time is passed over."""

import numpy as np
import pandas as pd
import pytest

from gravity_sr.errors import GravityError
from gravity_sr.formats import TableLayout, read_ships
from tests.formats.samples import TRACK, assert_track

WEST, SOUTH = -TRACK["lon"], -TRACK["lat"]
SECONDS = (TRACK["time"] - TRACK["time"].dt.floor("D")).dt.total_seconds()
VALUES = TRACK.assign(
    t=TRACK["time"],
    local=TRACK["time"] + pd.Timedelta(hours=5.5),
    x=TRACK["lon"],
    y=TRACK["lat"],
    g=TRACK["faa"],
    w=WEST,
    s=SOUTH,
    wd=WEST.astype(int),
    sd=SOUTH.astype(int),
    wm=WEST % 1 * 60,
    sm=SOUTH % 1 * 60,
    wM=(WEST % 1 * 60).astype(int),
    sM=(SOUTH % 1 * 60).astype(int),
    ws=WEST * 60 % 1 * 60,
    ss=SOUTH * 60 % 1 * 60,
    xr=np.radians(TRACK["lon"]),
    yr=np.radians(TRACK["lat"]),
    seconds=SECONDS,
    hours=SECONDS / 3600,
    doy=TRACK["time"].dt.day_of_year + SECONDS / 86400,
    n=60 * TRACK.index,
).to_dict("records")


def table(names, template):
    return names + "\n" + "".join(template.format(**row) + "\n" for row in VALUES)


POSITIONS = [
    ("Longitude (degs),Latitude (degs)", "{x},{y}"),
    ("lon_degs,lat_degs", "{x},{y}"),
    ("LONS,LATS", "{x},{y}"),
    ('"Lon (+E, -W)","Lat (+N, -S)"', "{x},{y}"),
    ("Lon (E+ W-),Lat (negative south)", "{x},{y}"),
    ("Lon (E/W),Lat (deg N or S)", "{x},{y}"),
    ("Lon (-180 to 180),Lat (WGS-84; dd.dddd)", "{x},{y}"),
    ("Lon (+W),Lat (south positive)", "{w},{s}"),
    ("lon_degW,lat_degS", "{w},{s}"),
    ("Lon [degrees_west],Lat_S", "{w},{s}"),
    ("Lon (W),Lat (S)", "{x},{y}"),
    ("lon_rad,Latitude (radians)", "{xr},{yr}"),
    ("lon,lat,lat_sd,lon_err", "{x},{y},1,1"),
    ("Lon_deg,Lon_min,Lat_deg,Lat_min", "-{wd},{wm},-{sd},{sm}"),
    ("LonDeg,LatDeg,LonMin,LatMin", "-{wd},-{sd},{wm},{sm}"),
    ("Lon (°W),Lon ('),Lat (°S),Lat (')", "{wd},{wm},{sd},{sm}"),
    ("Lon,Min,Hem,Lat,Min,Hem", "{wd},{wm},W,{sd},{sm},S"),
    ("lon_d,lon_m,lon_s,lat_d,lat_m,lat_s", "-{wd},{wM},{ws},-{sd},{sM},{ss}"),
    ("lon,EW,lat,N/S", "{w},W,{s},s"),
    ("lon,lat,lon_dir,lat_dir", "{w},{s},West,South"),
    ("lon,,lat,", "{w},W,{s},S"),
    ("Lon (W<0),Lat (minus = S)", "{x},{y}"),
    ("lon,lat,heading", "{x},{y},N"),
    ("lon,lat", "-{wd}:{wM:02}:{ws:07.4f},-{sd}:{sm:08.5f}"),
    ("lon,lat", "-{wd}.{wM:02}.{ws:07.4f},{sd} {sm:.5f} S"),
    ("lon (dddmm.mm),lat (DDMM.MMMM)", "-{wd}{wm:08.5f},-{sd}{sm:08.5f}"),
    ("lon,EW,lat,NS", "{wd}{wm:08.5f},W,{sd}{sm:08.5f},S"),
    ("# Longitudes are positive west\nlon,lat", "{w},{y}"),
    ("# East positive, west negative\nlon,lat", "{x},{y}"),
]
UNNAMED = [
    "-{wd}:{wM:02}:{ws:07.4f}\t-{sd}:{sM:02}:{ss:07.4f}\t{g}",
    "{sd}:{sm:08.5f}S {wd}:{wm:08.5f}W {g}",
    "{s} S {w} W {g}",
    "S {s} W {w} {g}",
    "{s}S,{w}W,{g}",
]
ANOMALIES = [
    ("faa_ums2_levelled", "{g}e1"),
    ("FreeAir_gu_final", "{g}e1"),
    ("FAAuGal", "{g}e3"),
    ("faa_0.1mGal_filt", "{g}e1"),
    ("faa_1980_mgal", "{g}"),
    ("FAA (mGal x 10)", "{g}e1"),
    ("FAA (filtered) [10^-5 m/s^2]", "{g}"),
    ("Free-air anomaly in micrometres per second squared", "{g}e1"),
    ("faa (tenths of a milligal)", "{g}e1"),
    ("faa (meter second-2)", "{g}e-5"),
    ("faa (IGF 1980)", "{g}"),
    ("FAA （μGal）", "{g}e3"),
    ("Anomaly (Bouguer) [mGal],Anomaly (free-air)", "0,{g}"),
    ("faa,units", "{g}e1,um/s2"),
    ("faa,faa_filt", "0,{g}"),
    ("faa_raw,faa", "0,{g}"),
    ("FAA_lev,FaCor,Free_air,FAAfilt", "{g},1,2,3"),
    ("grav_raw,grav_filtered,grav_meter_temp", "0,{g},1"),
    ("faa,faa_std,faa_sat,free_air_corr", "{g},1,2,3"),
]
TIMES = [
    ("time", "{t:%Y-%jT%H:%M:%S}"),
    ("time", "{t:%Y+%j:%H:%M:%S}.000"),
    ("date,time", "{t:%Y%j,%H:%M}"),
    ("year,doy,time", "{t:%Y,%j,%H:%M:%S}"),
    ("Year,JDay,Hour,Min", "{t:%y,%j,%H,%M}"),
    ("year,day_of_year", "{t:%Y},{doy:.9f}"),
    ("YYYY,MM,DD,hh,mm,ss", "{t:%Y,%m,%d,%H,%M,%S}"),
    ("year,month,day,time", "{t:%Y,%m,%d,%H%M}"),
    ("date,hour,minute", "{t:%Y-%m-%d,%H,%M}"),
    ("date,time", "{t:%Y/%m/%d},{hours:.5f}"),
    ("date,hour", "{t:%Y/%m/%d},{hours:.4f}"),
    ("date,time", "{t:%Y/%m/%d},{seconds}"),
    ("date,Time_UTC (s)", "{t:%Y/%m/%d},{seconds}"),
    ("date,secs", "{t:%F},{seconds}"),
    ("Date (dd/mm/yy),Time (hh:mm)", "{t:%d/%m/%y,%H:%M}"),
    ("date,seconds_of_day", "{t:%Y/%m/%d},{seconds}"),
    ("time (seconds since 2001-12-13 23:40:00)", "{n}"),
    ("time (UTC+5:30)", "{local}"),
    ("date,local_time (GMT+05:30)", "{local:%Y-%m-%d,%H:%M}"),
    ("time,utc_offset", "{local},5.5"),
    ("time,timezone", "{local},+05:30"),
    ("time,timezone", "{t},UTC"),
    ("local_time,utc_time", "{local},{t}"),
    ("time_local", "{local}+05:30"),
]


@pytest.mark.parametrize(("names", "cells"), POSITIONS)
def test_positions(save, names, cells):
    text = table(f"{names},faa", cells + ",{g}")
    assert_track(read_ships(save(text))[0], times=False)


@pytest.mark.parametrize("cells", UNNAMED)
def test_angles_without_names(save, cells):
    assert_track(read_ships(save(table("", cells)))[0], times=False)


def test_a_numbered_legend_names_the_columns(save):
    legend = "# col 1: latitude\n# col 2: longitude\n# col 3: depth\n# col 4: faa (um/s2)"
    assert_track(read_ships(save(table(legend, "{y} {x} 4100 {g}e1")))[0], times=False)


def test_angles_that_look_like_clocks(save):
    (cruise,) = read_ships(save("2001-12-13T01:00 10:30:00 05:15:36 7.5\n" * 3))
    assert cruise.readings.loc[0, ["lon", "lat"]].tolist() == pytest.approx([10.5, 5.26])


def test_minus_zero_degrees_keeps_its_sign(save):
    text = "lat_deg,lat_min,lon,faa\n-1,0.3,5.1,1\n-0,59.7,5.2,2\n"
    assert read_ships(save(text))[0].readings["lat"].tolist() == pytest.approx([-1.005, -0.995])
    with pytest.raises(GravityError, match="minus sign"):
        read_ships(save(text.replace("-0", "0")))


@pytest.mark.parametrize(("names", "cells"), ANOMALIES)
def test_anomalies(save, names, cells):
    assert_track(read_ships(save(table(f"lon,lat,{names}", "{x},{y}," + cells)))[0], times=False)


@pytest.mark.parametrize(
    "title", ["# Units: degrees, um/s2", "Free-air anomaly in 0.1 mGal\n# precision of faa: 1 uGal"]
)
def test_a_remark_gives_the_units(save, title):
    assert_track(read_ships(save(table(title, "{x} {y} {g}e1")))[0], times=False)


@pytest.mark.parametrize(("names", "cells"), TIMES)
def test_times(save, names, cells):
    assert_track(read_ships(save(table(f"{names},lon,lat,faa", cells + ",{x},{y},{g}")))[0])


@pytest.mark.parametrize(
    ("names", "cells", "cause", "settings"),
    [
        ("lon (ED50),lat,faa", "{x},{y},{g}", "'ed50'", {"lon": 1}),
        ("lon,lat,lat_corrected,faa", "{x},0,{y},{g}", "could each be lat", {"lat": 3}),
        ("lon,lat,side,faa", "{x},{s},S,{g}", "'side' may be part of the latitude", None),
        ("lon,lat,frac,faa", "{x},-{sd},{sm:.3f},{g}", "'frac' may be part", None),
        ("lon,lat,NS,faa", "{x},{s},-1,{g}", "'NS' may be part", None),
        ("lon,lat,faa,lat_b", "{x},-{sd},{g},{sm}", "'lat_b' may be part", None),
        ("lon,lat,faa (10 x mGal)", "{x},{y},{g}e1", "'10'", {"units": "0.1 mGal"}),
        ("time (Asia/Tokyo),lon,lat,faa", "{t},{x},{y},{g}", "'asia'", {"time": 1}),
        ("# Times are local\ntime,lon,lat,faa", "{t},{x},{y},{g}", "are local", {"time": 1}),
        ("lon,lat (dms),faa", "{x},-{sd}.{sM:02}{ss:02.0f},{g}", "has parts", None),
        ("lon,lat,NS,faa", "{x},{y},N,{g}", "contradicts its hemisphere", None),
        ("lon,lat,faa_x10", "{x},{y},{g}e1", "'x10'", {"units": "0.1 mGal"}),
        ("lon,lat,faa_0_1mgal", "{x},{y},{g}e1", "'0'", {"units": "0.1 mGal"}),
        ("lon,lat,faa (zork)", "{x},{y},{g}", "'zork'", {"gravity": 3}),
        ("lon,lat,faa\ndeg,deg,zork", "{x},{y},{g}", "'zork'", {"units": "mGal"}),
        ("lon,lat,faa,faa_new", "{x},{y},0,{g}", "could each be", {"gravity": "faa_new"}),
        ("lon,lat,faa,scale", "{x},{y},{g}e1,0.1", "'scale'", {"units": "0.1 mGal"}),
        ("# lat (N) and lon (E), anomaly", "{y} {x} {g}", "first", {"lon": 2, "lat": 1}),
        ("time (local),lon,lat,faa", "{t},{x},{y},{g}", "'local'", {"time": 1}),
        ("time,tz,lon,lat,faa", "{t},-3,{x},{y},{g}", "'tz'", {"time": 1}),
        ("date,time_b,lon,lat,faa", "{t:%F,%H%M},{x},{y},{g}", "'time_b'", {"time": 2}),
        ("date,time,lon,lat,faa", "{t:%F},6.5,{x},{y},{g}", "decimal hours", None),
    ],
)
def test_what_is_not_understood_is_named(save, names, cells, cause, settings):
    path = save(table(names, cells))
    with pytest.raises(GravityError, match=cause):
        read_ships(path)
    if settings:
        assert_track(read_ships(path, TableLayout(**settings))[0], times="time" in settings)
