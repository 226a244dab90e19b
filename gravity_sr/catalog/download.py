"""Downloading one file so that a cut-off or wrong transfer never takes its name."""

import logging
import re
import time
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from gravity_sr.errors import GravityError
from gravity_sr.files import locked

ATTEMPTS = 3
PAUSE_SECONDS = 1.0
TIMEOUT_SECONDS = 30

log = logging.getLogger(__name__)


def download(name: str, url: str, sha256: str | None, target: Path, progress: bool) -> None:
    """Download under a lock. pooch gives the file its name only once it is whole and checked."""
    pooch.get_logger().setLevel(logging.WARNING)
    with locked(target.parent / ".lock"):
        for attempt in range(1, ATTEMPTS + 1):
            try:
                downloader = _Downloader(name, bool(sha256), progress)
                pooch.retrieve(url, sha256, target.name, target.parent, None, downloader)
                return
            except (requests.RequestException, ValueError, GravityError) as error:
                status = getattr(getattr(error, "response", None), "status_code", 500)
                if attempt == ATTEMPTS or (status < 500 and status not in (408, 429)):
                    raise GravityError(
                        f"{name}: could not download {url}: {_cause(error)}. "
                        f"To supply the file yourself, save it as {target}"
                    ) from error
                log.warning("%s: %s; trying again", name, _cause(error))
                time.sleep(PAUSE_SECONDS * attempt)


def _cause(error: Exception) -> str:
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
