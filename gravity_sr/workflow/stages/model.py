"""The model that a run uses."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gravity_sr.catalog import Catalog
from gravity_sr.errors import GravityError
from gravity_sr.sdrl.card import CARD, read_card
from gravity_sr.sdrl.product import BoundedField, likeness
from gravity_sr.workflow.recipe import Recipe
from gravity_sr.workflow.stages.sources import Source


@dataclass(frozen=True)
class Model:
    """A trained model's folder and its card."""

    folder: Path
    card: dict[str, Any]
    trained_here: bool = False
    transferred: bool = False
    """The satellite grid is not known to be the product that it was trained on."""

    @property
    def key(self) -> str:
        """A digest of the weights."""
        return self.card["weights_sha256"]


def given_model(recipe: Recipe, satellite: Source) -> Model | None:
    """Return the recipe's model, unless it was trained on another satellite product."""
    if recipe.model is None:
        return None
    folder = recipe.path(recipe.model)
    return open_model(folder, satellite.grid(), satellite.name, transfer=recipe.transfer)


def open_model(folder: Path, satellite: BoundedField, name: str, *, transfer: bool) -> Model:
    """Return a model for the satellite grid of that name. Another product needs `transfer`."""
    card = read_card(folder)
    trained_on = card["satellite"]
    if "product" in card:
        try:
            found = likeness(card["product"], satellite)
        except (KeyError, TypeError, ValueError, ArithmeticError, zlib.error) as error:
            raise GravityError(f"model {folder}: {CARD} is damaged ({error!r})") from error
        why = "whose values or spectrum differ"
    else:
        found = "same" if _catalog_name(trained_on) == _catalog_name(name) else "other"
        why = "and a model of this age knows a product only by its name"
    if found == "other" and not transfer:
        raise GravityError(
            "model: train one on this satellite grid, or set `transfer: true`; "
            f"{folder} was trained on the satellite product {trained_on}, not on this {name}, {why}"
        )
    return Model(folder, card, transferred=found != "same")


def _catalog_name(name: str) -> str:
    """Return the built-in catalog's name for the file that it downloads, or else `name`."""
    return next((entry.name for entry in Catalog.load() if entry.file_name == name), name)
