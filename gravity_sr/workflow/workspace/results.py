"""The visible result: it stays whole until a new one replaces it whole.

New products wait in unfinished/ for as long as the result has a kind of product that they lack.
Then a marker is written, the old files go, the new ones are linked in, and the marker goes. So
unfinished/ is whole while the marker exists, and the next run completes what a kill cut short.
"""

import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gravity_sr.products.layout import OUT_OF_DATE, PRIVATE, REPLACING, UNFINISHED
from gravity_sr.workflow.workspace.manifest import Manifest
from gravity_sr.workflow.workspace.models import is_model_file, move

_OLD = f"""\
The result in this folder is whole, but out of date. A run with other inputs or settings, or of
another release, has begun since it was made, and has not finished. What that run has made so far
is in {UNFINISHED}/. Run the recipe to the end to replace the result. This file then goes.
"""
_CUT_SHORT = f"""\
A run was stopped while it replaced the result in this folder, so files may be missing here.
The new result is whole in {UNFINISHED}/. Run the recipe again to put it in place.
"""


class Results:
    """Puts a run's products before the user. `place` is the folder that has all of them so far."""

    def __init__(self, root: Path, pieces: Path, manifest: Manifest) -> None:
        self.root, self.pieces, self.manifest = root, pieces, manifest
        self.waiting, self.place = root / UNFINISHED, root
        self.signature, self._partial = "", root / PRIVATE / "partial-file"
        self._made: dict[str, str] = {}

    @property
    def current(self) -> bool:
        """Whether the result comes from this run's inputs and settings."""
        last = self.root / PRIVATE / "signature"
        return last.exists() and last.read_text() == self.signature

    def held(self, folder: Path) -> dict[str, list[str]]:
        """Return the name and origins of each unchanged product in a folder, but for the model."""
        return {k: v for k, v in self.manifest.within(folder).items() if not is_model_file(k)}

    def recover(self) -> None:
        """Complete a replacement that was cut short, and take back an unfinished run's products."""
        self._partial.unlink(missing_ok=True)
        if (self.root / REPLACING).exists():
            self.signature = (self.root / REPLACING).read_text()
            self._replace()
        waiting = self.held(self.waiting)
        for name, origins in waiting.items():
            for other in origins[1:]:
                self._link(self.waiting / name, self.pieces / other / name)
            move(self.waiting / name, self.pieces / origins[0] / name)
        _remove_empty(self.waiting, waiting)

    def begin(self, signature: str) -> None:
        """Mark the result as out of date, unless it has this digest of inputs and settings."""
        self.signature = signature
        if self.current or not self.held(self.root):
            (self.root / OUT_OF_DATE).unlink(missing_ok=True)
        else:
            self._mark()

    def add(self, products: dict[str, str], *, last: bool = False) -> None:
        """Show these products, given with their origins. With `last`, no more will follow."""
        self._made |= products
        made, held = self._made, self.held(self.root)
        kinds = {_kind(name) for name in made}
        ahead = set() if last else {name for name in held if _kind(name) not in kinds}
        stale = any(made.get(name) not in held[name] for name in held.keys() - ahead)
        if not stale and (self.current or not ahead):
            self._gather(self.root)
            self._settle()
            return
        if self.current:  # A piece depends on something that the signature does not cover.
            (self.root / PRIVATE / "signature").unlink()
        self._mark()
        self._gather(self.waiting)
        if not ahead:
            self.manifest.claim(self.root, made)
            self.note(self.root / REPLACING, self.signature)
            self._replace()

    def _mark(self) -> None:
        self.note(self.root / OUT_OF_DATE, _OLD)
        self.place = self.waiting

    def _gather(self, folder: Path) -> None:
        """Bring this run's products into a folder, and leave the result as it is."""
        self.manifest.claim(folder, self._made)
        for name, origin in self._made.items():
            home, target = self.pieces / origin / name, folder / name
            if target.exists():
                home.unlink(missing_ok=True)
            elif home.exists():
                move(home, target)
            else:
                # Not a link, through which an edit of the new file would reach the finished one.
                self.copy((self.waiting if folder == self.root else self.root) / name, target)

    def _replace(self) -> None:
        self.note(self.root / OUT_OF_DATE, _CUT_SHORT)
        old, new = self.held(self.root), self.held(self.waiting)
        self.manifest.claim(self.root, new)
        for name, origins in old.items():
            if not set(origins) & set(new.get(name, ())):
                (self.root / name).unlink()
        for name in new:
            if not (self.root / name).exists():
                self._link(self.waiting / name, self.root / name)
        self._settle()

    def _settle(self) -> None:
        """Note that the result is this run's, and clear away what waited for that."""
        self.note(self.root / PRIVATE / "signature", self.signature)
        (self.root / OUT_OF_DATE).unlink(missing_ok=True)
        (self.root / REPLACING).unlink(missing_ok=True)
        for name in (spare := self.held(self.waiting)):
            (self.waiting / name).unlink()
        _remove_empty(self.waiting, spare)
        self.place = self.root

    def _link(self, path: Path, target: Path) -> None:
        """Give a file a second name, or copy it where the file system cannot."""
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(path, target)
        except OSError:
            self.copy(path, target)

    def copy(self, path: Path, target: Path) -> None:
        """Copy a file with its date, so that it appears whole."""
        move(Path(shutil.copy2(path, self._partial)), target)

    def note(self, path: Path, text: str) -> None:
        """Write a text so that it appears whole."""
        self._partial.write_text(text)
        move(self._partial, path)


def _kind(name: str) -> str:
    """Return a product's first path component, so that all tiles are of one kind."""
    return PurePosixPath(name).parts[0]


def _remove_empty(folder: Path, names: Iterable[str]) -> None:
    parents = {parent for name in names for parent in PurePosixPath(name).parents}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            (folder / parent).rmdir()
