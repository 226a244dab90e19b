"""Paint fields on a map's pixels."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from gravity_sr.products.plotting.colours import Limits, Palette, Scale, scale_for
from gravity_sr.products.plotting.fields import Field
from gravity_sr.products.plotting.frame import Pixels

LAND = (219, 219, 219, 255)
SHADE = 0.3
"""The most that a slope lightens its colour, unless the user says otherwise."""


@dataclass(frozen=True)
class Panel:
    """A field and how to show it. `contours` is an interval, and None leaves a choice to us."""

    field: Field
    limits: Limits | None = None
    palette: Palette | None = None
    shade: float | None = None
    contours: float | None = None
    tracks: bool = False


@dataclass(frozen=True)
class Layer:
    """A panel's values at sea (rows, columns), and its picture, uint8 (rows, columns, 4)."""

    panel: Panel
    values: np.ndarray
    image: np.ndarray
    scale: Scale


def painted(panels: list[Panel], cuts: list[Pixels], azimuth: float) -> list[Layer]:
    """Paint each panel on its pixels, lit from `azimuth`. Like panels share colours and light."""
    groups: dict[object, list[int]] = {}
    for number, panel in enumerate(panels):
        caption, palette = panel.field.caption, id(panel.palette)
        key = caption.label or number, caption.kind, panel.limits, palette
        groups.setdefault(key, []).append(number)
    layers: dict[int, Layer] = {}
    for numbers in groups.values():
        alike = _painted_alike([(panels[number], cuts[number]) for number in numbers], azimuth)
        layers |= dict(zip(numbers, alike, strict=True))
    return [layers[number] for number in range(len(panels))]


def _painted_alike(group: list[tuple[Panel, Pixels]], azimuth: float) -> Iterator[Layer]:
    first, sampled = group[0][0], []
    for panel, pixels in group:
        sampled.append(_sampled(panel.field, panel.field.values, pixels))
        sampled[-1][pixels.land | ~pixels.inside] = np.nan
    kind = first.field.caption.kind
    shown = np.concatenate([values[np.isfinite(values)] for values in sampled])
    scale, steep = scale_for(shown, kind, first.limits, first.palette), 0.0
    for (panel, pixels), values in zip(group, sampled, strict=True):
        image = scale.colours(scale.norm(values), bytes=True)
        if shade := (SHADE * (kind == "anomaly") if panel.shade is None else panel.shade):
            slope = _sampled(panel.field, _slope(panel.field, azimuth), pixels)
            known = np.isfinite(slope + values)
            slope[~known] = 0
            steep = steep or float(np.quantile(np.append(np.abs(slope[known][::17]), 0), 0.97))
            _light(image, shade * np.tanh(slope / (steep or 1)))
        image[pixels.land] = LAND
        image[~pixels.inside] = 0
        yield Layer(panel, values, image, scale)


def _sampled(field: Field, grid: np.ndarray, pixels: Pixels) -> np.ndarray:
    """Return a grid on the field's cells at the pixels, bilinearly, and NaN beyond it."""
    row, column = field.index(pixels.lon, pixels.lat)
    index = np.broadcast_arrays(row, column)
    values = ndimage.map_coordinates(grid, index, order=1, mode="nearest")
    for at, count in zip((row, column), grid.shape, strict=True):
        np.copyto(values, np.nan, where=np.abs(at + 0.5 - count / 2) > count / 2 + 1e-6)
    return values


def _slope(field: Field, azimuth: float) -> np.ndarray:
    """Return how much each cell faces the light, in the field's units per degree of arc."""
    region, (rows, columns) = field.region, field.values.shape
    if min(rows, columns) < 2:
        return np.zeros_like(field.values)
    height = (region.north - region.south) / rows
    lat = region.south + height * (np.arange(rows)[:, None] + 0.5)
    width = region.width / columns * np.cos(np.radians(lat))
    north, east = np.gradient(field.values)
    towards = np.radians(azimuth)
    north *= -np.cos(towards) / height
    east *= -np.sin(towards) / width
    return north + east


def _light(image: np.ndarray, light: np.ndarray) -> None:
    """Blend towards white where `light` is positive, and half as strongly again towards black."""
    white = np.maximum(light, 0)
    kept = np.maximum(1 - white + 1.5 * np.minimum(light, 0), 0)
    white *= 255
    for channel in range(3):
        image[..., channel] = image[..., channel] * kept + white
