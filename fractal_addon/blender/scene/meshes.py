"""Reads an object's evaluated mesh into arrays, along with the matrices that mappings need."""

import contextlib
from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix
from numpy.typing import NDArray

from ...backends.arrays import Array
from ...baker.mesh.triangles import CornerMesh
from ...surface.shading_point import OWN_FIT, OWN_UP, UNAPPLY_ROWS
from ..bpy_types import Context, Items, Material, Mesh, Object
from ..nodes.group_node import GroupNode
from . import generated

_reported: list[bpy.types.Depsgraph] = []  # the graph whose update Blender is reporting, while its handler runs


def column(items: Items, name: str, width: int, dtype: type = np.float32) -> NDArray[Any]:
    """Reads one property of every item in a Blender collection, as an array of `width` columns."""
    values: Any = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def render_uvs(mesh: Mesh) -> bpy.types.MeshUVLoopLayer | None:
    """Returns the UV layer that materials read; None if there is none."""
    return next((layer for layer in mesh.uv_layers if layer.active_render), None)


@contextlib.contextmanager
def as_reported(graph: bpy.types.Depsgraph) -> Iterator[None]:
    """Reads all meshes from this graph as it is. Blender 4 crashes if an update handler makes it evaluate again."""
    _reported.append(graph)
    try:
        yield
    finally:
        _reported.pop()


def _depsgraph(context: Context) -> bpy.types.Depsgraph:
    return _reported[-1] if _reported else context.evaluated_depsgraph_get()


def refresh(obj: Object) -> None:
    """Has the object's data evaluated again before it is next read. A script may have changed it without a report."""
    if not _reported:
        obj.data.update_tag()


@contextlib.contextmanager
def evaluated(obj: Object, context: Context) -> Iterator[Mesh]:
    """Gives the object's mesh after modifiers, or None if it has none."""
    evaluated_object = obj.evaluated_get(_depsgraph(context))
    try:
        yield evaluated_object.to_mesh()
    finally:
        evaluated_object.to_mesh_clear()


def pieces(obj: Object, context: Context) -> Iterator[tuple[Object, Mesh]]:
    """Yields each evaluated object and mesh that shows the object's faces: its own first, then its instances.

    A pair is valid only until the next one is asked for.
    """
    with evaluated(obj, context) as mesh:
        if mesh and len(mesh.polygons):
            yield obj.evaluated_get(_depsgraph(context)), mesh
    yield from instances(obj, context)


def instances(obj: Object, context: Context) -> Iterator[tuple[Object, Mesh]]:
    """Yields each distinct mesh that the object's Geometry Nodes instance, with its evaluated object."""
    seen = set()
    for instance in _depsgraph(context).object_instances if generated.has_nodes(obj) else ():
        piece = instance.object
        if instance.is_instance and instance.parent.original == obj and piece.type == "MESH":
            mesh = piece.data
            if len(mesh.polygons) and mesh.as_pointer() not in seen:
                seen.add(mesh.as_pointer())
                yield piece, mesh


def slot_materials(piece: Object, mesh: Mesh) -> list[Material]:
    """Lists the material in each slot of an evaluated mesh. Geometry Nodes may have changed the slots."""
    materials = list(mesh.materials) or [None]
    for index, slot in enumerate(piece.original.material_slots[: len(materials)]):
        if slot.link == "OBJECT":
            materials[index] = slot.material
    return [material and material.original for material in materials]


def used_materials(piece: Object, mesh: Mesh) -> set[Material]:
    materials = slot_materials(piece, mesh)
    indices = np.unique(column(mesh.polygons, "material_index", 1, np.int32).clip(0, len(materials) - 1))
    return {materials[index] for index in indices}


def shown_materials(obj: Object, context: Context) -> set[Material]:
    """Returns the materials on the object's faces, with None for faces that have none."""
    return {material for piece in pieces(obj, context) for material in used_materials(*piece)}


def corner_uvs(obj: Object, context: Context, name: str) -> Any:
    """Returns the named UV map after modifiers, with one UV for each face corner; None if there is no such map."""
    with evaluated(obj, context) as mesh:
        layer = mesh.uv_layers.get(name)
        return column(layer.uv, "vector", 2).astype(float) if layer else None


def shows(obj: Object, mesh: Mesh, material: Material | None) -> NDArray[np.bool_]:
    """Tells for each triangle of an evaluated mesh whether it has the material. For None, all have."""
    is_wanted = np.array([material is None or each == material for each in slot_materials(obj, mesh)])
    return is_wanted.take(column(mesh.loop_triangles, "material_index", 1, np.int32)[:, 0], mode="clip")


def triangles(
    obj: Object,
    context: Context,
    material: Material | None = None,
    projector: Object = None,
    layout: Array | None = None,
) -> CornerMesh:
    """Returns the object's triangles after modifiers, or only those that show `material` if that is given.

    `layout` holds the UV of each face corner in the texture to be baked.
    """
    with evaluated(obj, context) as mesh:
        faces, kept = mesh.loop_triangles, shows(obj, mesh, material)
        loops, layer = column(faces, "loops", 3, np.int32)[kept], render_uvs(mesh)
        uvs = column(layer.uv, "vector", 2)[loops] if layer else np.zeros((*loops.shape, 2))
        points = column(mesh.vertices, "co", 3)[column(faces, "vertices", 3, np.int32)[kept]]
        normals = column(mesh.corner_normals, "vector", 3)[loops]
        bounds = np.array(mesh.texspace_location), np.array(mesh.texspace_size)
    projection = world_to_screen(context)
    to_screen = None if projection is None else projection @ np.array(obj.matrix_world)
    to_projector = projector_matrix(obj, projector)
    corners = uvs.astype(float), points.astype(float), normals.astype(float)
    own_layout = None if layout is None else layout[loops]
    own_fit, own_up = (tuple(obj.get(name, (0, 0, 0))) for name in (OWN_FIT, OWN_UP))
    stored = unapply_matrix(obj), own_fit, own_up
    return CornerMesh(*corners, bounds, np.array(obj.matrix_world), to_screen, to_projector, own_layout, *stored)


def projector_matrix(obj: Object, projector: Object | None) -> NDArray[np.float64] | None:
    """Returns the matrix from the object's space to the projector's; None if there is no projector."""
    return np.array(projector.matrix_world.inverted_safe() @ obj.matrix_world) if projector else None


def unapply_matrix(obj: Object) -> NDArray[np.float64]:
    """Returns the inverse of `applied_transform` as an array. The object stores its rows minus the identity's."""
    rows = [list(obj.get(name, (0,) * 4)) for name in UNAPPLY_ROWS]
    return np.array([*rows, (0,) * 4]) + np.eye(4)


def applied_transform(obj: Any) -> Matrix:
    """Returns the transform that was moved into the object's mesh while it showed one of our patterns."""
    return Matrix(unapply_matrix(obj).tolist()).inverted_safe() if UNAPPLY_ROWS[0] in obj else Matrix.Identity(4)


def world_to_screen(context: Context) -> NDArray[np.float64] | None:
    """Returns the view-projection matrix of the scene's camera; None if there is no camera."""
    camera, render = context.scene.camera, context.scene.render
    if camera is None or camera.type != "CAMERA":
        return None
    lens = camera.calc_matrix_camera(
        _depsgraph(context),
        x=render.resolution_x,
        y=render.resolution_y,
        scale_x=render.pixel_aspect_x,
        scale_y=render.pixel_aspect_y,
    )
    return np.array(lens @ camera.matrix_world.normalized().inverted())


def graph_values(group: GroupNode, obj: Object) -> dict[str, Any]:
    """Returns those inputs of a mapping or shading graph that are constant over the object."""
    values = group.graph_values()
    if "screen_aspect" in group.input_names:
        values["screen_aspect"] = group.number("screen_aspect")
    return values | {"location": obj.matrix_world.translation[:] if obj else (0, 0, 0)}
