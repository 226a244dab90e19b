"""The commands that find and examine input files."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gravity_sr
from gravity_sr.cli.options import AsJson
from gravity_sr.errors import printable


class Role(StrEnum):
    """What a file is meant to be."""

    ships = "ships"
    satellite = "satellite"
    reference = "reference"


def inspect(
    file: Path,
    role: Annotated[Role | None, Option("--as", case_sensitive=False, help="Its use.")] = None,
    reference: Annotated[str | None, Option(help="Compare its values with this field.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tell what a file is, what it covers and what is wrong with it."""
    from gravity_sr.formats.checks.inspection import describe

    facts = gravity_sr.inspect(file, role and role.value, reference)
    print(json.dumps(facts) if as_json else describe(facts))


def fetch(
    names: Annotated[list[str] | None, Argument(help="With none, list the catalog.")] = None,
    catalog: Annotated[list[Path] | None, Option(help="A catalog of your own.")] = None,
) -> None:
    """Download named sources into the cache, and print where they are."""
    from gravity_sr.catalog import Catalog

    known = Catalog.load(catalog or [])
    for entry in [known[name] for name in names or []]:
        print(known.fetch(entry.name))
    for entry in () if names else known:
        print(printable(f"{entry.name} ({entry.kind}): {entry.title}"))
        print(*(printable(f"    {line}") for line in (entry.citation, entry.terms)), sep="\n")
