"""A solid's material as vertex colours. Its mesh is as fine as a texture would be, and far too rough to unwrap."""

from typing import Any

import bpy
import numpy as np

from ...baker import finish
from ...baker.mesh import principled
from ...baker.pool import default_threads
from ...baker.solid.mesher import colors_at, solid_picture
from ...errors import InputError
from ...patterns.solid.fractals import SolidFractal
from .. import compat
from ..groups.trees import add_node, socket_of
from ..material import reading
from ..material.look import Look
from ..scene import meshes, solids, texture_spaces
from . import wiring


def look_to_paint(obj: Any) -> Look | None:
    """None unless its one material is a solid's, as Add Solid or Make Mesh gave it."""
    material = obj.active_material if obj.type == "MESH" and len(obj.material_slots) == 1 else None
    look = material and wiring.whole_look(material)
    if not (look and isinstance(look.pattern.subject, SolidFractal) and look.is_solid and wiring.is_as_built(look)):
        return None
    try:
        reading.snapshot(look)
    except InputError:
        return None
    assert look.mapping is not None
    values = meshes.graph_values(look.mapping, None)
    is_moved = any(values["block_offset"]) or (values["sticks"] and not texture_spaces.is_ours(obj.data))
    is_on_its_shape = not (is_moved or values["fit"] or values["block_size"] != 1)
    return look if is_on_its_shape and not look.is_cut_out else None


def paint(obj: Any, look: Look) -> Any:
    """Paints the object's mesh, and returns the plain material that it gives it."""
    mesh, now, finished = obj.data, reading.snapshot(look), look.shading
    assert finished is not None
    unapply = meshes.unapply_matrix(obj).astype(np.float32)
    points = meshes.column(mesh.vertices, "co", 3) @ unapply[:3, :3].T + unapply[:3, 3]
    triangles = meshes.column(mesh.loop_triangles, "vertices", 3, np.int32)
    solids.paint(
        mesh, finish(colors_at(solid_picture(now.recipe), points, triangles, now.time, default_threads())).clip(0, 1)
    )
    material = bpy.data.materials.new(f"{look.owner.name} Colors")
    tree = compat.node_tree(material)
    shader = tree.get_output_node("ALL").inputs[0].links[0].from_node
    feeds = principled.feeds_of(finished.subject, meshes.graph_values(finished, None))
    for identifier in ("Roughness", "Metallic", "Coat Weight"):
        socket = socket_of(shader.inputs, identifier)
        socket.default_value = feeds.values.get(identifier, socket.default_value)
    tree.links.new(add_node(tree, "ShaderNodeVertexColor", layer_name=solids.COLOR), shader.inputs[0])
    mesh.materials.clear()
    mesh.materials.append(material)
    return material
