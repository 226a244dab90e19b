"""A stored model's description, which is read without torch."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from gravity_sr.errors import GravityError
from gravity_sr.geometry import Lattice, Region

FORMAT_VERSION = 3
CARD, WEIGHTS = "model.json", "weights.safetensors"
PACKAGED = Path(__file__).parent
"""The folder of the packaged weights."""
CELLS = Lattice(4, 0, 0, 4 * 180, 4 * 360)
"""A card lists the quarter degrees in which a cruise trained, as flat indices into these."""


def weights_digest(folder: Path) -> str:
    """Return the SHA-256 of the folder's weights."""
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()


def read_card(folder: Path) -> dict[str, Any]:
    """Return model.json, after checking its version, its keys and that the weights are its own."""
    from pydantic import ValidationError

    from gravity_sr.sdrl.schema import CARDS

    damaged = f"model {folder}: {CARD} is damaged"
    try:
        card, weights = json.loads((folder / CARD).read_bytes()), weights_digest(folder)
    except OSError as error:
        raise GravityError(
            f"model {folder}: expected a folder with {CARD} and {WEIGHTS} ({error.strerror})"
        ) from error
    except ValueError as error:
        raise GravityError(f"{damaged} ({error})") from error
    if not isinstance(card, dict) or type(version := card.get("format_version")) is not int:
        raise GravityError(f"{damaged} (format_version: expected a whole number)")
    if version not in CARDS:
        raise GravityError(
            f"model {folder}: its format version is {version}, and this release reads "
            f"versions 1 to {FORMAT_VERSION}; upgrade gravity-sr"
        )
    try:
        card = CARDS[version].model_validate(card).model_dump() | card
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise GravityError(f"{damaged} ({place}: {fault['msg']})") from None
    if card["weights_sha256"] != weights:
        raise GravityError(f"model {folder}: {WEIGHTS} is damaged or from another model")
    return card


def gave_way(card: dict[str, Any]) -> str | None:
    """Return what to tell the user if training showed no sure gain, and was not kept."""
    if card["format_version"] < 3:
        kept = "trained" if any(card["mix"].values()) else "satellite"
    else:
        kept = card["validation"]["kept"]
    return {
        "packaged": "The tuned network did not surely beat the packaged one in validation, so the "
        "model holds the packaged weights.",
        "satellite": "Training showed no sure gain in validation, so `sdrl` is the satellite grid.",
    }.get(kept)


def cells_holding(row: np.ndarray, column: np.ndarray, per_degree: int) -> list[int]:
    """Return the CELLS that hold cells (n,) of a finer global lattice."""
    parts = per_degree // CELLS.per_degree
    return np.unique(row // parts * CELLS.columns + column // parts).tolist()


def may_touch(cruise: dict[str, Any], region: Region) -> bool:
    """Tell whether one of a card's `cruises` has labels in a quarter degree that meets the region.

    Cards before format 3 give only the box around the whole cruise, so they say yes too often.
    """
    if "cells" not in cruise:
        return Region(*cruise["bounds"]).overlaps(region)
    block = Lattice.covering(region, CELLS.per_degree)
    row, column = np.divmod(np.array(cruise["cells"], int), CELLS.columns)
    along = (row >= block.row) & (row < block.row + block.rows)
    return bool((along & ((column - block.column) % CELLS.columns < block.columns)).any())
