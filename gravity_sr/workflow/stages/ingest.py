"""Ingest: read each ship file once, and keep a table of each distinct cruise."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gravity_sr.formats import Cruise
from gravity_sr.workflow.stages.distinct import Found, LeftOut, distinct_cruises, read_file
from gravity_sr.workflow.stages.sources import ShipFile
from gravity_sr.workflow.workspace import Piece, Workspace, digest

__all__ = ["LeftOut", "RawCruise", "ingest"]


@dataclass(frozen=True)
class RawCruise:
    """A cruise as read. `required` is true if the recipe names a file that holds it alone.

    `names` are those that mean it in a recipe, and `copies` those of its copies that were left out.
    """

    name: str
    names: tuple[str, ...]
    source: str
    key: str
    table: Path
    gridded: bool
    required: bool
    notes: tuple[str, ...]
    fingerprint: str
    copies: tuple[str, ...] = ()


def ingest(workspace: Workspace, files: list[ShipFile]) -> tuple[list[RawCruise], list[LeftOut]]:
    """Return the distinct cruises that hold gravity, and what was left out."""
    surveys = [file for file in files if not file.own]
    pieces = [Piece(file.key, partial(_store, file)) for file in surveys]
    seconds = sum(file.path.stat().st_size for file in surveys if not file.cruises) / 3e7
    folders = workspace.build("ingest", pieces, seconds)
    found, left_out = distinct_cruises(files, [_load(folder) for folder in folders])
    homes = {id(file): folder for file, folder in zip(surveys, folders, strict=True)}
    cruises, cuts = [], []
    for one in found:
        table = homes[id(one.file)] / f"{one.index}.parquet"
        key = digest(table.parent.name, one.index, one.kept)
        if one.kept is not None:
            cuts.append(Piece(key, partial(_cut, table, one.kept)))
            table = workspace.folder("repeats", key) / table.name
        cruises.append(_raw(one, key, table))
    if cuts:
        workspace.build("repeats", cuts, here=True)
    return cruises, left_out


def _raw(one: Found, key: str, table: Path) -> RawCruise:
    cruise, required = one.cruise, one.file.named and one.alone
    facts = cruise.gridded, required, cruise.notes, one.fingerprint, one.copies
    return RawCruise(cruise.name, one.names, cruise.source, key, table, *facts)


def _store(file: ShipFile, folder: Path) -> None:
    facts = []
    for index, cruise in enumerate(read_file(file)):
        cruise.readings.to_parquet(folder / f"{index}.parquet")
        facts.append([cruise.name, cruise.source, cruise.gridded, cruise.notes])
    (folder / "facts.json").write_text(json.dumps(facts))


def _load(folder: Path) -> list[Cruise]:
    facts = json.loads((folder / "facts.json").read_text())
    return [
        Cruise(name, source, pd.read_parquet(folder / f"{index}.parquet"), gridded, tuple(notes))
        for index, (name, source, gridded, notes) in enumerate(facts)
    ]


def _cut(table: Path, rows: np.ndarray, folder: Path) -> None:
    pd.read_parquet(table).iloc[rows].reset_index(drop=True).to_parquet(folder / table.name)
