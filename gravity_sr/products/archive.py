"""The attributes that let a joined grid stand alone in an archive.

They concern the whole run, so they are kept in metrics.json. In the tiles, they would have every
tile written again after an edit to one cruise.
"""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

METHODS = (
    "gravity-sr: marine gravity grids at 15 arc-seconds from satellite altimetry and ship tracks.",
    "Super-Resolution Reconstruction of Gravity Data Using Semi-Supervised Dual Regression "
    "Learning (SDRL).",
    "A Multi-Fidelity Data Fusion Approach Based on Semi-Supervised Learning for Image "
    "Super-Resolution in Data-Scarce Scenarios (SSLMF).",
)


class Input(TypedDict):
    """A file that a grid was made from. `sha256` is empty for data that was not one file."""

    role: str
    name: str
    sha256: str
    citation: str


def archive_attributes(metrics: Mapping[str, Any], more: Iterable[Input] = ()) -> dict[str, str]:
    """Return the inputs, cruises, settings and citations, one a line, as far as they are known."""
    inputs = [*metrics.get("inputs", ()), *more]
    attributes = {
        "inputs": _lines(map(_input, inputs)),
        "cruises": _lines(map(_cruise, metrics.get("cruises", ()))),
        "settings": json.dumps(metrics["recipe"]) if "recipe" in metrics else "",
        "references": _lines([*(one["citation"] for one in inputs), *METHODS]),
    }
    return {key: text for key, text in attributes.items() if text}


def _input(one: Input) -> str:
    return f"{one['role']}: {one['name']}" + f" sha256:{one['sha256']}" * bool(one["sha256"])


def _cruise(cruise: Mapping[str, Any]) -> str:
    used = f"{cruise['used']} of {cruise['readings']} readings used"
    return f"{cruise['name']}: {cruise['source']}, {used}"


def _lines(texts: Iterable[str]) -> str:
    """Join distinct texts. A file's name may hold line breaks, or bytes that are not UTF-8."""
    lines = dict.fromkeys(" ".join(text.split()) for text in texts if text)
    return "\n".join(lines).encode(errors="replace").decode()
