"""The record of which files in an output folder a run wrote, and from which piece."""

import sqlite3
from pathlib import Path

from gravity_sr.workflow.workspace.pieces import file_digest


class Manifest:
    """Files are recorded before they are moved into place, so a kill cannot orphan one."""

    def __init__(self, database: Path, root: Path) -> None:
        self.root, self.connection = root, sqlite3.connect(database)
        self.connection.execute(
            "CREATE TABLE IF NOT EXISTS files"
            " (name, piece, size, modified, sha256, PRIMARY KEY (name, piece))"
        )

    def record(self, files: list[tuple[str, str, Path]]) -> None:
        """Note each (name, piece, present path)."""
        rows = [
            (name, piece, path.stat().st_size, path.stat().st_mtime_ns, file_digest(path))
            for name, piece, path in files
        ]
        with self.connection:
            self.connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?)", rows)

    def names(self) -> list[str]:
        """Return every name that was ever recorded."""
        return [name for (name,) in self.connection.execute("SELECT DISTINCT name FROM files")]

    def origins(self, name: str) -> list[str]:
        """Return the pieces that wrote the file as it now is; none if it is absent or changed."""
        path = self.root / name
        if path.is_symlink() or not path.is_file():
            return []
        query = "SELECT piece, size, modified, sha256 FROM files WHERE name = ? AND size = ?"
        rows = self.connection.execute(query, (name, path.stat().st_size)).fetchall()
        if untouched := [row[0] for row in rows if row[2] == path.stat().st_mtime_ns]:
            return untouched
        content = file_digest(path) if rows else None
        return [row[0] for row in rows if row[3] == content]
