"""The `plot` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.options import Output, Overwrite


def plot(
    output: Output,
    file: Annotated[Path, Argument(help="A .png, .pdf, .svg or .jpg to write.")],
    title: Annotated[str | None, Option(help="The map's heading.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Draw a run's map. Example: gravity-sr plot out ridge.pdf."""
    print(f"Wrote {gravity_sr.plot(output, file, title, overwrite=overwrite)}")
