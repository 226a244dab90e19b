"""report.html: one page that says how good a run's grid is, and how it was made."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from gravity_sr.evaluation import METHODS
from gravity_sr.evaluation.coherence import half_point_text
from gravity_sr.geometry import Region
from gravity_sr.products.report import charts
from gravity_sr.products.report.findings import concerns, district_findings, ranked
from gravity_sr.products.report.mapping import chart, field_maps
from gravity_sr.products.report.methods import Account
from gravity_sr.products.report.rendering import write_page
from gravity_sr.products.report.wording import FLAG_NAMES, answer

CHARTED = ("satellite", "relief", "sdrl", "gravity")


def write_report(
    path: Path,
    metrics: dict[str, Any],
    overview: xr.Dataset,
    readings: pd.DataFrame,
    withheld: pd.DataFrame,
    picture: Path,
) -> None:
    """Write the page. Every number in its text comes from `metrics`, as in docs/report.md.

    `overview` holds the tiles' variables, `readings` the cleaned readings around them, and
    `withheld` what `summarise` was given. Tables may be empty. `picture` is the run's map.png.
    """
    evaluation, cruises = metrics["evaluation"], ranked(metrics["cruises"])
    account, worrying = Account.of(metrics, "relief" in overview), concerns(cruises)
    # Without SSLMF, collocation is the result under another name.
    names = {key: name for key, name in METHODS.items() if key != "collocation" or account.sslmf}
    charted = [name for name in CHARTED if name in evaluation["methods"]]
    distances = [_distance_label(row) for row in evaluation["by_distance"]]
    data = {
        "chart": chart(Region(*metrics["region"]), readings, [c["name"] for c in cruises]),
        "worrying": [*worrying],
        "maps": field_maps(overview),
        "names": {name: names[name] for name in charted},
        "histogram": charts.error_histogram(withheld, charted) if charted else None,
        "profiles": charts.profiles(withheld, charted) if charted else [],
        "distances": distances,
        "by_distance": evaluation["by_distance"],
        "coherence": evaluation["coherence"],
        "model": metrics["model"],
    }
    notes = [*metrics["notes"], *(evaluation["notes"] if evaluation["readings"] else ())]
    notes += [note for district in metrics["fusion"] for note in district["notes"]]
    values = {
        "answer": answer(metrics),
        "notes": [*dict.fromkeys(notes)],
        "picture_data": base64.b64encode(picture.read_bytes()).decode(),
        "ranked": cruises,
        "concerns": worrying,
        "account": account,
        "names": names,
        "flag_names": FLAG_NAMES,
        "half_point_text": half_point_text,
        "district_findings": district_findings,
    }
    write_page(path, "report.html", **metrics | values, data=data)


def _distance_label(row: dict[str, Any]) -> str:
    return f"{row['from_km']}–{row['to_km']}" if row["to_km"] else f"≥{row['from_km']}"
