"""numpy's own format: the array that `bake` returns."""

from typing import Any

from numpy.lib import format as npy_format
from numpy.typing import NDArray

from .writer import ImageWriter


class NpyWriter(ImageWriter):
    name = "NPY"
    color_depths = count_depths = (32,)

    def _begin(self) -> None:
        self._dtype, channels = ("<f4", (4,)) if self.is_color else ("<i4", ())
        header = {"descr": self._dtype, "fortran_order": False, "shape": (self.height, self.width, *channels)}
        npy_format.write_array_header_1_0(self.stream, header)

    def write(self, rows: NDArray[Any]) -> None:
        self.stream.write(rows.astype(self._dtype, copy=False).tobytes())
