"""The base class of the image writers. They stream, so a whole picture never needs to be in memory."""

import struct
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from numpy.typing import NDArray

from ..errors import InputError
from ..recipes.picture import Kind

_PIXELS_AT_ONCE = 65_536  # This keeps conversion within the CPU cache, however wide the image is.


class ImageWriter:
    """A streaming writer of one image, which takes rows from the top down, as `bake` returns them.

    `stamp` identifies the picture. It is saved with the file, so that a resumed sequence can skip finished frames.
    `dpi` is saved too, so that the picture prints at its size.
    """

    name: ClassVar[str]
    depths: ClassVar[dict[Kind, tuple[int, ...]]]  # the bit depths for each kind of picture, with the default first
    holds_dpi: ClassVar[bool] = False

    def __init__(
        self,
        stream: BinaryIO,
        size: tuple[int, int],
        kind: Kind,
        channels: int,
        depth: int | None = None,
        stamp: str = "",
        dpi: float | None = None,
    ) -> None:
        depths = self.depths[kind]
        if depth is not None and depth not in depths:
            allowed = " or ".join(map(str, sorted(depths)))
            raise InputError(f"{self.name} holds {kind.value} at depth {allowed}, not {depth}.")
        self.stream, self.kind, self.channels, self.depth = stream, kind, channels, depth or depths[0]
        self.width, self.height = size
        if dpi and not self.holds_dpi:
            raise InputError(f"{self.name} cannot hold a size on paper. Use .png or .exr.")
        self.stamp, self.dpi = stamp.encode(), dpi
        self._write_header()

    def _write_header(self) -> None:
        """Writes the file's header."""
        raise NotImplementedError

    def write(self, rows: NDArray[Any]) -> None:
        step = max(_PIXELS_AT_ONCE // self.width, 1)
        for top in range(0, len(rows), step):
            self._write_rows(rows[top : top + step])

    def _write_rows(self, rows: NDArray[Any]) -> None:
        """Encodes and writes one batch of rows."""
        raise NotImplementedError

    def finish(self) -> None:
        """Completes the file. It must be called once, after the last row."""

    def note_frame(self, path: Path) -> None:
        """Lets a format record its stamp outside the file. It is called after `finish` for a frame of a sequence."""

    @classmethod
    def is_finished(cls, path: Path, stamp: str) -> bool:
        """Tells whether the file exists, is complete, and was written with this stamp."""
        try:
            with path.open("rb") as file:
                return cls._is_finished(file, stamp.encode())
        except (OSError, ValueError, struct.error):
            return False

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        raise NotImplementedError
