"""An argument as a path, and a path or a catalog name as a file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gravity_sr.errors import GravityError
from gravity_sr.files import atomic

if TYPE_CHECKING:
    from gravity_sr.catalog.tiles import TileSet

PathLike = Path | str

LONGEST_NAME, LONGEST_PATH = 255, 4000
"""Bytes that file systems allow."""


def path_fault(value: object, expected: str) -> str | None:
    """Say why the value cannot be a path, or return None if it can."""
    if not isinstance(value, str | os.PathLike):
        return f"expected {expected}, not {type(value).__name__}"
    text = os.fsencode(value)
    longest = max(map(len, text.replace(b"\\", b"/").split(b"/")))
    if longest > LONGEST_NAME or len(text) > LONGEST_PATH or b"\n" in text or b"\0" in text:
        return f"expected {expected}, but no file can have this text as its name"
    return None if text else f"expected {expected}, but it is empty"


def as_path(value: object, argument: str, expected: str = "a path") -> Path:
    """Return the value as a path, or refuse it and say what the argument takes."""
    if fault := path_fault(value, expected):
        raise GravityError(f"{argument}: {fault}")
    return Path(value).expanduser()  # type: ignore[arg-type]


def located(source: PathLike) -> "Path | TileSet":
    """Return an existing path as it is, and else the catalog's source of that name."""
    from gravity_sr.catalog import Catalog

    if (path := Path(source).expanduser()).exists():
        return path
    if str(source) not in Catalog.load():
        raise GravityError(f"{source}: no such file, and no such name in the catalog")
    return Catalog.load().open(str(source))


@contextmanager
def new_file(path: Path, suffixes: Sequence[str], overwrite: bool) -> Iterator[Path]:
    """Yield where to write a file that the user named. It takes that name once it is whole."""
    if path.suffix.lower() not in suffixes:
        raise GravityError(f"{path}: the name must end in {' or '.join(suffixes)}")
    if path.exists() and not overwrite:
        raise GravityError(f"{path} exists already; choose another name, or ask to overwrite it")
    with atomic(path) as partial:
        yield partial
