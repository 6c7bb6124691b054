"""Binary PLY and STL files."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..color import srgb
from ..errors import InputError
from .claims import remove_abandoned
from .files import PathName, replacing, resolved

_AT_ONCE = 250_000
_PLY_HEADER = """ply
format binary_little_endian 1.0
comment Made by Fractal
element vertex {}
property float x
property float y
property float z
property uchar red
property uchar green
property uchar blue
element face {}
property list uchar int vertex_indices
end_header
"""


class ColoredMesh(NamedTuple):
    """Each has three columns."""

    points: NDArray[Any]
    triangles: NDArray[Any]  # counter-clockwise from outside
    colors: NDArray[Any]  # linear, one for each point


def _slices(rows: NDArray[Any]) -> list[NDArray[Any]]:
    return np.array_split(rows, len(rows) // _AT_ONCE + 1)


def _records(**columns: NDArray[Any]) -> bytes:
    """The rows side by side, with no padding."""
    return np.hstack(
        [np.ascontiguousarray(each).view(np.uint8).reshape(len(each), -1) for each in columns.values()]
    ).tobytes()


def _ply(stream: BinaryIO, mesh: ColoredMesh) -> None:
    stream.write(_PLY_HEADER.format(len(mesh.points), len(mesh.triangles)).encode())
    for points, colors in zip(_slices(mesh.points), _slices(mesh.colors), strict=True):
        shown = np.rint(srgb.encode(colors.clip(0, 1), np.where) * 255)
        stream.write(_records(place=points.astype("<f4"), color=shown.astype(np.uint8)))
    for some in _slices(mesh.triangles):
        stream.write(_records(sides=np.full(len(some), 3, np.uint8), corners=some.astype("<i4")))


def _stl(stream: BinaryIO, mesh: ColoredMesh) -> None:
    stream.write(b"Made by Fractal".ljust(80) + len(mesh.triangles).to_bytes(4, "little"))
    for some in _slices(mesh.triangles):
        corners = mesh.points.take(some, 0)
        normals = np.cross(*(corners[:, 1:] - corners[:, :1]).astype(float).swapaxes(0, 1))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        stream.write(
            _records(normal=normals.astype("<f4"), corners=corners.astype("<f4"), spare=np.zeros(len(some), "<u2"))
        )


WRITERS = {".ply": _ply, ".stl": _stl}


@contextlib.contextmanager
def writing(path: PathName) -> Iterator[Callable[[ColoredMesh], None]]:
    """A path that cannot be written is refused at the start, before the mesh is made."""
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"Cannot write '{path}': its name must end in {' or '.join(WRITERS)}.")
    remove_abandoned(resolved(path).parent)
    with replacing([path]) as (stream,):
        yield functools.partial(WRITERS[suffix], stream)
