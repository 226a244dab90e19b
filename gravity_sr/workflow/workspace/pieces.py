"""A piece of work: a folder of files, named by a digest of all that determines them."""

import shutil
import uuid
from collections.abc import Callable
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
            # A worker that was thought lost may have finished the same piece.
            if not target.exists():
                partial.rename(target)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
