"""Report: the joined grids, the map and the page."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from gravity_sr.geometry import Lattice
from gravity_sr.products.overview import assembled, keep_means, means_file, overview_lattice
from gravity_sr.products.tiles import Mosaic, read_tile
from gravity_sr.workflow.stages.evaluate import METRICS, Outcome
from gravity_sr.workflow.stages.plan import JOINED_MOST_CELLS
from gravity_sr.workflow.workspace import Piece, Workspace, digest

JOINED = ("gravity.nc", "gravity.tif")
PICTURES = ("map.png", "report.html")


def report(
    workspace: Workspace, outcome: Outcome, evaluation: Path, tiles: dict[Lattice, Path]
) -> None:
    """Write what is made from all the tiles together. `tiles` gives the folders of their pieces."""
    mosaic = Mosaic.of(workspace.path())
    cells, lattice = mosaic.lattice.rows * mosaic.lattice.columns, overview_lattice(mosaic.lattice)
    parts = {  # Tiles kept from a region of another size have means at another spacing.
        tile: Piece(
            digest(outcome.key, tile), partial(_reduce, path, tile, mosaic.variables, lattice)
        )
        for tile, path in mosaic.tiles.items()
        if not means_file(tiles[tile], lattice).exists()
    }
    folders = workspace.build("overview", [*parts.values()], cells * 1e-7)
    overview = partial(_overview, lattice, tiles | dict(zip(parts, folders, strict=True)))
    draw = partial(_draw, overview, outcome, evaluation)
    pieces = [Piece(evaluation.name, draw, PICTURES)]
    if cells <= JOINED_MOST_CELLS:
        pieces += [
            Piece(digest(outcome.key, name), partial(_join, mosaic, name), (name,))
            for name in JOINED
        ]
    workspace.build("report", pieces, here=True)


def _reduce(path: Path, tile: Lattice, names: list[str], lattice: Lattice, folder: Path) -> None:
    keep_means(folder, tile, read_tile(path, names), lattice)


def _overview(lattice: Lattice, folders: dict[Lattice, Path]) -> xr.Dataset:
    parts = (
        (
            Lattice.covering(tile.region, lattice.per_degree),
            dict(np.load(means_file(folder, lattice))),
        )
        for tile, folder in folders.items()
    )
    return assembled(lattice, parts)


def _join(mosaic: Mosaic, name: str, folder: Path) -> None:
    mosaic.export(folder / name)


def _draw(overview: partial[xr.Dataset], outcome: Outcome, evaluation: Path, folder: Path) -> None:
    from gravity_sr.products.plotting import draw_map
    from gravity_sr.products.report.page import write_report

    metrics, fields = json.loads((evaluation / METRICS).read_text()), overview()
    near = outcome.region.padded(20).contains(outcome.readings["lon"], outcome.readings["lat"])
    readings, withheld = outcome.readings[near], pd.read_parquet(evaluation / "withheld.parquet")
    picture, page = (folder / name for name in PICTURES)
    draw_map(fields, readings, picture, metrics["title"])
    write_report(page, metrics, fields, readings, withheld, picture)
