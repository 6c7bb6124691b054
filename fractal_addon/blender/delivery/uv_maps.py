"""A UV map of our own, for an object whose own cannot hold its textures. Its own are never changed."""

import itertools
from dataclasses import dataclass
from typing import Any

import bmesh
import numpy as np

from ...backends.arrays import Array
from ...baker.mesh import unwrapping
from ...baker.mesh.sheets import FIRST_TILE
from ...baker.mesh.triangles import Mesh
from ...errors import InputError
from ..scene import meshes, scratch, slots

_NAME = "Fractal UV"
_GUTTER_TEXELS, _LEAST_GUTTER = 4, 1 / 256


@dataclass(frozen=True, eq=False)
class NewMap:
    """It is added only when the bake has ended."""

    name: str
    uvs: Array  # for each corner of the object's own mesh, or of the copy's
    shown: Array  # for each corner after the modifiers
    needs_copy: bool


class Unwrapper:
    """It unwraps each mesh once."""

    def __init__(self) -> None:
        self._by_object: dict[int, NewMap] = {}
        self._by_mesh: dict[int, Array] = {}

    def map_for(self, obj: Any, context: Any, side: int) -> NewMap:
        if obj.session_uid not in self._by_object:
            self._by_object[obj.session_uid] = self._new_map(obj, context, max(_GUTTER_TEXELS / side, _LEAST_GUTTER))
        return self._by_object[obj.session_uid]

    def _new_map(self, obj: Any, context: Any, gutter: float) -> NewMap:
        taken = {*names(obj, context), *(obj.data.attributes.keys() if obj.type == "MESH" else ())}
        numbered = (f"{_NAME} {number}" if number > 1 else _NAME for number in itertools.count(1))
        name = next(each for each in numbered if each not in taken)
        if obj.type == "MESH" and slots.is_local(obj.data) and len(obj.data.polygons):
            if obj.data.session_uid not in self._by_mesh:
                self._by_mesh[obj.data.session_uid] = _unwrapped(obj.data, obj, gutter)
            uvs = self._by_mesh[obj.data.session_uid]
            if (shown := _after_modifiers(obj, context, name, uvs)) is not None:
                return NewMap(name, uvs, shown, False)
        with meshes.evaluated(obj, context) as mesh:
            uvs = _unwrapped(mesh, obj, gutter)
        return NewMap(name, uvs, uvs, True)


def names(obj: Any, context: Any) -> list[str]:
    with meshes.evaluated(obj, context) as mesh:
        return mesh.uv_layers.keys()


def earlier(obj: Any, context: Any) -> list[str]:
    """Those that we have given it before."""
    return [name for name in names(obj, context) if name.startswith(_NAME)]


def can_hold_textures(mesh: Mesh) -> bool:
    return mesh.is_all_mapped and not mesh.overlaps_in(FIRST_TILE)


def corner_count(obj: Any, context: Any, new: NewMap) -> int:
    """Of the mesh that is to get the map, as that is now."""
    obj.update_from_editmode()
    with meshes.evaluated(obj, context) as mesh:
        return len((mesh if new.needs_copy else obj.data).loops)


def give(mesh: Any, new: NewMap, are_uvs_read: bool, are_uvs_automatic: bool) -> None:
    """Ours is the first UV map where it can be, as some engines read no other."""
    if new.name in mesh.uv_layers:  # objects share the mesh
        return
    if are_uvs_read:
        keep_unmapped(mesh)
    while are_uvs_automatic and not are_uvs_read and mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    add(mesh, new.name, new.uvs)
    if len(mesh.uv_layers) == 1:
        mesh.uv_layers[0].active = mesh.uv_layers[0].active_render = True


def add(mesh: Any, name: str, uvs: Array | None = None) -> None:
    """Without `uvs` it is blank, which a material cannot tell from having no UV map."""
    if mesh.is_editmode:
        editable = bmesh.from_edit_mesh(mesh)
        layer: Any = editable.loops.layers.uv.new(name)
        for index, corner in enumerate(corner for face in editable.faces for corner in face.loops):
            corner[layer].uv = (0, 0) if uvs is None else uvs[index]
        bmesh.update_edit_mesh(mesh)
    elif (layer := mesh.uv_layers.new(name=name, do_init=False)) is None:
        raise InputError("It has as many UV maps as Blender allows, and the bake needs more. Remove one.")
    elif uvs is not None:
        layer.uv.foreach_set("vector", uvs.astype(np.float32).ravel())


def keep_unmapped(mesh: Any) -> None:
    """Materials read a mesh's first UV map. So one that has none gets a blank one, before ours."""
    if not mesh.uv_layers:
        add(mesh, "UVMap")


def _unwrapped(mesh: Any, obj: Any, gutter: float) -> Array:
    def numbers(items: Any, name: str, width: int = 1) -> Array:
        return meshes.column(items, name, width, np.int32)

    points = meshes.column(mesh.vertices, "co", 3) * np.maximum(np.abs(obj.matrix_world.to_scale()), 1e-9)
    faces = unwrapping.Faces(
        np.nan_to_num(points)[numbers(mesh.loops, "vertex_index")[:, 0]],
        numbers(mesh.loops, "edge_index")[:, 0],
        np.repeat(np.arange(len(mesh.polygons)), numbers(mesh.polygons, "loop_total")[:, 0]),
        numbers(mesh.loop_triangles, "loops", 3),
    )
    return unwrapping.unwrap(faces, gutter)


def _after_modifiers(obj: Any, context: Any, name: str, uvs: Array) -> Array | None:
    """None if they drop these UVs, or use them twice."""
    if not obj.modifiers:
        return uvs
    with scratch.data():
        trial = obj.copy()
        trial.data, trial.hide_viewport = obj.data.copy(), False
        add(trial.data, name, uvs)
        context.scene.collection.objects.link(trial)
        shown = meshes.corner_uvs(trial, context, name)
        is_fit = shown is not None and can_hold_textures(meshes.triangles(trial, context, layout=shown))
    return shown if is_fit else None
