"""Draw on the user's cartopy axes, in their projection and their style."""

import logging
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gravity_sr.errors import GravityError, printable
from gravity_sr.geometry import Region, wrap_longitude
from gravity_sr.products.plotting.frame import Pixels, frame_in
from gravity_sr.products.plotting.layers import Panel, painted
from gravity_sr.products.plotting.marks import draw_layer, draw_scale_bar
from gravity_sr.products.plotting.sheet import Page
from gravity_sr.products.plotting.tracks import Tracks

MOST_PIXELS = 4e6

log = logging.getLogger(__name__)


def axes_in(target: object) -> list[Any]:
    """Return the cartopy axes that `target` is or holds; none if it is something else."""
    is_many = isinstance(target, list | tuple | np.ndarray)
    items = list(np.ravel(np.array(target, object))) if is_many else [target]
    if not any(isinstance(item, Axes) for item in items):
        return []
    from cartopy.mpl.geoaxes import GeoAxes

    if not all(isinstance(item, GeoAxes) for item in items):
        raise GravityError(
            "the axes need a cartopy projection, as in add_subplot(projection=ccrs.Mercator())"
        )
    return items


def draw_on(
    targets: list[Any],
    panels: list[Panel],
    region: Region,
    readings: pd.DataFrame,
    page: Page,
) -> None:
    """Draw a panel on each of the axes. Those whose extent is not yet set take the region's."""
    if len(targets) != len(panels):
        raise GravityError(
            f"variable: name one for each of the axes, not {len(panels)} for {len(targets)}"
        )
    cuts = [_pixels(axes, region, page.dpi) for axes in targets]
    layers = painted(panels, cuts, page.azimuth)
    for axes, pixels, layer in zip(targets, cuts, layers, strict=True):
        frame = pixels.frame
        if axes.get_autoscale_on():
            axes.set(xlim=frame.extent[:2], ylim=frame.extent[2:])
            if not pixels.inside[:, pixels.shape[1] // 2].any():
                log.warning(
                    "Warning: the projection's edge cuts the region in two; give it "
                    "central_longitude=%g",
                    wrap_longitude(region.west + region.width / 2),
                )
        tracks = Tracks.of(readings, frame) if layer.panel.tracks else None
        image = draw_layer(axes, layer, pixels, tracks)
        if page.scale_bar and axes is targets[0]:
            draw_scale_bar(axes, frame)
        if page.colour_bars:
            bar = axes.figure.colorbar(
                image, cax=axes.inset_axes((1.03, 0.1, 0.035, 0.8)), extend=layer.scale.extend
            )
            bar.set_label(
                printable(layer.panel.field.caption.label), parse_math=False, usetex=False
            )


def _pixels(axes: Any, region: Region, dpi: float) -> Pixels:
    view = *axes.projection.x_limits, *axes.projection.y_limits
    if not axes.get_autoscale_on():
        view = *sorted(axes.get_xlim()), *sorted(axes.get_ylim())
    frame = frame_in(region, axes.projection, view)
    width, height = axes.get_position(original=True).size * axes.figure.bbox.size / axes.figure.dpi
    columns = min(dpi * width, dpi * height / frame.aspect, np.sqrt(MOST_PIXELS / frame.aspect))
    return Pixels(frame, round(columns))
