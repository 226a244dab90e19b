"""Fuse: lay the fitted districts over the prior, and write the tiles."""

from functools import partial
from pathlib import Path

import numpy as np

from gravity_sr.fusion.chain import Districts
from gravity_sr.fusion.surface import Surface, with_halo
from gravity_sr.geometry import Lattice
from gravity_sr.products.netcdf import VARIABLES, write_netcdf
from gravity_sr.products.overview import keep_means, overview_lattice
from gravity_sr.products.tiles import tile_names
from gravity_sr.workflow.stages.districts import Fitted
from gravity_sr.workflow.stages.predict import Inputs, read_prior
from gravity_sr.workflow.workspace import Piece, Workspace, digest

SECONDS_PER_CELL, SECONDS_PER_DISTRICT = 5e-7, 2


def write_tiles(
    workspace: Workspace,
    inputs: Inputs,
    priors: dict[Lattice, Path],
    districts: Districts,
    fitted: list[Fitted],
    provenance: dict[str, str],
) -> tuple[str, dict[Lattice, Path]]:
    """Write tiles/. Return their digest, and the folder that holds each one's means for the map.

    A tile's key covers only the ships near it.
    """
    whole = Lattice.joining([*priors])
    assert whole is not None
    write = partial(_write, overview_lattice(whole), inputs)
    pieces, by_district = [], {fit.district: fit for fit in fitted}
    has_sslmf = any(fit.summary()["sslmf_ran"] for fit in fitted)
    variables = [name for name in VARIABLES if has_sslmf or name != "sslmf"]
    for (tile, prior), name in zip(priors.items(), tile_names([*priors]), strict=True):
        near = [by_district[district] for district in districts.reaching(with_halo(tile).region)]
        own = tile, name, districts.ships_near(tile.region), variables, provenance
        key = digest(prior.name, [fit.folder.name for fit in near], *own)
        pieces.append(Piece(key, partial(write, prior, near, *own), (name,)))
    seconds = SECONDS_PER_CELL * sum(tile.rows * tile.columns for tile in priors)
    folders = workspace.build("fuse", pieces, seconds + SECONDS_PER_DISTRICT * len(fitted))
    return digest(*(piece.key for piece in pieces)), dict(zip(priors, folders, strict=True))


def _write(
    overview: Lattice,
    inputs: Inputs,
    prior: Path,
    fitted: list[Fitted],
    tile: Lattice,
    name: str,
    ships: np.ndarray,
    variables: list[str],
    provenance: dict[str, str],
    folder: Path,
) -> None:
    surface = Surface(inputs.fields(), [(fit.district, fit.load()) for fit in fitted], ships)
    fields = surface.grid(tile, read_prior(prior))
    written = {key: values for key, values in fields.items() if key in variables}
    write_netcdf(folder / name, tile, [(tile, written)], provenance)
    keep_means(folder, tile, written, overview)
