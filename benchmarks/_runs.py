"""Run the real command on a recipe, and measure it."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psutil
import yaml

from gravity_sr.errors import GravityError


def measured(recipe: dict[str, Any], folder: Path, code: Path | None = None) -> dict[str, float]:
    """Return seconds, CPU seconds and the peak GB of all its processes together.

    `code` is a checkout to run in place of this one.
    """
    folder.mkdir(parents=True, exist_ok=True)
    plain = {key: str(value) if isinstance(value, Path) else value for key, value in recipe.items()}
    (folder / "recipe.yaml").write_text(yaml.safe_dump(plain))
    start, cpu, peak = time.perf_counter(), sum(os.times()[2:4]), 0
    command = [sys.executable, "-m", "gravity_sr", "run", folder / "recipe.yaml"]
    process = subprocess.Popen(command, stdout=sys.stderr, cwd=code)
    while process.poll() is None:
        try:
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.25)
    if process.returncode:
        raise GravityError(f"{folder / 'recipe.yaml'}: the run failed")
    return {
        "seconds": time.perf_counter() - start,
        "cpu_seconds": sum(os.times()[2:4]) - cpu,
        "peak_gb": peak / 1e9,
    }
