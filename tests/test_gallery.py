"""Runs docs/gallery.md in one process, on the demo's files.

Its blocks are fenced as `bash` and `py`, which the test of the other pages leaves alone.
`python tests/test_gallery.py` redraws the page's pictures.
"""

import os
import re
import shlex
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import numpy as np
import pytest
import xarray as xr
from PIL import Image
from typer.main import get_command

from gravity_sr import Result
from gravity_sr.cli import app
from gravity_sr.simulation.ocean import write_demo

PAGE = Path(__file__).resolve().parents[1] / "docs/gallery.md"
TEXT = PAGE.read_text(encoding="utf-8")
PICTURES = re.findall(r"\]\(gallery/(\S+)\)", TEXT)
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def follow_the_page():
    write_demo(Path("demo"))
    for name, language, text in BLOCK.findall(TEXT):
        if language == "yaml":
            Path(name).write_text(f"{text}workers: 1\n")
        elif language == "py":
            with matplotlib.rc_context({"backend": "agg"}):
                exec(text, {})
        else:
            for line in text.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line)
                assert program == "gravity-sr"
                assert not app(arguments, standalone_mode=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("gallery"))
        follow_the_page()
    return folder


def test_the_blocks_draw_what_the_page_shows(folder):
    assert len(PICTURES) == 4
    for name in PICTURES:
        shown = PAGE.parent / "gallery" / name
        assert shown.stat().st_size < 100_000
        with Image.open(folder / name) as made, Image.open(shown) as kept:
            small = [np.ravel(image.convert("L").resize((60, 30))) for image in (made, kept)]
        assert np.corrcoef(small)[0, 1] > 0.9, f"redraw {name}: python tests/test_gallery.py"
    for name in re.findall(r"`(ridge/\S+)`", TEXT):
        assert (folder / name).exists()
    assert (Result(folder / "ridge").readings.flag == "excluded").any()
    assert np.isfinite(xr.load_dataset(folder / "mba.nc").mantle_bouguer).all()


def test_the_table_names_every_option():
    options = get_command(app).commands["plot"].params
    for names in ({*option.opts, *option.secondary_opts} for option in options):
        if not names & {"output", "file", "--overwrite"}:
            assert any(f"`{name}`" in TEXT for name in names), names


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        follow_the_page()
        for picture in PICTURES:
            shutil.copy(picture, PAGE.parent / "gallery")
