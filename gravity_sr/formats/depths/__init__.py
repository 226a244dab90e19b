"""Depth grids: what their values mean, how they are resampled, and how several make one floor."""

from gravity_sr.formats.depths.layers import Layer, Layers
from gravity_sr.formats.depths.layout import DepthLayout

__all__ = ["DepthLayout", "Layer", "Layers"]
