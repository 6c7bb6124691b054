"""numpy's own format: the array that `bake` returns."""

from typing import Any, ClassVar

from numpy.lib import format as npy_format
from numpy.typing import NDArray

from ..picture import Kind
from .writer import ImageWriter


class NpyWriter(ImageWriter):
    name = "NPY"
    depths: ClassVar = dict.fromkeys(Kind, (32,))

    def _begin(self) -> None:
        self._dtype = "<i4" if self.kind is Kind.COUNTS else "<f4"
        channels = (self.channels,) if self.channels > 1 else ()
        header = {"descr": self._dtype, "fortran_order": False, "shape": (self.height, self.width, *channels)}
        npy_format.write_array_header_1_0(self.stream, header)

    def _write(self, rows: NDArray[Any]) -> None:
        self.stream.write(rows.astype(self._dtype, copy=False).tobytes())

    def finish(self) -> None:
        self.stream.write(self.stamp)  # numpy reads no further than the array
