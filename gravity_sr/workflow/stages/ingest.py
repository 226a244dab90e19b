"""Ingest: read each ship file once, name its cruises, and count a repeated cruise once."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats import NoGravityError, find_duplicates, read_ships
from gravity_sr.formats.folders import file_stem
from gravity_sr.workflow.stages.sources import ShipFile
from gravity_sr.workflow.workspace import Piece, Workspace, digest


@dataclass(frozen=True)
class RawCruise:
    """A cruise as read. `required` is true if the recipe names a file that holds it alone."""

    name: str
    stem: str
    source: str
    key: str
    table: Path
    gridded: bool
    required: bool
    notes: tuple[str, ...]
    fingerprint: str

    def answers_to(self, name: str) -> bool:
        """Tell whether a lower-case name in the recipe means this cruise, or its file."""
        return name in (self.name.lower(), self.stem.lower(), Path(self.source).name.lower())


LeftOut = dict[str, str]
"""A source and the reason."""


def ingest(workspace: Workspace, files: list[ShipFile]) -> tuple[list[RawCruise], list[LeftOut]]:
    """Return the distinct cruises that hold gravity, and what was left out."""
    pieces = [Piece(file.key, partial(_read, file)) for file in files]
    seconds = sum(file.path.stat().st_size for file in files) / 3e7
    cruises, left_out = [], []
    for file, folder in zip(files, workspace.build("ingest", pieces, seconds), strict=True):
        found = json.loads((folder / "cruises.json").read_text())
        alone = file.named and len(found) == 1
        for index, facts in enumerate(found):
            source = file.path.name + facts["member"]
            if not facts["readings"]:
                reason = "; ".join(facts["notes"])
                if alone:
                    raise NoGravityError(f"{file.path}: {reason}")
                left_out.append({"source": source, "reason": reason})
                continue
            cruises.append(
                RawCruise(
                    facts["name"],
                    file_stem(file.path),
                    source,
                    digest(folder.name, index),
                    folder / f"{index}.parquet",
                    facts["gridded"],
                    alone,
                    tuple(facts["notes"]),
                    facts["fingerprint"],
                )
            )
    columns = ["lon", "lat", "faa", "time", "correction"]
    tables = [pd.read_parquet(c.table, columns=columns) for c in cruises if len(cruises) > 1]
    repeats = find_duplicates(tables)
    left_out += [
        {"source": cruises[copy].source, "reason": f"the same cruise as {cruises[kept].source}"}
        for copy, kept in repeats.items()
    ]
    return _named_apart([c for index, c in enumerate(cruises) if index not in repeats]), left_out


def _read(file: ShipFile, folder: Path) -> None:
    try:
        cruises = read_ships(file.path, file.layout)
    except NoGravityError as error:
        reason = str(error).removeprefix(f"{file.path}: ")
        facts = [{"member": "", "readings": 0, "notes": [reason]}]
    else:
        facts = [
            {
                "name": cruise.name,
                "member": cruise.source.removeprefix(str(file.path)),
                "readings": len(cruise.readings),
                "gridded": cruise.gridded,
                "notes": cruise.notes,
                "fingerprint": cruise.fingerprint,
            }
            for cruise in cruises
        ]
        for index, cruise in enumerate(cruises):
            cruise.readings.to_parquet(folder / f"{index}.parquet")
    (folder / "cruises.json").write_text(json.dumps(facts))


def _named_apart(cruises: list[RawCruise]) -> list[RawCruise]:
    """Sort by name, and number different cruises that have the same one."""
    seen: Counter[str] = Counter()
    named = []
    for cruise in sorted(cruises, key=lambda cruise: (cruise.name.lower(), cruise.fingerprint)):
        seen[name := cruise.name.lower()] += 1
        named.append(
            cruise if seen[name] == 1 else replace(cruise, name=f"{cruise.name}~{seen[name]}")
        )
    return named


def check_names(setting: str, names: list[str], cruises: list[RawCruise]) -> None:
    """Refuse a recipe that speaks of a cruise which is not there."""
    for name in names:
        if not any(cruise.answers_to(name) for cruise in cruises):
            known = ", ".join(cruise.name for cruise in cruises[:30]) or "none"
            raise GravityError(f"{setting}: no cruise is called {name}; the cruises are {known}")
