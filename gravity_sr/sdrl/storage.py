"""Save and load a trained primary network as safetensors and JSON."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from safetensors.torch import load_file, save

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.card import CARD, FORMAT_VERSION, WEIGHTS, read_card, weights_digest
from gravity_sr.sdrl.legacy import Mixture
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import Architecture, Settings
from gravity_sr.sdrl.unet import Inpainter, with_weights


def save_model(
    folder: Path, network: Inpainter | Primary, settings: Settings, facts: dict[str, Any]
) -> None:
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


def load_network(folder: Path) -> Inpainter | Primary:
    """Load strictly: a missing, extra or misshapen tensor is an error."""
    card = read_card(folder)
    version, sizes = card["format_version"], card["settings"]["architecture"]
    try:
        tensors = load_file(folder / WEIGHTS)
        if version < 3:
            return Mixture.stored(version, sizes, tensors).eval()
        if card["preset"] == "tuned":
            return with_weights(tensors)
        network = Primary(Architecture(**sizes))
        network.load_state_dict(tensors)
    except (TypeError, KeyError, RuntimeError, SafetensorError) as error:
        raise GravityError(f"model {folder}: {CARD} does not describe its weights") from error
    return network.eval()
