"""Combine a prior field with the ships near it, one district of ocean at a time."""

from gravity_sr.fusion.district import District, districts
from gravity_sr.fusion.fitting import fuse
from gravity_sr.fusion.model import Fusion

__all__ = ["District", "Fusion", "districts", "fuse"]
