"""Atomic file writing, in which a file appears whole or not at all."""

import contextlib
import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from ..errors import FractalError, InputError
from .claims import claimed_partial, remove_abandoned

PathName = str | os.PathLike[str]

_RETRY_SECONDS = (0.05, 0.1, 0.25, 0.5, 1.0)  # A virus scanner or a thumbnailer soon releases a file.


class KeptAsideError(FractalError):
    """An error raised when a finished file could not replace the existing one, and was kept under another name."""


def resolved(path: PathName) -> Path:
    """Returns the file that writing to `path` would replace, with ~ expanded and symbolic links followed."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def refuse_inputs(outputs: Iterable[PathName], inputs: Iterable[PathName]) -> None:
    """Raises InputError if any output is the same file as one of the inputs, under whatever name."""
    existing = [path for path in map(resolved, inputs) if os.path.isfile(path)]
    for output in outputs if existing else ():
        target = resolved(output)
        if os.path.isfile(target) and any(map(target.samefile, existing)):
            raise InputError(f"Cannot write '{output}': the picture is read from that file.")


@contextlib.contextmanager
def temporary_folder(within: PathName | None = None) -> Iterator[Path]:
    """Yields an empty folder, and then deletes it. A file that a virus scanner still holds is left, with no error."""
    with tempfile.TemporaryDirectory(dir=within, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def make_folder(folder: PathName) -> None:
    try:
        resolved(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder '{folder}': {error.strerror}.") from None


@contextlib.contextmanager
def replacing(paths: Sequence[PathName]) -> Iterator[list[BinaryIO]]:
    """Yields streams to temporary files, which replace `paths` only if the block finishes without an error."""
    targets = [resolved(path) for path in paths]
    with contextlib.ExitStack() as claims:
        partials, streams = [], []
        try:
            with contextlib.ExitStack() as opened:
                for path, target in zip(paths, targets, strict=True):
                    with _checking_target(path, target):
                        partials.append(claims.enter_context(claimed_partial(target)))
                        streams.append(opened.enter_context(partials[-1].open("xb")))
                yield list(streams)
            complaints = [*map(_put_in_place, partials, targets)]
        except OSError as error:
            raise FractalError(f"Cannot write '{paths[0]}': {error.strerror}.") from None
    if any(complaints):
        raise KeptAsideError(" ".join(filter(None, complaints)))


@contextlib.contextmanager
def _checking_target(path: PathName, target: Path) -> Iterator[None]:
    """Checks that the target can be written, and turns an OSError in the block into an InputError.

    The block only opens the file, so any failure there is the fault of the path that the user gave.
    """
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write '{path}': it is a folder or a device, not a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"Cannot write '{path}': it is read-only.")
        yield
    except OSError as error:
        cause = "its folder does not exist" if isinstance(error, FileNotFoundError) else error.strerror
        raise InputError(f"Cannot write '{path}': {cause}.") from None


def _put_in_place(partial: Path, target: Path) -> str | None:
    """Renames the partial file over the target, with retries, and returns None if that succeeds.

    Windows will not replace a file that another program has open. The new file is then kept under another name, and the
    result is a message that says where it is.
    """
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(target, partial)
    for pause in (0, *_RETRY_SECONDS):
        time.sleep(pause)
        try:
            partial.replace(target)
            return None
        except OSError as error:
            cause = error.strerror
    endings = itertools.chain([" (new)"], (f" (new {number})" for number in itertools.count(2)))
    aside = next(path for ending in endings if not os.path.lexists(path := with_ending(target, ending)))
    partial.rename(aside)
    return f"Cannot replace '{target}', which another program may have open: {cause}. The new file is '{aside}'."


def with_ending(path: PathName, ending: str) -> Path:
    """Returns the path with `ending` inserted before its suffix."""
    return Path(path).with_stem(Path(path).stem + ending)


def write_text(path: PathName, text: str) -> None:
    """Writes a UTF-8 file atomically, after removing any abandoned partial files from its folder."""
    remove_abandoned(resolved(path).parent)
    with replacing([path]) as (stream,):
        stream.write(text.encode())
