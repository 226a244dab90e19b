"""The record of which files in an output folder a run wrote, and from which piece."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from gravity_sr.errors import GravityError
from gravity_sr.files import file_digest


class Manifest:
    """Files are recorded before they are moved into place, so a kill cannot orphan one."""

    def __init__(self, database: Path) -> None:
        database.touch()  # sqlite would not let the group write, whatever the umask.
        # The folder's own lock keeps other runs out, and sqlite's fails on some file systems.
        address = f"file:{quote(os.fsencode(database.resolve().as_posix()))}?nolock=1"
        self.connection = sqlite3.connect(address, uri=True)
        self.connection.execute(
            "CREATE TABLE IF NOT EXISTS files"
            " (name, piece, size, modified, sha256, PRIMARY KEY (name, piece))"
        )

    def record(self, files: Iterable[tuple[str, str, Path]]) -> None:
        """Note each (name, piece, present path)."""
        rows = [
            (name, piece, path.stat().st_size, path.stat().st_mtime_ns, file_digest(path))
            for name, piece, path in files
        ]
        with self.connection:
            self.connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def origins(self, name: str, path: Path) -> list[str]:
        """Return the pieces that wrote this file as `name`; none if it is absent or changed."""
        if path.is_symlink() or not path.is_file():
            return []
        query = "SELECT piece, modified, sha256 FROM files WHERE name = ? AND size = ?"
        rows = self.connection.execute(query, (name, path.stat().st_size)).fetchall()
        contents = {content for _, modified, content in rows if modified == path.stat().st_mtime_ns}
        if rows and len(contents) != 1:
            contents = {file_digest(path)}
        return [piece for piece, _, content in rows if content in contents]

    def within(self, folder: Path) -> dict[str, list[str]]:
        """Return the name and the origins of each product that lies unchanged in the folder."""
        names = self.connection.execute("SELECT DISTINCT name FROM files").fetchall()
        return {name: found for (name,) in names if (found := self.origins(name, folder / name))}

    def claim(self, folder: Path, names: Iterable[str]) -> None:
        """Refuse if writing these names in the folder would replace a file that no run wrote."""
        for name in names:
            path = folder / name
            if (path.exists() or path.is_symlink()) and not self.origins(name, path):
                raise GravityError(
                    f"{path} was not written by gravity-sr, or has been changed since, so it "
                    "will not be replaced; move it away or choose another output folder"
                )
