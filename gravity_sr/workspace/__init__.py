"""Where a run's pieces are computed and kept. Nothing here knows about gravity."""

from gravity_sr.workspace.folder import Workspace
from gravity_sr.workspace.pieces import Piece, digest, file_digest
from gravity_sr.workspace.workers import Workers

__all__ = ["Piece", "Workers", "Workspace", "digest", "file_digest"]
