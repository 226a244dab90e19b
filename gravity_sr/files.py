"""Files that appear whole or not at all, and locks that work on any file system."""

import errno
import hashlib
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, errno.ENOTSUP, 524)
"""524 is Linux's own ENOTSUPP, which Cray's file systems return."""


@contextmanager
def atomic(path: Path, scratch: Path | None = None) -> Iterator[Path]:
    """Yield a temporary name, in `scratch` or beside `path`, and rename it on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = (scratch or path.parent) / f"partial-{uuid.uuid4().hex}{path.suffix}"
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def locked(path: Path, *, wait: bool = True) -> AbstractContextManager[object]:
    """Hold a lock file against other processes. Unless told to `wait`, raise TimeoutError.

    The system frees the lock if the holder is killed. Where the file system has no locks, as on
    some Lustre and NFS mounts, nothing is held: a marker file would outlive a killed job.
    """
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        if not _has_locks(file.fileno()):
            return nullcontext()
        by_umask = os.fstat(file.fileno()).st_mode & 0o777
    return FileLock(path, timeout=-1 if wait else 0, mode=by_umask)


def _has_locks(descriptor: int) -> bool:
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in _NO_LOCKS
    return True


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
