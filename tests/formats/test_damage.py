"""Damaged files give a message with their name and line, never a traceback or a quiet loss."""

import re

import netCDF4
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gravity_sr.errors import GravityError
from gravity_sr.formats import open_grid, read_ships
from tests.formats.samples import M77T_NAMES, TRACK, a77, h77, m77t, rows, write_grid

TEXTS = {
    "cruise.mgd77": h77() + a77(),
    "cruise.m77t": M77T_NAMES + m77t(),
    "cruise.csv": "time,lon,lat,faa\n" + rows("{t},{x},{y},{g}"),
    "cruise.xyz": rows("{x} {y} {g}"),
}
each_text = pytest.mark.parametrize("name", TEXTS)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damage")


def attempt(path, content):
    """Return all the readings and notes, or else the message, which must name the file."""
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    try:
        cruises = read_ships(path)
    except GravityError as error:
        assert path.name in str(error)
        return None, str(error)
    faa = np.concatenate([cruise.readings["faa"] for cruise in cruises])
    return faa, " ".join(note for cruise in cruises for note in cruise.notes)


@each_text
@given(data=st.data())
def test_a_cut_within_a_line_is_never_silent(folder, name, data):
    text = TEXTS[name]
    cut = text[: data.draw(st.integers(1, len(text) - 2))]
    faa, words = attempt(folder / name, cut)
    whole = cut.endswith("\n") or text[len(cut)] == "\n"
    if faa is None:
        assert re.search(r"line \d+", words) or "empty" in words
    elif whole or "no line end" not in words:
        np.testing.assert_allclose(faa, TRACK["faa"][: len(faa)])
        assert len(faa) == 40 - len(text[len(cut) :].splitlines()) + (not cut.endswith("\n"))


@each_text
def test_a_cut_within_the_last_number_is_refused(folder, name):
    for lost in range(2, 7):
        faa, words = attempt(folder / name, TEXTS[name][:-lost])
        assert faa is None
        assert f"line {TEXTS[name].count(chr(10))}:" in words


@each_text
@given(data=st.data(), junk=st.sampled_from(["x", "?", "\0", "é", "\n", '"', "@@"]))
def test_a_garbled_row_loses_no_reading_quietly(folder, name, data, junk):
    text = TEXTS[name]
    start = len(text) - sum(map(len, text.splitlines(keepends=True)[-39:]))
    at = data.draw(st.integers(start, len(text) - 1))
    faa, words = attempt(folder / name, text[:at] + junk + text[at + 1 :])
    line = text.count("\n", 0, at) + 1
    if faa is None:
        assert re.search(rf"line ({line}|{line + 1}):", words)
    elif junk != "\n":
        np.testing.assert_allclose(np.sort(faa), np.sort(TRACK["faa"]))
    else:
        assert len(faa) == 40


@each_text
@settings(max_examples=60)
@given(data=st.data(), junk=st.binary(max_size=30))
def test_any_bytes_anywhere_give_no_traceback(folder, name, data, junk):
    content = TEXTS[name].encode()
    start, end = sorted(data.draw(st.integers(0, len(content))) for _ in range(2))
    faa, _ = attempt(folder / name, content[:start] + junk + content[end:])
    assert faa is None or np.isfinite(faa).all()


@pytest.mark.parametrize("name", [*TEXTS, "a.nc", "a.tif", "a.img", "a.tar.gz", "a.gdf"])
def test_an_empty_file_is_named(folder, name):
    assert re.search("empty|0 bytes", attempt(folder / name, b"")[1])


@pytest.mark.parametrize("layout", ["NETCDF4", "NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET"])
@given(share=st.floats(0.01, 0.99))
def test_a_cut_netcdf_file_is_refused(folder, layout, share):
    whole = write_grid(folder / "whole.nc", np.arange(30.0), np.arange(20.0), format=layout)
    content = whole.read_bytes()
    assert attempt(folder / "cut.nc", content[: int(share * len(content))])[0] is None


def test_sizes_past_the_limits_are_refused_unread(tmp_path):
    with (tmp_path / "huge.xyz").open("wb") as file:
        file.truncate(5_000_000_000)
    with netCDF4.Dataset(tmp_path / "huge.nc", "w") as file:
        for name in "yx":
            file.createDimension(name, 200_000)
        file.createVariable("z", "f4", ("y", "x"), chunksizes=(100, 100))
    for name in ("huge.xyz", "huge.nc"):
        with pytest.raises(GravityError, match=f"{name}: .* over the limit"):
            open_grid(tmp_path / name)


@pytest.mark.parametrize(
    "middle",
    [
        "\t\t\t\t4100" + "\t" * 13,
        "\t1\t1\t5.4\t4100\t59\t1\t1\t41000\t\t12\t1\t3\t8\t1\t979000\t2\t",
    ],
)
def test_an_mgd77t_row_broken_anywhere_loses_no_reading_quietly(folder, middle):
    lines = m77t().replace("\t\t\t\t4100" + "\t" * 13, middle).splitlines(keepends=True)
    before, row, after = M77T_NAMES + "".join(lines[:5]), lines[5], "".join(lines[6:12])
    assert len(attempt(folder / "a.m77t", before + row + after)[0]) == 12
    for at in range(row.index("-109"), len(row) - 1):
        for rest in (row[at:], row[at + 1 :]):
            faa, words = attempt(folder / "a.m77t", f"{before}{row[:at]}\n{rest}{after}")
            assert re.search("line [78]:", words) if faa is None else len(faa) == 12
