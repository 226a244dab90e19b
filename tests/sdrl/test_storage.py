import json
import shutil
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from gravity_sr.errors import GravityError
from gravity_sr.geometry import FINE, Region
from gravity_sr.sdrl.card import (
    CARD,
    WEIGHTS,
    cells_holding,
    gave_way,
    may_touch,
    read_card,
    weights_digest,
)
from gravity_sr.sdrl.labels import spread
from gravity_sr.sdrl.networks import Primary
from gravity_sr.sdrl.settings import PRESETS, Architecture
from gravity_sr.sdrl.storage import load_network, save_model
from gravity_sr.sdrl.unet import packaged

STORED = Path(__file__).parent / "stored"
OLD_ANSWERS = {
    "version_1": [-0.324595, -0.222888, -0.232989, -0.195233],
    "version_2": [0.878272, 0.394609, -1.522876, 5.306280],
}
"""From the releases that wrote them. Release 0.3.2 trained the second on a simulated ocean, and
its shares were then set so that every branch counts."""
SMALL = replace(PRESETS["paper"], architecture=Architecture(width=2))


def store(folder, network, settings):
    """Write a format 3 model with the record of the stored format 2 one."""
    old = read_card(STORED / "version_2")
    facts = {
        key: old[key] for key in ("parameters", "satellite", "simulated", "history", "curation")
    }
    choice = {"untrained_rms": 3.0, "trained_rms": 2.9, "kept": "trained"}
    facts |= {
        "validation": old["validation"] | choice,
        "diverged": False,
        "cruises": {name: cruise | {"cells": [7]} for name, cruise in old["cruises"].items()},
        "product": {"cells": [0, 0, 9, 9], "step": 1, "spectrum": [0.5, 0.1], "probes": ""},
    }
    save_model(folder, network, settings, facts)
    return folder


@pytest.mark.parametrize("name", OLD_ANSWERS)
def test_a_model_of_an_earlier_format_gives_the_answer_that_it_gave_when_stored(name):
    cells, network = torch.arange(44.0), load_network(STORED / name)
    field = network((20 * torch.sin(cells / 3)[:, None] * torch.cos(cells / 2))[None, None])
    assert field[0, 0].diagonal()[::12].tolist() == pytest.approx(OLD_ANSWERS[name], abs=1e-4)
    assert gave_way(read_card(STORED / name)) is None


def test_a_model_of_format_1_without_a_dense_branch_opens(tmp_path):
    tensors, card = load_file(STORED / "version_1" / WEIGHTS), read_card(STORED / "version_1")
    save_file({k: v for k, v in tensors.items() if not k.startswith("dense")}, tmp_path / WEIGHTS)
    card["settings"]["architecture"]["dense_width"] = 0
    (tmp_path / CARD).write_text(json.dumps(card | {"weights_sha256": weights_digest(tmp_path)}))
    assert load_network(tmp_path).mix.tolist() == pytest.approx([0.3])


@pytest.mark.parametrize("settings", [PRESETS["tuned"], SMALL])
def test_a_stored_model_opens_whole_or_is_refused_by_name(settings, tmp_path):
    network = packaged() if settings.tunes else Primary(settings.architecture)
    loaded = load_network(store(tmp_path, network, settings))
    assert type(loaded) is type(network)
    torch.testing.assert_close(loaded.state_dict(), network.state_dict(), atol=0, rtol=0)
    card = read_card(tmp_path)
    for change, message in [
        ({"format_version": 99}, "format version is 99"),
        ({"preset": "paper" if settings.tunes else "tuned"}, "does not describe its weights"),
        ({"weights_sha256": "0"}, "damaged or from another model"),
    ]:
        (tmp_path / CARD).write_text(json.dumps(card | change))
        with pytest.raises(GravityError, match=message):
            load_network(tmp_path)


USED = [
    *("format_version", "weights_sha256", "preset", "satellite", "simulated", "parameters"),
    *("diverged", "settings", "settings.architecture", "settings.architecture.window"),
    *("validation", "validation.sdrl_rms", "validation.satellite_rms", "history.1.phase"),
    *("cruises", "cruises.SIM01.bounds", "cruises.SIM01.fingerprint", "history", "history.0.step"),
    *("curation", "curation.kept", "curation.counts", "curation.ssim_range"),
]
USED_IN_FORMAT = {
    2: [*USED, "mix", "settings.architecture.seafloor_width"],
    3: [*USED, "validation.kept", "cruises.SIM01.cells", "product", "product.probes"],
}


@pytest.mark.parametrize("version", USED_IN_FORMAT)
def test_a_card_with_a_key_missing_or_mistyped_is_refused_by_that_key(version, tmp_path):
    if version == 2:
        shutil.copytree(STORED / "version_2", tmp_path, dirs_exist_ok=True)
    else:
        store(tmp_path, Primary(SMALL.architecture), SMALL)
    sound = (tmp_path / CARD).read_text()
    for place in USED_IN_FORMAT[version]:
        *parents, key = (int(part) if part.isdigit() else part for part in place.split("."))
        for wrong in ("missing", None, [[]], float("nan")):
            card = json.loads(sound)
            holder = reduce(getitem, parents, card)
            holder[key] = wrong
            if wrong == "missing":
                del holder[key]
            (tmp_path / CARD).write_text(json.dumps(card))
            with pytest.raises(GravityError, match=rf"model.json is damaged \({place}"):
                read_card(tmp_path)


@pytest.mark.parametrize("text", [b"", b"[]", b"null", b"{", b"\xff\xfe\x00"])
def test_a_card_that_is_no_mapping_is_refused(text, tmp_path):
    shutil.copy(STORED / "version_1" / WEIGHTS, tmp_path)
    (tmp_path / CARD).write_bytes(text)
    with pytest.raises(GravityError, match=r"model\.json is damaged"):
        read_card(tmp_path)


@pytest.mark.parametrize(
    ("bounds", "touched"),
    [
        ((179.5, -179.5, -0.5, 0.5), True),
        ((-176, -175, 4, 5), True),
        ((-180, 180, 2, 3), True),
        ((175, 178, 1, 4), False),
        ((-178, -175, -4, 1), False),
    ],
)
def test_a_card_knows_where_in_its_box_a_cruise_trained(bounds, touched):
    along = np.linspace(-5, 5, 2000)
    labels = spread(180 + along, along, 0 * along, 1 + 0 * along)
    old = {"bounds": list(Region.around(180 + along, along).bounds)}
    new = old | {"cells": cells_holding(labels.row.to_numpy(), labels.column.to_numpy(), FINE)}
    assert may_touch(new, Region.from_bounds(*bounds)) == touched
    assert may_touch(old, Region.from_bounds(*bounds))
    assert not may_touch(old, Region(0, 10, -5, 5))
