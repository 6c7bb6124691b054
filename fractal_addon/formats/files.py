"""Files that appear whole or not at all."""

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ..errors import FractalError, InputError

_PARTIAL = ".fractal-partial"


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A stream that becomes `path` only if the block finishes."""
    target = Path(os.path.realpath(os.path.expanduser(path)))
    partial = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex[:12]}{_PARTIAL}")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write '{path}': it is a folder or a device, not a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write '{path}': it is read-only.")
        stream = partial.open("xb")
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"Cannot write '{path}': {cause}.") from None
    try:
        with stream:
            yield stream
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise FractalError(f"Cannot write '{path}': {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)


def partial_files(folder: Path) -> list[tuple[str, Path]]:
    """Unfinished files, each after the name that it was to have."""
    return [(path.name[1:].rsplit(".", 2)[0], path) for path in folder.expanduser().glob(f".*{_PARTIAL}")]


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())
