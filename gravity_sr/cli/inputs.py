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
    bathymetry = "bathymetry"


def inspect(
    file: Path,
    role: Annotated[Role | None, Option("--as", case_sensitive=False, help="Its use.")] = None,
    reference: Annotated[str | None, Option(help="Compare its values with this field.")] = None,
    as_json: AsJson = False,
) -> None:
    """Tell what a file is, what it covers and what is wrong with it."""
    from gravity_sr.formats.checks.describing import describe

    facts = gravity_sr.inspect(file, role and role.value, reference)
    print(json.dumps(facts) if as_json else describe(facts))


def fetch(
    names: Annotated[list[str] | None, Argument(help="With none, list the catalog.")] = None,
    catalog: Annotated[list[Path] | None, Option(help="A catalog of your own.")] = None,
    region: Annotated[
        str | None, Option(metavar="W/E/S/N", help="Where a tiled source is needed.")
    ] = None,
    cruises: Annotated[
        str | None, Option(metavar="W/E/S/N", help="List NCEI's gravity surveys there.")
    ] = None,
    service: Annotated[str | None, Option(help="Another address for NCEI's search.")] = None,
) -> None:
    """Download sources, or find ships. Example: gravity-sr fetch --cruises 78.5/83/4/8."""
    from gravity_sr.catalog import Catalog

    known = Catalog.load(catalog or [])
    for entry in [known[name] for name in names or []]:
        print(gravity_sr.fetch(entry.name, catalog or [], region=region))
    if cruises is not None:
        _print_cruises(cruises, service)
    for entry in () if names or cruises else known:
        print(printable(f"{entry.name} ({entry.kind}): {entry.title}"))
        print(*(printable(f"    {line}") for line in (entry.citation, entry.terms)), sep="\n")


def _print_cruises(region: str, service: str | None) -> None:
    found = gravity_sr.find_cruises(region, service=service)
    for survey, platform, year in found.table.astype(object).fillna("").itertuples(index=False):
        print(printable(f"{survey:<12} {year:<5} {platform}").rstrip())
    count = len(found.table)
    print(f"NCEI lists {count or 'no'} gravity survey{'s' * (count != 1)} in {printable(region)}.")
    if count:
        print("Order as MGD77T, and list the file that arrives under `ships`:")
        print(*found.order_forms, sep="\n")
