"""Predict: the prior's correction to the satellite and its error, tile by tile."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from gravity_sr.fusion.surface import with_halo
from gravity_sr.geometry import Lattice
from gravity_sr.geometry.fields import Fields
from gravity_sr.sdrl.prior import Prior, Steps
from gravity_sr.workflow.stages.depth_sources import DepthSource, seafloor
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.plan import Plan
from gravity_sr.workflow.stages.sources import Source, opened_once
from gravity_sr.workflow.workspace import Piece, Workspace, digest

STEPS = np.array([1 / 256, 1 / 4096, 1 / 128], np.float32)[:, None, None]
"""The correction, the error's logarithm and any relief are kept as 16-bit multiples of these."""
SECONDS_PER_CELL = 4e-7


@dataclass(frozen=True)
class Inputs:
    """The grids and the network, in a form that keys a piece and that any worker can open.

    `weights` are the digests of the prior's and of the packaged ones, which inpaint.
    """

    satellite: Source
    reference: Source
    weights: tuple[str, str]
    model: Path | None = field(compare=False)
    device: str = field(compare=False)
    bathymetry: tuple[DepthSource, ...] = ()

    @classmethod
    def of(cls, plan: Plan, model: Model | None) -> Self:
        """Pair a plan's grids with a model, or with the packaged network."""
        packaged = Prior().key
        weights, folder = (
            (model.key if model else packaged, packaged),
            model.folder if model else None,
        )
        return cls(
            plan.satellite, plan.reference, weights, folder, plan.recipe.device, plan.bathymetry
        )

    def fields(self) -> Fields:
        """Return the grids, which a process opens once."""
        return Fields(self.satellite.grid(), self.reference.field(), seafloor(self.bathymetry))

    def prior(self) -> Prior:
        """Return the prior on the grids. A process keeps it, so that tiles share its panels."""
        return opened_once(_prior, (self, self.model, self.device))


def _prior(given: tuple[Inputs, Path | None, str]) -> Prior:
    inputs, model, device = given
    return Prior(model, device).fit(inputs.fields())


def predict(workspace: Workspace, inputs: Inputs, tiles: list[Lattice]) -> list[Path]:
    """Return the folder of each tile's prior."""
    pieces = [Piece(digest(inputs, tile), partial(_predict, inputs, tile)) for tile in tiles]
    seconds = SECONDS_PER_CELL * sum(tile.rows * tile.columns for tile in tiles)
    return workspace.build("predict", pieces, seconds)


def _predict(inputs: Inputs, tile: Lattice, folder: Path) -> None:
    mean, error, relief = inputs.prior().steps_on(with_halo(tile))
    parts = [mean, np.log(error)] if relief is None else [mean - relief, np.log(error), relief]
    steps = np.rint(np.stack(parts) / STEPS[: len(parts)]).clip(-32767, 32767)
    np.save(folder / "prior.npy", steps.astype(np.int16))


def read_prior(folder: Path) -> Steps:
    """Return the prior on `with_halo` of a tile."""
    steps = np.load(folder / "prior.npy")
    network, log_error, *relief = steps * STEPS[: len(steps)]
    return Steps(sum(relief, network), np.exp(log_error), *relief)
