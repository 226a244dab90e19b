"""Named data sources, and their download into the cache."""

import difflib
import hashlib
import logging
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from gravity_sr.cache import cache_folder
from gravity_sr.errors import GravityError

ATTEMPTS = 3
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30
MAX_CATALOG_BYTES = 1_000_000
_NAME = r"[a-z0-9][a-z0-9_.+-]*"
_FILE_NAME = r"\w[\w.+ -]*"

log = logging.getLogger(__name__)


class Entry(BaseModel):
    """One source: a `url` to download, a local `path`, or words on how to `obtain` it."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    name: str
    kind: Literal["satellite", "reference", "ships"]
    title: str = ""
    format: str = ""
    url: str | None = Field(None, pattern=r"(?i)^https?://\S+$")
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

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.url and self.path) or not (self.url or self.path or self.obtain):
            raise ValueError("give one of url, path and obtain")
        return self

    @property
    def file_name(self) -> str:
        """What the download is called in the cache."""
        last = PurePosixPath(urlsplit(self.url or "").path).name
        return self.file or (last if re.fullmatch(_FILE_NAME, last) else self.name)


@dataclass(frozen=True)
class Catalog:
    """The built-in sources and the user's own, by lower-case name. Iterating gives the entries."""

    entries: dict[str, Entry]

    @classmethod
    def load(cls, extra: Sequence[Path] = ()) -> Self:
        """Read the built-in catalog, then each of `extra`; a later entry replaces its namesake."""
        packaged = Path(__file__).with_name("data_catalog.yaml")
        built_in = packaged if packaged.is_file() else packaged.parents[1] / packaged.name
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
        """Return where the source is or will be: a file, or a folder for one obtained by hand."""
        entry = self[name]
        if entry.path:
            return entry.path
        if not entry.url:
            return cache_folder() / entry.name
        # The address is part of the key, so a changed entry never finds the old file.
        digest = hashlib.sha256(entry.url.encode()).hexdigest()[:8]
        return cache_folder() / f"{entry.name}-{digest}" / entry.file_name

    def fetch(self, name: str, progress: bool = True) -> Path:
        """Return the source's file or folder, downloading it if it is not in the cache."""
        entry, target = self[name], self.location(name)
        if entry.path and not target.exists():
            raise GravityError(f"{entry.name}: its path, {target}, does not exist")
        if not entry.path and not entry.url:
            return _obtained(entry, target)
        try:
            if not target.exists():
                _download(entry, target, progress)
            _verify(entry, target)
        except OSError as error:
            raise GravityError(
                f"{entry.name}: cannot use {target} ({error.strerror}); "
                "GRAVITY_SR_CACHE chooses another cache folder"
            ) from error
        return target


def _read_entries(path: Path) -> dict[str, Entry]:
    try:
        if path.stat().st_size > MAX_CATALOG_BYTES:
            raise GravityError(f"{path}: a catalog may have {MAX_CATALOG_BYTES:,} bytes at most")
        document = yaml.load(path.read_bytes(), _TextLoader) or {}
    except OSError as error:
        raise GravityError(f"{path}: cannot read the catalog ({error.strerror})") from error
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "").split())
        raise GravityError(f"{path}: not valid YAML: {cause}") from error
    if not isinstance(document, dict):
        raise GravityError(f"{path}: a catalog maps each name to its kind, url and so on")
    return {name: _entry(path, name, keys) for name, keys in document.items()}


class _TextLoader(yaml.SafeLoader):
    """Lower-cases keys, refuses repeated ones, and keeps values such as 32.10 or `no` as text."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, value in node.value:
            for scalar in (key, value):
                if isinstance(scalar, yaml.ScalarNode) and not scalar.tag.endswith(
                    ("merge", "null")
                ):
                    scalar.tag = "tag:yaml.org,2002:str"
            key.value = key.value.lower() if isinstance(key.value, str) else key.value
            if str(key.value) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1}: {key.value} is given twice")
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _entry(path: Path, name: object, keys: object) -> Entry:
    if not re.fullmatch(_NAME, str(name)):
        raise GravityError(f"{path}: the name {name!r} may hold only letters, digits and _.+-")
    if not isinstance(keys, dict):
        raise GravityError(f"{path}: {name} needs indented keys below it, such as kind and url")
    keys = {key: value for key, value in keys.items() if value is not None} | {"name": name}
    if isinstance(keys.get("path"), str):
        keys["path"] = path.absolute().parent / Path(keys["path"].replace("\\", "/")).expanduser()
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
    status = target.stat()
    stamp = cache_folder() / "verified" / f"{entry.sha256}-{status.st_size}-{status.st_mtime_ns}"
    if stamp.exists():
        return
    with target.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != entry.sha256:
            raise GravityError(
                f"{entry.name}: {target} does not match its sha256 checksum; replace or delete it"
            )
    stamp.parent.mkdir(parents=True, exist_ok=True)
    stamp.touch()


def _download(entry: Entry, target: Path, progress: bool) -> None:
    """Download under a lock. pooch gives the file its name only once it is whole and checked."""
    import pooch
    import requests
    from filelock import FileLock

    pooch.get_logger().setLevel(logging.WARNING)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.parent / ".lock"):
        for attempt in range(1, ATTEMPTS + 1):
            try:
                downloader = _Downloader(entry, progress)
                pooch.retrieve(
                    entry.url, entry.sha256, target.name, target.parent, None, downloader
                )
                return
            except (requests.RequestException, ValueError, GravityError) as error:
                status = getattr(getattr(error, "response", None), "status_code", 500)
                if attempt == ATTEMPTS or (status < 500 and status not in (408, 429)):
                    raise GravityError(
                        f"{entry.name}: could not download {entry.url}: {_cause(error)}. "
                        f"To supply the file yourself, save it as {target}"
                    ) from error
                log.warning("%s: %s; trying again", entry.name, _cause(error))
                time.sleep(PAUSE_SECONDS * attempt)


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    if isinstance(error, requests.exceptions.SSLError):
        return "the server's certificate was not accepted"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no answer from the server"
    if "SHA256" in str(error):
        return "it does not match its sha256 checksum"
    return str(error).split(" for url")[0]


@dataclass(frozen=True)
class _Downloader:
    """A pooch downloader with a progress bar, which refuses what cannot be the whole file."""

    entry: Entry
    progress: bool

    def __call__(self, url: str, output: str, pooch: object) -> None:
        import requests
        from rich.console import Console
        from rich.progress import DownloadColumn, Progress

        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), DownloadColumn())
        with (
            requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
            Progress(*columns, console=console, transient=True, disable=not self.progress) as bar,
            Path(output).open("wb") as file,
        ):
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            chunked = "chunked" in response.headers.get("Transfer-Encoding", "")
            if not (size or chunked or self.entry.sha256):
                raise GravityError("the server gives no size, so a cut-off file would go unnoticed")
            task = bar.add_task(f"Downloading {self.entry.name}", total=size or None)
            for block in response.iter_content(1 << 20):
                if not file.tell() and re.match(rb"(?i)\s*<(!doctype html|html)", block):
                    raise GravityError("the server sent a web page, not the data")
                bar.advance(task, file.write(block))
            if file.tell() < max(size, 1) and "Content-Encoding" not in response.headers:
                raise GravityError("the transfer was cut off")
