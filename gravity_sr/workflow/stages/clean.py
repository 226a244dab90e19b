"""Clean: check, flag and level each cruise, and assign its folds."""

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.errors import GravityError
from gravity_sr.formats.checks import WrongDataError, check_ships
from gravity_sr.geometry import Region, along_track_km
from gravity_sr.products.readings import READINGS, write_readings
from gravity_sr.ships.cleaning import FLAGS, Cleaning
from gravity_sr.ships.order import in_track_order
from gravity_sr.workflow.recipe import CruiseRules, Recipe, Stretch
from gravity_sr.workflow.stages.ingest import LeftOut, RawCruise, check_names
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Piece, Workspace, digest

EVERYWHERE = Region(-180, 180, -90, 90)


@dataclass(frozen=True)
class CleanCruise:
    """A cleaned cruise: its table on disk, and its row in the report."""

    key: str
    table: Path
    summary: dict[str, Any]

    def readings(self) -> pd.DataFrame:
        """Return the table; docs/architecture.md lists its columns."""
        return pd.read_parquet(self.table)


@dataclass(frozen=True)
class _Rules:
    cleaning: Cleaning
    exclude: list[Stretch]
    noise: float | None
    holdout: Region | None

    @classmethod
    def of(cls, recipe: Recipe, cruise: RawCruise) -> "_Rules":
        matches = [rules for name, rules in recipe.cruises.items() if cruise.answers_to(name)]
        if len(matches) > 1:
            raise GravityError(f"cruises: {cruise.name} is there under two names")
        own = matches[0] if matches else CruiseRules()
        changes = recipe.cleaning.model_dump(exclude_none=True)
        changes |= own.model_dump(include={"filters", "level"}, exclude_none=True)
        whole = any(map(cruise.answers_to, recipe.holdout.cruises))
        holdout = EVERYWHERE if whole else recipe.holdout.box
        return cls(replace(Cleaning(), **changes), own.exclude, own.noise, holdout)


def clean(
    workspace: Workspace, plan: Plan, raw: list[RawCruise]
) -> tuple[list[CleanCruise], list[LeftOut]]:
    """Return the cruises that hold a free-air anomaly, and those that do not."""
    check_names("cruises", list(plan.recipe.cruises), raw)
    check_names("holdout.cruises", plan.recipe.holdout.cruises, raw)
    pieces = []
    for cruise in raw:
        inputs = _Rules.of(plan.recipe, cruise), plan.satellite, plan.reference
        pieces.append(
            Piece(digest(cruise.key, cruise.name, *inputs), partial(_clean, cruise, *inputs))
        )
    cruises, left_out = [], []
    for cruise, folder in zip(raw, workspace.build("clean", pieces, 1.5 * len(raw)), strict=True):
        summary = json.loads((folder / "summary.json").read_text())
        if "wrong" not in summary:
            cruises.append(CleanCruise(folder.name, folder / "readings.parquet", summary))
        elif cruise.required:
            raise WrongDataError(summary["wrong"])
        else:
            left_out.append({"source": cruise.source, "reason": summary["wrong"]})
    return cruises, left_out


def _clean(
    cruise: RawCruise, rules: _Rules, satellite: Source, reference: Source, folder: Path
) -> None:
    table = pd.read_parquet(cruise.table)
    ordered = None if cruise.gridded else in_track_order(table)
    gridded, table = ordered is None, table if ordered is None else ordered
    lon, lat = table["lon"].to_numpy(), table["lat"].to_numpy()
    table = table.assign(
        satellite=satellite.grid().sample(lon, lat), reference=reference.field().sample(lon, lat)
    )
    try:
        check_ships(cruise.source, lon, lat, table["faa"], reference.field(), table["reference"])
    except WrongDataError as error:
        (folder / "summary.json").write_text(json.dumps({"wrong": str(error)}))
        return
    table["excluded"] = _excluded(table, rules.exclude, cruise.name, gridded)
    cleaned = rules.cleaning.apply(table, gridded=gridded)
    if rules.holdout and (held := rules.holdout.contains(lon, lat)).any():
        # The other readings are cleaned as if those held out had never been taken.
        rest = rules.cleaning.apply(
            table.assign(excluded=table["excluded"] | held), gridded=gridded
        )
        cleaned = pd.concat([rest[~held], cleaned[held].assign(fold="holdout")]).sort_index()
    cleaned.assign(
        cruise=cruise.name,
        reference=cleaned["reference"].fillna(cleaned["satellite"]),
        noise=rules.noise or np.nan,
        exempt=not rules.cleaning.level,
    ).drop(columns=["correction", "offset"]).to_parquet(folder / "readings.parquet")
    (folder / "summary.json").write_text(json.dumps(_summary(cruise, cleaned)))


def _excluded(
    table: pd.DataFrame, stretches: list[Stretch], name: str, gridded: bool
) -> np.ndarray:
    excluded = np.zeros(len(table), bool)
    for number, stretch in enumerate(stretches, 1):
        setting, inside = f"cruises.{name}.exclude, stretch {number}", np.ones(len(table), bool)
        if stretch.km:
            if gridded:
                raise GravityError(f"{setting}: this is no track, so it has no km; give a box")
            along_km = along_track_km(table["lon"], table["lat"])
            inside &= (along_km >= stretch.km[0]) & (along_km <= stretch.km[1])
        if stretch.time:
            if table["time"].isna().all():
                raise GravityError(f"{setting}: the cruise has no times; give km or a box")
            inside &= table["time"].ffill().between(*stretch.time).to_numpy()
        if stretch.box:
            inside &= stretch.box.contains(table["lon"], table["lat"])
        if not inside.any():
            raise GravityError(f"{setting}: no reading lies within it")
        excluded |= inside
    return excluded


def _summary(cruise: RawCruise, cleaned: pd.DataFrame) -> dict[str, Any]:
    counts = cleaned["flag"].value_counts()
    return {
        "name": cruise.name,
        "source": cruise.source,
        "fingerprint": cruise.fingerprint,
        "bounds": Region.around(cleaned["lon"], cleaned["lat"]).bounds,
        "trains": bool((cleaned["fold"] != "holdout").any()),
        "gridded": bool(cleaned["gridded"].iloc[0]),
        "readings": len(cleaned),
        "used": int(counts.get("ok", 0)),
        "flagged": {flag: int(counts.get(flag, 0)) for flag in FLAGS[1:]},
        "readmitted": int(cleaned["readmitted"].sum()),
        "datum_mgal": float(cleaned["correction"].mean()),
        "offset_mgal": float(cleaned["offset"].median()),
        "drift_mgal": float(np.ptp(cleaned["drift"])),
        "notes": cruise.notes,
    }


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
    for entry in left_out:
        terminal.warn(f"left out {entry['source']}: {entry['reason']}")


def publish_readings(workspace: Workspace, cruises: list[CleanCruise]) -> None:
    """Write the cleaned readings as text."""
    key = digest(*(cruise.key for cruise in cruises))
    workspace.build("readings", [Piece(key, partial(_write_text, cruises), (READINGS,))])


def _write_text(cruises: list[CleanCruise], folder: Path) -> None:
    write_readings(folder / READINGS, (cruise.readings() for cruise in cruises))
