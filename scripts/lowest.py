"""Make a small whole run on the lowest versions that pyproject.toml allows.

Usage: .venv/bin/python scripts/lowest.py [FOLDER]

They are installed in FOLDER (build/lowest), in front of this interpreter's own packages. Those
supply the indirect dependencies, and what constraints.txt pins: another torch takes gigabytes.
"""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import tomllib
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INPUTS = """\
from pathlib import Path
from gravity_sr.simulation.ocean import write_demo
write_demo(Path(), size=3)
"""
RECIPE = """\
region: [-124.25, -123.75, -36.25, -35.75]
satellite: satellite.nc
reference: reference.nc
truth: truth.nc
ships: [ships]
training: {steps: 8, batch: 4}
tile_degrees: 1
workers: 2
"""
COMMANDS = (
    "--help",
    "init -124/-123/-37/-36 --out template.yaml",
    "inspect satellite.nc",
    "run recipe.yaml",
    "export out uncertainty.tif --variable uncertainty",
    "plot out map.pdf",
    "score out/gravity.tif ships",
)
READ_BACK = "import gravity_sr; assert gravity_sr.Result('out').grid.gravity.notnull().all()"


def lowest_versions() -> list[str]:
    """Return each direct dependency, pinned to its lower bound or as constraints.txt pins it."""
    fixed = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.M))
    pins = []
    for line in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]:
        if not (found := re.match(r"([\w-]+)(\[.*\])?>=([\w.]+)", line)):
            sys.exit(f"pyproject.toml: {line} has no lower bound")
        name, extras, lowest = found.groups("")
        pins.append(f"{name}{extras}=={fixed.get(name, lowest)}")
    return pins


def install(folder: Path) -> Path:
    """Return the interpreter of an environment with the lowest versions."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
    (packages / "rest.pth").write_text(f"{sysconfig.get_path('purelib')}\n")
    python = folder / "bin" / "python"
    options = ["--progress-bar=off", "--no-compile", "--no-warn-conflicts"]
    subprocess.run([python, "-m", "pip", "install", *options, *lowest_versions()], check=True)
    return python


def main() -> None:
    """Install, then use each command as a user would."""
    python = install(Path(sys.argv[1] if sys.argv[1:] else ROOT / "build" / "lowest").resolve())
    steps = [
        ["-c", INPUTS],
        *(["-m", "gravity_sr", *c.split()] for c in COMMANDS),
        ["-c", READ_BACK],
    ]
    with tempfile.TemporaryDirectory() as study:
        Path(study, "recipe.yaml").write_text(RECIPE)
        environment = os.environ | {"PYTHONPATH": str(ROOT), "GRAVITY_SR_CACHE": f"{study}/cache"}
        for step in steps:
            subprocess.run([python, *step], cwd=study, env=environment, check=True)
    print("The lowest versions work.")


if __name__ == "__main__":
    main()
