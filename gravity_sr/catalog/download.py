"""Downloading one file so that a cut-off or wrong transfer never takes its name."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pooch
import requests
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from gravity_sr.errors import GravityError
from gravity_sr.files import locked

ATTEMPTS = 3
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30
_UNTRUSTED = re.compile(r"certificate verify failed: ([\w -]*\w)")

log = logging.getLogger(__name__)
T = TypeVar("T")
_served: set[str] = set()


class UnavailableError(GravityError):
    """One address did not give what was asked for. The message is the address and the cause."""


def download(
    name: str, urls: Sequence[str], sha256: str | None, target: Path, progress: bool
) -> None:
    """Download under a lock, from the first address that gives the file."""
    advice = f"To supply the file yourself, save it as {target}"
    with locked(target.parent / ".lock"):
        first_of(name, urls, lambda url: retrieve(name, url, sha256, target, progress), advice)


def first_of(name: str, addresses: Sequence[str], fetch: Callable[[str], T], advice: str) -> T:
    """Try each address in turn, one that has served first. If all fail, say why, and advise."""
    faults: list[str] = []
    for address in sorted(addresses, key=lambda address: address not in _served):
        if faults:
            log.warning("%s: %s; trying %s", name, faults[-1], address)
        try:
            found = fetch(address)
        except UnavailableError as error:
            faults.append(str(error))
        else:
            _served.add(address)
            return found
    raise GravityError(f"{name}: could not download {'; nor '.join(faults)}. {advice}")


def retrieve(name: str, url: str, sha256: str | None, target: Path, progress: bool) -> None:
    """Download from one address. pooch names the file only once it is whole and checked."""
    pooch.get_logger().setLevel(logging.WARNING)
    for attempt in range(1, ATTEMPTS + 1):
        try:
            downloader = _Downloader(name, bool(sha256), progress)
            pooch.retrieve(url, sha256, target.name, target.parent, None, downloader)
            return
        except (requests.RequestException, ValueError, GravityError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 500)
            lasting = (status < 500 and status not in (408, 429)) or _UNTRUSTED.search(str(error))
            if attempt == ATTEMPTS or lasting:
                raise UnavailableError(f"{url}: {cause_of(error)}") from error
            log.warning("%s: %s; trying again", name, cause_of(error))
            time.sleep(PAUSE_SECONDS * attempt)


def cause_of(error: Exception) -> str:
    """Say in a few words why a request failed."""
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the transfer was cut off"
    if untrusted := _UNTRUSTED.search(str(error)):
        return f"the server's TLS certificate was not accepted ({untrusted[1]})"
    if isinstance(error, requests.exceptions.SSLError):
        return "no TLS connection could be made"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no answer from the server"
    if "SHA256" in str(error):
        return "it does not match its sha256 checksum"
    return str(error).split(" for url")[0]


@dataclass(frozen=True)
class _Downloader:
    """A pooch downloader with a progress bar, which refuses what cannot be the whole file."""

    name: str
    has_checksum: bool
    progress: bool

    def __call__(self, url: str, output: str, pooch: object) -> None:
        Path(output).unlink()  # pooch made it for its owner alone; a new one follows the umask.
        console = Console(stderr=True)
        columns = (*Progress.get_default_columns(), DownloadColumn())
        with (
            requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response,
            Progress(*columns, console=console, transient=True, disable=not self.progress) as bar,
            Path(output).open("xb") as file,
        ):
            response.raise_for_status()
            size = int(response.headers.get("Content-Length", 0))
            chunked = "chunked" in response.headers.get("Transfer-Encoding", "")
            if not (size or chunked or self.has_checksum):
                raise GravityError("the server gives no size, so a cut-off file would go unnoticed")
            task = bar.add_task(f"Downloading {self.name}", total=size or None)
            for block in response.iter_content(1 << 20):
                if not file.tell() and re.match(rb"(?i)\s*<(!doctype html|html)", block):
                    raise GravityError("the server sent a web page, not the data")
                bar.advance(task, file.write(block))
            if file.tell() < max(size, 1) and "Content-Encoding" not in response.headers:
                raise GravityError("the transfer was cut off")
