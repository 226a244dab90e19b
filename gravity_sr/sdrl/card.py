"""A stored model's description, which is read without torch."""

import hashlib
import json
from pathlib import Path
from typing import Any

from gravity_sr.errors import GravityError

FORMAT_VERSION = 2
CARD, WEIGHTS = "model.json", "weights.safetensors"


def weights_digest(folder: Path) -> str:
    """Return the SHA-256 of the folder's weights."""
    return hashlib.sha256((folder / WEIGHTS).read_bytes()).hexdigest()


def read_card(folder: Path) -> dict[str, Any]:
    """Return model.json, after checking its version and that the weights belong to it."""
    try:
        card = json.loads((folder / CARD).read_bytes())
        if (version := card["format_version"]) not in range(1, FORMAT_VERSION + 1):
            raise GravityError(
                f"model {folder}: its format version is {version!r}, and this release reads "
                f"versions 1 to {FORMAT_VERSION}; upgrade gravity-sr"
            )
        if card["weights_sha256"] != weights_digest(folder):
            raise GravityError(f"model {folder}: {WEIGHTS} is damaged or from another model")
        return card | {key: card[key] for key in ("satellite", "settings", "validation", "cruises")}
    except OSError as error:
        raise GravityError(
            f"model {folder}: expected a folder with {CARD} and {WEIGHTS} ({error.strerror})"
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise GravityError(f"model {folder}: {CARD} is damaged ({error!r})") from error
