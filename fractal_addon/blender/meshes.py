"""An object's triangles as arrays, with what mappings need to know of them."""

from typing import Any

import numpy as np

from ..backends.nodes.groups import input_names
from ..baker.mesh import Mesh
from .group_node import GroupNode


def column(items: Any, name: str, width: int, dtype: type = np.float32) -> Any:
    values: Any = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width)


def render_uvs(mesh: Any) -> Any:
    """The UV layer that materials read; None if there is none."""
    return next((layer for layer in mesh.uv_layers if layer.active_render), None)


def triangles(obj: Any, context: Any, material: Any = None) -> Mesh:
    """After modifiers; only those that show `material`, if it is given."""
    graph = context.evaluated_depsgraph_get()
    evaluated = obj.evaluated_get(graph)
    mesh = evaluated.to_mesh()
    try:
        slots = [index for index, slot in enumerate(obj.material_slots) if material in (None, slot.material)]
        faces = mesh.loop_triangles
        kept = np.isin(column(faces, "material_index", 1, np.int32)[:, 0], slots) | (material is None)
        loops, layer = column(faces, "loops", 3, np.int32)[kept], render_uvs(mesh)
        uvs = column(layer.uv, "vector", 2)[loops] if layer else np.zeros((*loops.shape, 2))
        points = column(mesh.vertices, "co", 3)[column(faces, "vertices", 3, np.int32)[kept]]
        normals = column(mesh.corner_normals, "vector", 3)[loops]
    finally:
        evaluated.to_mesh_clear()
    camera, render, to_screen = context.scene.camera, context.scene.render, None
    if camera:
        frame = {
            "x": render.resolution_x,
            "y": render.resolution_y,
            "scale_x": render.pixel_aspect_x,
            "scale_y": render.pixel_aspect_y,
        }
        to_screen = np.array(
            camera.calc_matrix_camera(graph, **frame) @ camera.matrix_world.normalized().inverted() @ obj.matrix_world
        )
    bounds = np.array(obj.data.texspace_location), np.array(obj.data.texspace_size)
    return Mesh(
        uvs.astype(float), points.astype(float), normals.astype(float), bounds, np.array(obj.matrix_world), to_screen
    )


def graph_values(group: GroupNode, obj: Any) -> dict[str, Any]:
    """The inputs of a mapping's or a shading's graph that are the same all over the object."""
    values = {name: group.graph_value(name) for name in group.kind.inputs()}
    if "screen_aspect" in input_names(group.kind):
        values["screen_aspect"] = group.number("screen_aspect")
    return values | {"location": tuple(obj.matrix_world.translation) if obj else (0, 0, 0)}
