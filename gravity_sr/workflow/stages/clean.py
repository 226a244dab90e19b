"""Clean: check each cruise against the fields, then flag and level them all together."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.formats.checks import WrongDataError
from gravity_sr.geometry.fields import Fields
from gravity_sr.products.readings import READINGS, write_readings
from gravity_sr.ships import cleaning
from gravity_sr.ships.rules import Rules
from gravity_sr.ships.summary import level_warning, summarise_cruise
from gravity_sr.ships.table import FLAGS, no_readings, tabulate
from gravity_sr.workflow.cruise_rules import check_names, rules_of
from gravity_sr.workflow.stages.ingest import LeftOut, RawCruise
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Piece, Workspace, digest

TABLE, WRONG = "readings.parquet", "wrong.txt"


@dataclass(frozen=True)
class CleanCruise:
    """A cleaned cruise: its table on disk, and its row in the report."""

    key: str
    table: Path
    summary: dict[str, Any]

    def readings(self) -> pd.DataFrame:
        """Return the table; docs/api.md lists its columns."""
        return pd.read_parquet(self.table)


def all_readings(cruises: list[CleanCruise]) -> pd.DataFrame:
    """Return the cruises as one table."""
    return pd.concat([c.readings() for c in cruises] or [no_readings()], ignore_index=True)


def clean(
    workspace: Workspace, plan: Plan, raw: list[RawCruise]
) -> tuple[list[CleanCruise], list[LeftOut]]:
    """Return the cruises that hold a free-air anomaly, and those that do not."""
    check_names(plan.recipe, {cruise.name: (*cruise.names, *cruise.copies) for cruise in raw})
    rules = [rules_of(plan.recipe, cruise.name, cruise.names) for cruise in raw]
    pieces = []
    for cruise, own in zip(raw, rules, strict=True):
        inputs = own, plan.satellite, plan.reference
        key = digest(cruise.key, cruise.name, *inputs)
        pieces.append(Piece(key, partial(_tabulate, cruise, *inputs)))
    sound, left_out = {}, []
    for cruise, own, folder in zip(
        raw, rules, workspace.build("sample", pieces, len(raw)), strict=True
    ):
        if not (folder / WRONG).exists():
            sound[cruise] = folder, own
        elif cruise.required:
            raise WrongDataError((folder / WRONG).read_text())
        else:
            left_out.append({"source": cruise.source, "reason": (folder / WRONG).read_text()})
    key = digest([folder.name for folder, _ in sound.values()])
    pieces = [Piece(key, partial(_clean, [*sound.values()]))]
    (folder,) = workspace.build("clean", pieces, here=True)
    summaries = json.loads((folder / "summaries.json").read_text())
    return [
        CleanCruise(digest(key, index), folder / f"{index}.parquet", summary | _origin(cruise))
        for index, (cruise, summary) in enumerate(zip(sound, summaries, strict=True))
    ], left_out


def _origin(cruise: RawCruise) -> dict[str, Any]:
    return {"source": cruise.source, "fingerprint": cruise.fingerprint, "notes": [*cruise.notes]}


def _tabulate(
    cruise: RawCruise, rules: Rules, satellite: Source, reference: Source, folder: Path
) -> None:
    readings, fields = pd.read_parquet(cruise.table), Fields(satellite.grid(), reference.field())
    try:
        table = tabulate(readings, cruise.name, cruise.source, cruise.gridded, fields, rules)
    except WrongDataError as error:
        (folder / WRONG).write_text(str(error))
    else:
        table.to_parquet(folder / TABLE)


def _clean(cruises: list[tuple[Path, Rules]], folder: Path) -> None:
    tables = [pd.read_parquet(home / TABLE) for home, _ in cruises]
    readings, summaries = cleaning.clean(tables, [rules for _, rules in cruises]), []
    for index, (_, cruise) in enumerate(readings.groupby("cruise", sort=False)):
        cruise.reset_index(drop=True).to_parquet(folder / f"{index}.parquet")
        summaries.append(summarise_cruise(cruise))
    (folder / "summaries.json").write_text(json.dumps(summaries))


def level_warnings(cruises: list[CleanCruise]) -> list[str]:
    """Name the cruises whose level is taken on trust, but is not the satellite's."""
    return [*filter(None, (level_warning(cruise.summary) for cruise in cruises))]


def describe(terminal: Terminal, cruises: list[CleanCruise], left_out: list[LeftOut]) -> None:
    """Say how many readings each rule flagged, and each cruise's offset."""
    rules = {"window": "5σ window", "reference": "3σ reference"}
    rules |= {f: f for f in FLAGS[1:4] if any(c.summary["flagged"][f] for c in cruises)}
    counts = [
        [c.summary["readings"], *map(c.summary["flagged"].get, rules), c.summary["readmitted"]]
        for c in cruises
    ]
    rows = [
        [c.summary["name"], *(f"{n:,}" for n in row), f"{c.summary['offset_mgal']:+.1f}"]
        for c, row in zip(cruises, counts, strict=True)
    ]
    if len(rows) > 1:
        rows.append(["all", *(f"{n:,}" for n in np.sum(counts, axis=0)), ""])
    if rows:
        flagged = (f"flagged: {rule}" for rule in rules.values())
        terminal.table(["cruise", "readings", *flagged, "readmitted", "offset, mGal"], rows)
    for warning in level_warnings(cruises):
        terminal.warn(warning)
    for entry in left_out:
        terminal.warn(f"left out {entry['source']}: {entry['reason']}")


def publish_readings(workspace: Workspace, cruises: list[CleanCruise], tiles: str = "") -> None:
    """Write the cleaned readings as text, with the grid's values if given the tiles' digest.

    A run that stops short of the tiles leaves alone the readings of a result that is up to date.
    """
    results = workspace.results
    if tiles or not (results.current and READINGS in results.held(workspace.root)):
        key = digest(*(cruise.key for cruise in cruises), tiles)
        write = partial(_write_text, cruises, workspace.path() if tiles else None)
        workspace.build("readings", [Piece(key, write, (READINGS,))], here=True)


def _write_text(cruises: list[CleanCruise], output: Path | None, folder: Path) -> None:
    readings = all_readings(cruises)
    if output:
        from gravity_sr.products.sampling import gravity_at
        from gravity_sr.products.tiles import Mosaic

        lon, lat = readings["lon"].to_numpy(), readings["lat"].to_numpy()
        readings["grid"] = gravity_at(Mosaic.of(output), lon, lat)
    write_readings(folder / READINGS, readings)
