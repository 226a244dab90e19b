"""Where downloads and derived files are kept between runs."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from gravity_sr.files import atomic, file_digest

REMEMBERED_BYTES = 20_000_000
SETTLED_SECONDS = 2
"""Some file systems keep times this coarsely, so a fresher file may change and not show it."""


def cache_folder() -> Path:
    """Return $GRAVITY_SR_CACHE, or else the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("GRAVITY_SR_CACHE") or user_cache_path("gravity-sr"))


def remembered_sha256(path: Path) -> str:
    """Return a file's SHA-256. A large file is read again only when its size or times change."""
    status = path.stat()
    state = (str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder() / "sha256" / hashlib.sha256(ascii(state).encode()).hexdigest()
    with suppress(OSError):
        if len(known := note.read_text("latin-1")) == 64:
            return known
    settled = abs(time.time() - max(status.st_mtime, status.st_ctime)) > SETTLED_SECONDS
    found = file_digest(path)
    if settled and status.st_size >= REMEMBERED_BYTES:
        with suppress(OSError), atomic(note) as partial:  # A shared cache may be read-only.
            partial.write_text(found)
    return found
