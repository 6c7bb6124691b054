"""Partial files, and telling those still being written from those that a killed run left.

Each has a lock file beside it, which its writer holds from before it exists until after it has been renamed.
The system lets go of the lock when the process ends, however it ends. On Windows the lock is the open
handle itself, since a file that is open cannot be deleted there.
"""

import contextlib
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PARTIAL, _LOCK = ".fractal-partial", ".fractal-lock"
_NAME_CHARACTERS = 50  # of up to four bytes each, in a name of 255 bytes at most


@contextlib.contextmanager
def claimed_partial(target: Path) -> Iterator[Path]:
    """A new name beside the target. No other run removes a file of that name until the block ends, which does."""
    while True:
        lock = target.with_name(f".{target.name[:_NAME_CHARACTERS]}.{uuid.uuid4().hex[:12]}{_LOCK}")
        try:
            with lock.open("xb") as held:
                if sys.platform != "win32":
                    with contextlib.suppress(OSError):  # on a disk without locks, no run can prove another dead
                        fcntl.flock(held, fcntl.LOCK_EX)
                if lock.exists():  # else another run removed it in the instant before it was locked
                    yield lock.with_suffix(_PARTIAL)
                    return
        finally:
            for path in (lock.with_suffix(_PARTIAL), lock):
                with contextlib.suppress(OSError):
                    path.unlink()


def remove_abandoned(folder: Path) -> None:
    """Removes the partial files whose writers are dead."""
    for path in list(folder.glob(".*.fractal-*")):
        if path.suffix in (_PARTIAL, _LOCK):
            with contextlib.suppress(OSError):
                _remove_if_free(path.with_suffix(_LOCK))
                path.with_suffix(_PARTIAL).unlink()


def _remove_if_free(lock: Path) -> None:
    """Raises OSError if it is held."""
    with contextlib.suppress(FileNotFoundError), contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            fcntl.flock(stack.enter_context(lock.open("rb")), fcntl.LOCK_SH | fcntl.LOCK_NB)
        lock.unlink()
