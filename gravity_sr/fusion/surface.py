"""The finished field: the satellite, the prior, and the districts blended over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gravity_sr.fusion.collocation import REACH_KM
from gravity_sr.fusion.district import District
from gravity_sr.fusion.local import CHANGES, LocalFit
from gravity_sr.geometry import FINE, Lattice, cartesian_km, nearest_km
from gravity_sr.geometry.fields import Fields
from gravity_sr.geometry.land import sea_share, sea_share_at
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM
from gravity_sr.geometry.upsampling import (
    HALO,
    coarse_block,
    interpolated,
    interpolated_at,
    upsampled,
)
from gravity_sr.sdrl.prior import Prior, Steps

NODE_CELLS = 3
"""The ships' part is worked out at every third cell (1.4 km), closer than the samples."""
EXACT_WITHIN_KM = 5.0
RESCALED = {"relief in gravity": "gravity", "relief in collocation": "collocation"}


def with_halo(lattice: Lattice) -> Lattice:
    """Return the 15″ cells on which `Surface.grid` needs the prior."""
    nodes = _nodes(lattice)
    return Lattice(FINE, *(NODE_CELLS * n for n in (nodes.row, nodes.column, *nodes.shape)))


def _nodes(lattice: Lattice) -> Lattice:
    return coarse_block(lattice, FINE // NODE_CELLS).padded(HALO, HALO)


@dataclass(frozen=True)
class Surface:
    """Gives the tiles' variables, in mGal and km, wherever all districts that reach are in `fits`.

    `ships` holds the longitudes and latitudes (n, 2) of the readings within 100 km.
    """

    fields: Fields
    fits: Sequence[tuple[District, LocalFit]]
    ships: np.ndarray

    def grid(self, lattice: Lattice, prior: Steps) -> dict[str, np.ndarray]:
        """Return them on a 15″ block, float32, given the prior on `with_halo` of that block."""
        nodes, around = _nodes(lattice), with_halo(lattice)
        satellite = interpolated(self.fields.satellite.read, around)
        at_nodes = (slice(NODE_CELLS // 2, None, NODE_CELLS),) * 2
        cells = around.slices(lattice)
        coarse = self._changes(
            nodes.lon[None],
            nodes.lat[:, None],
            satellite[at_nodes],
            prior.take(at_nodes),
        )
        changes = {
            name: upsampled(values.astype(np.float32), nodes, lattice) if values.any() else 0.0
            for name, values in coarse.items()
            if "collocation" not in name
        }
        here = prior.take(cells)
        distance = self._distance_on(lattice)
        return _variables(satellite[cells], here, changes, distance, sea_share(lattice))

    def predict(self, lon: np.ndarray, lat: np.ndarray, prior: Prior) -> dict[str, np.ndarray]:
        """Return them, and `collocation`, at points (n,)."""
        satellite, here = (
            interpolated_at(self.fields.satellite.read, lon, lat),
            prior.steps_at(lon, lat),
        )
        changes = self._changes(lon, lat, satellite, here)
        return _variables(
            satellite, here, changes, self._distance(lon, lat), sea_share_at(lon, lat)
        )

    def _changes(
        self, lon: np.ndarray, lat: np.ndarray, satellite: np.ndarray, prior: Steps
    ) -> dict[str, np.ndarray]:
        """Blend the districts' CHANGES. The variance's is returned as a logarithm.

        With bathymetry, the names in RESCALED are the shares of its term that two of them add.
        """
        total = np.zeros((len(CHANGES), *satellite.shape))
        shares = np.zeros((len(RESCALED), *satellite.shape))
        for district, fit in self.fits:
            weight = district.weight(lon, lat)
            near = weight > 0
            x, y, there = (v[near] for v in np.broadcast_arrays(lon, lat, satellite))
            total[:, near] += weight[near] * fit.changes(x, y, there, prior.take(near))
            if prior.relief is not None:
                share = weight[near] * fit.relief_change(x, y)
                shares[:, near] += np.outer([1 - fit.weights.sslmf, 1], share)
        total[-1] = np.log1p(total[-1].clip(1e-4 - 1))
        return dict(zip([*CHANGES, *RESCALED], [*total, *shares], strict=True))

    def _distance(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        return nearest_km(cartesian_km(lon, lat), cartesian_km(*self.ships.T), DISTANCE_CAP_KM)

    def _distance_on(self, lattice: Lattice) -> np.ndarray:
        """Return km to the nearest reading: exact near them, and else upsampled from 1′ cells."""
        if not len(self.ships):
            return np.full(lattice.shape, DISTANCE_CAP_KM, np.float32)
        block = coarse_block(lattice).padded(HALO, HALO)
        short = DISTANCE_CAP_KM - self._distance(block.lon, block.lat[:, None]).astype(np.float32)
        distance = DISTANCE_CAP_KM - upsampled(short, block, lattice).clip(0)
        row, column = np.nonzero(distance < EXACT_WITHIN_KM)
        distance[row, column] = self._distance(lattice.lon[column], lattice.lat[row])
        return distance


def _variables(
    satellite: np.ndarray,
    prior: Steps,
    changes: Mapping[str, np.ndarray | float],
    distance: np.ndarray,
    sea: np.ndarray,
) -> dict[str, np.ndarray]:
    """Add the steps up. Nothing is known of the error on land far from both sea and readings."""
    sdrl = satellite + prior.mean
    uncertainty = prior.error * np.exp(changes["variance"] / 2, dtype=prior.error.dtype)
    uncertainty[np.isnan(satellite) | ((sea == 0) & (distance > REACH_KM))] = np.nan
    estimates = {name: sdrl + changes[name] for name in CHANGES[:-1] if name in changes}
    rest = {"satellite": satellite, "sdrl": sdrl, "ship_distance": distance}
    if prior.relief is not None:
        for share in RESCALED.keys() & changes.keys():
            estimates[RESCALED[share]] += changes[share] * prior.relief
        rest["relief"] = np.where(np.isnan(satellite), satellite, prior.relief)
    return estimates | {"uncertainty": uncertainty} | rest
