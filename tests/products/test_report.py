import base64
import html
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from gravity_sr.products.plotting.charts import chosen_profiles

from gravity_sr.evaluation import summarise
from gravity_sr.geometry import Region
from gravity_sr.products.report import write_report
from gravity_sr.products.report.wording import answer
from tests.products.example import AWKWARD_NAME, bare_metrics, example_model, example_run

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

BOUNDS = (179, 181, -41, -39)
INSPECTOR = """<iframe src="report.html" width="420" onload="
  const page = this.contentDocument;
  document.body.textContent = JSON.stringify({
    decoded: [...page.images].filter(image => image.naturalWidth > 300).length,
    injected: page.querySelectorAll('#x').length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    title: page.querySelector('h1').textContent.slice(0, 8),
  })"></iframe>"""


@pytest.fixture(scope="module")
def run():
    return example_run(Region.from_bounds(*BOUNDS))


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(path, *run)
    return path


def text_of(path):
    body = path.read_text(encoding="utf-8").split("<body>")[1]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def test_the_page_opens_with_the_measured_answer(run, report):
    evaluation, text = run[0]["evaluation"], text_of(report)
    percent = round(100 * (1 - evaluation["headline"]["ratio"]))
    opening = text[: text.index("Maps")]
    assert f"{percent}% below the satellite's." in opening
    assert f"RMS error: {evaluation['methods']['gravity']['rms']:.2f} mGal" in opening
    assert "This ocean is simulated" in opening
    assert f"Result {run[0]['truth']['gravity']['rms']:.2f}" in opening
    assert not re.search(r"\b(nan|None)\b", text)


def test_names_stay_text_in_the_page_and_its_figures(report):
    page = report.read_text(encoding="utf-8")
    assert "<b id=x>" not in page
    assert f"ships/{AWKWARD_NAME}.xyz" in text_of(report)
    assert "depths<i>.xyz" in text_of(report)
    charts = re.findall(r'svg\+xml;base64,([^"]+)', page)
    words = [t for c in charts for t in ElementTree.fromstring(base64.b64decode(c)).itertext()]
    assert any(word.startswith(AWKWARD_NAME[:-1]) for word in words)
    assert set(re.findall(r'(?:src|href)="([^:"]*)', page)) == {"data"}


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_a_browser_shows_every_figure_in_a_narrow_window(report, tmp_path):
    inspector = report.with_name("inspector.html")
    inspector.write_text(INSPECTOR)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    )
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = ["chromium", *flags.split(), *as_root, f"--user-data-dir={tmp_path}"]
    dom = subprocess.run([*command, inspector.as_uri()], capture_output=True, text=True, check=True)
    assert '{"decoded":12,"injected":0,"overflow":0,"title":"<b id=x>"}' in html.unescape(
        dom.stdout
    )


def test_a_run_with_no_ships_and_no_model_says_what_is_unknown(run, tmp_path):
    metrics = bare_metrics(BOUNDS) | {"warnings": ["There is no model."], "notes": ["No noise."]}
    overview = run[1].drop_vars(["sdrl", "sslmf"])
    write_report(tmp_path / "r.html", metrics, overview, pd.DataFrame(), pd.DataFrame())
    text = text_of(tmp_path / "r.html")
    assert text.index("There is no model.") < text.index("could not be measured")
    assert "No noise." in text
    assert "%" not in text


def test_one_withheld_reading_and_an_untrained_model_still_give_a_page(run, tmp_path):
    metrics, overview, readings, withheld = run
    withheld = withheld.iloc[:1].drop(columns=["sdrl", "sslmf", "collocation"])
    model = example_model() | {"validation": None, "curation": None}
    model["history"] = [{"phase": "a", "step": 0, "loss": None, "validation_rms": None}]
    metrics = metrics | {"evaluation": summarise(withheld), "model": model}
    write_report(tmp_path / "r.html", metrics, overview, readings.iloc[:1], withheld)
    assert "on too few readings to rely on" in text_of(tmp_path / "r.html")


@pytest.mark.parametrize(
    ("ratio", "interval", "words"),
    [
        (0.7, [0.6, 0.8], "is 30% below the satellite's."),
        (0.9, [0.7, 1.1], "is 10% below the satellite's, which could be chance."),
        (1.2, [1.1, 1.3], "is 20% above the satellite's."),
        (1.001, [0.9, 1.1], "is about the same as the satellite's."),
    ],
)
def test_the_verdict_claims_no_more_than_the_interval(run, ratio, interval, words):
    evaluation = run[0]["evaluation"] | {"headline": {"ratio": ratio, "interval": interval}}
    assert answer({"evaluation": evaluation}).verdict.endswith(words)


def test_without_withheld_readings_the_answer_is_the_models_validation():
    found = answer(bare_metrics(BOUNDS) | {"model": example_model()})
    assert found.verdict.startswith("Not measured in this region")
    assert "5% below" in found.verdict
    assert "4,321 validation readings" in found.details[1]


def test_the_worst_piece_of_track_is_among_the_profiles():
    along = np.arange(20.0)
    pieces = [
        pd.DataFrame({"cruise": f"c{error}", "along_km": along, "gravity": error})
        for error in (3, 9, 1, 2, 4)
    ]
    chosen = chosen_profiles(pd.concat(pieces).assign(gridded=False, observed=0, satellite=5))
    names = {reason: run.cruise.iloc[0] for reason, run in chosen.items()}
    assert names == {"worst": "c9", "median": "c3", "best": "c1"}
