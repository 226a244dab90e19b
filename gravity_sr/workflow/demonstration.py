"""The demo: a simulated ocean, written in real file formats and put through an ordinary run."""

from pathlib import Path

from gravity_sr.simulation.ocean import write_demo
from gravity_sr.workflow.locating import PathLike
from gravity_sr.workflow.recipe.file import load_recipe
from gravity_sr.workflow.result import Result
from gravity_sr.workflow.stages.runner import run_recipe
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace import Piece, Workers, Workspace, digest

RECIPE = """\
# SIMULATED DATA. `truth` is the field that the satellite grid and the ships were made from.
title: Demo ocean
region: [{bounds}]
satellite: satellite.nc
reference: reference.nc
bathymetry: {{path: bathymetry.nc, tid: tid.nc}}
truth: truth.nc
ships: [ships/]
output: out
"""


def demo(out: PathLike = "demo", *, quiet: bool = False) -> Result:
    """Write a simulated ocean and its recipe into the folder, and run it into its out/."""
    folder, terminal = Path(out), Terminal(quiet)
    terminal.say("Simulating an ocean. Nothing in this demo is real data.")
    with Workspace.open(folder, Workers(), terminal) as workspace:
        (made,) = workspace.build("simulate", [Piece(digest("demo"), _simulate)])
        workspace.publish("inputs", made)
        workspace.finish()
    recipe = load_recipe(folder / "recipe.yaml").model_copy(update={"workers": 1})
    return run_recipe(recipe, "report", terminal)


def _simulate(folder: Path) -> None:
    bounds = ", ".join(f"{bound:g}" for bound in write_demo(folder).region.bounds)
    (folder / "recipe.yaml").write_text(RECIPE.format(bounds=bounds))
