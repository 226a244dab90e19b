import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import gravity_sr
from gravity_sr import GravityError
from gravity_sr.geometry import Region
from gravity_sr.workflow.recipe.file import load_recipe
from tests.pipeline.study import command, write_recipe

CLEAN = "region: [100, 103, -48.5, -46.5]\nships: [tracks/a.csv]\ntransfer: true\n"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"region": [10, 11, 0, 1]}, "is outside the satellite grid"),
        ({"region": [-126, -124, -36, -35]}, "partly outside"),
        ({"region": [-124, -123, -35, -36]}, "south must be less than north"),
        ({"region": None}, "region: the recipe needs one"),
        ({"sattelite": "a.nc"}, r"unknown key sattelite \(did you mean satellite\?\)"),
        ({"training": {"stpes": 3}}, r"training\.stpes \(did you mean steps\?\)"),
        ({"training": {"steps": -3}}, r"training\.steps"),
        ({"fusion": {"crossovers": False}}, "`crossovers` is gone.* set `level: false`"),
        ({"ships": ["ships/*.m77"]}, r"ships/\*\.m77 matches no file"),
        ({"satellite": "missing.nc"}, "neither a file nor one of"),
        ({"model": "ships"}, r"expected a folder with model\.json"),
        ({"model": "out/model", "satellite": "truth.nc"}, "transfer: true"),
    ],
)
def test_a_faulty_recipe_gets_one_message_before_any_work(again, changes, message):
    with pytest.raises(GravityError, match=message):
        gravity_sr.run(write_recipe(again, output="new", **changes))
    assert not (again / "new").exists()


def test_a_cruise_that_is_not_there_is_named(again):
    with pytest.raises(GravityError, match="no cruise is called sim77; the cruises are SIM01"):
        gravity_sr.run(write_recipe(again, holdout={"cruises": ["SIM77"]}))


def test_the_command_ends_with_one_line_on_stderr(again):
    result = command("run", write_recipe(again, ouptut="new"))
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "recipe.yaml: unknown key ouptut" in result.stderr


def test_a_terminal_that_lacks_a_letter_gets_its_escape(tmp_path, monkeypatch):
    (tmp_path / "café.csv").write_text("lon,lat,faa\n1,2,3\n1.01,2,4\n")
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert r"caf\xe9" in command("inspect", tmp_path / "café.csv").stdout


def test_a_disk_that_is_too_small_is_refused(again, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(GravityError, match="disk space"):
        gravity_sr.run(write_recipe(again, output="new"))
    assert not list((again / "new").glob("[!.]*"))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        b"Region: 100/103/-48.5/-46.5\nSHIPS: tracks/a.csv\nTransfer: Yes\nmodel:\n",
        "region: [100, 103, −48.5, −46.5]\nships:\n- tracks\\a.csv\ntransfer: on\n".encode(),
    ],
)
def test_a_recipe_as_people_save_it_equals_the_clean_one(saved, tmp_path):
    (tmp_path / "a.yaml").write_bytes(saved)
    recipe = load_recipe(tmp_path / "a.yaml")
    assert (recipe.region, recipe.transfer) == (Region(100, 103, -48.5, -46.5), True)
    assert [recipe.path(entry.path) for entry in recipe.ships] == [tmp_path / "tracks" / "a.csv"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("48.5", "48,5"), "four numbers with decimal points"),
        (CLEAN + "ships: [b]\n", "line 4: ships is given twice"),
        (CLEAN + "cruises:\n\ta: {}\n", "line 5"),
        ("title:\xa0a\nregion:\xa0b\noutput: c\n", "no-break space"),
        ("", "key: value"),
    ],
)
def test_an_ambiguous_recipe_is_refused_with_the_cause(text, message, tmp_path):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(GravityError, match=message):
        load_recipe(tmp_path / "a.yaml")


def test_a_cruises_number_keeps_its_leading_zero(tmp_path):
    (tmp_path / "a.yaml").write_text("holdout: {cruises: [01010221]}\ncruises: {0777: {noise: 2}}")
    recipe = load_recipe(tmp_path / "a.yaml")
    assert (recipe.holdout.cruises, list(recipe.cruises)) == (["01010221"], ["0777"])


def test_init_writes_a_recipe_and_never_replaces_one(tmp_path):
    assert command("init", "-179/-178/-5/-4", cwd=tmp_path).returncode == 0
    with pytest.raises(GravityError, match="exists already"):
        gravity_sr.init("0/1/0/1", tmp_path / "recipe.yaml")
    assert load_recipe(tmp_path / "recipe.yaml").region == Region(-179, -178, -5, -4)


def test_the_shipped_recipes_are_valid():
    folder = Path(__file__).parents[2] / "pipeline"
    recipes = {path.stem: load_recipe(path) for path in folder.glob("*.yaml")}
    assert recipes["globe"].region.width == 360
    assert recipes["paper"].training.settings.curation.ssim_max == 0.9


def test_help_and_inspect_import_no_torch(finished):
    code = "import sys; sys.modules['torch'] = None; from gravity_sr.cli import main; main()"
    for arguments in (["--help"], ["inspect", finished / "ships" / "SIMLINES.m77t"]):
        assert subprocess.run([sys.executable, "-c", code, *arguments]).returncode == 0
