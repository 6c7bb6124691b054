"""What a material's nodes depend on, and whether they are still as we built them."""

from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from ...surface.mappings import Placer
from ..bake import showing
from ..material import layers, trees
from ..material.group_node import GroupNode, source_of
from ..material.look import COLOR_SWITCH, SURFACE_SWITCH, Look

_PLACED = ("vector", "aspect", "position")
# Nodes whose result differs between two points that have the same UV.
_PLACE_READERS = {
    *("NEW_GEOMETRY", "ATTRIBUTE", "VERTEX_COLOR", "TANGENT", "WIREFRAME", "BEVEL", "AMBIENT_OCCLUSION"),
    *("LAYER_WEIGHT", "FRESNEL", "CAMERA", "VECT_TRANSFORM", "SCRIPT"),
}


def output_of(tree: Any) -> Any:
    """The node that Cycles reads, of a material's tree or a group's."""
    if tree.is_embedded_data:
        return tree.get_output_node("CYCLES")
    return next((node for node in tree.nodes if node.type == "GROUP_OUTPUT" and node.is_active_output), None)


def nodes_in_use(tree: Any) -> Iterator[Any]:
    """Those that lead to the output, in the user's groups too."""
    sources: dict[Any, list[Any]] = {}
    for link in tree.links:
        if not link.is_muted:
            sources.setdefault(link.to_node, []).append(link.from_node)
    found = list(filter(None, [output_of(tree)]))
    for node in found:
        found += [source for source in dict.fromkeys(sources.get(node, ())) if source not in found]
        yield node
        if node.type == "GROUP" and node.node_tree and not GroupNode.of(node):
            yield from nodes_in_use(node.node_tree)


def is_as_built(look: Look) -> bool:
    """Around the palette, whose own wiring is checked when it is read."""
    mapping, shading, output, stack = look.mapping, look.shading, output_of(look.tree), look.layers
    switches = {switch: look.node(f"{switch.role} switch") for switch in (COLOR_SWITCH, SURFACE_SWITCH)}
    if not (mapping and shading and output and all(switches.values())):
        return False
    try:
        expected = dict(layers.links(look))
    except InputError:
        return False
    patterns = [each.pattern for each in stack]
    expected |= {
        **{
            each.socket(name): mapping.output(name) for each in patterns for name in _PLACED if name in each.input_names
        },
        **{shading.socket(name): mapping.output(name) for name in ("across", "up")},
        **{shading.socket(switch.role): node.outputs[switch.result] for switch, node in switches.items()},
        switches[SURFACE_SWITCH].inputs[SURFACE_SWITCH.live]: look.result("surface"),
        output.inputs[0]: shading.output("shader"),
    }
    groups = [group for each in stack for group in (*each.groups, each.transforms) if group]
    sockets = [*output.inputs, *(group.socket(name) for group in groups for name in group.input_names)]
    paints = filter(None, (each.node("color") for each in stack))
    # A bake that nobody asked for only stands in for the pattern, which numpy draws more sharply.
    may_be_muted = list(switches.values()) if showing.shows_automatic_bake(look) else []
    return (
        all(source_of(socket) == expected.get(socket) for socket in (*sockets, *expected))
        and all(map(_passes_live, switches.values()))
        and all(paint.operation == "MULTIPLY_ADD" for paint in paints)
        and not any(node.mute and node not in may_be_muted for node in nodes_in_use(look.tree))
        and not any(trees.is_edited(group.node.node_tree) for group in groups)
    )


def _passes_live(switch: Any) -> bool:
    factor = switch.inputs[0]
    is_plain = (switch.blend_type, switch.factor_mode, switch.clamp_result) == ("MIX", "UNIFORM", False)
    return is_plain and not factor.is_linked and factor.default_value == 1


def reads_only_uvs(look: Look, uv_name: str) -> bool:
    """Whether faces that overlap in this UV map are sure to look alike."""
    return not any(_reads_place(node, uv_name) for node in nodes_in_use(look.tree))


def _reads_place(node: Any, uv_name: str) -> bool:
    if group := GroupNode.of(node):
        return issubclass(group.kind, Placer) and group.options.get("coordinates") != "UV"
    if node.type == "TEX_COORD":
        return any(socket.is_linked and socket.identifier != "UV" for socket in node.outputs)
    if node.type == "UVMAP":
        return node.uv_map not in ("", uv_name)
    return node.type in _PLACE_READERS or (node.type != "TEX_IMAGE" and _is_unplaced_texture(node))


def _is_unplaced_texture(node: Any) -> bool:
    """It then takes Generated coordinates, or for an image the UVs."""
    return node.type.startswith("TEX_") and bool(node.inputs) and source_of(node.inputs[0]) is None


def repeats_in_every_tile(look: Look, uv_name: str) -> bool:
    """Whether a flat card of one UV tile shows all that the material does."""
    mapping, nodes = look.mapping, list(nodes_in_use(look.tree))
    if not (mapping and reads_only_uvs(look, uv_name)) or any(socket.is_linked for socket in mapping.node.inputs):
        return False
    for node in nodes:
        is_other_mapping = node != mapping.node and (group := GroupNode.of(node)) and issubclass(group.kind, Placer)
        if is_other_mapping or node.type in ("TEX_COORD", "UVMAP", "BUMP") or _is_unplaced_texture(node):
            return False
    readers = [link.to_node for link in mapping.output("unwrapped").links]
    tiling = mapping.graph_value("tiling")
    return (
        bool(mapping.value("repeat"))
        and tiling.real % 1 == tiling.imag % 1 == 0
        and all(getattr(reader, "extension", "") == "REPEAT" for reader in readers)
        and not any(socket.is_linked for socket in output_of(look.tree).inputs[2:])  # displacement
    )


def reads_object(look: Look) -> bool:
    """Whether two objects with the same mesh may look different, wherever its UVs alone are read."""
    kinds = {node.type for node in nodes_in_use(look.tree)}
    return any("position" in each.pattern.inputs for each in look.layers) or bool(
        kinds & {"OBJECT_INFO", "PARTICLE_INFO", "BUMP"}
    )
