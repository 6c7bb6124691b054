"""Locks that distinguish a partial file that is still being written from one that a killed run left behind.

Each partial file has a lock file beside it. The writer holds the lock from before the partial file exists until after
it has been renamed. The system releases the lock when the process ends, however it ends. On Windows the lock is the
open handle itself, since an open file cannot be deleted there.
"""

import contextlib
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PARTIAL, _LOCK = ".fractal-partial", ".fractal-lock"
# This much of the target's name is kept. A character takes up to four bytes, and a file name may have 255 at most.
_NAME_CHARACTERS = 50


@contextlib.contextmanager
def claimed_partial(target: Path) -> Iterator[Path]:
    """Yields an unused path beside the target for a partial file, and holds its lock during the block.

    No other run removes that file meanwhile. When the block ends, the file is deleted if it is still there.
    """
    while True:
        lock = target.with_name(f".{target.name[:_NAME_CHARACTERS]}.{uuid.uuid4().hex[:12]}{_LOCK}")
        try:
            with lock.open("xb") as held:
                if sys.platform != "win32":
                    # On a disk without locks, no run can prove that another is dead.
                    with contextlib.suppress(OSError):
                        fcntl.flock(held, fcntl.LOCK_EX)
                if lock.exists():  # Another run may have removed it just before it was locked. If so, try again.
                    yield lock.with_suffix(_PARTIAL)
                    return
        finally:
            for path in (lock.with_suffix(_PARTIAL), lock):
                with contextlib.suppress(OSError):
                    path.unlink()


def remove_abandoned(folder: Path) -> None:
    """Removes the folder's partial files whose writers are no longer running."""
    for path in list(folder.glob(".*.fractal-*")):
        if path.suffix in (_PARTIAL, _LOCK):
            with contextlib.suppress(OSError):
                _remove_if_free(path.with_suffix(_LOCK))
                path.with_suffix(_PARTIAL).unlink()


def _remove_if_free(lock: Path) -> None:
    """Deletes a lock file, or raises OSError if a writer still holds it."""
    with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            fcntl.flock(stack.enter_context(lock.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
        lock.unlink()
