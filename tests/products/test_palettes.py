"""GMT's palettes, against GMT's own reading of them where it is installed."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from gravity_sr import GravityError
from gravity_sr.products.plotting.colours import scale_for
from gravity_sr.products.plotting.cpt import read_cpt

needs_gmt = pytest.mark.skipif(not shutil.which("gmt"), reason="needs GMT")


def gmt(folder, *arguments):
    command = ["gmt", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def colours(path, values, limits=None):
    values = np.array(values, float)
    scale = scale_for(values[np.isfinite(values)], "anomaly", limits, read_cpt(path))
    return 255 * scale.colours(scale.norm(values))


def slices(text):
    """Return the middle and the colour of each slice that `makecpt -Fr` wrote."""
    rows = [line.split() for line in text.splitlines() if line[0] not in "#BFN"]
    middles = [(float(row[0]) + float(row[2])) / 2 for row in rows]
    return middles, np.array([row[1].split("/") for row in rows], float)


def written(folder, text):
    (folder / "a.cpt").write_text(text)
    return folder / "a.cpt"


def masters(folder):
    return {path.stem: path for path in Path(gmt(folder, "--show-sharedir").strip()).rglob("*.cpt")}


@needs_gmt
@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("haxby", -50, 90),
        ("polar", -20, 80),
        ("vik", -20, 80),
        ("rainbow", -50, 90),
        ("sealand", -100, 40),
        ("geo", -100, 40),
        ("geo", 10, 90),
        ("relief", -90, -10),
    ],
)
def test_a_master_table_stretches_as_in_gmt(name, low, high, tmp_path):
    middles, expected = slices(gmt(tmp_path, "makecpt", f"-C{name}", f"-T{low}/{high}/2", "-Fr"))
    ours = colours(masters(tmp_path)[name], middles, (low, high))
    kept = np.array(middles) != 1  # GMT gives the slice above a hinge the hinge's own colour.
    np.testing.assert_allclose(ours[kept, :3], expected[kept], atol=1.5)


@needs_gmt
def test_every_master_table_is_read_or_named_as_categories(tmp_path):
    tables, refused = masters(tmp_path), []
    for path in tables.values():
        try:
            assert np.ptp(colours(path, np.linspace(-70, 130, 50)), axis=0).max() > 50
        except GravityError as error:
            refused.append(str(error))
    assert len(refused) < len(tables) / 3
    assert all("categories" in message for message in refused)


@needs_gmt
@pytest.mark.parametrize("form", ["", "-Fr", "-Fh", "-Fc", "-Fx"])
@pytest.mark.parametrize("name", ["polar", "gray"])
def test_what_makecpt_writes_keeps_its_own_range_and_colours(name, form, tmp_path):
    made = ["makecpt", f"-C{name}", "-T-10/10/5"]
    middles, expected = slices(gmt(tmp_path, *made, "-Fr"))
    path = written(tmp_path, gmt(tmp_path, *made, *form.split()))
    ours = colours(path, [*middles, -11, 11, np.nan])[:, :3]
    np.testing.assert_allclose(ours, [*expected, [0] * 3, [255] * 3, [128] * 3], atol=1)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("0 green 4 green", 1, (0, 255, 0, 255)),
        ("0 Grey25 4 brown1 L ; a label", 0, (64, 64, 64, 255)),
        ("0 #ff0000@40 4 #0000ff@40", 2, (127.5, 0, 127.5, 153)),
        ("0 0 0 255 4 255 0 0\nB 1 2 3", -1, (1, 2, 3, 255)),
        ("#COLOR_MODEL = +HSV\r\n0 240 1 1 4 0 1 1\r\n", 2, (0, 255, 0, 255)),
        ("# COLOR_MODEL = hsv\n0 blue 4 red", 2, (0, 255, 0, 255)),
        ("0 240-1-1 4 0-1-1", 2, (127.5, 0, 127.5, 255)),
        ("0 red 2 red\n2 - 4 -", 3, (255, 255, 255, 0)),
        ("# CYCLIC\n0 red 2 red\n2 blue 4 blue", 7, (0, 0, 255, 255)),
    ],
)
def test_each_way_to_write_a_colour(text, value, expected, tmp_path):
    ours = colours(written(tmp_path, text), [value, -5, 9])[0]
    np.testing.assert_allclose(ours, expected, atol=1)


def test_a_hard_hinge_stays_at_zero_in_the_default_range(tmp_path):
    path = written(tmp_path, "# HARD_HINGE\n-1 blue 0 blue\n0 red 1 red")
    ours = colours(path, [-0.5, 0.5, -10, *np.linspace(50, 300, 99)])[:2, :3]
    np.testing.assert_array_equal(ours, [[0, 0, 255], [255, 0, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no slice"),
        ("0 red 1 blu", "line 1.*'blu' is not a colour"),
        ("0 red 2 blue\n1 red 3 blue", "line 2.*must increase"),
        ("0 300/0/0 1 red", "out of range"),
        ("0 red\n1 blue", "categories"),
        ("lon lat faa", "expected z"),
    ],
)
def test_a_bad_palette_is_refused(text, message, tmp_path):
    with pytest.raises(GravityError, match=message):
        read_cpt(written(tmp_path, text))
