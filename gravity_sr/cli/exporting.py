"""The `export` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.options import Output, Overwrite


def export(
    output: Output,
    file: Annotated[Path, Argument(help="A .nc or .tif to write.")],
    variable: Annotated[str, Option(help="Any variable of the tiles.")] = "gravity",
    overwrite: Overwrite = False,
) -> None:
    """Join one variable of a run's tiles into one NetCDF file or cloud-optimised GeoTIFF."""
    print(f"Wrote {gravity_sr.export(output, file, variable, overwrite=overwrite)}")
