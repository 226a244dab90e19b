"""An output folder: pieces are built once, and only the run's own files are ever replaced."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from gravity_sr.errors import GravityError
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace.manifest import Manifest
from gravity_sr.workflow.workspace.pieces import Piece
from gravity_sr.workflow.workspace.workers import Workers

PRIVATE = ".gravity-sr"


class Workspace:
    """A piece's products lie either in the output folder or, when stale, back in its own folder."""

    def __init__(self, root: Path, workers: Workers, terminal: Terminal) -> None:
        self.root, self.workers, self.terminal = root, workers, terminal
        self.pieces = root / PRIVATE / "pieces"
        self.manifest = Manifest(root / PRIVATE / "manifest.db", root)
        self._used: dict[str, set[str]] = {}

    @classmethod
    @contextmanager
    def open(cls, root: Path, workers: Workers, terminal: Terminal) -> Iterator[Self]:
        """Hold the folder against other runs. The system frees the lock if this one is killed."""
        (root / PRIVATE).mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(root / PRIVATE / "lock").acquire(timeout=0)
        except Timeout:
            raise GravityError(f"output {root}: another run is using this folder") from None
        with lock:
            workspace = cls(root, workers, terminal)
            try:
                for partial in workspace.pieces.glob("*/partial-*"):
                    shutil.rmtree(partial, ignore_errors=True)
                yield workspace
            finally:
                workers.close()
                workspace.manifest.connection.close()

    def claim(self, names: Iterable[str]) -> None:
        """Refuse if writing these names would replace a file that no run wrote."""
        for name in names:
            path = self.root / name
            if (path.exists() or path.is_symlink()) and not self.manifest.origins(name):
                raise GravityError(
                    f"{path} was not written by gravity-sr, or has been changed since, so it "
                    "will not be replaced; move it away or choose another output folder"
                )

    def folder(self, stage: str, key: str) -> Path:
        """Return where a piece lies, and keep it from `prune`."""
        self._used.setdefault(stage, set()).add(key)
        return self.pieces / stage / key

    def path(self, name: str) -> Path:
        """Return where a product that this run has built now lies, or a folder of products."""
        return self.root / name

    def missing(self, stage: str, pieces: Sequence[Piece]) -> list[Piece]:
        """Return the pieces that have yet to be built."""

        def is_built(piece: Piece) -> bool:
            folder, origin = self.folder(stage, piece.key), f"{stage}/{piece.key}"
            return all(
                (folder / name).exists() or origin in self.manifest.origins(name)
                for name in piece.products
            ) and (folder.is_dir() or bool(piece.products))

        return [piece for piece in {p.key: p for p in pieces}.values() if not is_built(piece)]

    def build(
        self, stage: str, pieces: Sequence[Piece], seconds: float = 0, *, here: bool = False
    ) -> list[Path]:
        """Build what is missing, publish the products, and return each piece's folder.

        `seconds` is a rough time for all the pieces on one core. `here` keeps them in this process.
        """
        self._used.setdefault(stage, set())
        (self.pieces / stage).mkdir(parents=True, exist_ok=True)
        jobs = [(piece, self.folder(stage, piece.key)) for piece in self.missing(stage, pieces)]
        for _, folder in jobs:
            shutil.rmtree(folder, ignore_errors=True)
        with self.terminal.stage(stage, len(jobs), len(pieces)) as advance:
            for _ in (Workers() if here else self.workers).build(jobs, seconds):
                advance()
        folders = [self.folder(stage, piece.key) for piece in pieces]
        waiting = [
            (name, f"{stage}/{piece.key}", folder / name)
            for piece, folder in zip(pieces, folders, strict=True)
            for name in piece.products
            if (folder / name).exists()
        ]
        self.claim(name for name, _, _ in waiting)
        self.manifest.record(waiting)
        for name, _, path in waiting:
            self._withdraw(name)
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(path, self.root / name)
        return folders

    def publish(self, stage: str, folder: Path, pattern: str = "**/*") -> None:
        """Give the user copies of a built piece's files."""
        files = [path for path in folder.glob(pattern) if path.is_file()]
        names = tuple(path.relative_to(folder).as_posix() for path in files)

        def copy(target: Path) -> None:
            for path, name in zip(files, names, strict=True):
                shutil.copyfile(path, target / name)

        self.build(stage, [Piece(folder.name, copy, names)], here=True)

    def begin(self, signature: str, keep: Sequence[str]) -> None:
        """If the inputs or settings have changed, take back all products but those in `keep`.

        Those that turn out to be current return when their stage is reached.
        """
        last = self.root / PRIVATE / "signature"
        if not last.exists() or last.read_text() != signature:
            for name in set(self.manifest.names()) - set(keep):
                self._withdraw(name)
            last.write_text(signature)

    def _withdraw(self, name: str) -> None:
        if origins := self.manifest.origins(name):
            home = self.pieces / origins[0] / name
            home.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.root / name, home)

    def size(self, stages: Sequence[str]) -> int:
        """Return the bytes that these stages have written so far, with all products."""
        files = [path for stage in stages for path in (self.pieces / stage).rglob("*")]
        files += [self.root / name for name in self.manifest.names()]
        return sum(path.stat().st_size for path in files if path.is_file())

    def prune(self) -> None:
        """Delete the pieces that this run's stages no longer need."""
        for stage, keys in self._used.items():
            for folder in (self.pieces / stage).glob("*"):
                if folder.name not in keys:
                    shutil.rmtree(folder, ignore_errors=True)
