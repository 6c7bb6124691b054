"""Digests everything that Cycles reads when it bakes a material on an object, so that a bake can be reused."""

import os
import uuid
from typing import Any

import bpy
import numpy as np

from ...digests import digest, digest_of_bytes
from .. import tags
from ..bpy_types import Context, Image, Material, Mesh, Object, Struct, Tree
from ..nodes import trees
from ..scene import meshes
from . import material_graph

# These properties lead back to their owner, or say nothing of the picture.
_UNREAD = {"rna_type", "node", "parent", "internal_links", "paired_output", "select"}
_UNREAD |= {"execution_time", "is_active", "persistent_uid"}
_NODE_LAYOUT = {"location", "location_absolute", "dimensions", "width", "height"}
_DTYPES = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": bool}


def of_bake(context: Context, obj: Object, material: Material) -> str:
    """Returns a digest that differs whenever the material's textures on this object may."""
    if material_graph.occluders(context, obj, material):
        return uuid.uuid4().hex  # Such a bake depends on the whole scene, so it is never reused.
    with meshes.evaluated(obj, context) as mesh:
        shape = _mesh(mesh), _mesh(obj.data) if obj.type == "MESH" else None
    weights = (
        [[(each.group, each.weight) for each in vertex.groups] for vertex in obj.data.vertices]
        if obj.vertex_groups
        else []
    )
    placed = (
        obj.name,
        np.array(obj.matrix_world).tolist(),
        _value(obj.color),
        obj.pass_index,
        meshes.world_to_screen(context),
    )
    return digest(
        _tree(material.node_tree),
        (material.displacement_method, material.pass_index, [slot.material == material for slot in obj.material_slots]),
        (shape, obj.vertex_groups.keys(), weights, [*map(_struct, obj.modifiers)]),
        [_custom_properties(each) for each in (obj, obj.data, context.scene)],
        placed if material_graph.reads_object(material) else obj.matrix_world.to_scale()[:],
        context.scene.frame_current,
    )


def _custom_properties(block: Any) -> object:
    """Returns the numbers that an Attribute node could read from a data-block."""
    return [
        (key, np.array(value).tolist())
        for key, value in block.items()
        if isinstance(value, int | float) or hasattr(value, "typecode")
    ]


def _mesh(mesh: Mesh) -> object:
    columns = [meshes.column(mesh.corner_normals, "vector", 3), meshes.column(mesh.polygons, "loop_start", 1, np.int32)]
    attributes = [
        each for each in mesh.attributes if len(each.data) and not each.name.startswith((".select", ".uv_select"))
    ]
    for attribute in attributes:
        field: Any = next(each for each in attribute.data[0].bl_rna.properties if each.identifier != "rna_type")
        if field.type in _DTYPES:
            columns.append(
                meshes.column(attribute.data, field.identifier, field.array_length or 1, _DTYPES[field.type])
            )
    rendered = [each.name for each in mesh.uv_layers if each.active_render], mesh.color_attributes.default_color_name
    space = mesh.texspace_location[:], mesh.texspace_size[:]
    return [each.name for each in attributes], [*map(digest_of_bytes, columns)], rendered, space


def _tree(tree: Tree) -> object:
    if tree.get(tags.KEY) and not trees.is_edited(tree):
        return tree[tags.KEY]
    ends = ((link.from_node, link.from_socket, link.to_node, link.to_socket, link.is_muted) for link in tree.links)
    links = [
        (a.name, output.identifier, b.name, socket.identifier, is_muted) for a, output, b, socket, is_muted in ends
    ]
    return [*map(_struct, tree.nodes)], links


def _struct(struct: Struct) -> object:
    """Returns the values of all of a node's, a socket's or a modifier's properties, and of all that those hold."""
    if isinstance(struct, bpy.types.NodeSocket):
        return _value(getattr(struct, "default_value", None))
    unread = _UNREAD | _NODE_LAYOUT if isinstance(struct, bpy.types.Node) else _UNREAD
    # Add-ons declare the runtime properties, which Cycles does not read.
    names = (each.identifier for each in struct.bl_rna.properties if not (each.is_runtime or each.identifier in unread))
    return [_value(getattr(struct, name)) for name in names]


def _value(value: Any) -> object:
    if isinstance(value, bpy.types.NodeTree):
        return _tree(value)
    if isinstance(value, bpy.types.Image):
        return _image(value)
    if isinstance(value, bpy.types.Text):
        return value.as_string()
    if isinstance(value, bpy.types.ID):
        return value.name_full, np.array(getattr(value, "matrix_world", ())).tolist()
    if isinstance(value, bpy.types.bpy_struct):
        return _struct(value)
    if isinstance(value, set):
        return sorted(value)
    return [*map(_value, value)] if hasattr(value, "__len__") and not isinstance(value, str) else value


def _image(image: Image) -> object:
    """Returns what identifies an image's pixels. For unsaved paint, or several files, that never repeats."""
    if image.is_dirty or image.source not in ("FILE", "GENERATED"):
        return uuid.uuid4()
    path = bpy.path.abspath(image.filepath, library=image.library)
    on_disk = os.stat(path).st_mtime_ns if os.path.isfile(path) else None
    stored = digest_of_bytes(image.packed_file.data) if image.packed_file else (path, on_disk)
    generated = image.generated_type, _value(image.generated_color), image.generated_width, image.generated_height
    return stored, image.source, generated, image.colorspace_settings.name, image.alpha_mode
