"""A small track and a smooth field, and writers for them."""

import netCDF4
import numpy as np
import pandas as pd

STEP = np.arange(40)
TRACK = pd.DataFrame(
    {
        "time": pd.date_range("2001-12-13 23:40", periods=40, freq="min").as_unit("ms"),
        "lon": np.round(-109.88378 - 0.00214 * STEP, 5),
        "lat": np.round(-38.01339 - 0.0022 * STEP - 1e-4 * STEP**2, 5),
        "faa": np.round(15.4 + 30 * np.sin(STEP / 5), 1),
    }
)
M77T_NAMES = (
    "SURVEY_ID TIMEZONE DATE TIME LAT LON POS_TYPE NAV_QUALCO BAT_TTIME CORR_DEPTH BAT_CPCO "
    "BAT_TYPCO BAT_QUALCO MAG_TOT MAG_TOT2 MAG_RES MAG_RESSEN MAG_DICORR MAG_SDEPTH MAG_QUALCO "
    "GRA_OBS EOTVOS FREEAIR GRA_QUALCO LINEID POINTID\n"
).replace(" ", "\t")


def rows(template):
    """Format each reading with t, x, y and g."""
    return "".join(
        template.format(t=t, x=x, y=y, g=g) + "\n" for t, x, y, g in TRACK.itertuples(index=False)
    )


def assert_track(cruise, times=True):
    columns = ["lon", "lat", "faa"]
    np.testing.assert_allclose(cruise.readings[columns], TRACK[columns], atol=1e-6)
    if times:
        np.testing.assert_array_equal(cruise.readings["time"], TRACK["time"])
    else:
        assert cruise.readings["time"].isna().all()


def m77t(survey="AB01", zone=0):
    local = TRACK["time"] - pd.Timedelta(hours=zone)
    return "".join(
        f"{survey}\t{zone}\t{t:%Y%m%d\t%H%M}\t{r.lat}\t{r.lon}\t\t\t\t4100"
        + "\t" * 13
        + f"{r.faa}\n"
        for t, r in zip(local, TRACK.itertuples(), strict=True)
    )


def h77t(survey="AB01", formula=2, system=2):
    return "\t".join([survey, "MGD77T", *[""] * 44, str(formula), "", str(system)]) + "\n"


def a77(survey="AB01", zone=0, old=False):
    lines = []
    for r in TRACK.itertuples():
        t = r.time - pd.Timedelta(hours=zone)
        start = f"3{survey:8}{zone * 100:+05}{t:%y}" if old else f"5{survey:8}{zone:+03}{t:%Y}"
        place = f"{round(r.lat * 1e5):+08}{round(r.lon * 1e5):+09}"
        lines.append(f"{start}{t:%m%d%H%M}000{place}{'9' * 59}{round(r.faa * 10):5}{'9' * 12}\n")
    return "".join(lines)


def h77(survey="AB01", formula=2, system=2):
    lines = [f"4{survey:8}MGD77", *[""] * 23]
    lines[13] = f"     {formula}{'':17}{system}"
    return "".join(f"{line:78}{number:02}\n" for number, line in enumerate(lines, 1))


def field(lon, lat):
    """Smooth mGal, periodic in longitude, with no symmetry."""
    return 40 * np.sin(np.radians(lon) * 20 + 1) * np.cos(np.radians(lat) * 17 + 0.3) + 0.2 * lat


def write_grid(path, lon, lat, values=None, *, kind="f4", transposed=False, **attributes):
    values = field(lon, lat[:, None]) if values is None else values
    with netCDF4.Dataset(path, "w", format=attributes.pop("format", "NETCDF4")) as file:
        for name, axis in (("lon", lon), ("lat", lat)):
            file.createDimension(name, len(axis))
            file.createVariable(name, axis.dtype, name)[:] = axis
        z = file.createVariable("z", kind, ("lon", "lat") if transposed else ("lat", "lon"))
        z.setncatts(attributes)
        z[:] = values.T if transposed else values
    return path
