"""Grids worked out from a run's tiles: Bouguer anomalies, the vertical gradient, continuation."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import lru_cache, partial

import numpy as np
import xarray as xr

from gravity_sr.errors import GravityError
from gravity_sr.geometry import FINE, Lattice
from gravity_sr.geometry.fields import Seafloor
from gravity_sr.geometry.upsampling import Reader, coarse_block
from gravity_sr.physics.bouguer import Crust
from gravity_sr.physics.continuation import HIGHEST_KM, continued, vertical_gradient
from gravity_sr.products.netcdf import VARIABLES, Description, described
from gravity_sr.products.tiles import Mosaic

EOTVOS_UNITS = "1e-9 s-2"
"""The Eötvös, which UDUNITS and so CF do not know by name."""

DERIVED = {
    "vgg": (EOTVOS_UNITS, "vertical gravity gradient (Eotvos)"),
    "bouguer": ("mGal", "complete Bouguer anomaly"),
    "mantle_bouguer": ("mGal", "mantle Bouguer anomaly"),
}
FROM_BATHYMETRY = ("bouguer", "mantle_bouguer")
NOT_GRAVITY = ("uncertainty", "ship_distance")
STEP = 2.0**-12
"""Finer than the tiles', since a continued field is smooth enough to show theirs as terraces."""

MEANS_PER_DEGREE, KEPT_MEANS = 30, 1024


@dataclass(frozen=True)
class Variable:
    """One grid to export. `read` gives it on any 15″ block of the mosaic, float32."""

    name: str
    description: Description
    read: Reader

    @classmethod
    def of(
        cls,
        mosaic: Mosaic,
        name: str,
        height_km: float,
        crust: Crust,
        seafloor: Callable[[], Seafloor],
    ) -> "Variable":
        """Return a variable of the tiles or of DERIVED. `seafloor` is called only if needed."""
        _check(mosaic, name, height_km)
        read = partial(mosaic.read, "gravity" if name in DERIVED else name)
        if name in VARIABLES and not height_km:
            return cls(name, described(name), read)
        units, long_name = (VARIABLES | DERIVED)[name]
        settings = {}
        if name in FROM_BATHYMETRY:
            mantle = name == "mantle_bouguer"
            read = partial(_bouguer, read, seafloor(), crust, mantle)
            unused = () if mantle else ("mantle_density", "crust_km")
            settings = {key: value for key, value in asdict(crust).items() if key not in unused}
        if name == "vgg" or height_km:
            operator = vertical_gradient if name == "vgg" else continued
            read = partial(operator, _at_any_spacing(read, mosaic.lattice), height_km=height_km)
        if height_km:
            long_name = f"{long_name}, {height_km:g} km above sea level"
            settings["height_km"] = height_km
        attributes = {"units": units, "long_name": long_name, **settings}
        return cls(name, Description(attributes, STEP), read)

    def array(self, mosaic: Mosaic) -> xr.DataArray:
        """Return it as a lazy array on the coordinates of the tiles."""
        import dask.array

        read = dask.delayed(self.read)
        blocks = [
            [
                dask.array.from_delayed(read(dask.delayed(t, traverse=False)), t.shape, np.float32)
                for t in row
            ]
            for row in mosaic.rows()
        ]
        coords, attrs = mosaic.dataset().coords, dict(self.description.attributes)
        return xr.DataArray(dask.array.block(blocks), coords, ("lat", "lon"), self.name, attrs)


def _check(mosaic: Mosaic, name: str, height_km: float) -> None:
    if name not in (*mosaic.variables, *DERIVED):
        raise GravityError(
            f"no variable {name}: the tiles have {', '.join(mosaic.variables)}, and from them "
            f"come {', '.join(DERIVED)}"
        )
    if not 0 <= height_km <= HIGHEST_KM:
        raise GravityError(
            f"height_km: give it in km above the sea, from 0 to {HIGHEST_KM:g} (got {height_km:g})"
        )
    if height_km and name in NOT_GRAVITY:
        raise GravityError(f"height_km: {name} is not a potential field, so it has no continuation")


def _bouguer(
    free_air: Reader, seafloor: Seafloor, crust: Crust, mantle: bool, block: Lattice
) -> np.ndarray:
    """Land is NaN: its free-air anomaly is too smooth for its relief, and not at sea level."""
    anomaly = free_air(block) - crust.seafloor_mgal(seafloor, block)
    anomaly[seafloor.read(block) > 0] = np.nan
    return anomaly - crust.moho_mgal(seafloor, block) if mantle else anomaly


def _at_any_spacing(read: Reader, whole: Lattice) -> Reader:
    """Extend a reader of 15″ blocks in `whole` to any window, and to means over larger cells."""
    cells = coarse_block(whole, MEANS_PER_DEGREE)
    blocks = cells.tiles(5)

    def fine(window: Lattice) -> np.ndarray:
        return window.gathered([whole], lambda _, part: read(part))

    @lru_cache(KEPT_MEANS)
    def means(block: Lattice) -> np.ndarray:
        return _means(fine, block, FINE)

    def coarse(window: Lattice) -> np.ndarray:
        return window.gathered(blocks, lambda block, part: means(block)[block.slices(part)])

    def at_any_spacing(window: Lattice) -> np.ndarray:
        if window.per_degree == FINE:
            return fine(window)
        return _means(coarse, window, MEANS_PER_DEGREE)

    return at_any_spacing


def _means(read: Reader, block: Lattice, per_degree: int) -> np.ndarray:
    """Return the mean of the values that each cell has on a finer lattice."""
    step = per_degree // block.per_degree
    values = read(Lattice(per_degree, *(step * n for n in (block.row, block.column, *block.shape))))
    known = np.isfinite(values)
    total, count = (
        part.reshape(block.rows, step, -1).sum(axis=1).reshape(*block.shape, step).sum(axis=2)
        for part in (np.where(known, values, 0), known.astype(np.float32))
    )
    return total / np.where(count, count, np.nan)
