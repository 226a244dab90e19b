"""Placing the Mercator cuts that img2grd makes of Sandwell's files."""

import re

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.grids.axes import Axis, Frame, Geographic, mercator_y
from gravity_sr.formats.grids.grid import Grid, Window

_NUMBER = r"([-+]?[\d.]+(?:e[-+]?\d+)?)"


def mercator_cut(
    source: str, x: np.ndarray, y: np.ndarray, window: Window, remarks: str, scale: float | None
) -> Grid:
    """Place a cut made by `img2grd -M`, whose y looks like latitude and is not."""
    frame = _mercator_frame(source, Axis.fit(x), Axis.fit(y), remarks)
    notes = ["y is in Mercator degrees, and was turned into latitude"]
    if scale is None:
        middle = window(slice(len(y) // 2, len(y) // 2 + 1), slice(0, len(x)))
        unscaled = not re.search(r"\s-S(?!1\s)", remarks) and not np.any(middle % 1 > 0)
        scale = 0.1 if unscaled else 1.0
        notes += ["values are whole numbers copied from an .img file, so in 0.1 mGal"] * unscaled
    return Grid(source, "img2grd Mercator grid", frame, window, scale, tuple(notes))


def _mercator_frame(source: str, x: Axis, y: Axis, remarks: str) -> Frame:
    """Check the axes against the region in the remark; they may count from its corner."""
    if found := re.search("-Jm1 -R" + "/".join([_NUMBER] * 4), remarks):
        west, east, south, north = map(float, found.groups())
        if abs(x.edges[0]) + abs(y.edges[0]) < y.step / 10:
            # GMT 6's -F also shifts the remark's longitudes; only the command has the real ones.
            if west == 0:
                asked = re.search(rf"img2\w*grd.* -R{_NUMBER}/", remarks.replace(found[0], ""))
                west = np.floor(float(asked[1]) / x.step + 1e-6) * x.step if asked else np.nan
                east += west
            x = Axis(x.start + west, x.step, x.count)
            y = Axis(y.start + round(float(mercator_y(south)) / y.step) * y.step, y.step, y.count)
            corner = np.r_[east, mercator_y(north)]
            fits = np.allclose([x.edges[1], y.edges[1]], corner, atol=y.step)
        else:
            edges = [*x.edges, *y.edges]
            fits = np.allclose(edges, np.r_[west, east, mercator_y([south, north])], atol=y.step)
        if fits:
            return Geographic(x, y, mercator=True)
    raise GravityError(
        f"{source}: its y is Mercator, not latitude, and the file does not say where its origin "
        "lies; run img2grd again without -M"
    )
