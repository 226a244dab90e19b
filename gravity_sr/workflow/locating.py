"""A path or a catalog name, as a file."""

from pathlib import Path

from gravity_sr.errors import GravityError

PathLike = Path | str


def located(source: PathLike) -> Path:
    """Return an existing path as it is, and else the catalog's file of that name."""
    from gravity_sr.catalog import Catalog

    if Path(source).exists():
        return Path(source)
    if str(source) not in Catalog.load():
        raise GravityError(f"{source}: no such file, and no such name in the catalog")
    return Catalog.load().fetch(str(source))
