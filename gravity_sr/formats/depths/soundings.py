"""Which cells were sounded, from GEBCO's type identifiers (TID) or Scripps' source ids (SID)."""

from dataclasses import replace
from typing import Literal

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.formats.depths.meaning import Sample
from gravity_sr.formats.grids.grid import Grid

Scheme = Literal["tid", "sid"]


def as_sounded(codes: Grid, scheme: Scheme) -> Grid:
    """Return 1 where the elevation was measured, 0 where it was inferred, and else NaN."""
    values = Sample.of(codes).values
    if np.any(values % 1) or values.min() < 0 or (scheme == "tid" and values.max() > 127):
        raise GravityError(
            f"{codes.source}: values of {values.min():,.6g} to {values.max():,.6g} are not the "
            "whole numbers of " + {"tid": "a TID grid (0 to 72)", "sid": "an SID grid"}[scheme]
        )
    if (named := codes.label.name.lower()) in {"tid", "sid"} - {scheme}:
        raise GravityError(f"{codes.source}: give it as `{named}`, not as `{scheme}`")

    def window(rows: slice, columns: slice) -> np.ndarray:
        code = codes.values(rows, columns)
        if scheme == "sid":
            return np.sign(np.abs(code))
        # Land is 0, soundings begin at 10, predictions at 40 and unknown sources at 70.
        return np.where(code < 70, code < 40, np.nan)

    return replace(codes, window=window, missing=None)
