"""Moves a mesh's vertices as its materials displace them in a render, for files that cannot displace."""

import contextlib
import math
from collections.abc import Generator, Iterator
from typing import Any

import bpy
import numpy as np
from numpy.typing import NDArray

from ...baker import at_progress
from ...baker.mesh.stacks import at_corners
from ...baker.mesh.triangles import CornerMesh
from ...baker.solid.prints import with_a_back
from ...errors import InputError
from ...formats.meshes import ColoredMesh
from ..bpy_types import Context, Material, Object
from ..model.stack import Stack
from ..scene import mesh_copies, meshes
from . import material_graph, texture_plans

_PLAIN_GREY = 0.8


def is_displaced(obj: Object) -> bool:
    """Tells whether one of our finishes moves the object's surface."""
    found = (slot.material for slot in obj.material_slots if slot.material and slot.material.node_tree)
    return any(each.displacement_method != "BUMP" and material_graph.displacement(each) for each in found)


@contextlib.contextmanager
def as_finely_as_rendered(obj: Object, fewer: int = 0) -> Iterator[None]:
    """Has the viewport subdivide the object as a render does, or by `fewer` levels, for the length of the block."""
    with contextlib.ExitStack() as changes:
        for modifier in (each for each in obj.modifiers if each.type == "SUBSURF"):
            changes.callback(setattr, modifier, "levels", modifier.levels)
            modifier.levels = max(modifier.render_levels - fewer, 0)
        bpy.context.view_layer.update()
        yield


def displaced(
    obj: Object, context: Context, wall: float = 0, budget: float = math.inf
) -> Generator[float, None, ColoredMesh]:
    """Returns the object's triangles as they render, in its own space. It reads the file before it first yields.

    With a `wall`, an open surface is closed by a back that far behind it. It is subdivided less if the `budget` of
    triangles calls for that.
    """
    parts: list[tuple[Any, NDArray[Any], NDArray[Any], float]] = []
    with as_finely_as_rendered(obj, _levels_too_many(obj, context, budget, bool(wall))):
        with meshes.evaluated(obj, context) as mesh:
            points, normals = meshes.column(mesh.vertices, "co", 3), meshes.column(mesh.vertex_normals, "vector", 3)
            triangles = meshes.column(mesh.loop_triangles, "vertices", 3, np.int32)
            shown = {each: meshes.shows(obj, mesh, each) for each in meshes.slot_materials(obj, mesh) if each}
        for material, is_shown in shown.items():
            if material.node_tree and (stack := material_graph.whole_stack(material)) and is_shown.any():
                on = texture_plans.stack_on(_as_mapped(obj, context, material, stack), stack, obj)
                parts.append(
                    (on, *np.unique(triangles[is_shown], return_index=True), material_graph.displacement(material) or 0)
                )
    moves = normals @ np.array(meshes.applied_transform(obj))[:3, :3]
    moves = normals * np.linalg.norm(moves, axis=1, keepdims=True)
    colors, heights = np.full_like(points, _PLAIN_GREY), np.zeros(len(points), np.float32)
    for number, (on, vertices, corners, distance) in enumerate(parts):
        found = yield from at_progress(number / len(parts), at_corners(on, corners))
        colors[vertices], heights[vertices] = found["color"].T, found["height"] * distance
    front = ColoredMesh(points + moves * heights[:, None], triangles, colors)
    return with_a_back(front, points + moves * min(heights.min(), 0) - normals * wall) if wall else front


def _as_mapped(obj: Object, context: Context, material: Material, stack: Stack) -> CornerMesh:
    """Returns the triangles that show a material: at rest if its pattern stays on the skin, and else as they are."""
    posed, mapping = meshes.triangles(obj, context, material, stack.projector), stack.mapping
    assert mapping is not None
    switches = (name for name in ("sticks", "pinned") if mapping.definition.has_effect(name))
    if mapping.options["coordinates"] in ("world", "screen") or any(map(mapping.is_zero, switches)):
        return posed
    with mesh_copies.at_rest(obj):
        resting = meshes.triangles(obj, context, material, stack.projector)
    return resting if resting.points.shape == posed.points.shape else posed


def subdivided(obj: Object, context: Context) -> Object:
    """Returns a plain mesh copy of an object at rest, as finely divided as a render has it. It keeps the rig."""
    shown = {each.name: each.show_viewport for each in obj.modifiers}
    with as_finely_as_rendered(obj), mesh_copies.at_rest(obj):
        copy = mesh_copies.new(obj, context, keeps_rig=True)
    for rig in copy.modifiers:
        rig.show_viewport = shown[rig.name]
    return copy


def move_points(copy: Object, points: NDArray[Any], obj: Object, context: Context) -> None:
    """Moves the vertices of a `subdivided` copy to these points, and gives it the object's shape keys, moved alike."""
    moves, keys = points - meshes.column(copy.data.vertices, "co", 3), mesh_copies.shape_keys(obj)
    copy.data.vertices.foreach_set("co", points.ravel())
    copy.data.update()
    for index, key in enumerate(keys):
        with as_finely_as_rendered(obj), mesh_copies.at_rest(obj, index), meshes.evaluated(obj, context) as mesh:
            keyed = meshes.column(mesh.vertices, "co", 3)
        if len(keyed) != len(points):
            raise InputError(f"The modifiers of '{obj.name}' give other vertices for its shape key '{key.name}'.")
        added = copy.shape_key_add(name=key.name, from_mix=False)
        added.data.foreach_set("co", (keyed + moves).ravel())
        for name in ("slider_min", "slider_max", "value", "mute"):
            setattr(added, name, getattr(key, name))
    for key, added in zip(keys, mesh_copies.shape_keys(copy), strict=True):
        added.relative_key = copy.data.shape_keys.key_blocks[key.relative_key.name]


def _levels_too_many(obj: Object, context: Context, budget: float, closes: bool) -> int:
    """Returns how many of a render's levels of subdivision must go, for the mesh to have at most so many triangles."""
    levels = max((each.render_levels for each in obj.modifiers if each.type == "SUBSURF"), default=0)
    for fewer in range(levels + 1) if budget < math.inf else ():
        with as_finely_as_rendered(obj, fewer), meshes.evaluated(obj, context) as mesh:
            count, open_edges = len(mesh.loop_triangles), max(2 * len(mesh.edges) - len(mesh.loops), 0)
        if (2 * (count + open_edges) if closes and open_edges else count) <= budget:
            return fewer
    if budget < math.inf:
        raise InputError(f"The mesh needs more than {budget:,} triangles. Raise Triangles.")
    return 0
