"""Write simulated data in the formats that real data comes in, each marked as simulated."""

from pathlib import Path

import pandas as pd
import xarray as xr

NOTICE = "Simulated by gravity-sr: not real data"
IAG_1980, IGSN71 = "4", "3"
"""MGD77's codes for the gravity formula and the datum that need no correction."""

MGD77T_FIELDS = """
    SURVEY_ID TIMEZONE DATE TIME LAT LON POS_TYPE NAV_QUALCO BAT_TTIME CORR_DEPTH BAT_CPCO
    BAT_TYPCO BAT_QUALCO MAG_TOT MAG_TOT2 MAG_RES MAG_RESSEN MAG_DICORR MAG_SDEPTH MAG_QUALCO
    GRA_OBS EOTVOS FREEAIR GRA_QUALCO LINEID POINTID
"""


def write_grid(grid: xr.DataArray, path: Path, *, pixel: bool = True) -> None:
    """Write `z(lat, lon)` as GMT and Scripps do, pixel or gridline registered."""
    dataset = grid.to_dataset()
    dataset.attrs = {"Conventions": "CF-1.7", "title": NOTICE, "node_offset": int(pixel)}
    for name in ("lon", "lat"):
        axis = dataset[name].values
        half = pixel * (axis[1] - axis[0]) / 2
        dataset[name].attrs["actual_range"] = [axis[0] - half, axis[-1] + half]
    dataset.to_netcdf(path, encoding={name: {"_FillValue": None} for name in ("lon", "lat")})


def write_xyz(cruise: pd.DataFrame, path: Path) -> None:
    """Write longitude, latitude and mGal, with no times."""
    table = cruise[["lon", "lat", "faa"]].round({"lon": 5, "lat": 5, "faa": 2})
    rows = table.to_csv(sep="\t", header=False, index=False, lineterminator="\n")
    path.write_text(f"# {NOTICE}\n{rows}")


def write_csv(cruise: pd.DataFrame, path: Path) -> None:
    """Write a table with named columns and ISO times."""
    table = cruise[["time", "lon", "lat", "faa"]].round({"lon": 5, "lat": 5, "faa": 2})
    table.assign(note="simulated").to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%SZ")


def write_mgd77t(cruise: pd.DataFrame, path: Path) -> None:
    """Write NCEI's tab-separated format, with its header in a .h77t file beside it."""
    time = cruise.time.dt
    fields = {
        "SURVEY_ID": cruise.cruise,
        "TIMEZONE": 0,
        "DATE": time.strftime("%Y%m%d"),
        "TIME": (100 * time.hour + time.minute + time.second / 60).round(3),
        "LAT": cruise.lat.round(5),
        "LON": cruise.lon.round(5),
        "FREEAIR": cruise.faa.round(1),
    }
    pd.DataFrame(fields, columns=MGD77T_FIELDS.split()).to_csv(path, sep="\t", index=False)
    header = {1: cruise.cruise.iloc[0], 2: "MGD77T", 4: "11500", 6: NOTICE}
    header |= {47: IAG_1980, 49: IGSN71}
    row = "\t".join(header.get(field, "") for field in range(1, 59))
    path.with_suffix(".h77t").write_text(f"{row}\n")


def write_mgd77(cruise: pd.DataFrame, path: Path) -> None:
    """Write the legacy format: 24 header lines, then 120-column records with nines for gaps."""
    name = f"{cruise.cruise.iloc[0]:<8.8}"
    header = {
        1: f"4{name}MGD77{'':12}1150020100401{NOTICE}",
        14: f"{'':5}{IAG_1980}{'IAG 1980':17}{IGSN71}IGSN71",
    }
    lines = [f"{header.get(number, ''):78}{number:02}" for number in range(1, 25)]
    for time, lon, lat, faa in cruise[["time", "lon", "lat", "faa"]].itertuples(index=False):
        minute = round(1000 * (time.minute + time.second / 60))
        lines.append(
            f"5{name}+00{time:%Y%m%d%H}{minute:05}{round(lat * 1e5):+08}{round(lon * 1e5):+09}1"
            f"{'9' * 58}{round(faa * 10):+05}{'9' * 12}"
        )
    path.write_text("\n".join(lines) + "\n")
