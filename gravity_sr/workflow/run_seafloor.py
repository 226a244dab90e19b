"""Find a run's bathymetry again, for Bouguer anomalies.

The tiles carry only a digest of it. Its whereabouts are in the folder's private part, so that no
file meant for sharing holds a path.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.files import atomic
from gravity_sr.formats.depths import Layers
from gravity_sr.geometry import Lattice
from gravity_sr.physics.relief import REACH_KM
from gravity_sr.products.archive import Input
from gravity_sr.products.layout import PRIVATE, UNFINISHED
from gravity_sr.products.netcdf import Description, write_netcdf
from gravity_sr.products.tiles import Mosaic
from gravity_sr.workflow.recipe import InMemory, Recipe
from gravity_sr.workflow.recipe.file import checked_recipe
from gravity_sr.workflow.stages.depth_sources import (
    DepthSource,
    check_bathymetry_names,
    find_bathymetry,
    open_seafloor,
    seafloor,
)
from gravity_sr.workflow.workspace import digest

STAGE, RECORD = "seafloor", "record.json"
ADVICE = "name a depth grid with --bathymetry (in Python, bathymetry=)"


def remember(
    folder: Path, recipe: Recipe, sources: tuple[DepthSource, ...], cells: Lattice
) -> None:
    """Note in a piece's folder where the depth grids are, or copy the floor if one is in memory."""
    if any(isinstance(entry.path, InMemory) for entry in recipe.bathymetry):
        copy = folder / f"{digest(cells)}.nc"
        if not copy.exists():
            _copy(seafloor(sources), Lattice.covering(cells.region.padded(REACH_KM)), copy)
        layers = [_layer(folder, copy, "", {"units": "m", "positive": "up"})]
    else:
        layers = [
            _layer(folder, path, source.sha256, entry.layout.model_dump(exclude_defaults=True))
            for entry, source in zip(recipe.bathymetry, sources, strict=True)
            for path in [recipe.path(str(entry.path))]
        ]
        for layer, entry in zip(layers, recipe.bathymetry, strict=True):
            layer["name"] = entry.path
    catalogs = [str(recipe.path(name)) for name in recipe.catalogs]
    with atomic(folder / RECORD) as partial:
        partial.write_text(json.dumps({"layers": layers, "catalogs": catalogs}))


def _layer(folder: Path, path: Path, sha256: str, layout: dict[str, Any]) -> dict[str, Any]:
    """The relative path holds if a project moves whole, and the absolute if its output does."""
    places = [str(path)]
    with suppress(ValueError):  # Windows has no relative path to another drive.
        places.insert(0, os.path.relpath(path.parent.resolve() / path.name, folder.resolve()))
    return {"name": path.name, "places": places, "sha256": sha256, "layout": layout}


def _copy(floor: Layers | None, cells: Lattice, path: Path) -> None:
    assert floor is not None
    for other in path.parent.glob("*.nc"):
        other.unlink()
    elevation = Description({"units": "m", "long_name": "elevation", "positive": "up"}, 1 / 16)
    parts = ((tile, {"elevation": floor.read(tile)}) for tile in cells.tiles(5))
    with atomic(path) as partial:
        write_netcdf(partial, cells, parts, {}, {"elevation": elevation})


def given_seafloor(mosaic: Mosaic, bathymetry: Any) -> tuple[Layers, list[Input]]:
    """Open what a recipe's `bathymetry` takes, and say what it is."""
    recipe = checked_recipe({"bathymetry": bathymetry, "region": _region(mosaic)})
    floor, sources = _opened(recipe, Catalog.load())
    role = "bathymetry of the Bouguer correction"
    return floor, [
        Input(role=role, name=s.name, sha256=s.sha256, citation=s.citation) for s in sources
    ]


def own_seafloor(mosaic: Mosaic) -> Layers:
    """Open the bathymetry that the run used, or say why that cannot be."""
    root, names = mosaic.folder, mosaic.provenance.get("bathymetry")
    if not names:
        raise GravityError(f"{root}: this run had no bathymetry; for a Bouguer anomaly, {ADVICE}")
    root = root.parent if root.name == UNFINISHED and not (root / PRIVATE).exists() else root
    folder = root / PRIVATE / "pieces" / STAGE / mosaic.provenance["bathymetry_digest"]
    if not (folder / RECORD).exists():
        raise GravityError(f"{root}: it no longer says where its bathymetry, {names}, is; {ADVICE}")
    record, entries = json.loads((folder / RECORD).read_text()), []
    catalog = Catalog.load([path for path in map(Path, record["catalogs"]) if path.exists()])
    for layer in record["layers"]:
        name, found = layer["name"], [folder / p for p in layer["places"] if (folder / p).is_file()]
        if name not in catalog and not found:
            raise GravityError(f"{layer['places'][-1]}, the run's bathymetry, is gone; {ADVICE}")
        entries.append(layer["layout"] | {"path": name if name in catalog else found[0]})
    recipe = checked_recipe({"bathymetry": entries, "region": _region(mosaic)})
    floor, sources = _opened(recipe, catalog)
    for layer, source in zip(record["layers"], sources, strict=True):
        if layer["sha256"] not in ("", source.sha256):
            raise GravityError(f"{layer['name']} has changed since the run; run again, or {ADVICE}")
    return floor


def _region(mosaic: Mosaic) -> list[float]:
    west, east, south, north = mosaic.lattice.region.bounds
    return [west, east - 360 * (east > 360), south, north]


def _opened(recipe: Recipe, catalog: Catalog) -> tuple[Layers, tuple[DepthSource, ...]]:
    check_bathymetry_names(recipe, catalog)
    if (floor := open_seafloor(recipe, catalog)) is None:
        raise GravityError(f"bathymetry: the list is empty; {ADVICE}")
    return floor, find_bathymetry(recipe, catalog)
