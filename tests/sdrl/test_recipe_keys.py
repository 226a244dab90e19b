import pytest

from gravity_sr.errors import GravityError
from gravity_sr.sdrl.settings import PRESETS
from gravity_sr.workflow.recipe.file import load_recipe


def settings(**keys):
    return load_recipe({"training": keys}).training.settings


@pytest.mark.parametrize("name", ["tuned", "cpu", "CPU", None])
def test_cpu_is_still_a_name_for_the_default_preset(name):
    assert settings(preset=name) == PRESETS["tuned"]


@pytest.mark.parametrize("key", ["dense_width", "seafloor_width", "dense_steps"])
@pytest.mark.parametrize("preset", PRESETS)
def test_a_key_of_the_branches_is_refused_with_the_upgrade_step(key, preset):
    with pytest.raises(GravityError, match=f"training: delete {key}: the dense and seafloor"):
        settings(preset=preset, **{key: 0})


@pytest.mark.parametrize(("key", "value"), [("width", 4), ("blocks", 2), ("enlarge_first", False)])
def test_only_the_papers_network_has_sizes(key, value):
    assert getattr(settings(preset="paper", **{key: value}).architecture, key) == value
    with pytest.raises(GravityError, match=f"delete {key}, or add `preset: paper`"):
        settings(**{key: value})


@pytest.mark.parametrize("preset", PRESETS)
def test_either_preset_can_be_supervised(preset):
    assert settings(preset=preset, supervised=True).objective.supervised
    assert not settings(preset=preset).objective.supervised
