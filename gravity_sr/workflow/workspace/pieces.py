"""A piece of work: a folder of files, named by a digest of all that determines them."""

import hashlib
import shutil
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gravity_sr import __version__


def digest(*parts: Any) -> str:
    """Hash arrays and tables by their content, and anything else by its repr."""
    hasher = hashlib.sha256(__version__.encode())
    for part in parts:
        if isinstance(part, pd.DataFrame):
            part = pd.util.hash_pandas_object(part, index=False).to_numpy()
        data = part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode()
        hasher.update(hashlib.sha256(data).digest())
    return hasher.hexdigest()[:32]


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
