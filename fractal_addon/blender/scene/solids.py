"""Makes and edits live solids: objects whose Geometry Nodes modifier meshes a fractal shape.

Each also has a mesh of its own, made with numpy. That shows in builds of Blender that lack OpenVDB, which the nodes
need. It also holds any close-up.
"""

import contextlib
import zlib
from collections.abc import Collection, Iterator
from typing import Any

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import NDArray

from ...backends.nodes.geometry import SURFACE_DENSITY
from ...baker.solid.close_ups import CloseUp
from ...baker.solid.estimates import bounds_of
from ...formats.meshes import ColoredMesh
from ...patterns.solid.shape import MESH_LEVEL, RESOLUTION
from ...recipes.layer import LayerRecipe
from .. import compat, tags
from ..bpy_types import Context, Material, Mesh, Modifier, Node, Object, Socket, Struct, Tree
from ..data import curves, uniforms
from ..data.blocks import is_local
from ..data.links import link_all, output_of, readers_of, source_of, upstream
from ..model.stack import Layer
from ..nodes import keys, working_space
from ..nodes.group_node import GroupNode
from ..nodes.trees import add_node, interface_of, lay_out, socket_of
from . import generated, mesh_copies, meshes, objects, texture_spaces

IS_LIVE: bool = bpy.app.build_options.openvdb  # type: ignore[attr-defined]
RESOLUTIONS = {"Viewport": 96, "Render": 320}
COLOR = "Color"  # the name of the colour attribute
_MAX_CELLS = 1024  # per side. A Volume Cube stores every sample, which takes 4 GB at this size
_HALF_SIDE = 1.5  # metres
_NODE_WIDTH = 260
FOLLOW_CAMERA = "Follow Camera"  # the name of the modifier's input
_SIGNATURE = "fractal_signature"  # the attribute in which a close-up holds its shape's signature
_HARMLESS_MODIFIERS = ("WEIGHTED_NORMAL", "TRIANGULATE", "EDGE_SPLIT", "UV_PROJECT", "COLLISION")
_SIGNATURE_TOLERANCE = 3e-5
_OPENVDB_TEST = "OpenVDB Test"  # the label of a node


def add(layer: Layer, recipe: LayerRecipe, mesh: ColoredMesh, context: Context) -> Object:
    """Adds a live solid at the 3D cursor, and makes it the active object."""
    material: Material = layer.owner
    obj = bpy.data.objects.new(material.name, bpy.data.meshes.new(material.name))
    fill(obj.data, mesh)
    obj.data.materials.append(material)
    # Generated faces take no material from the mesh's slots, but they do from the object's.
    obj.material_slots[0].link, obj.material_slots[0].material = "OBJECT", material
    tree = obj.modifiers.new("Fractal Solid", "NODES").node_group = _new_shape_tree(material, recipe)
    layer.pattern.set_shape_tree(tree)
    shape = layer.pattern.shape_node
    assert shape is not None
    keys.write_animation(shape, recipe.animation)
    center, half = _bounds(shape)
    obj.scale = (_HALF_SIDE / half,) * 3
    obj.location = context.scene.cursor.location - center * obj.scale.x
    objects.add_as_active(obj, context)
    return obj


def _bounds(shape: GroupNode) -> tuple[Vector, float]:
    """Returns the centre of the shape's bounding box, and half of its longest side."""
    center, half = bounds_of(shape.definition, shape.graph_values())
    return Vector(center.tolist()), float(half.max())


def is_a_solids(material: Material) -> bool:
    return any(layer.pattern.shape_node for layer in Layer.all_in(material))


def objects_of(layer: Layer) -> list[Object]:
    """Lists the objects that have this layer's shape."""
    found = ((obj, layer_of(obj)) for obj in bpy.data.objects) if layer.pattern.shape_node else ()
    return [obj for obj, own in found if own == layer]


@contextlib.contextmanager
def keeping_bounds(layer: Layer) -> Iterator[None]:
    """Moves and scales the layer's objects so that a shape set within the block fills the old shape's bounds.

    Their children stay where they are. An animated one changes its delta transform, which its keys leave alone.
    """
    shape = layer.pattern.shape_node
    if shape is None or not all(uniforms.is_readable(shape.socket(name)) for name in shape.inputs):
        yield
        return
    old_center, old_half = _bounds(shape)
    yield
    center, half = _bounds(shape)
    for obj in filter(is_local, objects_of(layer)):
        before = obj.matrix_basis.copy()
        location, scale = (obj.delta_location, obj.delta_scale) if obj.animation_data else (obj.location, obj.scale)
        location += before.to_3x3() @ (old_center - center * (old_half / half))
        scale *= old_half / half
        for child in filter(is_local, obj.children):
            child.matrix_parent_inverse = obj.matrix_basis.inverted_safe() @ before @ child.matrix_parent_inverse


def modifier_of(obj: Object) -> Modifier:
    """Returns the modifier that meshes a live solid; None for any other object."""
    found = (each for each in getattr(obj, "modifiers", ()) if each.type == "NODES")
    return next((each for each in found if GroupNode.shape_in(each.node_group)), None)


def layer_of(obj: Object) -> Layer | None:
    """Returns the layer whose shape the object has, even if the user has since given it another material."""
    if (modifier := modifier_of(obj)) is None:
        return None
    materials = dict.fromkeys((*(slot.material for slot in obj.material_slots), *bpy.data.materials))
    layers = (layer for material in materials for layer in Layer.all_in(material))
    return next((layer for layer in layers if _shape_tree(layer) == modifier.node_group), None)


def resolution_inputs(obj: Object) -> dict[str, tuple[Any, str]]:
    return _modifier_inputs(obj, RESOLUTIONS)


def follow_camera_input(obj: Object) -> tuple[Any, str] | None:
    """Returns the holder and the data path of Follow Camera. A solid from an older file lacks it."""
    return _modifier_inputs(obj, [FOLLOW_CAMERA]).get(FOLLOW_CAMERA)


def _modifier_inputs(obj: Object, names: Collection[str]) -> dict[str, tuple[Any, str]]:
    """Returns the holder and the data path of those of the modifier's inputs that have these names."""
    modifier = modifier_of(obj)
    sockets = (each for each in interface_of(modifier.node_group, "INPUT") if each.name in names)
    return {each.name: compat.modifier_input(modifier, each.identifier) for each in sockets}


def resolution(obj: Object, name: str) -> int:
    found = resolution_inputs(obj).get(name)
    return found[0].path_resolve(found[1]) if found else RESOLUTIONS[name]


def follows_camera(obj: Object) -> bool:
    """Tells whether a solid may show a close-up."""
    found = follow_camera_input(obj)
    return bool(found and found[0].path_resolve(found[1])) and not is_moved_on(obj)


def any_may_follow() -> bool:
    """Tells quickly whether the file may have a solid that follows the camera."""
    return any(tree.type == "GEOMETRY" and FOLLOW_CAMERA in tree.interface.items_tree for tree in bpy.data.node_groups)


def is_moved_on(obj: Object) -> bool:
    """Tells whether modifiers or the user's nodes reshape a solid's mesh. That would misplace a close-up."""
    own = modifier_of(obj)
    others = (each for each in obj.modifiers if each != own and each.show_render and not generated.is_ours(each))
    switch, end = _own_mesh_switch(own.node_group), output_of(own.node_group)
    is_last = switch and end and end.inputs[0] in readers_of(switch.outputs[0])
    return not is_last or any(each.type not in _HARMLESS_MODIFIERS for each in others)


def separate_copies(obj: Object) -> None:
    """Gives a duplicated solid its own node group once it has its own material, and the other way round."""
    modifier, material = modifier_of(obj), obj and obj.active_material
    layer = next((each for each in Layer.all_in(material) if each.pattern.shape_node), None) if modifier else None
    if not (layer and (shape := layer.pattern.shape_node)) or layer.stack.lock or obj.library:
        return
    tree = modifier.node_group
    own = [each for other in bpy.data.materials for each in Layer.all_in(other) if _shape_tree(each) == tree]
    if shape.node.id_data == tree and any(each.owner != material and _sets_material(tree, each.owner) for each in own):
        tree = modifier.node_group = tree.copy()
    elif not own and shape.kind is getattr(GroupNode.shape_in(tree), "kind", None):
        material = obj.active_material = material.copy()
        layer = next(each for each in Layer.all_in(material) if each.key == layer.key)
    else:
        return
    layer.pattern.set_shape_tree(tree)
    for node in (node for node in tree.nodes if node.type == "SET_MATERIAL"):
        socket_of(node.inputs, "Material").default_value = material


def _shape_tree(layer: Layer) -> Tree | None:
    return (shape := layer.pattern.shape_node) and shape.node.id_data


def _sets_material(tree: Tree, material: Material) -> bool:
    return any(node.type == "SET_MATERIAL" and _material_of(node) == material for node in tree.nodes)


def fill(data: Mesh, mesh: ColoredMesh | CloseUp, signature: float = 0) -> None:
    """Replaces all of `data` with `mesh`, and marks it as unedited. A close-up needs its shape's `signature`."""
    data.clear_geometry()
    data.vertices.add(len(mesh.points))
    data.loops.add(mesh.triangles.size)
    data.polygons.add(len(mesh.triangles))
    data.attributes["position"].data.foreach_set("vector", mesh.points.ravel())
    data.attributes[".corner_vert"].data.foreach_set("value", mesh.triangles.ravel())
    data.polygons.foreach_set("loop_start", np.arange(0, mesh.triangles.size, 3, dtype=np.int32))
    data.update(calc_edges=True)
    data.shade_smooth()
    if isinstance(mesh, CloseUp):
        for name, values in ((MESH_LEVEL, mesh.levels), (_SIGNATURE, np.full_like(mesh.levels, signature))):
            data.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", values)
    else:
        paint(data, mesh.colors)
    note_unedited(data)


def is_close_up(data: Mesh) -> bool:
    return _SIGNATURE in data.attributes


def note_unedited(data: Mesh) -> None:
    """Records that the user has not edited a solid's own mesh, so that it may be regenerated."""
    tags.NOTES.update(data, checksum=_checksum(data))


def is_edited(data: Mesh) -> bool:
    return tags.NOTES.read(data).get("checksum") != _checksum(data) or bool(data.shape_keys or data.uv_layers)


def _checksum(data: Mesh) -> str:
    return f"{len(data.polygons)} {zlib.crc32(meshes.column(data.attributes['position'].data, 'vector', 3).data)}"


def put_mesh_beside(obj: Object, mesh: ColoredMesh, context: Context) -> None:
    """Hides the solid, and shows a plain mesh in its place. That gets a copy of the material without the shape."""
    copy, shown = obj.copy(), obj.material_slots[0].material if obj.material_slots else None
    _keep_users_nodes(modifier_of(copy))
    generated.set_replacements(copy, [])
    copy.data = bpy.data.meshes.new("")
    copy.name = copy.data.name = f"{obj.name} Mesh"
    fill(copy.data, mesh)
    if is_a_solids(shown):
        shown = shown.copy()
        shown.name = copy.name
        for layer in [layer for layer in Layer.all_in(shown) if layer.pattern.shape_node]:
            layer.looks_from_camera = False
            layer.pattern.set_shape_tree(None)
            layer.stack.set_host("surface")
            if (mapping := layer.stack.mapping) and not mapping.value("sticks"):  # The colours must follow a rig.
                mapping.set_values(sticks=True)
                texture_spaces.center_on_origin(copy.data)
    copy.data.materials.append(shown)
    copy.material_slots[0].link, copy.material_slots[0].material = "OBJECT", None
    copy.material_slots[0].link = "DATA"
    mesh_copies.replace_in_scene(copy, obj, context)


def _keep_users_nodes(modifier: Modifier) -> None:
    """Leaves a solid's modifier only the nodes that the user has added, fed by its own mesh. With none, removes it."""
    tree = modifier.node_group.copy()
    own_mesh = tree.nodes.new("NodeGroupInput").outputs[0]
    if switch := _own_mesh_switch(tree):
        _bypass(switch, switch.inputs[2])
    for node in tree.nodes:
        sources = list(upstream(node.inputs[0])) if node.inputs else []
        if node.type == "VOLUME_TO_MESH" and any(map(GroupNode.of, sources)):
            link_all(own_mesh, readers_of(node.outputs[0]))
        elif node.type == "SET_MATERIAL" and is_a_solids(_material_of(node)):
            _bypass(node, node.inputs[0])
    needed = set(upstream(output_of(tree)))
    if {node.type for node in needed} <= {"GROUP_INPUT", "SET_SHADE_SMOOTH", "REROUTE", "GROUP_OUTPUT"}:
        modifier.id_data.modifiers.remove(modifier)
        bpy.data.node_groups.remove(tree)
    else:
        curves.remove_nodes(tree, [node for node in tree.nodes if node not in needed])
        modifier.node_group = tree


def _own_mesh_switch(tree: Tree) -> Node | None:
    """Returns the Switch that chooses between the object's own mesh and the one that the nodes make."""
    switches = (node for node in tree.nodes if node.type == "SWITCH")
    return next(
        (node for node in switches if any(each.label == _OPENVDB_TEST for each in upstream(node.inputs[0]))), None
    )


def add_close_up_nodes(shape: GroupNode) -> None:
    """Has a solid's nodes show the object's own mesh while that is a close-up of the shape as it is now."""
    tree, interface = shape.node.id_data, shape.node.id_data.interface
    if not (switch := _own_mesh_switch(tree)) or FOLLOW_CAMERA in interface.items_tree:
        return
    tip = "When the camera comes close, make a mesh that is as fine as the render's pixels"
    socket = interface.new_socket(FOLLOW_CAMERA, description=tip, socket_type="NodeSocketBool")
    socket.default_value, given = True, tree.nodes.new("NodeGroupInput").outputs
    stored = add_node(tree, "GeometryNodeInputNamedAttribute", _SIGNATURE, data_type="FLOAT")
    stored = add_node(tree, "GeometryNodeSampleIndex", given[0], stored, data_type="FLOAT")
    is_current = add_node(
        tree, "ShaderNodeMath", stored, shape.output("signature"), _SIGNATURE_TOLERANCE, operation="COMPARE"
    )
    shows = add_node(tree, "FunctionNodeBooleanMath", is_current, given[FOLLOW_CAMERA], operation="AND")
    is_live = add_node(tree, "FunctionNodeBooleanMath", source_of(switch.inputs[0]), shows, operation="NIMPLY")
    tree.links.new(is_live, switch.inputs[0])
    lay_out(tree)
    for modifier in filter(None, map(modifier_of, filter(is_local, bpy.data.objects))):
        if modifier.node_group == tree:
            compat.set_modifier_input(modifier, socket.identifier, True)


def _bypass(node: Node, passed: Socket) -> None:
    """Links what feeds the input `passed` to all that read the node's first output."""
    if source := source_of(passed):
        link_all(source, readers_of(node.outputs[0]))


def _material_of(set_material: Node) -> Material | None:
    return socket_of(set_material.inputs, "Material").default_value


def paint(data: Mesh, colors: NDArray[Any]) -> None:
    """Sets the mesh's vertex colours, which are given in linear Rec.709."""
    if COLOR in data.attributes:
        data.attributes.remove(data.attributes[COLOR])
    opaque = np.ones((len(colors), 4), np.float32)
    opaque[:, :3] = working_space.from_rec709(colors)
    data.color_attributes.new(COLOR, "FLOAT_COLOR", "POINT").data.foreach_set("color", opaque.ravel())
    data.color_attributes.active_color_name = data.color_attributes.default_color_name = COLOR


def _new_shape_tree(material: Material, recipe: LayerRecipe) -> Tree:
    tree, group_input, output = generated.new_group(f"{material.name} Shape")
    interface: Struct = tree.interface
    for name, default in RESOLUTIONS.items():
        socket = interface.new_socket(name, description=RESOLUTION.help, socket_type="NodeSocketInt")
        socket.default_value, socket.min_value, socket.max_value = default, RESOLUTION.limits[0], _MAX_CELLS
    own_mesh, coarse, fine, *_ = group_input.outputs
    position = add_node(tree, "GeometryNodeInputPosition")
    cells = _add_switch(tree, "INT", add_node(tree, "GeometryNodeIsViewport"), fine, coarse)
    cells = add_node(tree, "ShaderNodeMath", cells, _MAX_CELLS, operation="MINIMUM")
    shape = GroupNode.add(tree, f"{recipe.pattern}_shape", recipe.parameters)
    shape.node.label, shape.node.width = "Shape", _NODE_WIDTH
    tree.links.new(position, shape.socket("place"))
    tree.links.new(cells, shape.socket(RESOLUTION.name))
    _, density, *grid, _ = map(shape.output, shape.output_names)
    surface = _add_volume_to_mesh(tree, add_node(tree, "GeometryNodeVolumeCube", density, 0, *grid))
    surface = add_node(tree, "GeometryNodeSetShadeSmooth", surface)
    surface = add_node(tree, "GeometryNodeSetMaterial", surface, None, material)
    # This block gives a mesh only if Blender has OpenVDB. The shape cannot be the test, since it may be empty.
    block = add_node(tree, "GeometryNodeVolumeCube", SURFACE_DENSITY * 2, 0, None, None, 4, 4, 4, label=_OPENVDB_TEST)
    has_volumes = add_node(tree, "GeometryNodeAttributeDomainSize", _add_volume_to_mesh(tree, block))
    tree.links.new(_add_switch(tree, "GEOMETRY", has_volumes, own_mesh, surface), output.inputs[0])
    add_close_up_nodes(shape)
    tree.is_modifier, tree.nodes.active = True, shape.node
    return tree


def _add_volume_to_mesh(tree: Tree, volume: Socket) -> Socket:
    surface = add_node(tree, "GeometryNodeVolumeToMesh", volume)
    socket_of(surface.node.inputs, "Threshold").default_value = SURFACE_DENSITY
    return surface


def _add_switch(tree: Tree, kind: str, condition: Socket, otherwise: Socket, then: Socket) -> Socket:
    return add_node(tree, "GeometryNodeSwitch", condition, otherwise, then, input_type=kind)
