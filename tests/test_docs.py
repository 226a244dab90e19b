"""Runs the demo, then every example in the README and docs/ in the folder that holds it."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import yaml

import gravity_sr
from gravity_sr.catalog import Catalog
from gravity_sr.fusion.withheld import HELD_OUT
from gravity_sr.ships.table import COLUMNS
from gravity_sr.workflow.recipe import CleaningRules, CruiseRules, FusionRules, Recipe, Training
from gravity_sr.workflow.recipe.file import load_recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"(?:<!-- ([^\n]*) -->\n)?```(sh|python|yaml)\n(.*?)```", re.DOTALL)


def examples(page):
    return [
        block for block in BLOCK.findall(page.read_text()) if not block[0].startswith("not run")
    ]


def shell(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    result = subprocess.run(["bash", "-ec", script], cwd=folder, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder, set_up = tmp_path_factory.mktemp("docs"), (ROOT / ".venv/installed-base").exists()
    return folder, shell(f"'{ROOT}/scripts/demo'" if set_up else "gravity-sr demo", folder)


def test_the_demo_says_that_it_is_simulated_and_nears_the_truth(demo):
    folder, said = demo
    errors = gravity_sr.Result(folder / "demo/out").metrics["truth"]
    assert "Simulated data. RMS error against the true field" in said
    assert errors["gravity"]["rms"] < errors["sdrl"]["rms"] < 0.85 * errors["satellite"]["rms"]


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_examples_work(page, demo, monkeypatch):
    monkeypatch.chdir(folder := demo[0])
    for comment, language, text in examples(page):
        if language == "sh":
            shell(text, folder)
        elif language == "python":
            exec(text, {})
        else:
            (file := folder / (comment.removeprefix("file: ") or "example.yaml")).write_text(text)
            if page.name == "catalog.md":
                assert all(name in Catalog.load([file]) for name in yaml.safe_load(text))
            else:
                load_recipe(file)


def anchors(page):
    """Return the anchors that GitHub gives a page's headings."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_and_benchmarks_exist(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    for name in re.findall(r"python -m benchmarks ([a-z]\w+)", page.read_text()):
        assert callable(import_module(f"benchmarks.{name}").run)


def test_the_reference_names_every_key_of_a_recipe():
    sections = Recipe, CleaningRules, CruiseRules, FusionRules, Training
    keys = {key for section in sections for key in section.model_fields} - {"folder"}
    assert keys <= set(re.findall(r"`(\w+)", (ROOT / "docs/recipes.md").read_text()))


def test_the_api_page_names_every_function_and_column():
    api, outputs = (
        set(re.findall(r"`(\w+)", (ROOT / "docs" / page).read_text()))
        for page in ("api.md", "outputs.md")
    )
    assert {*gravity_sr.__all__, *HELD_OUT} <= api
    assert set(COLUMNS) <= api | outputs
