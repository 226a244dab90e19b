"""Save and load a trained primary network as safetensors and JSON."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.card import CARD, FORMAT_VERSION, WEIGHTS, read_card, weights_digest
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import Architecture, Settings


def save_model(folder: Path, network: Primary, settings: Settings, facts: dict[str, Any]) -> None:
    """Write the weights, and a card of the settings and plain-data `facts`."""
    tensors = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    (folder / WEIGHTS).write_bytes(save(tensors))
    card = {
        "format_version": FORMAT_VERSION,
        "weights_sha256": weights_digest(folder),
        "preset": settings.preset,
        "settings": asdict(settings),
    }
    (folder / CARD).write_text(json.dumps(card | facts, indent=1))


def load_network(folder: Path) -> Primary:
    """Load strictly: a missing, extra or misshapen tensor is an error."""
    try:
        card = read_card(folder)
        shape, tensors = card["settings"]["architecture"], load_file(folder / WEIGHTS)
        if card["format_version"] == 1:  # No seafloor branch, and always a weight for the dense.
            shape = shape | {"seafloor_width": 0}
            tensors["mix"] = tensors["mix"][: 2 if shape["dense_width"] else 1]
        network = Primary(Architecture(**shape))
        network.load_state_dict(tensors)
    except (TypeError, KeyError, RuntimeError) as error:
        raise GravityError(f"model {folder}: {CARD} does not describe its weights") from error
    return network.eval()
