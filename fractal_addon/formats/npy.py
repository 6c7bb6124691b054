"""numpy's .npy format, which holds the array that `bake` returns.

The format has no room for a stamp. So a sequence's folder holds one hidden list, with a hash of each frame's stamp and
bytes together. A frame that was cut short or replaced does not match any hash on the list.
"""

import hashlib
import io
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

from numpy.lib import format as npy_format
from numpy.typing import NDArray

from ..recipes.picture import Kind
from .writer import ImageWriter

_STAMPS = ".fractal-stamps"


class NpyWriter(ImageWriter):
    """A writer of .npy files: int32 for iteration counts, and otherwise float32."""

    name = "NPY"
    depths: ClassVar = dict.fromkeys(Kind, (32,))

    def _write_header(self) -> None:
        self._dtype = "<i4" if self.kind is Kind.COUNTS else "<f4"
        self._hash = hashlib.sha256(self.stamp)
        channels = (self.channels,) if self.channels > 1 else ()
        header = io.BytesIO()
        npy_format.write_array_header_1_0(
            header, {"descr": self._dtype, "fortran_order": False, "shape": (self.height, self.width, *channels)}
        )
        self._write_and_hash(header.getvalue())

    def _write_rows(self, rows: NDArray[Any]) -> None:
        self._write_and_hash(rows.astype(self._dtype, copy=False).tobytes())

    def _write_and_hash(self, data: bytes) -> None:
        self.stream.write(data)
        self._hash.update(data)

    def note_frame(self, path: Path) -> None:
        with path.with_name(_STAMPS).open("ab") as stamps:
            stamps.write(f"{self._hash.hexdigest()}\n".encode())

    @classmethod
    def _is_finished(cls, file: BinaryIO, stamp: bytes) -> bool:
        stamps = Path(file.name).with_name(_STAMPS).read_bytes()
        return hashlib.file_digest(file, lambda: hashlib.sha256(stamp)).hexdigest().encode() in stamps  # type: ignore[call-overload]
