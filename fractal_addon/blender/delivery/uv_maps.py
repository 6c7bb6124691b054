"""Adds a UV map to an object whose own UVs cannot hold its textures. The existing UVs never move.

OBJ holds one UV map, and FBX does not say which one an image uses. So the added map serves the whole mesh: on faces
whose material keeps its own UV map, it is a copy of that map.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...baker.mesh import uv_atlas
from ...baker.mesh.sheets import FIRST_TILE
from ...baker.mesh.triangles import CornerMesh
from ...errors import InputError
from ..bpy_types import Context, Items, Material, Mesh, Object
from ..data import scratch
from ..data.blocks import is_local
from ..scene import meshes, slots
from . import material_graph

MOST_UV_MAPS = 8  # Blender's limit for one mesh
_NAME, _OBJ_COPY = "Fractal UV", "Fractal OBJ"
_GUTTER_TEXELS, _LEAST_GUTTER = 4, 1 / 256
_OVERHANG = 0.001  # how far Subdivision may push an island past the unit square


@dataclass(frozen=True, eq=False)
class NewMap:
    """A generated UV map that is not yet on the mesh. It is added when the bake has finished."""

    name: str
    uvs: Array  # for each corner of the object's own mesh, or of the copy's
    shown: Array  # for each corner after the modifiers
    needs_copy: bool  # whether the map must go on a copy with the modifiers applied


class MapInUse(NamedTuple):
    """The UV map that a material's textures use, and the scale that fits all its tiles into one image."""

    name: str  # empty for the active render map
    scale: tuple[float, float] = (1, 1)


class Unwrapper:
    """Generates UV maps and caches them, so that each mesh is unwrapped once."""

    def __init__(self) -> None:
        self._by_object: dict[int, NewMap] = {}
        self._by_mesh: dict[int, Array] = {}

    def map_for(
        self, obj: Object, context: Context, side: int, maps_in_use: Callable[[], dict[Material, MapInUse]]
    ) -> NewMap:
        """Returns the object's new UV map. `maps_in_use` gives the maps of the materials that will not use it."""
        if obj.session_uid not in self._by_object:
            gutter = max(_GUTTER_TEXELS / side, _LEAST_GUTTER)
            self._by_object[obj.session_uid] = self._new_map(obj, context, gutter, maps_in_use())
        return self._by_object[obj.session_uid]

    def _new_map(self, obj: Object, context: Context, gutter: float, in_use: dict[Material, MapInUse]) -> NewMap:
        taken = {*names(obj, context), *(obj.data.attributes.keys() if obj.type == "MESH" else ())}
        numbered = (f"{_NAME} {number}" if number > 1 else _NAME for number in itertools.count(1))
        name = next(each for each in numbered if each not in taken)
        if obj.type == "MESH" and is_local(obj.data) and len(obj.data.polygons):
            if obj.data.session_uid not in self._by_mesh:
                self._by_mesh[obj.data.session_uid] = _whole_map(obj.data, obj, gutter, in_use)
            uvs = self._by_mesh[obj.data.session_uid]
            moved = meshes.shown_materials(obj, context) - {None, *in_use}
            if (shown := _after_modifiers(obj, context, name, uvs, moved)) is not None:
                return NewMap(name, uvs, shown, False)
        with meshes.evaluated(obj, context) as mesh:
            uvs = _whole_map(mesh, obj, gutter, in_use)
        return NewMap(name, uvs, uvs, True)


def names(obj: Object, context: Context) -> list[str]:
    with meshes.evaluated(obj, context) as mesh:
        return mesh.uv_layers.keys()


def earlier(obj: Object, context: Context) -> list[str]:
    """Returns the names of the UV maps that earlier bakes added to the object."""
    return [name for name in names(obj, context) if name.startswith(_NAME)]


def can_hold_textures(mesh: CornerMesh) -> bool:
    """Tells whether every face has UVs within the unit square, and none overlap."""
    is_in_square = bool((abs(mesh.layout - 0.5) <= 0.5 + _OVERHANG).all())
    return is_in_square and mesh.is_all_mapped and not mesh.overlaps_in(FIRST_TILE)


def corner_count(obj: Object, context: Context, new: NewMap) -> int:
    """Returns the current number of corners of the mesh that will get the new map."""
    obj.update_from_editmode()
    with meshes.evaluated(obj, context) as mesh:
        return len((mesh if new.needs_copy else obj.data).loops)


def give(mesh: Mesh, new: NewMap, are_uvs_read: bool, are_uvs_automatic: bool) -> None:
    """Adds the new map. The automatic UVs of text or a curve are dropped, unless a material reads them."""
    if new.name in mesh.uv_layers:  # objects share the mesh
        return
    if are_uvs_read:
        keep_unmapped(mesh)
    while are_uvs_automatic and not are_uvs_read and mesh.uv_layers:
        mesh.uv_layers.remove(mesh.uv_layers[0])
    add(mesh, new.name, new.uvs)
    if len(mesh.uv_layers) == 1:
        mesh.uv_layers[0].active = mesh.uv_layers[0].active_render = True


def offer_to_exporters(obj: Object, materials: list[Material], is_gltf: bool) -> None:
    """Makes the UV map of these materials' textures the first one, which FBX readers take, and selects it for OBJ."""
    layers, rendered = obj.data.uv_layers, meshes.render_uvs(obj.data)
    if rendered is None or not is_local(obj.data):
        return
    in_use = set(map(material_graph.main_uv_map, materials))
    # Our newest map has the highest number, and holds a copy of the others where they are used.
    ours = [layer.name for layer in layers if layer.name.startswith(_NAME) and layer.name in in_use]
    if is_gltf and not ours:
        return
    rendered_name, name = rendered.name, max(ours, default=rendered.name)
    if layers.active and layers.active.name != name:
        for user in (obj, *slots.objects_sharing_data(obj)):
            _name_uv_map_in_modifiers(user, layers.active.name)
    if _OBJ_COPY in layers and rendered_name != _OBJ_COPY:
        layers.remove(layers[_OBJ_COPY])
    if layers[0].name != name:
        for other in [layer.name for layer in layers if layer.name != name]:
            _move_to_end(obj.data, other)
    # The USD exporter redirects nodes that read the selected map to the active render map, so select a copy instead.
    if name != rendered_name and not is_gltf and len(layers) < MOST_UV_MAPS and _OBJ_COPY not in layers:
        add(obj.data, _OBJ_COPY, meshes.column(layers[name].uv, "vector", 2))
        name = _OBJ_COPY
    layers.active, layers[rendered_name].active_render = layers[name], True


def _name_uv_map_in_modifiers(obj: Object, name: str) -> None:
    """Sets this UV map on modifiers that name none. They read the selected map, and we are about to select another."""
    for modifier in obj.modifiers:
        reads_uvs = modifier.type in ("UV_PROJECT", "UV_WARP") or getattr(modifier, "texture_coords", "") == "UV"
        if reads_uvs and not modifier.uv_layer:
            modifier.uv_layer = name


def _move_to_end(mesh: Mesh, name: str) -> None:
    """Moves a UV map to the end of the list. Blender cannot reorder them, so it is recreated, with its pins."""
    layer = mesh.uv_layers[name]
    uvs, pins = meshes.column(layer.uv, "vector", 2), meshes.column(layer.data, "pin_uv", 1, bool)
    mesh.uv_layers.remove(layer)
    add(mesh, name, uvs)
    if pins.any():  # Setting `pin_uv` on a map with no pins yet writes past the end of an array in Blender 4.
        held: Any = mesh.attributes.get(f".pn.{name}") or mesh.attributes.new(f".pn.{name}", "BOOLEAN", "CORNER")
        held.data.foreach_set("value", pins.ravel())


def add(mesh: Mesh, name: str, uvs: Array | None = None) -> None:
    """Adds a UV map. Without `uvs` it is all zeros, which looks the same to a material as having no UV map."""
    if (layer := mesh.uv_layers.new(name=name, do_init=False)) is None:
        raise InputError("It has as many UV maps as Blender allows, and the bake needs more. Remove one.")
    if uvs is not None:
        layer.uv.foreach_set("vector", uvs.astype(np.float32).ravel())


def keep_unmapped(mesh: Mesh) -> None:
    """Adds a blank UV map to a mesh that has none, so that its materials do not start reading the one that we add."""
    if not mesh.uv_layers:
        add(mesh, "UVMap")


def _whole_map(mesh: Mesh, obj: Object, gutter: float, in_use: dict[Material, MapInUse]) -> Array:
    """Gives each corner the UV that its material already uses, or else a newly unwrapped one."""

    def numbers(items: Items, name: str, width: int = 1) -> Array:
        return meshes.column(items, name, width, np.int32)

    owners = np.repeat(np.arange(len(mesh.polygons)), numbers(mesh.polygons, "loop_total")[:, 0])
    materials = meshes.slot_materials(obj, mesh)
    corner_slots = numbers(mesh.polygons, "material_index")[owners, 0].clip(0, len(materials) - 1)
    uvs, is_new = np.zeros((len(owners), 2)), np.ones(len(owners), bool)
    for slot, used in enumerate(map(in_use.get, materials)):
        if used and (layer := mesh.uv_layers.get(used.name) or meshes.render_uvs(mesh)):
            is_copied = corner_slots == slot
            uvs[is_copied], is_new[is_copied] = meshes.column(layer.uv, "vector", 2)[is_copied] * used.scale, False
    if is_new.any():
        scale: Any = obj.matrix_world.to_scale()
        points = meshes.column(mesh.vertices, "co", 3) * np.maximum(np.abs(scale), 1e-9)
        triangles = numbers(mesh.loop_triangles, "loops", 3)
        faces = uv_atlas.Faces(
            np.nan_to_num(points)[numbers(mesh.loops, "vertex_index")[is_new, 0]],
            numbers(mesh.loops, "edge_index")[is_new, 0],
            np.unique(owners[is_new], return_inverse=True)[1],
            (np.cumsum(is_new) - 1)[triangles[is_new[triangles[:, 0]]]],
        )
        uvs[is_new] = uv_atlas.unwrap(faces, gutter)
    return uvs


def _after_modifiers(obj: Object, context: Context, name: str, uvs: Array, materials: set[Material]) -> Array | None:
    """Returns the UVs as the modifiers leave them, or None if they then cannot hold these materials' textures."""
    with scratch.data():
        trial: Any = obj
        shown = uvs
        if obj.modifiers:
            trial = obj.copy()
            trial.data, trial.hide_viewport = obj.data.copy(), False
            add(trial.data, name, uvs)
            context.scene.collection.objects.link(trial)
            shown = meshes.corner_uvs(trial, context, name)
        elif obj.data.users == 1:  # the map was made for this very object
            return uvs
        faces = (meshes.triangles(trial, context, material, layout=shown) for material in materials)
        return shown if shown is not None and all(map(can_hold_textures, faces)) else None
