"""Where a run's pieces are computed and kept. Nothing here knows about gravity."""

from gravity_sr.workflow.workspace.folder import Workspace
from gravity_sr.workflow.workspace.keys import digest
from gravity_sr.workflow.workspace.pieces import Piece
from gravity_sr.workflow.workspace.workers import Workers

__all__ = ["Piece", "Workers", "Workspace", "digest"]
