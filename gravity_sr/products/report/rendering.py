"""Make a page that stands alone: a template, its data, and Plotly to draw them in the browser."""

import base64
import zlib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from gravity_sr import __version__
from gravity_sr.products.report.wording import counted, shown


def write_page(path: Path, template: str, **values: Any) -> None:
    """Fill a template. Its scripts get `data`, which is JSON with `packed` arrays."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gravity_sr.products.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "counted": counted}
    environment.policies["json.dumps_kwargs"] = {"allow_nan": False, "separators": (",", ":")}
    page = environment.get_template(template)
    parts = page.generate(values, version=__version__, plotly=_plotly())
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(parts)


def _plotly() -> str:
    """Read the script that the package ships, without the cost of importing it."""
    package = find_spec("plotly")
    assert package and package.origin
    return (
        Path(package.origin).with_name("package_data").joinpath("plotly.min.js").read_text("utf-8")
    )


def packed(values: ArrayLike, per_unit: float) -> dict[str, Any]:
    """Return an array, flat and rounded to 1 / `per_unit`, as `unpacked` in common.js takes it.

    Each number is stored as its step from the last, and byte by byte, which deflates well.
    """
    steps = np.rint(np.asarray(values, float).ravel() * per_unit)
    known = np.isfinite(steps)
    steps[known], steps[~known] = np.diff(steps[known], prepend=0), np.nan
    width = 4 if np.abs(steps[known]).max(initial=0) < 2**24 else 8
    planes = steps.astype(f"<f{width}").view(np.uint8).reshape(-1, width).T
    text = base64.b64encode(zlib.compress(planes.tobytes(), 1)).decode()
    return {"packed": text, "width": width, "per_unit": per_unit}
