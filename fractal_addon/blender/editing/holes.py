"""Gives a layer the alpha of the shader under it, so that the holes of a leaf or a fence stay empty.

No node can read a shader's alpha. So we build a "mirror" of the user's shader nodes: Math nodes that compute the alpha,
and a hidden copy of each node group that outputs only the alpha. The mirror is rebuilt when the user's nodes change.
"""

from collections.abc import Callable, Iterator
from typing import Any

import bpy
import numpy as np

from ...digests import digest
from .. import tags
from ..bpy_types import Node, Socket, Struct, Tree
from ..data import curves
from ..data.links import output_of, source_of, unlink, upstream
from ..model import wiring
from ..model.stack import Stack
from ..nodes.trees import interface_of, socket_of

_ROLE = "holes"  # tags the mirror's nodes and groups
CLEAR_SHADERS = ("BSDF_TRANSPARENT", "HOLDOUT")
VIEW_ANGLE_NODES = ("FRESNEL", "LAYER_WEIGHT")
_LAYOUT_PROPERTIES = frozenset(bpy.types.Node.bl_rna.properties.keys()) - {"mute"}
_COLUMN, _ROW = 180, 170

Alpha = float | bpy.types.NodeSocket  # a constant, or the output that gives it


def follow(stack: Stack, shader: Socket | None) -> None:
    """Builds or updates the mirror of `shader`, the output under the stack. That is None if nothing lies under it."""
    finish = stack.finish
    assert finish is not None
    has_holes = shader is not None and _may_have_holes(shader)
    state = digest(list(_mirror_dependencies(shader))) if has_holes else ""
    is_set_by_user = is_followed(stack) and wiring.is_fed_by_user(finish.socket("under_alpha"))
    if tags.STATE.read(finish.node).get("mirrored") == state or is_set_by_user:
        return
    remove(stack)
    tags.STATE.update(finish.node, mirrored=state)
    finish.set_options(has_holes=has_holes)
    alpha: Alpha = 1.0
    if has_holes:

        def add(kind: str) -> Node:
            node, count = stack.add(_ROLE, kind, "Holes"), len(stack.nodes(_ROLE))
            node.location = finish.node.location.x - _COLUMN, finish.node.location.y - 500 - _ROW * count
            return node

        mirror = _Mirror(stack.tree, add)
        alpha = mirror.math("ADD", mirror.alpha_of(shader), 0.0)
    _feed(stack.tree, alpha, finish.socket("under_alpha"))


def is_followed(stack: Stack) -> bool:
    """Tells whether the stack has a mirror to keep current. One from an old file gets it at a change of option."""
    return stack.finish is not None and "mirrored" in tags.STATE.read(stack.finish.node)


def remove(stack: Stack) -> None:
    """Deletes the stack's mirror nodes, and any mirror groups that are then unused."""
    stack.remove(*stack.nodes(_ROLE))
    while unused := [group for group in bpy.data.node_groups if group.get(tags.KEY) == _ROLE and not group.users]:
        bpy.data.batch_remove(unused)


def _may_have_holes(shader: Socket) -> bool:
    for node in _shaders_under(shader):
        alphas = (socket for socket in node.inputs if socket.identifier == "Alpha" and node.type == "BSDF_PRINCIPLED")
        if node.type in CLEAR_SHADERS or any(curves.is_taken(each) or each.default_value < 1 for each in alphas):
            return True
    return False


def _shaders_under(shader: Socket) -> list[Node]:
    """Lists the shader nodes that lead to an output, in groups too."""
    return list(upstream(shader.node, lambda _: True, only_shaders=True))


def _mirror_dependencies(shader: Socket) -> Iterator[object]:
    """Yields everything that the mirror depends on: the shader nodes, and all nodes of the groups among them."""
    shaders = _shaders_under(shader)
    groups = dict.fromkeys(node.id_data for node in shaders if node.id_data != shader.id_data)
    yield shader.path_from_id()
    for tree, nodes in [(shader.id_data, shaders), *((group, group.nodes) for group in groups)]:
        animation = curves.animation_of(tree)
        for node in (node for node in nodes if node.id_data == tree):
            yield node.name, _settings(node)
            for socket in (*node.inputs, *node.outputs):
                if socket.is_linked and not socket.is_output:
                    yield (source := source_of(socket)) and source.path_from_id()
                elif hasattr(socket, "default_value"):
                    yield animation.get(socket.path_from_id("default_value")) or _plain(socket.default_value)


def _settings(holder: Struct) -> list[object]:
    """Lists the values of a node's own properties, such as its image or its ramp."""
    names = (each.identifier for each in holder.bl_rna.properties if not each.is_runtime)
    skipped = _LAYOUT_PROPERTIES if isinstance(holder, bpy.types.Node) else {"rna_type", "frame_current", "select"}
    return [_plain(getattr(holder, name)) for name in names if name not in skipped]


def _plain(value: Any) -> object:
    """Converts a Blender property's value to the numbers, strings and nested lists that `digest` takes."""
    if isinstance(value, bpy.types.ID | bpy.types.Node):
        return value.name
    if isinstance(value, bpy.types.bpy_struct):
        return _settings(value)
    if isinstance(value, bpy.types.bpy_prop_collection):
        return list(map(_plain, value))
    return np.array(value).tolist()


def _feed(tree: Tree, alpha: Alpha, socket: Socket) -> None:
    """Links an output to the socket, or sets the socket to a constant."""
    unlink(socket)
    if isinstance(alpha, float):
        socket.default_value = alpha
    else:
        tree.links.new(alpha, socket)


class _Mirror:
    """Adds nodes to a tree that compute the alpha of its shaders."""

    def __init__(self, tree: Tree, add: Callable[[str], Node], inputs: dict[str, str] | None = None) -> None:
        """Inside a group, `inputs` maps each shader input's identifier to that of the input that carries its alpha."""
        self._tree, self._add, self._inputs = tree, add, inputs or {}
        self._known: dict[Socket, Alpha] = {}

    def alpha_of(self, shader: Socket) -> Alpha:
        if shader is None or shader.type != "SHADER" or not (self._inputs or _may_have_holes(shader)):
            return 1.0
        if shader not in self._known:
            self._known[shader] = self._mirror_node(shader, shader.node)
        return self._known[shader]

    def math(self, operation: str, *operands: Alpha, is_clamped: bool = True) -> Alpha:
        node = self._add("ShaderNodeMath")
        node.operation, node.use_clamp = operation, is_clamped
        for operand, socket in zip(operands, node.inputs, strict=False):
            _feed(self._tree, operand, socket)
        return node.outputs[0]

    def _mirror_node(self, shader: Socket, node: Node) -> Alpha:
        if node.mute:
            passed = (link.from_socket for link in node.internal_links if link.to_socket == shader)
            return self.alpha_of(next(map(source_of, passed), None))
        match node.type:
            case "HOLDOUT":
                return 0.0
            case "BSDF_TRANSPARENT":
                return self.math("SUBTRACT", 1.0, self._follow_input(node.inputs[0]))
            case "BSDF_PRINCIPLED":
                return self._follow_input(socket_of(node.inputs, "Alpha"))
            case "ADD_SHADER":  # the light that each lets through adds up
                both = self.math("ADD", *self._input_alphas(node), is_clamped=False)
                return self.math("SUBTRACT", both, 1.0)
            case "MIX_SHADER":
                return self._mirror_mix(node)
            case "GROUP_INPUT":
                return socket_of(node.outputs, self._inputs[shader.identifier])
            case "GROUP" if node.node_tree:
                return self._mirror_group_node(node, shader)
        return 1.0

    def _input_alphas(self, node: Node) -> list[Alpha]:
        return [self.alpha_of(source_of(socket)) for socket in node.inputs if socket.type == "SHADER"]

    def _mirror_mix(self, node: Node) -> Alpha:
        """Mixes the two alphas as a Mix Shader does, or takes the larger if its factor depends on the view angle."""
        first, second = self._input_alphas(node)
        factor = source_of(node.inputs[0])
        if factor and any(each.type in VIEW_ANGLE_NODES for each in upstream(factor.node)):
            return self.math("MAXIMUM", first, second)  # Treat it as a window pane, which can be painted on.
        difference = self.math("SUBTRACT", second, first, is_clamped=False)
        return self.math("MULTIPLY_ADD", self._follow_input(node.inputs[0]), difference, first)

    def _follow_input(self, socket: Socket) -> Alpha:
        """Returns an output that gives the input's value, clamped from 0 to 1, with its link or its animation."""
        source = source_of(socket)
        if source is None:
            source = self._add("ShaderNodeRGB" if socket.type == "RGBA" else "ShaderNodeValue").outputs[0]
            curves.copy_motion(socket, source)
        return self.math("ADD", source, 0.0)

    def _mirror_group_node(self, node: Node, shader: Socket) -> Alpha:
        copy = self._add("ShaderNodeGroup")
        copy.node_tree, inputs = _mirrored_group(node.node_tree, shader.identifier)
        for original in node.inputs:
            mirrored = socket_of(copy.inputs, inputs.get(original.identifier, original.identifier))
            source = source_of(original)
            if original.type == "SHADER":
                _feed(self._tree, self.alpha_of(source), mirrored)
            elif source:
                self._tree.links.new(source, mirrored)
            elif hasattr(original, "default_value"):
                curves.copy_motion(original, mirrored)
        return copy.outputs[0]


def _mirrored_group(group: Tree, output: str) -> tuple[Tree, dict[str, str]]:
    """Returns a copy of the group that gives only the alpha of `output`, and the `inputs` that `_Mirror` takes."""
    tree: Any = group.copy()
    tree.id_properties_ensure().clear()
    tree.asset_clear()
    tree.name, tree.use_fake_user, tree[tags.KEY] = f".Holes of {group.name}", False, _ROLE
    shaders = [each for each in interface_of(tree, "INPUT") if each.socket_type == "NodeSocketShader"]
    inputs = {
        each.identifier: tree.interface.new_socket(f"Alpha of {each.name}", socket_type="NodeSocketFloat").identifier
        for each in shaders
    }
    end = output_of(tree) or tree.nodes.new("NodeGroupOutput")
    alpha = _Mirror(tree, tree.nodes.new, inputs).alpha_of(source_of(socket_of(end.inputs, output)))
    for item in interface_of(tree, "OUTPUT"):
        tree.interface.remove(item)
    tree.interface.new_socket("Alpha", in_out="OUTPUT", socket_type="NodeSocketFloat")
    _feed(tree, alpha, end.inputs[0])
    needed = set(upstream(end))
    curves.remove_nodes(tree, [node for node in tree.nodes if node not in needed])
    return tree, inputs
