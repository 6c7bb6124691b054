"""Files that appear whole or not at all."""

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

_RETRY_SECONDS = (0.05, 0.1, 0.25, 0.5, 1.0)  # a virus scanner or a thumbnailer soon lets go


class KeptAsideError(FractalError):
    """A file was finished, but could not take the place of the one that has its name."""


def resolved(path: PathName) -> Path:
    """The file that writing to `path` would replace."""
    return Path(os.path.realpath(os.path.expanduser(path)))


def refuse_inputs(outputs: Iterable[PathName], inputs: Iterable[PathName]) -> None:
    """Raises if an output is one of the inputs, under whatever name."""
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
    """Streams that become `paths` only if the block finishes."""
    targets = [resolved(path) for path in paths]
    with contextlib.ExitStack() as claims:
        partials, streams = [], []
        try:
            with contextlib.ExitStack() as opened:
                for path, target in zip(paths, targets, strict=True):
                    with _refusing(path, target):
                        partials.append(claims.enter_context(claimed_partial(target)))
                        streams.append(opened.enter_context(partials[-1].open("xb")))
                yield list(streams)
            complaints = [*map(_put_in_place, partials, targets)]
        except OSError as error:
            raise FractalError(f"Cannot write '{paths[0]}': {error.strerror}.") from None
    if any(complaints):
        raise KeptAsideError(" ".join(filter(None, complaints)))


@contextlib.contextmanager
def _refusing(path: PathName, target: Path) -> Iterator[None]:
    """What goes wrong before the first byte is the path's fault."""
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
    """Windows will not replace a file that another program has open. Then it says where the new one went."""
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
    return Path(path).with_stem(Path(path).stem + ending)


def write_text(path: PathName, text: str) -> None:
    remove_abandoned(resolved(path).parent)
    with replacing([path]) as (stream,):
        stream.write(text.encode())
