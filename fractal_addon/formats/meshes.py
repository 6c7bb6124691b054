"""Writers of PLY, STL and 3MF meshes."""

import contextlib
import functools
import zipfile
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
_MOST_WITHOUT_ZIP64 = 15_000_000  # in triangles. Zip64 is used only when needed, as some slicers cannot read it.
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
_3MF_MODEL, _3MF_SCHEMAS = "3D/3dmodel.model", "http://schemas.microsoft.com/3dmanufacturing"
_PACKAGE_SCHEMAS = "http://schemas.openxmlformats.org/package/2006"
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_3MF_PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{_PACKAGE_SCHEMAS}/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/></Types>',
    "_rels/.rels": f'<Relationships xmlns="{_PACKAGE_SCHEMAS}/relationships">'
    f'<Relationship Id="model" Target="/{_3MF_MODEL}" Type="{_3MF_SCHEMAS}/2013/01/3dmodel"/></Relationships>',
}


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
        stream.write(_pack_records(place=points.astype("<f4"), color=srgb.to_bytes(colors)))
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


def _write_3mf(stream: BinaryIO, mesh: ColoredMesh) -> None:
    """Writes the mesh in millimetres, with a colour at each corner by 3MF's materials extension."""
    colors, numbers = np.unique(srgb.to_bytes(mesh.colors) @ np.array([1 << 16, 1 << 8, 1]), return_inverse=True)
    faces = np.hstack([mesh.triangles, numbers.astype(np.int32).take(mesh.triangles)])
    model = f'<model unit="millimeter" xmlns="{_3MF_SCHEMAS}/core/2015/02" xmlns:m="{_3MF_SCHEMAS}/material/2015/02">'
    sections = (
        (f'{_XML}{model}<resources><m:colorgroup id="1">', '<m:color color="#%06X"/>', colors),
        (
            '</m:colorgroup><object id="2" type="model" pid="1" pindex="0"><mesh><vertices>',
            '<vertex x="%.8g" y="%.8g" z="%.8g"/>',
            mesh.points,
        ),
        ("</vertices><triangles>", '<triangle v1="%d" v2="%d" v3="%d" pid="1" p1="%d" p2="%d" p3="%d"/>', faces),
    )
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as package:
        for name, text in _3MF_PARTS.items():
            package.writestr(name, _XML + text)
        with package.open(_3MF_MODEL, "w", force_zip64=len(faces) > _MOST_WITHOUT_ZIP64) as part:
            for opening, line, rows in sections:
                part.write(opening.encode())
                for some in _batches(rows):
                    part.write((f"{line}\n" * len(some) % tuple(some.ravel().tolist())).encode())
            part.write(b'</triangles></mesh></object></resources><build><item objectid="2"/></build></model>\n')


WRITERS = {".ply": _write_ply, ".stl": _write_stl, ".3mf": _write_3mf}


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
