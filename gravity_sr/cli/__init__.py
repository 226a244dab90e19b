"""The `gravity-sr` command: a thin layer over the Python API."""

import atexit
import ctypes
import gc
import io
import json
import os
import platform
import sqlite3
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.drawing import plot
from gravity_sr.cli.exporting import export
from gravity_sr.cli.inputs import fetch, inspect
from gravity_sr.cli.options import AsJson, Quiet, RecipeFile
from gravity_sr.errors import GravityError, printable
from gravity_sr.workflow.stages import STAGES

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(gravity_sr.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Marine gravity grids at 15 arc-seconds from satellite altimetry and ship tracks."""


@app.command()
def demo(out: Annotated[Path, Option(help="The folder to fill.")] = Path("demo")) -> None:
    """Simulate a small ocean, write its files and recipe, and run it."""
    gravity_sr.demo(out)


@app.command(context_settings={"ignore_unknown_options": True})
def init(
    region: Annotated[str, Argument(help="W/E/S/N in degrees; west > east crosses 180.")],
    out: Annotated[Path, Option(help="The file to write.")] = Path("recipe.yaml"),
) -> None:
    """Write a commented recipe. Example: gravity-sr init 100/103/-48.5/-46.5."""
    print(f"Wrote {gravity_sr.init(region, out)}. List your ships in it, then use `run`.")


@app.command()
def run(
    recipe: RecipeFile,
    until: Annotated[str, Option(help=f"The last stage: {', '.join(STAGES)}.")] = STAGES[-1],
    quiet: Quiet = False,
) -> None:
    """Run a recipe. Work that is already done is skipped."""
    gravity_sr.run(recipe, until, quiet=quiet, workers=None)


@app.command()
def train(recipe: RecipeFile, quiet: Quiet = False) -> None:
    """Run the stages up to training. The recipe needs no region."""
    gravity_sr.train(recipe, quiet=quiet, workers=None)


@app.command()
def score(
    grid: Annotated[str, Argument(help="A grid file, a catalog name or a run's output folder.")],
    ships: Annotated[list[str], Argument(help="Files, folders or globs.")],
    as_json: AsJson = False,
) -> None:
    """Score any grid against ship readings. Example: gravity-sr score swot tracks/."""
    from gravity_sr.evaluation import score_table
    from gravity_sr.workflow.terminal import Terminal

    scores = gravity_sr.score(grid, ships)
    if as_json:
        print(json.dumps(scores))
    else:
        Terminal().console.print(score_table(scores))


for command in (inspect, plot, export, fetch):
    app.command()(command)


def _tune_process() -> None:
    """Spare a small run a fifth of its time, which would go on managing memory and threads."""
    # Imports make a million objects that all live on, so searching them for garbage is futile.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # The matrices are too small for BLAS's threads to help, and torch's must not spin while they
    # wait, which on a busy machine makes a run three times as long.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if platform.libc_ver()[0] == "glibc":  # Reuse freed arrays, and do not fault them in again.
        for option, size in ((M_MMAP_THRESHOLD, 16 << 20), (M_TRIM_THRESHOLD, 64 << 20)):
            ctypes.CDLL(None).mallopt(option, size)


def main() -> None:
    """Run the command. An expected error ends it with one line on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    _tune_process()
    try:
        app()
    except GravityError as error:
        sys.exit(printable(f"Error: {error}"))
    except OSError as error:
        sys.exit(printable(f"Error: {error.filename or 'a file'}: {error.strerror or error}"))
    except sqlite3.Error as error:
        sys.exit(f"Error: the output folder's manifest: {error}")
