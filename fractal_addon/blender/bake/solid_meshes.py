"""A live solid as a mesh from numpy: one to keep, or one to show where Geometry Nodes cannot make it."""

import zlib
from collections.abc import Generator
from typing import Any

import bpy

from ...baker import Steps, worker
from ...baker.solid.mesher import meshing
from ...digests import digest
from ...formats.meshes import ColoredMesh
from ...recipes.recipe import Recipe
from ..material import reading
from ..material.look import Look
from ..scene import generated, mesh_copies, meshes, slots, solids, texture_spaces
from ..uids import with_uid

_BYTES_PER_CELL = 420  # for Blender's own copy, its edges and its normals
_MADE_FROM, _AS_MADE = "fractal_made_from", "fractal_as_made"  # on a solid's own mesh


def meshed(
    recipe: Recipe, resolution: int, time: float = 0, printable: bool = False
) -> Generator[float, None, ColoredMesh]:
    return worker.run(meshing, recipe, resolution, time, printable, None, _BYTES_PER_CELL)


def of_look(look: Look, resolution: int, printable: bool = False) -> Generator[float, None, ColoredMesh]:
    now = reading.snapshot(look)
    return meshed(now.recipe, resolution, now.time, printable)


def put_beside(obj: Any, mesh: ColoredMesh, context: Any) -> None:
    """A plain mesh shows in the solid's place. Its copy of the material no longer follows the shape."""
    copy, shown = obj.copy(), obj.material_slots[0].material if obj.material_slots else None
    copy.modifiers.remove(solids.modifier_of(copy))
    generated.set_replacements(copy, [])
    copy.data = bpy.data.meshes.new("")
    copy.name = copy.data.name = f"{obj.name} Mesh"
    solids.fill(copy.data, mesh)
    if any(layer.pattern.twin for layer in Look.layers_of(shown)):
        shown = shown.copy()
        shown.name = copy.name
        for layer in Look.layers_of(shown):
            layer.pattern.set_twin(None)
            if layer.mapping and not layer.mapping.value("sticks"):  # the colours must follow a rig or a lattice
                layer.mapping.set_values(sticks=True)
                texture_spaces.center_on_origin(copy.data)
    copy.data.materials.append(shown)
    copy.material_slots[0].link, copy.material_slots[0].material = "OBJECT", None
    copy.material_slots[0].link = "DATA"
    mesh_copies.put_beside(copy, obj, context)


def stand_ins(look: Look) -> list[Any]:
    """The objects whose own meshes show this layer's shape. One that the user has edited is left as it is."""
    found = () if solids.IS_LIVE else solids.objects_of(look)
    return [obj for obj in found if slots.is_local(obj.data) and obj.mode == "OBJECT"]


def shape_state(look: Look) -> str:
    twin = look.pattern.twin
    sizes = [solids.resolution(obj, "Render") for obj in stand_ins(look)]
    return digest(twin.kind_name, twin.options, twin.raw_values, sizes) if twin and sizes else ""


def note_made(data: Any, state: str) -> None:
    data[_MADE_FROM], data[_AS_MADE] = state, _checksum(data)


def is_edited(data: Any) -> bool:
    return data.get(_AS_MADE) != _checksum(data) or bool(data.shape_keys or data.uv_layers)


def _checksum(data: Any) -> str:
    return f"{len(data.polygons)} {zlib.crc32(meshes.column(data.attributes['position'].data, 'vector', 3).tobytes())}"


def follow(look: Look, names: tuple[str, ...] = ("Render",)) -> Steps:
    """Meshes the shape again if it has changed, at each of these resolutions in turn."""
    identity, state = look.identity, shape_state(look)
    stale = {obj.data.session_uid: obj for obj in stand_ins(look) if obj.data.get(_MADE_FROM) != state}
    wanted = [(uid, name, solids.resolution(obj, name)) for uid, obj in stale.items() for name in names]
    for uid, name, resolution in wanted:
        if _unedited(uid):
            mesh = yield from of_look(Look.find(identity), resolution)
            if data := _unedited(uid):
                solids.fill(data, mesh)
                note_made(data, state if name == "Render" else "")


def _unedited(uid: int) -> Any:
    data = with_uid(bpy.data.meshes, uid)
    return data if data and not is_edited(data) else None
