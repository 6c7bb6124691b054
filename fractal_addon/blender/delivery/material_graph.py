"""Finds what a material's nodes depend on, and whether they are still as we built them."""

from collections.abc import Iterator

from ...backends.nodes.sockets import AFTER
from ...baker.mesh.triangles import CornerMesh
from ...errors import InputError
from ...patterns import Pattern
from ...patterns.base import FLAT
from ...surface.mappings import BaseMapping
from ..bpy_types import Context, Material, Node, Object, Socket, Tree
from ..data.links import output_of, source_of, upstream
from ..editing import holes
from ..model import record, wiring
from ..model.stack import SWITCHES, Layer, Stack
from ..nodes import trees
from ..nodes.group_node import GroupNode
from ..scene import meshes

# Nodes whose result differs between two points that have the same UV.
_POINT_READERS = {
    *("NEW_GEOMETRY", "ATTRIBUTE", "VERTEX_COLOR", "TANGENT", "WIREFRAME", "BEVEL", "AMBIENT_OCCLUSION"),
    *("LAYER_WEIGHT", "FRESNEL", "CAMERA", "VECT_TRANSFORM", "SCRIPT"),
}
# Nodes whose result may differ between two objects of the same shape.
_OBJECT_READERS = _POINT_READERS - {"VERTEX_COLOR", "TANGENT", "WIREFRAME"} | {"OBJECT_INFO", "PARTICLE_INFO", "BUMP"}


def nodes_in_use(tree: Tree) -> Iterator[Node]:
    """Yields the nodes that lead to the output, in the user's groups too."""
    return upstream(output_of(tree), enters=lambda node: not GroupNode.of(node))


def changes_with_the_view(material: Material) -> bool:
    """Tells whether the user's nodes make a point look different from behind, or from another angle."""
    return any(
        node.type in holes.VIEW_ANGLE_NODES
        or (node.type == "NEW_GEOMETRY" and trees.socket_of(node.outputs, "Backfacing").is_linked)
        for node in nodes_in_use(material.node_tree)
    )


def occluders(context: Context, obj: Object, material: Material) -> list[Object]:
    """Lists the other rendered objects, if an Ambient Occlusion node of the material shades a point by them."""
    if not any(node.type == "AMBIENT_OCCLUSION" and not node.only_local for node in nodes_in_use(material.node_tree)):
        return []
    found: dict[Object, None] = {}
    layers = [context.view_layer.layer_collection]
    for layer in layers:
        if not (layer.exclude or layer.collection.hide_render):
            found |= dict.fromkeys(layer.collection.objects)
            layers += layer.children
    return [each for each in found if each != obj and not each.hide_render]


def holds_our_nodes(node: Node) -> bool:
    """Tells whether the add-on made the node, or it is a user's group that uses such a node."""
    inner = nodes_in_use(node.node_tree) if node.type == "GROUP" and node.node_tree and not GroupNode.of(node) else ()
    return any(GroupNode.of(each) or record.is_ours(each) for each in (node, *inner))


def alpha_clip_nodes(socket: Socket) -> list[Node]:
    """Finds the Math nodes that make an alpha either 0 or 1. glTF writes them as the alpha mode MASK."""
    source = source_of(socket)
    node = source.node if source and source.node.type == "MATH" and not source.node.mute else None
    if node and node.operation == "SUBTRACT" and not node.inputs[0].is_linked and node.inputs[0].default_value == 1:
        inner = alpha_clip_nodes(node.inputs[1])
        return [node, *inner] if inner else []
    return [node] if node and node.operation in ("ROUND", "LESS_THAN", "GREATER_THAN") else []


def is_alpha_clipped(material: Material) -> bool:
    """Tells whether the user's shaders have hard-edged holes and no partial transparency."""
    alphas = []
    for node in (node for node in nodes_in_use(material.node_tree) if not record.is_ours(node)):
        mixed = filter(None, map(source_of, node.inputs[1:] if node.type == "MIX_SHADER" else ()))
        if any(source.node.type == "BSDF_TRANSPARENT" for source in mixed):
            alphas.append(node.inputs[0])
        elif node.type == "BSDF_PRINCIPLED":
            alphas.append(trees.socket_of(node.inputs, "Alpha"))
    alphas = [socket for socket in alphas if source_of(socket) or socket.default_value < 1]
    return bool(alphas) and all(map(alpha_clip_nodes, alphas))


def uv_map_of_image(node: Node) -> str | None:
    """Returns the name of an Image Texture's UV map: empty for the active render map, None if it uses no UV map."""
    source = source_of(node.inputs[0])
    while source and source.node.type == "MAPPING":
        source = source_of(source.node.inputs[0])
    if source and source.node.type == "UVMAP":
        return source.node.uv_map
    return "" if source is None or (source.node.type, source.identifier) == ("TEX_COORD", "UV") else None


def main_uv_map(material: Material) -> str | None:
    """Returns `uv_map_of_image` for the material's first image, which is usually its colour."""
    output = material and material.node_tree and output_of(material.node_tree)
    if not output:
        return None
    images = [node for node in upstream(output.inputs[0]) if node.type == "TEX_IMAGE"]
    return uv_map_of_image(images[0]) if images else "" if reads_uvs(material) else None


def groups_in_use(material: Material, kind: type) -> list[GroupNode]:
    tree = material.node_tree
    groups = map(GroupNode.of, nodes_in_use(tree) if tree else ())
    return [group for group in groups if group and issubclass(group.kind, kind)]


def has_pattern(material: Material) -> bool:
    """Tells whether a live or baked pattern leads to the output. A material with no output counts as having one."""
    nodes = nodes_in_use(material.node_tree)
    return output_of(material.node_tree) is None or any(GroupNode.of(node) or record.is_ours(node) for node in nodes)


def coordinates_in_use(material: Material) -> set[str]:
    """Returns the `coordinates` option, such as "UV" or "screen", of each of our mappings that leads to the output."""
    return {group.options.get("coordinates", "") for group in groups_in_use(material, BaseMapping)}


def whole_stack(material: Material) -> Stack | None:
    """Returns the stack that is the material's whole shader; None if it has only overlays or lone pattern nodes."""
    return next((stack for stack in Stack.all_in(material) if stack.finish and not stack.host.is_overlay), None)


def displacement(material: Material) -> float | None:
    """Returns our finish's Displacement distance; None if that is linked, or the pattern's height displaces nothing."""
    stack, output = whole_stack(material), output_of(material.node_tree)
    finish = stack.finish if stack else None
    if not (stack and finish and output and finish.options.get("displace")) or finish.socket("displacement").is_linked:
        return None
    is_linked = all(source_of(socket) == source for socket, source in _displacement_links(stack, output))
    return finish.value("displacement") if is_linked else None


def _displacement_links(stack: Stack, output: Node) -> wiring.Links:
    finish = stack.finish
    return [(output.inputs[2], finish.output("displacement")), (finish.socket("height"), stack.result("height"))]


def has_bump(material: Material) -> bool:
    """Tells whether what feeds the Material Output's Displacement must be baked into the normal map.

    It is not baked if the textured material still displaces the surface, by our Height map or by the user's own nodes.
    """
    nodes = list(upstream(output_of(material.node_tree).inputs[2]))
    is_own_displacement = material.displacement_method != "BUMP" and not any(map(holds_our_nodes, nodes))
    return bool(nodes) and displacement(material) is None and not is_own_displacement


def plain_stacks(material: Material, with_holes: bool = False) -> tuple[Node | None, list[Stack]]:
    """Returns the stacks, from the bottom up, of a material that is only our own nodes as we built them.

    If they are overlays, they may lie on one Principled BSDF with nothing linked to it, which is returned too. For any
    other material the list is empty. Only `with_holes` may the overlays take their alpha from that BSDF.
    """
    output, stacks = output_of(material.node_tree), list[Stack]()
    if whole := whole_stack(material):
        is_plain = output and _is_as_built(whole, _output_links(whole, output))
        return None, [whole] if is_plain else []
    joins = {node: stack for stack in Stack.all_in(material) for node in stack.nodes("join")}
    source = source_of(output.inputs[0]) if output and not any(each.is_linked for each in output.inputs[1:]) else None
    while source and (stack := joins.get(source.node)) and stack.finish and stack not in stacks:
        join, finish = source.node, stack.finish
        links = {join.inputs[-1]: finish.output("shader")}
        links |= {} if finish.definition.glows else {join.inputs[0]: finish.output("share")}
        if with_holes and finish.options.get("has_holes") and (mirror := source_of(finish.socket("under_alpha"))):
            links |= {finish.socket("under_alpha"): mirror} if record.is_ours(mirror.node) else {}
        if not _is_as_built(stack, links) or (join.type == "ADD_SHADER") != finish.definition.glows:
            return None, []
        stacks, source = [stack, *stacks], source_of(join.inputs[-2])
    base = source.node if source and source.node.type == "BSDF_PRINCIPLED" else None
    return (base, stacks) if base and not any(each.is_linked for each in base.inputs) else (None, [])


def _output_links(stack: Stack, output: Node) -> dict[Socket, Socket | None]:
    """Returns what should feed each input of a whole material's output node."""
    links = dict.fromkeys(output.inputs) | {output.inputs[0]: stack.finish.output("shader")}
    return links | dict(_displacement_links(stack, output) if displacement(stack.owner) is not None else ())


def _is_as_built(stack: Stack, onward: dict[Socket, Socket | None]) -> bool:
    """Tells whether the stack's nodes are still as we built them. Palettes are left to `recipes.snapshot` to check.

    `onward` holds the links by which its finish should lead to the output.
    """
    mapping, finish, layers = stack.mapping, stack.finish, stack.layers
    switches = [stack.switch(switch) for switch in SWITCHES]
    if not (mapping and finish and all(switches)):
        return False
    try:
        expected = dict((*wiring.blend_links(stack), *wiring.switch_links(stack), *wiring.finish_links(stack)))
    except InputError:
        return False
    expected |= {socket: source for layer in layers for socket, source in wiring.mapping_links(layer)}
    expected |= dict(wiring.where_links(stack)) | onward
    if projector := stack.projector_node:
        expected[mapping.socket("projected")] = trees.socket_of(projector.outputs, "Object")
    groups = [group for layer in layers for group in (*layer.groups, layer.transforms) if group]
    sockets = [group.socket(name) for group in groups for name in group.input_names if name != AFTER]
    # An automatic bake is only a cache of the pattern, which numpy draws more sharply, so its switches may be muted.
    may_be_muted = [] if stack.has_users_bake else switches
    return (
        all(source_of(socket) == expected.get(socket) for socket in (*sockets, *expected))
        and (projector is not None or mapping.options["coordinates"] != "projector")
        and all(map(_is_unedited_switch, switches))
        and all(paint.operation == "MULTIPLY_ADD" for layer in layers for paint in layer.nodes("color"))
        and not any(node.mute and node not in may_be_muted for node in nodes_in_use(stack.tree))
        and not any(trees.is_edited(group.node.node_tree) for group in groups)
    )


def _is_unedited_switch(switch: Node) -> bool:
    """Tells whether a Live / Baked Mix node still has the settings that we gave it, with an unlinked factor of 1."""
    factor = switch.inputs[0]
    is_plain = (switch.blend_type, switch.factor_mode, switch.clamp_result) == ("MIX", "UNIFORM", False)
    return is_plain and not factor.is_linked and factor.default_value == 1


def reads_uvs(material: Material) -> bool:
    """Tells whether the material might look different if a mesh with no UV map were given one."""
    return bool(material.node_tree) and any(map(_reads_uvs, nodes_in_use(material.node_tree)))


def _reads_uvs(node: Node) -> bool:
    if group := GroupNode.of(node):
        return _is_unplaced_pattern(group) or group.options.get("coordinates") in ("UV", "curve")
    if node.type == "TEX_COORD":
        return trees.socket_of(node.outputs, "UV").is_linked
    return getattr(node, "uv_map", None) == "" or (node.type == "TEX_IMAGE" and _is_unplaced_texture(node))


def reads_only_uvs(material: Material, uv_name: str, mesh: CornerMesh) -> bool:
    """Tells whether faces that overlap in this UV map are sure to look alike."""
    if any(_may_differ_at_same_uv(node, uv_name) for node in nodes_in_use(material.node_tree)):
        return False
    try:
        mappings = groups_in_use(material, BaseMapping)
        return all(mesh.is_placed_by_uvs(each.definition, meshes.graph_values(each, None)) for each in mappings)
    except InputError:  # the user's nodes feed a mapping
        return False


def _is_unplaced_pattern(group: GroupNode) -> bool:
    """Tells whether a standalone pattern has no Vector link. It then uses UVs, or on a sphere Generated coordinates."""
    return group.is_self_contained and source_of(group.socket("vector")) is None


def _may_differ_at_same_uv(node: Node, uv_name: str) -> bool:
    """Tells whether a node reads more than the UV map `uv_name`, such as position, view angle or vertex colour."""
    if group := GroupNode.of(node):
        if _is_unplaced_pattern(group):
            return group.options["space"] != FLAT
        is_limited = group.options.get("where", "none") != "none"
        return is_limited or (issubclass(group.kind, BaseMapping) and group.options.get("coordinates") != "UV")
    if node.type == "TEX_COORD":
        return any(socket.is_linked and socket.identifier != "UV" for socket in node.outputs)
    if node.type == "NORMAL_MAP" and node.space != "TANGENT":
        return True
    if node.type in ("UVMAP", "NORMAL_MAP"):
        return node.uv_map not in ("", uv_name)
    return node.type in _POINT_READERS or (node.type != "TEX_IMAGE" and _is_unplaced_texture(node))


def _is_unplaced_texture(node: Node) -> bool:
    """Tells whether a texture node has no Vector link. It then uses Generated coordinates, or for an image the UVs."""
    return node.type.startswith("TEX_") and bool(node.inputs) and source_of(node.inputs[0]) is None


def repeats_in_every_tile(material: Material) -> bool:
    """Tells whether a material that reads only UVs is the same in every UV tile."""
    tree, mappings = material.node_tree, groups_in_use(material, BaseMapping)
    for node in nodes_in_use(tree):
        is_unplaced = _is_unplaced_pattern(group) if (group := GroupNode.of(node)) else _is_unplaced_texture(node)
        if is_unplaced or node.type in ("TEX_COORD", "UVMAP", "BUMP"):
            return False
    is_displaced = bool(mappings) and output_of(tree).inputs[2].is_linked and displacement(material) is None
    return bool(mappings) and all(map(_repeats_per_tile, mappings)) and not is_displaced


def _repeats_per_tile(mapping: GroupNode) -> bool:
    """Tells whether a mapping repeats its picture a whole number of times in each UV tile."""
    if any(socket.is_linked for socket in mapping.node.inputs):
        return False
    readers = [link.to_node for link in mapping.output("unwrapped").links]
    tiling = mapping.graph_value("tiling")
    return (
        bool(mapping.value("repeat"))
        and tiling.real % 1 == tiling.imag % 1 == 0
        and all(getattr(reader, "extension", "") == "REPEAT" for reader in readers)
    )


def reads_object(material: Material) -> bool:
    """Tells whether the material may look different on two objects with the same mesh and scale."""
    return (
        any("position" in each.inputs for each in groups_in_use(material, Pattern))
        or any(layer.varies or layer.where != "none" for layer in Layer.all_in(material))
        or not coordinates_in_use(material).isdisjoint(("screen", "world"))
        or any(each.options.get("guests") for each in groups_in_use(material, BaseMapping))
        or any(map(_reads_object, nodes_in_use(material.node_tree)))
    )


def _reads_object(node: Node) -> bool:
    if node.type == "TEX_COORD":
        outer = (socket.is_linked for socket in node.outputs if socket.identifier in ("Camera", "Window", "Reflection"))
        return node.object is not None or any(outer)
    return node.type in _OBJECT_READERS
