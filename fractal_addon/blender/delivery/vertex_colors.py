"""Bakes a solid's material to vertex colours. Its mesh is as fine as a texture, and far too rough to unwrap."""

import bpy
import numpy as np

from ...baker import finish
from ...baker.mesh import principled
from ...baker.pool import default_threads
from ...baker.solid.mesher import colors_at, solid_picture
from ...errors import InputError
from ...patterns.base import SOLID
from .. import compat
from ..bpy_types import Material, Object
from ..model import recipes
from ..model.stack import Stack
from ..nodes.trees import add_node, socket_of
from ..scene import meshes, solids, texture_spaces
from . import material_graph


def stack_to_paint(obj: Object) -> Stack | None:
    """Returns the stack of the object's only material, if that is a solid's as Add Solid or Make Mesh set it up."""
    material = obj.active_material if obj.type == "MESH" and len(obj.material_slots) == 1 else None
    stack = material and material_graph.whole_stack(material)
    if not (
        stack
        and stack.layers[0].pattern.definition.has_shape
        and stack.space == SOLID
        and material_graph.plain_stacks(stack.owner)[1]
    ):
        return None
    try:
        recipes.snapshot(stack)
    except InputError:
        return None
    assert stack.mapping is not None
    values = meshes.graph_values(stack.mapping, None)
    is_moved = any(values["block_offset"]) or (values["sticks"] and not texture_spaces.is_ours(obj.data))
    is_on_its_shape = not (is_moved or values["fit"] or values["block_size"] != 1)
    return stack if is_on_its_shape and not stack.is_cut_out else None


def paint(obj: Object, stack: Stack) -> Material:
    """Paints the object's vertices, assigns a plain material that shows them, and returns the material."""
    mesh, now, finished = obj.data, recipes.snapshot(stack), stack.finish
    assert finished is not None
    unapply = meshes.unapply_matrix(obj).astype(np.float32)
    points = meshes.column(mesh.vertices, "co", 3) @ unapply[:3, :3].T + unapply[:3, 3]
    triangles = meshes.column(mesh.loop_triangles, "vertices", 3, np.int32)
    solids.paint(
        mesh, finish(colors_at(solid_picture(now.recipe), points, triangles, now.time, default_threads())).clip(0, 1)
    )
    material = bpy.data.materials.new(f"{stack.owner.name} Colors")
    tree = compat.node_tree(material)
    shader = tree.get_output_node("ALL").inputs[0].links[0].from_node
    feeds = principled.feeds_of(finished.definition, meshes.graph_values(finished, None))
    for identifier in ("Roughness", "Metallic", "Coat Weight"):
        socket = socket_of(shader.inputs, identifier)
        socket.default_value = feeds.values.get(identifier, socket.default_value)
    tree.links.new(add_node(tree, "ShaderNodeVertexColor", layer_name=solids.COLOR), shader.inputs[0])
    mesh.materials.clear()
    mesh.materials.append(material)
    return material
