"""A DataFrame or a DataArray gives what the same data in a file gives."""

import dask.array
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.formats import TableLayout, open_grid, read_ships
from gravity_sr.formats.checks.inspection import inspect
from tests.formats.samples import TRACK, assert_track, field

FRAMES = {
    "plain": TRACK,
    "time index": TRACK.set_index("time"),
    "zone": TRACK.assign(time=TRACK["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "text": TRACK.astype(str),
    "units": TRACK.assign(faa=TRACK["faa"] * 10).rename(columns={"faa": "Free-air (um/s2)"}),
    "other columns": TRACK.assign(remark='a\t"b",\nc', calm=True, faa=TRACK["faa"].astype("f4")),
    "gaps": pd.concat([TRACK, TRACK[:2].assign(faa=[np.nan, -9999])]),
    "dataset": TRACK.set_index("time").to_xarray(),
}
LON, LAT = np.arange(178.05, 182, 0.1), np.arange(-41.95, -39, 0.1)
ARRAY = xr.DataArray(field(LON, LAT[:, None]), {"lat": LAT, "lon": LON})
WRAPPED = ARRAY.assign_coords(lon=(LON + 180) % 360 - 180)
ARRAYS = {
    "plain": ARRAY,
    "turned": ARRAY.T[::-1, ::-1].rename(lon="Easting", lat="b"),
    "wrapped": WRAPPED,
    "sorted at the seam": WRAPPED.sortby("lon"),
    "units": (ARRAY * 10).assign_attrs(units="um/s2"),
    "packed": (ARRAY * 4).assign_attrs(scale_factor=0.25),
    "one layer": ARRAY.expand_dims(time=[np.datetime64("2020-01-01", "ns")]),
    "named apart": xr.DataArray(ARRAY.values.T, {"lon": ("i", LON), "lat": ("j", LAT)}, ("i", "j")),
    "dataset": xr.Dataset({"depth": ARRAY * 0, "faa": ARRAY}),
}


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_is_read_as_its_file(name):
    assert_track(read_ships(FRAMES[name])[0])


def test_numbered_columns_have_no_names():
    assert_track(read_ships(pd.DataFrame(TRACK.iloc[:, 1:].to_numpy()))[0], times=False)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (TRACK.rename(columns={"lon": "lat", "lat": "lon"}), "DataFrame, row 0: .*swapped"),
        (TRACK.assign(faa=["x"] + ["1"] * 39), "row 0: gravity 'x' is not a number"),
        (TRACK.drop(columns="faa"), "no gravity"),
        (TRACK[:0], "empty"),
        ([1, 2], "give a path"),
    ],
)
def test_a_bad_frame_gets_a_file_s_error(frame, cause):
    with pytest.raises(GravityError, match=cause):
        read_ships(frame)


def test_cleaned_readings_need_their_column_named():
    flag = ["window", "quality"] + ["ok"] * 38
    table = TRACK.rename(columns={"faa": "raw"}).assign(levelled=TRACK["faa"] + 2, flag=flag)
    with pytest.raises(GravityError, match="'raw' and 'levelled'"):
        read_ships(table)
    for column, shift, suspect in (("raw", 0, 1), ("levelled", 2, 2)):
        readings = read_ships(table, TableLayout(gravity=column))[0].readings
        np.testing.assert_allclose(readings["faa"], TRACK["faa"] + shift)
        assert readings["suspect"].sum() == suspect


@pytest.mark.parametrize("name", ARRAYS)
def test_an_array_is_read_as_its_file(tmp_path, name):
    ARRAYS[name].to_netcdf(tmp_path / "a.nc")
    lon, lat = np.array([179.97, -179.99, -178.5]), np.array([-40.3, -41.0, -39.5])
    with open_grid(tmp_path / "a.nc") as file, xr.open_dataset(tmp_path / "a.nc") as lazy:
        for grid in (open_grid(ARRAYS[name]), open_grid(lazy), open_grid(lazy.chunk(8))):
            assert grid.region == file.region
            np.testing.assert_array_equal(grid.sample(lon, lat), file.sample(lon, lat))
        np.testing.assert_allclose(file.sample(lon, lat), field(lon, lat), atol=1e-3)


def test_a_lazy_array_is_computed_by_window():
    lon, lat = np.arange(0, 360, 0.005), np.arange(-80, 80, 0.005)
    ones = dask.array.ones((len(lat), len(lon)), chunks=2000)
    assert open_grid(xr.DataArray(ones, {"y": lat, "x": lon})).sample(5, 5) == pytest.approx(1)


def test_a_layout_picks_a_grid_s_column_and_units(save, tmp_path):
    both = xr.Dataset({"a": ARRAY * 0, "b": (ARRAY * 10).where(ARRAY.lat < -39.2, -5)})
    both.to_netcdf(tmp_path / "two.nc")
    layout = TableLayout(gravity="b", units="0.1 mGal", missing=-5)
    for source in (both, tmp_path / "two.nc", save(both.to_dataframe().to_csv())):
        with open_grid(source, layout) as grid:
            found = grid.sample([179.05, 179.05], [-40.95, -39.05])
        np.testing.assert_allclose(found, [field(179.05, -40.95), np.nan], atol=1e-3)


def test_inspect_takes_objects():
    assert inspect(TRACK)["count"] == 40
    assert inspect(ARRAY.where(ARRAY.lon > 178.1), "satellite")["count"] == ARRAY.size - len(LAT)
