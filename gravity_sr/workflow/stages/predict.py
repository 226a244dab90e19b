"""Predict: SDRL's correction to the satellite, tile by tile."""

from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from gravity_sr.geometry import Lattice
from gravity_sr.geometry.land import is_land
from gravity_sr.workflow.stages.model import Model
from gravity_sr.workflow.stages.sources import Source
from gravity_sr.workflow.workspace import Piece, Workspace, digest

if TYPE_CHECKING:
    from gravity_sr.sdrl.networks import Primary
    from gravity_sr.sdrl.prediction import Predictor

STEP_MGAL = 1 / 256
"""Corrections wait for the next stage as 16-bit multiples of this."""

SECONDS_PER_CELL = 1.5e-6


@dataclass(frozen=True)
class Prior:
    """The satellite grid, corrected by a model if there is one. `weights` is their digest."""

    satellite: Source
    weights: str | None = None
    folder: Path | None = field(default=None, repr=False)

    @classmethod
    def of(cls, satellite: Source, model: Model | None) -> Self:
        """Pair a grid with a model or with none."""
        return cls(satellite, model.key, model.folder) if model else cls(satellite)

    def predictor(self) -> "Predictor":
        """Return the model on this grid. A process loads the model once."""
        from gravity_sr.sdrl.prediction import Predictor

        return Predictor(_network(self.folder, self.weights), self.satellite.grid().read)

    def correction_at(self, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
        """Return the mGal (n,) that the model adds to the satellite at points."""
        if self.weights is None:
            return np.zeros(lon.size)
        return np.where(is_land(lon, lat), 0, self.predictor().at(lon, lat))


@lru_cache(1)
def _network(folder: Path, weights: str) -> "Primary":
    from gravity_sr.sdrl.storage import load_network

    return load_network(folder)


def predict(workspace: Workspace, prior: Prior, tiles: list[Lattice]) -> list[Path | None]:
    """Return the folder of each tile's correction, or None for each if there is no model."""
    if prior.weights is None:
        return [None] * len(tiles)
    pieces = [Piece(digest(prior, tile), partial(_predict, prior, tile)) for tile in tiles]
    seconds = SECONDS_PER_CELL * sum(tile.rows * tile.columns for tile in tiles)
    return [*workspace.build("predict", pieces, seconds)]


def _predict(prior: Prior, tile: Lattice, folder: Path) -> None:
    sea = ~is_land(tile.lon, tile.lat[:, None])
    steps = np.rint(prior.predictor().on(tile, sea) * sea / STEP_MGAL)
    np.save(folder / "correction.npy", steps.clip(-32767, 32767).astype(np.int16))


def read_correction(folder: Path) -> np.ndarray:
    """Return a tile's correction in mGal. It is zero on land."""
    return np.load(folder / "correction.npy") * np.float32(STEP_MGAL)
