"""Combine the prior with the ships near it, one district of ocean at a time."""

from gravity_sr.fusion.chain import Chain
from gravity_sr.fusion.district import District, districts
from gravity_sr.fusion.fitting import Methods

__all__ = ["Chain", "District", "Methods", "districts"]
