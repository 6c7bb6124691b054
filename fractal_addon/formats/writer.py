"""What the image writers share. They stream, so a picture need never be whole in memory."""

from typing import Any, BinaryIO, ClassVar

from numpy.typing import NDArray

from ..errors import InputError


class ImageWriter:
    """Takes rows from the top down: linear RGBA with straight alpha, or else one count per pixel."""

    name: ClassVar[str]
    color_depths: ClassVar[tuple[int, ...]]  # the default first
    count_depths: ClassVar[tuple[int, ...]]

    def __init__(self, stream: BinaryIO, size: tuple[int, int], is_color: bool, depth: int | None = None) -> None:
        depths = self.color_depths if is_color else self.count_depths
        if depth is not None and depth not in depths:
            allowed = " or ".join(map(str, sorted(depths)))
            raise InputError(f"{self.name} holds {'color' if is_color else 'counts'} at depth {allowed}, not {depth}.")
        self.stream, self.is_color, self.depth = stream, is_color, depth or depths[0]
        self.width, self.height = size
        self._begin()

    def _begin(self) -> None:
        raise NotImplementedError

    def write(self, rows: NDArray[Any]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Called once, after the last row."""
