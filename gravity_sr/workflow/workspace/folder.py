"""An output folder: pieces are built once, and only the run's own files are ever replaced."""

import json
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Self

from gravity_sr.errors import GravityError
from gravity_sr.files import locked
from gravity_sr.products.layout import MODEL, PRIVATE
from gravity_sr.workflow.terminal import Terminal
from gravity_sr.workflow.workspace.keys import digest
from gravity_sr.workflow.workspace.manifest import Manifest
from gravity_sr.workflow.workspace.models import earlier_models, is_model_file, move, put_aside
from gravity_sr.workflow.workspace.pieces import Piece
from gravity_sr.workflow.workspace.results import Results
from gravity_sr.workflow.workspace.workers import Workers


class Workspace:
    """A piece's products lie before the user or, until they are wanted, in its own folder."""

    def __init__(self, root: Path, workers: Workers, terminal: Terminal) -> None:
        self.root, self.workers, self.terminal = root, workers, terminal
        self.pieces = root / PRIVATE / "pieces"
        self.manifest = Manifest(root / PRIVATE / "manifest.db")
        self.results = Results(root, self.pieces, self.manifest)
        self._attempt, self._finished = root / PRIVATE / "attempt", root / PRIVATE / "finished"
        self._used: dict[str, set[str]] = {}

    @classmethod
    @contextmanager
    def open(cls, root: Path, workers: Workers, terminal: Terminal) -> Iterator[Self]:
        """Hold the folder against other runs, and tidy up after one that was killed."""
        with ExitStack() as held:
            try:
                held.enter_context(locked(root / PRIVATE / "lock", wait=False))
            except TimeoutError:
                raise GravityError(f"output {root}: another run is using this folder") from None
            workspace = cls(root, workers, terminal)
            held.enter_context(closing(workspace.manifest.connection))
            held.enter_context(closing(workers))
            for partial in workspace.pieces.glob("*/partial-*"):
                shutil.rmtree(partial, ignore_errors=True)
            for partial in workspace.pieces.glob("checkpoints/*/partial-*"):
                partial.unlink()
            workspace.results.recover()
            yield workspace

    def begin(self, signature: str) -> None:
        """Start a run whose inputs and settings have this digest."""
        if not self._attempt.exists() or self._attempt.read_text() != signature:
            self.results.note(self._attempt, signature)
        self.results.begin(signature)

    def finish(self, asked: str = "") -> None:
        """Make this run's products the result, even if the last one had others besides.

        `asked` is a digest of the recipe as it was written.
        """
        self.results.add({}, last=True)
        self.results.note(self._finished, json.dumps({self._state(asked): self.terminal.warnings}))

    def finished(self, asked: str) -> list[str] | None:
        """Return the last run's warnings if it was this very run, and its products all stand."""
        if not (self.results.current and self._finished.exists()):
            return None
        return json.loads(self._finished.read_text()).get(self._state(asked))

    def _state(self, asked: str) -> str:
        tiles = sorted(path.name for path in self.root.glob("tiles/*"))
        return digest(asked, self.results.signature, self.manifest.within(self.root), tiles)

    def claim(self, names: Iterable[str]) -> None:
        """Refuse if writing these names would replace a file that no run wrote."""
        names = list(names)
        for folder in (self.root, self.results.waiting):
            self.manifest.claim(folder, names)

    def folder(self, stage: str, key: str) -> Path:
        """Return where a piece lies, and keep it from `prune`."""
        self._used.setdefault(stage, set()).add(key)
        return self.pieces / stage / key

    def path(self, name: str = "") -> Path:
        """Return where a product of this run, or a folder of them, lies until the next `build`.

        The model lies in the same place throughout.
        """
        return (self.root if is_model_file(f"{name}/") else self.results.place) / name

    def missing(self, stage: str, pieces: Sequence[Piece]) -> list[Piece]:
        """Return the pieces that have yet to be built."""

        def is_built(piece: Piece) -> bool:
            folder, origin = self.folder(stage, piece.key), f"{stage}/{piece.key}"
            return all(
                (folder / name).exists() or self._shown(name, origin) for name in piece.products
            ) and (folder.is_dir() or bool(piece.products))

        return [piece for piece in {p.key: p for p in pieces}.values() if not is_built(piece)]

    def _shown(self, name: str, origin: str) -> Path | None:
        """Find a product, unchanged, in the result or among the models."""
        paths = [self.root / name]
        if is_model_file(name):
            paths += [model / Path(name).relative_to(MODEL) for model in earlier_models(self.root)]
        return next((path for path in paths if origin in self.manifest.origins(name, path)), None)

    def build(
        self, stage: str, pieces: Sequence[Piece], seconds: float = 0, *, here: bool = False
    ) -> list[Path]:
        """Build what is missing, show the products, and return each piece's folder.

        `seconds` is a rough time for all the pieces on one core. `here` keeps them in this process.
        """
        self._used.setdefault(stage, set())
        (self.pieces / stage).mkdir(parents=True, exist_ok=True)
        jobs = [(piece, self.folder(stage, piece.key)) for piece in self.missing(stage, pieces)]
        for _, folder in jobs:
            self._discard(folder)
        with self.terminal.stage(stage, len(jobs), len(pieces)) as advance:
            for _ in self.workers.build(jobs, seconds, here=here):
                advance()
        products = {name: f"{stage}/{piece.key}" for piece in pieces for name in piece.products}
        if model := {name: origin for name, origin in products.items() if is_model_file(name)}:
            self._show_model(model)
        if others := {name: origin for name, origin in products.items() if name not in model}:
            fresh = {
                name: origin for name, origin in others.items() if not self._shown(name, origin)
            }
            for name in others.keys() - fresh:
                (self.pieces / others[name] / name).unlink(missing_ok=True)
            self._record(fresh)
            self.results.add(others)
        return [self.folder(stage, piece.key) for piece in pieces]

    def _record(self, products: dict[str, str]) -> None:
        self.manifest.record((k, v, self.pieces / v / k) for k, v in products.items())

    def _show_model(self, files: dict[str, str]) -> None:
        """Make model/ this run's model, and keep the one that was there."""
        (origin,), target = set(files.values()), self.root / MODEL
        home = self.pieces / origin
        if all(self._shown(name, origin) == self.root / name for name in files):
            return
        for name in files:
            if not (home / name).exists() and (path := self._shown(name, origin)):
                self.results.copy(path, home / name)
        self.claim(files)
        if any(map(is_model_file, self.manifest.within(self.root))):
            kept = put_aside(target, self.root)
            self.terminal.say(
                f"The model that was in {target} is kept in {kept}. A recipe that names "
                f"{target} now gets the new one; for the old one, write  model: {kept}"
            )
        self._record(files)
        for name in files if target.exists() else [MODEL]:
            move(home / name, self.root / name)

    def publish(self, stage: str, folder: Path, pattern: str = "**/*") -> None:
        """Give the user copies of a built piece's files."""
        files = [path for path in folder.glob(pattern) if path.is_file()]
        names = tuple(path.relative_to(folder).as_posix() for path in files)

        def copy(target: Path) -> None:
            for path, name in zip(files, names, strict=True):
                shutil.copyfile(path, target / name)

        self.build(stage, [Piece(folder.name, copy, names)], here=True)

    def size(self, stages: Sequence[str]) -> int:
        """Return the bytes that this run need not write again: products, and these stages' pieces.

        An out-of-date result and its pieces do not count, as they stay until the run ends.
        """
        files = [path for stage in stages for path in (self.pieces / stage).rglob("*")]
        since = 0 if self.results.current else self._attempt.stat().st_mtime_ns
        if self.results.current:
            files += [self.root / name for name in self.results.held(self.root)]
        found = [path.stat() for path in files if path.is_file()]
        return sum(stat.st_size for stat in found if stat.st_mtime_ns >= since)

    def prune(self) -> None:
        """Delete the pieces that this run's stages no longer need."""
        for stage, keys in self._used.items():
            for folder in (self.pieces / stage).glob("*"):
                if folder.name not in keys:
                    self._discard(folder)

    def _discard(self, folder: Path) -> None:
        """Delete a piece, but not a model that a killed run left in it."""
        if not folder.name.startswith("partial-") and any(folder.glob(f"{MODEL}/*")):
            self.terminal.say(f"An earlier model is kept in {put_aside(folder / MODEL, self.root)}")
        shutil.rmtree(folder, ignore_errors=True)
