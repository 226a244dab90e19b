"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

RecipeFile = Annotated[Path, Argument(help="A YAML recipe; `init` writes one.")]
Output = Annotated[Path, Argument(help="A run's output folder.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace the file if it exists.")]
Quiet = Annotated[bool, Option("--quiet", help="Print nothing but errors.")]
