"""A piece of work: a folder of files, named by a digest of all that determines them."""

import shutil
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Piece:
    """`write(folder)` fills a folder. It must be picklable, and read only what `key` covers.

    `products` are the names, within the output folder, of those files that users get.
    """

    key: str
    write: Callable[[Path], object]
    products: tuple[str, ...] = ()

    def build(self, target: Path) -> None:
        """Write under a temporary name, then rename, so that `target` is whole or absent."""
        partial = target.with_name(f"partial-{uuid.uuid4().hex}")
        partial.mkdir(parents=True)
        try:
            for name in self.products:
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(partial)
            _share(partial)
            # A worker that was thought lost may have finished the same piece.
            if not target.exists():
                partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _share(folder: Path) -> None:
    """Give a new folder's files what the umask gave it; safetensors writes for the owner alone."""
    mode = folder.stat().st_mode & 0o666
    for path in folder.rglob("*"):
        if path.is_file() and path.stat().st_mode & 0o777 != mode:
            with suppress(OSError):  # Some file systems have no permissions to set.
                path.chmod(mode)
