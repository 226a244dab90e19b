"""The first half of the fuse stage: fit each district of ships that reaches the region."""

import json
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr.fusion import District, Methods
from gravity_sr.fusion.chain import Districts, fit_and_validate
from gravity_sr.fusion.local import LocalFit
from gravity_sr.fusion.readings import BLIND, with_blind_levels
from gravity_sr.workflow.stages.clean import TABLE, CleanCruise, all_readings
from gravity_sr.workflow.stages.predict import Inputs
from gravity_sr.workflow.stages.settling import settled
from gravity_sr.workflow.workspace import Piece, Workspace, digest

SECONDS_PER_DISTRICT = 2
LEVELS = ["levelled", "residual", "level_error", *BLIND]
SETTLED_MGAL = 0.05


@dataclass(frozen=True)
class Fitted:
    """A district, the folder of its fit, and its readings' rows among all that were cleaned."""

    district: District
    folder: Path
    rows: np.ndarray = field(compare=False)

    def load(self) -> LocalFit:
        """Return the fit, which predicts on the CPU."""
        with np.load(self.folder / "fit.npz") as arrays:
            return LocalFit.from_arrays(arrays)

    def summary(self) -> dict[str, Any]:
        """Return what was fitted and chosen."""
        return json.loads((self.folder / "summary.json").read_text())

    def held_out(self) -> pd.DataFrame:
        """Return its own readings, each predicted without its stretch, by those rows."""
        table = pd.read_parquet(self.folder / TABLE)
        return table.set_axis(self.rows[table.index])


def level_blind(workspace: Workspace, cruises: list[CleanCruise]) -> Districts:
    """Return the usable readings by district, with the levels that validation needs."""
    piece = Piece(digest([cruise.key for cruise in cruises]), partial(_level, cruises))
    (folder,) = workspace.build("relevel", [piece], here=True)
    return Districts(pd.read_parquet(folder / TABLE))


def _level(cruises: list[CleanCruise], folder: Path) -> None:
    with_blind_levels(all_readings(cruises)).to_parquet(folder / TABLE)


def fit_districts(
    workspace: Workspace,
    districts: Districts,
    wanted: list[District],
    inputs: Inputs,
    methods: Methods,
) -> list[Fitted]:
    """Fit the wanted districts. Each one's key covers its own readings alone."""
    pieces, rows = [], []
    for district in wanted:
        readings = districts.readings_of(district)
        given = district, _settled(workspace, readings.reset_index(drop=True)), inputs, methods
        pieces.append(Piece(digest(*given), partial(_fit, *given)))
        rows.append(readings.index.to_numpy())
    folders = workspace.build("fit", pieces, SECONDS_PER_DISTRICT * len(pieces))
    return [Fitted(*parts) for parts in zip(wanted, folders, rows, strict=True)]


def _settled(workspace: Workspace, readings: pd.DataFrame) -> pd.DataFrame:
    """Return the readings with the levels of their last fit, if none has moved to speak of."""

    def alike(used: pd.DataFrame, now: pd.DataFrame) -> bool:
        return np.allclose(used, now, rtol=0, atol=SETTLED_MGAL, equal_nan=True)

    key = digest(readings.drop(columns=LEVELS))
    return readings.assign(**settled(workspace, "levels", key, readings[LEVELS], alike))


def _fit(
    district: District, readings: pd.DataFrame, inputs: Inputs, methods: Methods, folder: Path
) -> None:
    fit, held_out = fit_and_validate(district, readings, inputs.fields(), inputs.prior(), methods)
    np.savez(folder / "fit.npz", allow_pickle=False, **fit.to_arrays())
    (folder / "summary.json").write_text(json.dumps({"name": district.name} | fit.summary()))
    held_out.to_parquet(folder / TABLE)
