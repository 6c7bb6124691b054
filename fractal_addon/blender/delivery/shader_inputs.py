"""Finds which inputs of a material's shaders must be baked, and which are constant."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...baker.mesh import principled
from ...baker.mesh.channels import Channel
from ...baker.mesh.principled import WEIGHTS, BsdfFeeds
from ...errors import InputError
from ...surface.principled import UNLIT
from ..bpy_types import Material, Node, Tree
from ..data.links import source_of
from ..nodes import trees
from ..nodes.group_node import GroupNode
from ..scene import meshes
from . import material_graph, shader_channels

_ALWAYS_BAKED = ("Base Color", "Metallic", "Roughness", "Alpha", "Emission Color", "Emission Strength", "Weight")


class ShaderInUse(NamedTuple):
    node: Node
    values: dict[str, Any]  # the constant inputs, by identifier
    is_ours: bool


def survey(material: Material) -> tuple[list[Channel], BsdfFeeds]:
    """Returns the channels that need baking, and the BSDF inputs that are known before the bake."""
    found = list(shaders_in_use(material.node_tree))
    shaders = [each for each in found if shader_channels.is_solid(each.node)]
    lit = [each for each in shaders if shader_channels.reflects(each.node)]
    # A clipped alpha always gets a map, so that its glTF alpha mode stays MASK even if the bake finds no hole.
    mapped = {"Alpha"} if material_graph.is_alpha_clipped(material) else set()
    if not lit:
        return [Channel.SHARES, Channel.FINISH, Channel.EMISSION], BsdfFeeds(mapped, dict(UNLIT))
    # Each channel costs one more run of the patterns.
    is_all_lit = len(lit) == len(found) and _only_mixes(material.node_tree)
    channels = [Channel.FINISH] if is_all_lit and _all_equal(lit, "Alpha", 1) else [Channel.SHARES, Channel.FINISH]
    if not (is_all_lit and _all_equal(lit, "Emission Strength", 0)):
        channels.append(Channel.EMISSION)
    channels.append(Channel.COLOR)
    feeds = BsdfFeeds(mapped | {"Base Color"})
    # Inputs that are never baked, such as IOR and coat roughness, come from the user's lowest Principled BSDF.
    if theirs := [each for each in lit if each.node.type == "BSDF_PRINCIPLED" and not each.is_ours]:
        feeds.values = {name: value for name, value in theirs[-1].values.items() if name not in _ALWAYS_BAKED}
    weights = [[_weight(each, name) for name in WEIGHTS] for each in shaders]
    if None in weights[0] or any(each != weights[0] for each in weights):
        channels.append(Channel.WEIGHTS)
    else:
        feeds.values |= dict(zip(WEIGHTS, weights[0], strict=True))
    if any(_weight(each, "Sheen Weight") != 0 for each in lit):
        channels.append(Channel.SHEEN)
        feeds.values["Sheen Weight"] = 1
    normals = [socket for each in lit for socket in each.node.inputs if socket.identifier == "Normal"]
    if material_graph.has_bump(material) or any(map(source_of, normals)):
        channels.append(Channel.NORMAL)
        feeds.mapped.add("Normal")
    return channels, feeds


def _only_mixes(tree: Tree) -> bool:
    """Tells whether the shaders' weights sum to 1. An Add Shader, or an empty or colour-fed input, breaks that."""
    for node in material_graph.nodes_in_use(tree):
        sockets = node.inputs[:1] if node.type == "OUTPUT_MATERIAL" else node.inputs
        sources = [source_of(socket) for socket in sockets if socket.type == "SHADER"]
        if node.type == "ADD_SHADER" or any(source is None or source.type != "SHADER" for source in sources):
            return False
    return True


def _all_equal(shaders: list[ShaderInUse], name: str, value: float) -> bool:
    """Tells whether the input has this constant value on every shader that has the input."""
    having = (each for each in shaders if any(socket.identifier == name for socket in each.node.inputs))
    return all(each.values.get(name) == value for each in having)


def _weight(shader: ShaderInUse, name: str) -> float | None:
    """Returns the constant value of a shader's weight input, such as Coat Weight, or None if it varies."""
    if shader.node.type != "BSDF_PRINCIPLED":
        return shader_channels.implied_weight(shader.node, name)
    return round(shader.values[name], 5) if name in shader.values else None


def shaders_in_use(tree: Tree, finish: GroupNode | None = None) -> Iterator[ShaderInUse]:
    """Yields the shaders that lead to the output, in groups too, from the top down."""
    for node in material_graph.nodes_in_use(tree):
        if (group := GroupNode.of(node)) and "shader" in group.output_names and not node.mute:
            yield from shaders_in_use(node.node_tree, group)
        elif shader_channels.is_surface_shader(node):
            free = [socket for socket in node.inputs if not socket.is_linked and hasattr(socket, "default_value")]
            values = {socket.identifier: np.array(socket.default_value).tolist() for socket in free}
            if finish and not trees.is_edited(tree):
                with contextlib.suppress(InputError):  # The user's nodes feed the finish.
                    values |= principled.feeds_of(finish.definition, meshes.graph_values(finish, None)).values
            yield ShaderInUse(node, values, finish is not None)
