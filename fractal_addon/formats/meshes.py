"""Writers of binary PLY and STL meshes."""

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

_ROWS_PER_BATCH = 250_000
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
    """A triangle mesh with vertex colours. Each array has the shape (n, 3)."""

    points: NDArray[Any]
    triangles: NDArray[Any]  # indices of points, counter-clockwise as seen from outside
    colors: NDArray[Any]  # linear RGB, one row for each point


def _batches(rows: NDArray[Any]) -> list[NDArray[Any]]:
    """Splits an array into batches of rows, which limits the memory needed to convert them."""
    return np.array_split(rows, len(rows) // _ROWS_PER_BATCH + 1)


def _pack_records(**columns: NDArray[Any]) -> bytes:
    """Packs the arrays into binary records without padding, where each record holds one row of every array."""
    return np.hstack(
        [np.ascontiguousarray(each).view(np.uint8).reshape(len(each), -1) for each in columns.values()]
    ).tobytes()


def _write_ply(stream: BinaryIO, mesh: ColoredMesh) -> None:
    stream.write(_PLY_HEADER.format(len(mesh.points), len(mesh.triangles)).encode())
    for points, colors in zip(_batches(mesh.points), _batches(mesh.colors), strict=True):
        shown = np.rint(srgb.encode(colors.clip(0, 1), np.where) * 255)
        stream.write(_pack_records(place=points.astype("<f4"), color=shown.astype(np.uint8)))
    for some in _batches(mesh.triangles):
        stream.write(_pack_records(sides=np.full(len(some), 3, np.uint8), corners=some.astype("<i4")))


def _write_stl(stream: BinaryIO, mesh: ColoredMesh) -> None:
    stream.write(b"Made by Fractal".ljust(80) + len(mesh.triangles).to_bytes(4, "little"))
    for some in _batches(mesh.triangles):
        corners = mesh.points.take(some, 0)
        normals = np.cross(*(corners[:, 1:] - corners[:, :1]).astype(float).swapaxes(0, 1))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        stream.write(
            _pack_records(normal=normals.astype("<f4"), corners=corners.astype("<f4"), spare=np.zeros(len(some), "<u2"))
        )


WRITERS = {".ply": _write_ply, ".stl": _write_stl}


@contextlib.contextmanager
def writing(path: PathName) -> Iterator[Callable[[ColoredMesh], None]]:
    """Opens a mesh file, and yields a function that writes a mesh to it.

    A path that cannot be written is thus refused at the start, before the mesh is computed.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"Cannot write '{path}': its name must end in {' or '.join(WRITERS)}.")
    remove_abandoned(resolved(path).parent)
    with replacing([path]) as (stream,):
        yield functools.partial(WRITERS[suffix], stream)
