"""The checks on ships, on the satellite grid and on depth grids."""

import numpy as np
from numpy.typing import ArrayLike

from gravity_sr.errors import GravityError
from gravity_sr.formats import Grid
from gravity_sr.formats.checks.agreement import Field, Fit, local_misfit
from gravity_sr.formats.checks.mistakes import Comparison
from gravity_sr.formats.depths import Layers
from gravity_sr.formats.grids.tiles import GMT_TILES
from gravity_sr.geometry import Region, wrap_longitude

SAMPLES = 2000
CLUSTERS = 50
CLOSE_MGAL = 5
SHIP_OFFSET_MGAL, SATELLITE_OFFSET_MGAL = 100, 25
LARGEST_MGAL = 1100
"""No free-air anomaly on Earth is larger."""


class WrongDataError(GravityError):
    """Readable data that the reference shows to be something else, or somewhere else."""


def check_ships(
    name: str,
    lon: ArrayLike,
    lat: ArrayLike,
    faa: ArrayLike,
    reference: Field,
    expected: ArrayLike | None = None,
) -> None:
    """Raise WrongDataError if a track or a ship grid is not a free-air anomaly in mGal.

    `expected` is the reference at each reading, if already sampled. A reference that is itself
    impossible raises a plain GravityError, so that no cruise is left out on its account.
    """
    lon, lat, faa = (np.asarray(column, float).ravel() for column in (lon, lat, faa))
    rows = np.flatnonzero(np.isfinite(faa))
    if len(rows) > SAMPLES:  # At random, as a stride could follow one column of a grid.
        rows = np.random.default_rng(0).choice(rows, SAMPLES, replace=False)
    if len(rows):
        known = None if expected is None else np.asarray(expected, float).ravel()[rows]
        _check(name, lon[rows], lat[rows], faa[rows], reference, known, SHIP_OFFSET_MGAL)


def check_satellite(name: str, grid: Grid, reference: Field, region: Region | None = None) -> None:
    """Raise WrongDataError if the grid, in and around the region, is not a free-air anomaly."""
    lon, lat = _scattered(_near(grid, region and region.padded(500)))
    values = grid.sample(lon, lat, order=1)
    if (kept := np.isfinite(values)).any():
        _check(name, lon[kept], lat[kept], values[kept], reference, None, SATELLITE_OFFSET_MGAL)


def check_bathymetry(floor: Layers | None, satellite: Grid, region: Region | None = None) -> None:
    """Raise WrongDataError if a depth grid's values are those of the satellite's gravity."""
    for grid in [layer.elevation for layer in floor.layers] if floor else ():
        if grid.format == GMT_TILES:
            continue
        lon, lat = _scattered(_near(grid, region or satellite.region))
        values, gravity = (part.sample(lon, lat, order=1) for part in (grid, satellite))
        known = np.isfinite(values)
        for mgal in (1, -1, 0.1, -0.1) if known.sum() >= CLUSTERS else ():
            fit = Fit.of(mgal * values[known], gravity[known])
            if fit.correlation > 0.9 and 0.7 < fit.slope < 1.4 and abs(fit.offset) < CLOSE_MGAL:
                raise WrongDataError(
                    f"bathymetry {grid.source} holds gravity, not depths: its values are those of "
                    f"the satellite grid ({fit})"
                )


def _near(grid: Grid, region: Region | None) -> Region:
    """Return the smaller of a grid's box and a region that overlaps it."""
    boxes = [grid.region, region] if region and region.overlaps(grid.region) else [grid.region]
    return min(boxes, key=lambda box: box.width * (box.north - box.south))


def _scattered(box: Region) -> tuple[np.ndarray, np.ndarray]:
    """Return points in clusters a degree wide, so that few blocks of a global grid are read."""
    rng = np.random.default_rng(0)

    def spread(low: float, high: float) -> np.ndarray:
        size = min(1.0, (high - low) / 4)
        corners = rng.uniform(low, high - size, (CLUSTERS, 1))
        return (corners + rng.uniform(0, size, (CLUSTERS, SAMPLES // CLUSTERS))).ravel()

    return spread(box.west, box.east), spread(box.south, box.north)


def _check(
    name: str,
    lon: np.ndarray,
    lat: np.ndarray,
    values: np.ndarray,
    reference: Field,
    expected: np.ndarray | None,
    offset_limit: float,
) -> None:
    lon = wrap_longitude(lon)
    expected = np.asarray(reference.sample(lon, lat) if expected is None else expected, float)
    known = np.abs(expected[np.isfinite(expected)])
    if known.size and np.percentile(known, 90) > LARGEST_MGAL:
        raise GravityError(
            f"reference: it reaches {known.max():,.0f} where {name} lies, so it is not a free-air "
            "anomaly in mGal (depths, full gravity or other units?)"
        )
    fit = Fit.of(values, expected)
    follows = fit.correlation > 0.7 and 0.7 < fit.slope < 1.4 and abs(fit.offset) < offset_limit
    if follows and local_misfit(lon, lat, values - expected) < CLOSE_MGAL:
        return
    if cause := Comparison.sampled(lon, lat, values, expected, reference).mistake(offset_limit):
        raise WrongDataError(f"{name} disagrees with the reference ({fit}): {cause}")
