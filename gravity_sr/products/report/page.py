"""Fill the report's template with a run's metrics and figures."""

import base64
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from gravity_sr.evaluation import METHODS
from gravity_sr.evaluation.coherence import half_point_text
from gravity_sr.products.plotting import charts, training
from gravity_sr.products.plotting.layers import Scene
from gravity_sr.products.plotting.maps import FLAG_MARKS, report_maps
from gravity_sr.products.plotting.style import house_style
from gravity_sr.products.report.wording import answer, flattened, shown


def write_report(
    path: Path, metrics: dict, overview: xr.Dataset, readings: pd.DataFrame, withheld: pd.DataFrame
) -> None:
    """Write the page. Every number in its text comes from `metrics`, as in docs/report.md.

    `overview` and `readings` are as for `draw_map`, with uncertainty and ship_distance, and
    fold and readmitted, too. `withheld` is what `summarise` was given. Tables may be empty.
    """
    scene = Scene(overview)
    with house_style():
        maps = {name: _jpeg(figure) for name, figure in report_maps(scene, readings)}
        drawn = {name: _svg(figure) for name, figure in _charts(metrics, withheld)}
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gravity_sr.products.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "flattened": flattened}
    page = environment.get_template("report.html").render(
        metrics,
        answer=answer(metrics),
        maps=maps,
        wide_maps=scene.frame.is_wide,
        charts=drawn,
        names=METHODS,
        flag_names={flag: mark[0] for flag, mark in FLAG_MARKS.items()},
        distance_label=charts.distance_label,
        half_point_text=half_point_text,
    )
    path.write_text(page, encoding="utf-8", errors="replace")


def _charts(metrics: dict, withheld: pd.DataFrame) -> Iterator[tuple[str, Figure]]:
    evaluation, model = metrics["evaluation"], metrics["model"] or {}
    if evaluation["readings"]:
        yield "histogram", charts.error_histogram(withheld)
        if chosen := charts.chosen_profiles(withheld):
            yield "profiles", charts.profiles(chosen)
    if evaluation["by_distance"]:
        yield "distance", charts.error_by_distance(evaluation["by_distance"])
    if evaluation["coherence"]:
        yield "coherence", charts.coherence_curves(evaluation["coherence"])
    if model.get("history"):
        satellite_rms = (model["validation"] or {}).get("satellite_rms")
        yield "training", training.training_curves(model["history"], satellite_rms)
    if model.get("curation") and model["curation"]["kept"]:
        yield "curation", training.curation_plot(model["curation"])


def _jpeg(figure: Figure) -> str:
    return _data_address(figure, "jpeg", "image/jpeg", pil_kwargs={"quality": 90, "subsampling": 0})


def _svg(figure: Figure) -> str:
    return _data_address(figure, "svg", "image/svg+xml", metadata={"Date": None})


def _data_address(figure: Figure, form: str, media_type: str, **options: Any) -> str:
    content = io.BytesIO()
    figure.savefig(content, format=form, **options)
    return f"data:{media_type};base64,{base64.b64encode(content.getvalue()).decode()}"
