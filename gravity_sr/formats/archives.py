"""Archives and compressed files, unpacked into a temporary folder under a size limit."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from gravity_sr.errors import GravityError
from gravity_sr.formats.base import MAX_MEMBERS, MAX_UNPACKED_BYTES, NoGravityError, check_size
from gravity_sr.formats.folders import is_companion, is_ship_file

_COMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def is_packed(start: bytes) -> bool:
    """Recognise an archive or a compressed file by its first 512 bytes."""
    return start.startswith((b"PK\x03\x04", *_COMPRESSORS)) or _is_tar(start)


def first_bytes(path: Path, count: int) -> bytes:
    """Return the start of a file, or of what it holds if it is compressed; empty if damaged."""
    try:
        with _opener(path)(path, "rb") as stream:
            return stream.read(count)
    except _DAMAGE:
        return b""


def _opener(path: Path) -> Callable[..., Any]:
    with path.open("rb") as file:
        start = file.read(8)
    return next((o for magic, o in _COMPRESSORS.items() if start.startswith(magic)), open)


def _is_tar(start: bytes) -> bool:
    return start[257:262] == b"ustar"


@contextmanager
def unpacked(path: Path, source: str) -> Iterator[list[tuple[Path, str]]]:
    """Yield the (temporary path, display name) of each data or header file inside.

    A member's own path is never used: each folder gets a number, so that headers stay beside
    their data and nothing lands outside. Links and devices are passed over.
    """
    with TemporaryDirectory(prefix="gravity-sr-") as temporary:
        files: dict[Path, str] = {}
        folders: dict[PurePosixPath, int] = {}
        room = MAX_UNPACKED_BYTES
        try:
            for name, display, stream in _members(path, source):
                folder = Path(temporary, str(folders.setdefault(name.parent, len(folders))))
                folder.mkdir(exist_ok=True)
                with (folder / name.name).open("wb") as target:
                    while block := stream.read(1 << 22):
                        room -= target.write(block)
                        _check_unpacked(source, MAX_UNPACKED_BYTES - room)
                files[folder / name.name] = display
        except _DAMAGE as error:
            raise GravityError(f"{source}: damaged or cut-off archive ({error})") from error
        yield sorted(files.items(), key=lambda item: item[1])


def _check_unpacked(source: str, size: int, members: int = 0) -> None:
    check_size(source, size, MAX_UNPACKED_BYTES, "unpacked bytes")
    check_size(source, members, MAX_MEMBERS, "members")


def _members(path: Path, source: str) -> Iterator[tuple[PurePosixPath, str, IO[bytes]]]:
    opener = _opener(path)
    with opener(path, "rb") as stream:
        is_tar = _is_tar(stream.read(512))
        stream.seek(0)
        if opener is not open and not is_tar:
            name = path.stem if path.suffix.lower() in (".gz", ".bz2", ".xz") else path.name
            yield PurePosixPath(name), source, stream
            return
        for name, member in (_tar_members if is_tar else _zip_members)(stream, source):
            inner = PurePosixPath(*(p for p in name.replace("\\", "/").split("/") if p != ".."))
            if inner.name and (is_ship_file(inner) or is_companion(inner)):
                yield inner, f"{source}/{str(inner).lstrip('/')}", member


def _tar_members(stream: IO[bytes], source: str) -> Iterator[tuple[str, IO[bytes]]]:
    size = 0
    with tarfile.open(fileobj=stream, mode="r:") as archive:
        for count, member in enumerate(archive, start=1):
            size += member.size
            _check_unpacked(source, size, count)
            if member.isfile() and (content := archive.extractfile(member)):
                yield member.name, content
        # tarfile stops quietly at a cut or a damaged header, where zeros should follow.
        stream.seek(archive.offset)
        if stream.read(512) != bytes(512):
            raise EOFError("it has no end marker")
        while stream.read(1 << 22):  # Reaching the end checks the compressor's checksum.
            _check_unpacked(source, stream.tell())


def _zip_members(stream: IO[bytes], source: str) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise NoGravityError(f"{source}: no gravity: a document")
        _check_unpacked(source, sum(member.file_size for member in members), len(members))
        for member in members:
            if not member.is_dir():
                with archive.open(member) as content:
                    yield member.filename, content
