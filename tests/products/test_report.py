import html
import re
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gravity_sr.evaluation import summarise
from gravity_sr.formats import is_own_product
from gravity_sr.geometry import Region
from gravity_sr.products.report.charts import chosen_profiles
from gravity_sr.products.report.methods import Account
from gravity_sr.products.report.page import write_report
from gravity_sr.products.report.wording import answer
from tests.products.example import (
    AWKWARD_NAME,
    HOSTILE_NAME,
    bare_metrics,
    example_district,
    example_model,
    example_run,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

BOUNDS = (179, 181, -41, -39)


@pytest.fixture(scope="module")
def run():
    return example_run(Region.from_bounds(*BOUNDS))


def written(folder, *run):
    Image.new("RGB", (900, 300), "grey").save(folder / "map.png")
    write_report(folder / "report.html", *run, folder / "map.png")
    return folder / "report.html"


@pytest.fixture(scope="module")
def report(run, tmp_path_factory):
    return written(tmp_path_factory.mktemp("report"), *run)


def body_of(path):
    return path.read_text(encoding="utf-8").split("<body")[1].split("<script")[0]


def text_of(path):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body_of(path))).split())


def test_the_page_opens_with_the_measured_answer(run, report):
    evaluation, text = run[0]["evaluation"], text_of(report)
    percent = round(100 * (1 - evaluation["headline"]["ratio"]))
    opening = text[: text.index("Cruises that need attention")]
    assert f"{percent}% below the satellite's." in opening
    assert f"RMS error: {evaluation['methods']['gravity']['rms']:.2f} mGal" in opening
    assert "This ocean is simulated" in opening
    assert f"Result {run[0]['truth']['gravity']['rms']:.2f}" in text
    assert not re.search(r"\b(nan|None)\b", text)
    assert is_own_product(report)


def test_the_map_and_the_cruises_come_next_and_the_image_metrics_last(report):
    body, text = body_of(report), text_of(report)
    assert body.index('"verdict"') < body.index("data:image/png") < body.index("<h2>")
    headings = re.findall("<h2>(.*)</h2>", body)
    assert headings[:2] == ["Cruises that need attention", "Methods"]
    assert "image metrics" in headings[-1]
    attention = text[text.index(headings[0]) : text.index("cruises.html")]
    assert HOSTILE_NAME in attention
    assert " B . " not in attention


def test_the_gain_is_shared_among_relief_network_and_ships(run, report):
    evaluation = run[0]["evaluation"]
    rms = [
        evaluation["methods"][name]["rms"] for name in ("satellite", "relief", "sdrl", "gravity")
    ]
    falls = {gain["step"]: gain["fall_mgal"] for gain in evaluation["gains"]}
    assert falls == pytest.approx(
        dict(zip(["relief", "network", "ships"], -np.diff(rms), strict=True))
    )
    shares = sum(gain["share"] for gain in evaluation["gains"])
    assert shares == pytest.approx(1 - evaluation["headline"]["ratio"])
    for step, fall in falls.items():
        assert f"{step} lowered it by {fall:.2f} mGal" in text_of(report)
    worse = run[3].drop(columns="relief").assign(sdrl=lambda table: table.satellite + 9)
    said = answer({"evaluation": summarise(worse)}).details[1]
    assert "the network raised it" in said
    assert "relief" not in said


def test_fusion_s_findings_are_sentences(report):
    text = text_of(report)
    assert "mostly at wavelengths of 8 to 16 km" in text
    assert "from about 0.5 mGal (B) to 2.0 mGal (C)" in text
    assert "SSLMF earned 12% of the result" in text


def test_the_methods_are_those_of_this_run(run):
    whole = Account.of(run[0], relief=True)
    for words in ("179°E–179°W", "depths.nc", "(SDRL)", "5σ", "and drift", "inpainting", "(SSLMF)"):
        assert words in whole.paragraph
    assert (whole.references[0], len(whole.references)) == ("A. Sounder (1999).", 4)
    weights = {"inpainting": 0.0, "sslmf": 0.0}
    changes = {
        "model": None,
        "fusion": [example_district() | {"weights": weights, "sslmf_ran": False}],
        "recipe": {"cleaning": {"filters": False, "drift": False}},
    }
    plain = Account.of(run[0] | changes, relief=False)
    said = " ".join([plain.paragraph, *plain.lines, *plain.lines.values(), *plain.references])
    assert "trained on simulations alone" in said
    assert not re.search("relief|SDRL|rejected|drift|inpainting|SSLMF", said.replace("sdrl", ""))


def test_a_browser_draws_every_figure_and_keeps_names_as_text(report, browse):
    page = browse(report, width=420)
    pictures = page.eval_on_selector_all(
        "img", "all => all.map(i => [i.id, i.naturalWidth, i.src])"
    )
    assert len(pictures) >= 14
    assert all(width > 300 for _, width, _ in pictures)
    assert page.locator("#x").count() == 0
    assert page.locator("h1").text_content() == AWKWARD_NAME
    assert page.evaluate("document.documentElement.scrollWidth") == 420
    tracks = next(source for name, _, source in pictures if name == "tracks")
    labels = [*ElementTree.fromstring(unquote(tracks.partition(",")[2])).itertext()]
    assert HOSTILE_NAME[:24] + "…" in labels
    assert any(label.startswith(AWKWARD_NAME[:-1]) for label in labels)


def test_a_run_with_no_ships_says_what_is_unknown_and_has_no_blank_map(run, tmp_path):
    metrics = bare_metrics(BOUNDS) | {"warnings": ["It was transferred."], "notes": ["No noise."]}
    overview = run[1][["satellite", "uncertainty"]]
    overview = overview.assign(sdrl=overview.satellite, gravity=overview.satellite)
    path = written(tmp_path, metrics, overview, pd.DataFrame(), pd.DataFrame())
    text = text_of(path)
    assert text.index("could not be measured") < text.index("It was transferred.")
    assert "No noise." in text
    assert "not checked against ships" in text
    assert not re.search("%|Collocation|Levelling|attention", text)
    assert re.findall('<img id="([^"]*)', body_of(path)) == ["map-uncertainty"]


def test_one_withheld_reading_and_an_untrained_model_still_give_a_page(run, tmp_path, browse):
    metrics, overview, readings, withheld = run
    withheld = withheld.iloc[:1].drop(columns=["relief", "sdrl", "sslmf", "collocation"])
    model = example_model() | {"validation": None, "curation": None}
    model["history"] = [
        {"phase": "a", "step": k, "loss": None, "validation_rms": 1} for k in (0, 1)
    ]
    metrics = metrics | {"evaluation": summarise(withheld), "model": model}
    path = written(
        tmp_path, metrics, overview[["satellite", "gravity", "uncertainty"]], readings, withheld
    )
    assert "on too few readings to rely on" in browse(path).locator(".verdict").text_content()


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
