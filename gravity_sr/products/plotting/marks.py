"""Put a painted layer on axes, with its coast, contours, tracks and scale bar."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from pyproj import Geod

from gravity_sr.errors import GravityError
from gravity_sr.products.plotting.frame import Frame, Pixels
from gravity_sr.products.plotting.layers import Layer
from gravity_sr.products.plotting.style import HALO, INK, number_text
from gravity_sr.products.plotting.tracks import Tracks

MOST_CONTOURS = 200
SCALE_TOLERANCE = 0.05
"""A scale bar names its latitude if the map's scale varies by more than this share."""


def draw_layer(axes: Axes, layer: Layer, pixels: Pixels, tracks: Tracks | None) -> AxesImage:
    """Draw on axes in the frame's coordinates, and return the image, which carries its scale."""
    scale, extent = layer.scale, pixels.frame.extent
    image = AxesImage(
        axes,
        cmap=scale.colours,
        norm=scale.norm,
        interpolation="none",
        origin="lower",
        extent=extent,
    )
    image.set_data(layer.image)
    image.set_clip_path(axes.patch)
    axes.add_image(image)
    if pixels.coast:
        axes.add_collection(LineCollection(pixels.coast, colors=INK, linewidths=0.4), False)
    if layer.panel.contours:
        _draw_contours(axes, layer, pixels, layer.panel.contours)
    if tracks and layer.panel.tracks:
        sample = layer.image[::8, ::8, :3][np.isfinite(layer.values[::8, ::8])]
        is_dark = len(sample) and np.median(sample @ [0.3, 0.59, 0.11]) < 140
        tracks.draw(axes, "white" if is_dark else INK)
    return image


def _draw_contours(axes: Axes, layer: Layer, pixels: Pixels, interval: float) -> None:
    """Draw every multiple of the interval, and label a few bolder ones away from the edges."""
    if not np.isfinite(layer.values).any():
        return
    low, high = float(np.nanmin(layer.values)), float(np.nanmax(layer.values))
    if (high - low) / interval > MOST_CONTOURS:
        raise GravityError(
            f"contours: an interval of {interval:g} gives over {MOST_CONTOURS} lines between "
            f"{low:.4g} and {high:.4g}; give a larger one"
        )
    steps = np.arange(np.ceil(low / interval), np.floor(high / interval) + 1)
    if not len(steps) or low == high:
        return
    fifth = 4 if f"{interval:e}".startswith("2.5") else 5
    every = next(n for n in (1, 2, fifth, 10, 20, 10 * fifth) if len(steps) <= 6 * n)
    levels, named = steps * interval, steps % every == 0
    limits = axes.get_xlim(), axes.get_ylim()
    lines = axes.contour(
        pixels.x,
        pixels.y,
        layer.values,
        levels,
        colors="black",
        linewidths=np.where(named, 0.5, 0.25),
        linestyles="solid",
        transform=axes.transData,
    )
    axes.set(xlim=limits[0], ylim=limits[1])
    for text in lines.clabel(levels[named], fontsize=6, inline_spacing=2, fmt=number_text):
        share = axes.transLimits.transform(text.get_position())
        text.set(path_effects=HALO, visible=bool(np.abs(share - 0.5).max() < 0.47))


def draw_scale_bar(axes: Axes, frame: Frame) -> None:
    """Draw a bar of a round length, which is true from left to right in the region's middle."""
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    region, width = frame.region, frame.extent[1] - frame.extent[0]
    lat = np.array([(region.south + region.north) / 2, region.south, region.north])
    lat[0] = round(lat[0], 0 if region.north - region.south > 2 else 2)
    x, y = frame.project(region.west + region.width / 2, lat.clip(-89.9, 89.9)).T
    step = 1e-4 * width * np.where(x > 0, -1, 1)
    metres = Geod(ellps="WGS84").inv(*frame.inverse(x, y), *frame.inverse(x + step, y))[2]
    km = metres / 1000 / np.abs(step)
    if not km[0] > 0:
        raise GravityError("scale_bar: the axes do not show the middle of the region")
    length = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, km[0] * width)[1]
    label = f"{length:g} km"
    if not np.abs(km / km[0] - 1).max() < SCALE_TOLERANCE:
        label += f" at {abs(lat[0]):g}°{'SN'[int(lat[0] > 0)] if lat[0] else ''}"
    look = {"pad": 0.3, "borderpad": 0.5, "sep": 2, "fontproperties": FontProperties(size=7)}
    bar = AnchoredSizeBar(axes.transData, length / km[0], label, "lower left", color=INK, **look)
    bar.size_bar.get_children()[0].set(linewidth=1.5, joinstyle="bevel")
    bar.patch.set(alpha=0.85, linewidth=0)
    axes.add_artist(bar).set_zorder(10)
