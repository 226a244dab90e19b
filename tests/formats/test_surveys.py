"""Finding NCEI's surveys, against a server that answers as ArcGIS does."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from typer.testing import CliRunner

import gravity_sr
from gravity_sr.cli import app
from gravity_sr.errors import GravityError

SURVEYS = [
    (179.5, "V3307", "Vema", 1976),
    (179.2, "RC1216", "Robert D. Conrad", "1969"),
    (179.7, "V3307", "Vema", 1976),
    (-179.5, "V3307", "Vema", 1976),
    (-179.4, "A&B 1", "\x1b[31mKnorr", None),
    (10, "FAR", "Meteor", 1990),
]


def arcgis(surveys, page=2):
    def answer(path):
        query = dict(parse_qsl(urlsplit(path).query))
        west, south, east, north = map(float, query["geometry"].split(","))
        assert -180 <= west < east <= 180 and (south, north) == (-5, 5)
        names, first = query["outFields"].split(","), int(query.get("resultOffset", 0))
        rows = [dict(zip(names, r[1:], strict=True)) for r in surveys if west <= r[0] <= east]
        reply = {"features": [{"attributes": row} for row in rows[first : first + page]]}
        more = {"exceededTransferLimit": True} if first + page < len(rows) else {}
        return 200, json.dumps(reply | more).encode()

    return answer


def fetch(region, service):
    return CliRunner().invoke(app, ["fetch", "--cruises", region, "--service", service]).output


def test_pages_on_both_sides_of_180_give_each_survey_once(loopback):
    service = loopback(arcgis(SURVEYS, page=1))
    found = gravity_sr.find_cruises([179, -179, -5, 5], service=service)
    assert found.table["survey"].tolist() == ["RC1216", "V3307", "A&B 1"]
    assert found.table["year"].tolist()[:2] == [1969, 1976]
    (form,) = found.order_forms
    assert form.endswith("/trackline/request/?surveyIds=RC1216,V3307,A%26B%201")
    said = fetch("179/181/-5/5", service)
    assert "RC1216       1969  Robert D. Conrad" in said and form in said and "\x1b" not in said


def test_an_empty_box_gives_no_order_form(loopback):
    said = fetch("-20/-10/-5/5", loopback(arcgis(SURVEYS)))
    assert said == "NCEI lists no gravity surveys in -20/-10/-5/5.\n"


def test_a_long_list_is_split_among_forms(loopback):
    many = [(0, f"CRUISE{k:03}", "Vema", 1970) for k in range(400)]
    forms = gravity_sr.find_cruises("-1/1/-5/5", service=loopback(arcgis(many, 250))).order_forms
    assert max(map(len, forms)) < 2000
    assert ",".join(form.split("=")[1] for form in forms).split(",") == [row[1] for row in many]


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (200, '{"error": {"code": 400, "message": "Failed", "details": ["bad"]}}', "Failed bad"),
        (200, "<html>Down for maintenance</html>", "did not send a list"),
        (200, '{"features": [{"attributes": {"NAME": "A"}}]}', "did not send a list"),
        (200, "[]", "did not send a list"),
        (503, "", "503"),
        (
            200,
            '{"features": [{"attributes": {"survey_id": "A"}}], "exceededTransferLimit": true}',
            "only part of the list",
        ),
    ],
)
def test_a_bad_reply_is_never_taken_for_an_empty_box(loopback, status, body, cause):
    service = loopback(lambda _: (status, body.encode()))
    with pytest.raises(GravityError, match=cause):
        gravity_sr.find_cruises("0/1/0/1", service=service)
