"""Named data sources, and their download into the cache."""

import difflib
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from gravity_sr.catalog.cache import cache_folder, remembered_sha256
from gravity_sr.catalog.tiles import TileSet
from gravity_sr.catalog.yamlfile import read_yaml
from gravity_sr.errors import GravityError
from gravity_sr.geometry import Region

_NAME = r"[a-z0-9][a-z0-9_.+-]*"
_FILE_NAME = r"\w[\w.+ -]*"
_TILED = ("satellite", "reference", "bathymetry")


class Entry(BaseModel):
    """One source: a `url` to download, a local `path`, or words on how to `obtain` it.

    Several addresses are tried in turn. With `tiles`, they are GMT's data servers.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    kind: Literal["satellite", "reference", "bathymetry", "tid", "sid", "ships"]
    title: str = ""
    format: str = ""
    url: tuple[Annotated[str, Field(pattern=r"(?i)^https?://\S+$")], ...] = ()
    tiles: str | None = Field(None, pattern=r"^\w+_\d\d[dms]_p$")
    file: str | None = Field(None, pattern=f"^{_FILE_NAME}$")
    sha256: str | None = Field(None, pattern=r"^[0-9a-f]{64}$")
    path: Path | None = None
    obtain: str = ""
    citation: str = ""
    terms: str = ""

    @field_validator("kind", "sha256", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower().removeprefix("sha256:") if isinstance(value, str) else value

    @field_validator("url", mode="before")
    @classmethod
    def _one_or_several(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.url and self.path) or not (self.url or self.path or self.obtain):
            raise ValueError("give one of url, path and obtain")
        if self.tiles and (not self.url or self.sha256 or self.kind not in _TILED):
            raise ValueError(f"tiles need a url, no sha256, and a kind among {', '.join(_TILED)}")
        return self

    @property
    def file_name(self) -> str:
        """What the download is called in the cache."""
        last = PurePosixPath(urlsplit("".join(self.url[:1])).path).name
        return self.file or (last if re.fullmatch(_FILE_NAME, last) else self.name)


@dataclass(frozen=True)
class Catalog:
    """The built-in sources and the user's own, by lower-case name. Iterating gives the entries."""

    entries: dict[str, Entry]

    @classmethod
    def load(cls, extra: Sequence[Path] = ()) -> Self:
        """Read the built-in catalog, then each of `extra`; a later entry replaces its namesake."""
        packaged = Path(__file__).with_name("data_catalog.yaml")
        built_in = packaged if packaged.is_file() else packaged.parents[2] / packaged.name
        entries: dict[str, Entry] = {}
        for path in (built_in, *extra):
            entries |= _read_entries(Path(path))
        return cls(entries)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name.lower() in self.entries

    def __iter__(self) -> Iterator[Entry]:
        return iter(self.entries.values())

    def __getitem__(self, name: str) -> Entry:
        if name not in self:
            close = difflib.get_close_matches(name.lower(), self.entries) or self.entries
            raise GravityError(f"{name} is not in the catalog; try {', '.join(close)}")
        return self.entries[name.lower()]

    def location(self, name: str) -> Path:
        """Return where the source is or will be: a file, or a folder of tiles or of files."""
        entry = self[name]
        if entry.path:
            return entry.path
        if not entry.url:
            return cache_folder() / entry.name
        # The address is part of the key, so a changed entry never finds the old file.
        digest = hashlib.sha256(f"{entry.url[0]}{entry.tiles or ''}".encode()).hexdigest()[:8]
        folder = cache_folder() / f"{entry.name}-{digest}"
        return folder if entry.tiles else folder / entry.file_name

    def open(self, name: str) -> Path | TileSet:
        """Return what `fetch` does or, for tiles, the set that fetches them as they are read."""
        if tiles := (entry := self[name]).tiles:
            return TileSet.open(entry.name, tiles, entry.url, self.location(name).absolute())
        return self.fetch(name)

    def fetch(self, name: str, progress: bool = True, region: Region | None = None) -> Path:
        """Return the source's file or folder, downloading what the cache lacks.

        Of a tiled source, that is the tiles which a run on the `region` reads.
        """
        entry, target = self[name], self.location(name)
        if entry.tiles:
            if region is None:
                raise GravityError(f"{entry.name} comes in tiles; give a region, as W/E/S/N")
            TileSet.open(entry.name, entry.tiles, entry.url, target).fetch(region)
            return target
        if entry.path and not target.exists():
            raise GravityError(f"{entry.name}: its path, {target}, does not exist")
        if not entry.path and not entry.url:
            return _obtained(entry, target)
        try:
            if entry.url and not target.exists():
                from gravity_sr.catalog.download import download

                download(entry.name, entry.url, entry.sha256, target, progress)
            _verify(entry, target)
        except OSError as error:
            raise GravityError(
                f"{entry.name}: cannot use {target} ({error.strerror}); "
                "GRAVITY_SR_CACHE chooses another cache folder"
            ) from error
        return target


def _read_entries(path: Path) -> dict[str, Entry]:
    document = read_yaml(path) or {}
    if not isinstance(document, dict):
        raise GravityError(f"{path}: a catalog maps each name to its kind, url and so on")
    return {name: _entry(path, name, keys) for name, keys in document.items()}


def _entry(path: Path, name: object, keys: object) -> Entry:
    if not re.fullmatch(_NAME, str(name)):
        raise GravityError(f"{path}: the name {name!r} may hold only letters, digits and _.+-")
    if not isinstance(keys, dict):
        raise GravityError(f"{path}: {name} needs indented keys below it, such as kind and url")
    keys = {key: value for key, value in keys.items() if value is not None} | {"name": name}
    if isinstance(local := keys.get("path"), str):
        keys["path"] = path.absolute().parent / Path(local).expanduser()
    try:
        return Entry.model_validate(keys)
    except ValidationError as error:
        faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
        raise GravityError(f"{path}: {name}: {'; '.join(faults)}") from error


def _obtained(entry: Entry, folder: Path) -> Path:
    """Return what the user has put in the cache for a source that has no address."""
    files = [path for path in folder.glob("*") if not path.name.startswith(".")]
    if not files or (entry.kind != "ships" and len(files) > 1):
        what = "the files" if entry.kind == "ships" else "that one file"
        raise GravityError(
            f"{entry.name} has no direct address. {entry.obtain} Then put {what} in {folder}"
        )
    return folder if entry.kind == "ships" else files[0]


def _verify(entry: Entry, target: Path) -> None:
    """Compare the file with its checksum, once for each state of the file."""
    if not entry.sha256 or target.is_dir():
        return
    if remembered_sha256(target) != entry.sha256:
        raise GravityError(
            f"{entry.name}: {target} does not match its sha256 checksum; replace or delete it"
        )
