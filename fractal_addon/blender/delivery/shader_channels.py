"""Rewires a copy of a material to emit one of its shader inputs as light, so that Cycles can bake that input.

An Emission node replaces each shader node. Mix Shader and Add Shader nodes stay, so they blend the inputs just as they
blended the shaders.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ...backends.arrays import Array
from ...backends.nodes.op_nodes import Loops, function_plan
from ...baker.mesh.channels import FIELDS, Channel, ShaderInputs
from ...baker.mesh.principled import WEIGHTS
from ...graph import Type, function_of, traced_inputs
from ...patterns import Pattern
from ...surface.finishes import Overlay
from ..bpy_types import Material, Node, Socket, Tree
from ..data.links import link_all, output_of, source_of, unlink
from ..editing.holes import CLEAR_SHADERS
from ..model.stack import Stack
from ..nodes.group_node import GroupNode
from ..nodes.trees import add_node, group_for
from . import material_graph

Source = Any  # an output socket, a number, or three numbers

_GLASSES = ("BSDF_GLASS", "BSDF_REFRACTION")
_GLOWING = ("EMISSION", "BACKGROUND")
_METALS = ("BSDF_GLOSSY", "BSDF_ANISOTROPIC", "BSDF_METALLIC")
_MATTE = ("BSDF_DIFFUSE", "BSDF_TRANSLUCENT", "SUBSURFACE_SCATTERING")


def is_solid(shader: Node) -> bool:
    """Tells whether the shader covers the surface, as all but Transparent and Holdout do."""
    return shader.type not in CLEAR_SHADERS


def implied_weight(shader: Node, name: str) -> float:
    """Returns the value that a Principled BSDF's input needs to imitate another kind of shader."""
    if name == "Specular IOR Level":
        return 0.5 if reflects(shader) and shader.type not in _MATTE else 0
    return float(name == "Transmission Weight" and shader.type in _GLASSES)


def reflects(shader: Node) -> bool:
    """Tells whether the shader reflects light, as all but glowing and clear ones do."""
    return shader.type not in (*_GLOWING, *CLEAR_SHADERS)


def show(channel: Channel, material: Material, to_screen: Array | None, adds_height: bool) -> None:
    """Rewires a material to emit one channel. The material must be a copy; its node groups are copied here.

    With `adds_height`, the pattern's height is added to the blue component.
    """
    tree = material.node_tree
    stack = next((each for each in Stack.all_in(material) if each.tree == tree), None)
    output: Node = output_of(tree)
    is_displaced = not material_graph.has_bump(material)
    _rewire(tree, channel, to_screen)
    unlink(output.inputs[1])
    if is_displaced and channel is Channel.NORMAL:  # The textured material displaces too, so its normals must not.
        unlink(output.inputs[2])
    if adds_height and stack:
        height = _node(tree, "Emission", _node(tree, "CombineXYZ", 0, 0, stack.result("height")))
        tree.links.new(_node(tree, "AddShader", source_of(output.inputs[0]), height), output.inputs[0])


def _rewire(tree: Tree, channel: Channel, to_screen: Array | None, overlay: GroupNode | None = None) -> None:
    """Replaces each surface shader in the tree and its groups by one that gives the channel."""
    for link in list(tree.links):  # Blender shows a colour in a shader's socket as an emission
        source: Socket = link.from_socket
        reader: Socket = link.to_socket
        if reader.type == "SHADER" and source.type != "SHADER" and not link.is_muted:
            tree.links.new(_node(tree, "Emission", source), reader)
    for node in list(tree.nodes):  # Remove no node: that would delete its keys from the original's action.
        group = GroupNode.of(node)
        if node.type == "GROUP" and node.node_tree and not (group and issubclass(group.kind, Pattern)):
            node.node_tree = node.node_tree.copy()
            _rewire(node.node_tree, channel, to_screen, group if group and issubclass(group.kind, Overlay) else None)
        elif is_surface_shader(node):
            _replace_output(node.outputs[0], lambda: _stand_in(tree, node, channel, overlay))  # noqa: B023
        elif node.type == "TEX_COORD" and to_screen is not None:
            _replace_output(node.outputs["Window"], lambda: _window_coordinates(tree, to_screen))


def _gives_shader(node: Node) -> bool:
    return bool(node.outputs) and node.outputs[0].type == "SHADER" and not node.mute


def is_surface_shader(node: Node) -> bool:
    passes_on = node.type in ("GROUP", "GROUP_INPUT", "REROUTE", "MIX_SHADER", "ADD_SHADER") or "REPEAT" in node.type
    takes_shader = any(socket.type == "SHADER" for socket in node.inputs)
    return _gives_shader(node) and not (passes_on or takes_shader or "VOLUME" in node.type or "BUNDLE" in node.type)


def _replace_output(output: Socket, make: Callable[[], Socket]) -> None:
    """Relinks all that reads `output` to the socket that `make` returns. `make` is called only if something does."""
    if readers := [link.to_socket for link in output.links if not link.is_muted]:
        link_all(make(), readers)


def _stand_in(tree: Tree, shader: Node, channel: Channel, overlay: GroupNode | None) -> Socket:
    """Adds the shader that replaces a surface shader while the channel is baked, and returns its output."""
    sockets = {socket.identifier: socket for socket in shader.inputs}

    def read(*names: str, default: Source = 0) -> Source:
        socket = next((sockets[name] for name in names if name in sockets), None)
        return default if socket is None else source_of(socket) or socket.default_value

    solid, is_lit, is_glowing = is_solid(shader), reflects(shader), shader.type in _GLOWING
    if channel is Channel.NORMAL:
        normal = source_of(sockets["Normal"]) if "Normal" in sockets else None
        return _node(tree, "BsdfDiffuse", (float(solid),) * 3, 0, normal)
    is_added = overlay is not None and is_glowing
    given = {field: read(name) for name, field in FIELDS.items()}
    given |= {FIELDS[name]: read(name, default=implied_weight(shader, name)) for name in WEIGHTS}
    given |= {
        "paint": read("Base Color", "Color") if is_lit else 0,
        "alpha": read("Alpha", default=solid),
        "roughness": 1 if shader.type in _MATTE else read("Roughness"),
        "metallic": read("Metallic", default=shader.type in _METALS),
        **({"emission": read("Color"), "strength": read("Strength")} if is_glowing else {}),
    }
    given |= {"is_solid": solid, "is_lit": is_lit, "is_added": is_added}
    # A glowing overlay leaves the alpha unchanged, unless it is from an earlier release and so also shines in holes.
    if is_added and overlay:
        given["alpha"] = 0 if overlay.options.get("has_holes") else given["strength"]
    function = function_of({"light": ShaderInputs(**traced_inputs(ShaderInputs)).emitted(channel)})
    sources = (_as_type(given[node.attr], node.type) for node in function.inputs)
    group = group_for(function_plan(replace(function, name="Channel"), Loops()))
    return _node(tree, "Emission", _node(tree, "Group", *sources, node_tree=group))


def _as_type(source: Source, kind: Type) -> Source:
    """Converts a constant to what a socket of this type takes. A socket is returned as it is."""
    if isinstance(source, bpy.types.NodeSocket):
        return source
    parts = np.resize(np.array(source, float), 3).tolist()
    return parts if kind is Type.VECTOR else parts[0]


def _window_coordinates(tree: Tree, to_screen: Array) -> Socket:
    """Returns the point's Window coordinates for the camera. In a bake, Blender's own refer to the baked image."""
    position = tree.nodes.new("ShaderNodeNewGeometry").outputs[0]

    def dot_row(row: Array) -> Socket:
        product = _node(tree, "VectorMath", position, tuple(row[:3]), operation="DOT_PRODUCT").node.outputs[1]
        return _node(tree, "Math", product, row[3], operation="ADD")

    depth = dot_row(to_screen[3])
    parts = (_node(tree, "Math", dot_row((row + to_screen[3]) / 2), depth, operation="DIVIDE") for row in to_screen[:2])
    return _node(tree, "CombineXYZ", *parts)


def _node(tree: Tree, kind: str, *sources: Source, **settings: Any) -> Socket:
    return add_node(tree, f"ShaderNode{kind}", *sources, **settings)
