"""The model that a run uses."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.card import read_card
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.sources import (
    Source,
)


@dataclass(frozen=True)
class Model:
    """A trained model's folder and its card."""

    folder: Path
    card: dict[str, Any]
    trained_here: bool = False

    @property
    def key(self) -> str:
        """A digest of the weights."""
        return self.card["weights_sha256"]


def given_model(recipe: Recipe, satellite: Source) -> Model | None:
    """Return the recipe's model, unless it was trained on another satellite product."""
    if recipe.model is None:
        return None
    card = read_card(folder := recipe.path(recipe.model))
    if card["satellite"] != satellite.name and not recipe.transfer:
        raise GravityError(
            f"model {folder} was trained on the satellite product {card['satellite']}, not "
            f"{satellite.name}; train on this one, or set `transfer: true` to apply it anyway"
        )
    return Model(folder, card)
