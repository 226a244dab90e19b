"""Fuse: lay the fitted districts over the prior, and write the tiles."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from gravity_sr.geometry import Lattice, cartesian_km, nearest_km
from gravity_sr.geometry.enlarging import enlarged, interpolated
from gravity_sr.geometry.land import is_land
from gravity_sr.geometry.sphere import DISTANCE_CAP_KM
from gravity_sr.products.netcdf import write_netcdf
from gravity_sr.products.tiles import tile_names
from gravity_sr.workflow.stages.districts import Fitted, Nearby
from gravity_sr.workflow.stages.predict import read_correction
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

EXACT_WITHIN_KM = 5.0
SECONDS_PER_CELL = 5e-7


@dataclass(frozen=True)
class Common:
    """What all tiles of a run share. `sigma` is the prior's error in mGal."""

    satellite: Source
    sigma: float
    has_sslmf: bool
    provenance: dict[str, str]


def write_tiles(
    workspace: Workspace,
    common: Common,
    corrections: dict[Lattice, Path | None],
    fitted: list[Fitted],
    nearby: Nearby,
) -> str:
    """Write tiles/, and return their digest. A tile's key covers only the ships near it."""
    pieces, regions = [], [fit.district.region for fit in fitted]
    for (tile, correction), name in zip(
        corrections.items(), tile_names([*corrections]), strict=True
    ):
        near = [fit for fit, box in zip(fitted, regions, strict=True) if box.overlaps(tile.region)]
        ships = nearby(tile.region)[["lon", "lat"]].to_numpy()
        upstream = [correction and correction.name, *(fit.folder.name for fit in near)]
        write = partial(_write, common, tile, name, correction, near, ships)
        pieces.append(Piece(digest(common, tile, upstream, ships), write, (name,)))
    seconds = SECONDS_PER_CELL * sum(tile.rows * tile.columns for tile in corrections)
    workspace.build("fuse", pieces, seconds + 4 * len(fitted))
    return digest(*(piece.key for piece in pieces))


def _write(
    common: Common,
    tile: Lattice,
    name: str,
    correction: Path | None,
    fitted: list[Fitted],
    ships: np.ndarray,
    folder: Path,
) -> None:
    satellite = interpolated(common.satellite.grid().read, tile)
    prior = satellite + read_correction(correction) if correction else satellite
    distance = _ship_distance(tile, ships)
    alone = {"gravity": prior, "sslmf": prior, "uncertainty": np.full_like(prior, common.sigma)}
    fields = {key: values.copy() for key, values in alone.items()}
    for cells, weight, fused in _districts(tile, fitted, satellite, prior):
        for key, values in fused.items():
            fields[key][cells] += weight * (values - alone[key][cells])
    fields["uncertainty"][np.isnan(satellite)] = np.nan
    fields |= {"satellite": satellite, "ship_distance": distance}
    if correction:
        fields["sdrl"] = prior
    if not common.has_sslmf:
        del fields["sslmf"]
    write_netcdf(folder / name, tile, [(tile, fields)], common.provenance)


def _districts(
    tile: Lattice, fitted: list[Fitted], satellite: np.ndarray, prior: np.ndarray
) -> Iterator[tuple[tuple[slice, slice], np.ndarray, dict[str, np.ndarray]]]:
    """Yield each district's cells in the tile, its weight there (none on land), and its fields."""
    for fit in fitted:
        weight = fit.district.weight(tile.lon[None], tile.lat[:, None])
        rows, columns = np.flatnonzero(weight.any(axis=1)), np.flatnonzero(weight.any(axis=0))
        if not rows.size:
            continue
        first, last = np.array([rows[0], columns[0]]), np.array([rows[-1], columns[-1]])
        corner = (first + np.array([tile.row, tile.column])).tolist()
        part = Lattice(tile.per_degree, *corner, *(last - first + 1).tolist())
        cells = tile.slices(part)
        reference = enlarged(fit.reference(), fit.lattice, part)
        reference = np.where(np.isnan(reference), satellite[cells], reference)
        fields = (np.nan_to_num(field) for field in (satellite[cells], prior[cells], reference))
        sea = ~is_land(part.lon, part.lat[:, None])
        yield cells, weight[cells] * sea, fit.fusion().grid(part, *fields)


def _ship_distance(tile: Lattice, ships: np.ndarray) -> np.ndarray:
    """Return km to the nearest of `ships` (n, 2): exact near them, and else from 1′ cells."""
    if not len(ships):
        return np.full(tile.shape, DISTANCE_CAP_KM, np.float32)
    sources = cartesian_km(*ships.T)

    def exact(lattice: Lattice) -> np.ndarray:
        targets = cartesian_km(lattice.lon, lattice.lat[:, None])
        return nearest_km(targets, sources, DISTANCE_CAP_KM).astype(np.float32)

    distance = interpolated(exact, tile, taps=2)
    row, column = np.nonzero(distance < EXACT_WITHIN_KM)
    targets = cartesian_km(tile.lon[column], tile.lat[row])
    distance[row, column] = nearest_km(targets, sources, 2 * EXACT_WITHIN_KM)
    return distance
