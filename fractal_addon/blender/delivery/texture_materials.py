"""Makes a copy of the user's material in which baked textures replace the patterns, wired as exporters expect."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...baker.mesh.principled import COLOR_MAPS, PACKED, BsdfFeeds, role_of
from .. import compat
from ..bpy_types import Image, Material, Node, Socket, Tree
from ..cache import frame_folders
from ..data import curves
from ..data.links import output_of, unlink, upstream
from ..nodes import images
from ..nodes.trees import add_node, socket_of
from . import material_graph, own_shaders
from .own_shaders import Destination
from .texture_plans import MatrixRows, Plan

# The default values of replaced inputs. FBX multiplies a colour map by the socket's own colour.
_NEUTRAL: dict[str, Any] = {"Base Color": (1, 1, 1), "Emission Color": (1, 1, 1), "Emission Strength": 0, "Alpha": 1}


def new(original: Material, name: str, paths: dict[str, Path], plan: Plan, destination: Destination) -> Material:
    """Returns a copy of `original` whose Principled BSDF reads the baked maps in `paths` in place of the patterns."""
    material = original.copy()
    material.name, material.use_fake_user = name, False
    tree = compat.node_tree(material)
    base = own_shaders.base_shader(material)
    kept = own_shaders.kept_inputs(material, base, destination) if base else set()
    if base and "Alpha" in plan.wiring.mapped and not socket_of(base.inputs, "Alpha").is_linked:
        kept.discard("Alpha")  # a layer from an older version may fill holes
    shader = _remove_patterns(material, base, own_shaders.BAKED_INPUTS - kept)
    for identifier, value in (_NEUTRAL | _exportable(plan.wiring)).items():
        if identifier not in kept and (identifier in own_shaders.BAKED_INPUTS or not base):
            socket = socket_of(shader.inputs, identifier)
            socket.default_value = (*value[:3], 1) if socket.type == "RGBA" else value

    left, top = min(node.location.x for node in tree.nodes), shader.location.y
    uvs, maps = _coordinates(tree, plan, left - 900), {}
    for row, (role, image) in enumerate(_images(material.name, paths, destination.is_gltf).items()):
        node = maps[role] = tree.nodes.new("ShaderNodeTexImage")
        node.image, node.label, node.location = image, role.title(), (left - 620, top + 300 - 290 * row)
        if uvs:
            tree.links.new(uvs, node.inputs[0])

    def add_after(kind: str, source: Socket, socket: int | str) -> Node:
        node = tree.nodes.new(kind)
        node.location = left - 260, source.node.location.y
        tree.links.new(source, socket_of(node.inputs, socket))
        return node

    # OBJ and FBX find an image only if it feeds the input directly, or through a Normal Map.
    for identifier in plan.wiring.mapped - kept:
        source = maps[identifier.lower() if identifier in PACKED else role_of(identifier)].outputs[0]
        if identifier == "Normal":
            normal = add_after("ShaderNodeNormalMap", source, "Color")
            normal.uv_map, source = plan.layout.image_uv_name or "", normal.outputs[0]
        elif identifier == "Alpha":
            source = maps["color"].outputs[1]  # Other programs expect alpha in the colour map.
            if material_graph.is_alpha_clipped(original):
                clip = add_after("ShaderNodeMath", source, 0)
                clip.operation, clip.label, source = "ROUND", "Alpha Clip", clip.outputs[0]
        tree.links.new(source, socket_of(shader.inputs, identifier))
    if (distance := material_graph.displacement(original)) is not None:
        moved = add_after("ShaderNodeDisplacement", maps["height"].outputs[0], "Height")
        socket_of(moved.inputs, "Midlevel").default_value, socket_of(moved.inputs, "Scale").default_value = 0, distance
        if plan.stretch:
            tree.links.new(_stretched_distance(tree, distance, plan.stretch, moved), socket_of(moved.inputs, "Scale"))
        tree.links.new(moved.outputs[0], output_of(tree).inputs[2])
    tree.nodes.active = maps["color"]  # the one that Solid view shows
    return material


def _stretched_distance(tree: Tree, distance: float, rows: MatrixRows, reader: Node) -> Socket:
    """Adds nodes beside the reader that scale a distance along the normal as Apply Scale stretched it."""
    normal = socket_of(tree.nodes.new("ShaderNodeTexCoord").outputs, "Normal")
    parts = [
        add_node(tree, "ShaderNodeVectorMath", normal, row, operation="DOT_PRODUCT").node.outputs[1] for row in rows
    ]
    scaled = add_node(tree, "ShaderNodeCombineXYZ", *parts)
    length = add_node(tree, "ShaderNodeVectorMath", scaled, operation="LENGTH").node.outputs[1]
    result = add_node(tree, "ShaderNodeMath", length, distance, operation="MULTIPLY")
    for row, socket in enumerate((result, length, scaled, *parts, normal)):
        socket.node.location, socket.node.hide = (reader.location.x, reader.location.y - 190 - 35 * row), True
    return result


def _remove_patterns(material: Material, base: Node | None, replaced: Iterable[str]) -> Node:
    """Reduces the surface to one Principled BSDF with its replaced inputs unlinked, and returns that node.

    The volume, the glTF settings and whatever else does not depend on a pattern stay as the user made them.
    """
    tree = material.node_tree
    output, has_bump = output_of(tree), material_graph.has_bump(material)
    shader = base or tree.nodes.new("ShaderNodeBsdfPrincipled")
    if not base:
        shader.location = output.location.x - 300, output.location.y
    output.target = "ALL"
    tree.links.new(shader.outputs[0], output.inputs[0])
    curves.own_action(tree)
    freed = [socket_of(shader.inputs, name) for name in replaced]
    for socket in freed:
        socket.driver_remove("default_value")
        curves.remove_keys(socket)
    if has_bump:  # The bump is now in the normal map.
        freed.append(output.inputs[2])
    ends = [output, shader, *(node for node in tree.nodes if _is_side_output(node))]
    inputs = [socket for node in ends for socket in node.inputs if socket != output.inputs[0]]
    for socket in inputs:
        if socket in freed or any(map(material_graph.holds_our_nodes, upstream(socket))):
            unlink(socket)
    needed = {*ends, *(node for socket in inputs for node in upstream(socket))}
    needed |= {node.parent for node in needed}
    curves.remove_nodes(tree, [node for node in tree.nodes if node not in needed])
    output.is_active_output = True
    _clear_pattern_data(material)
    return shader


def _is_side_output(node: Node) -> bool:
    """Tells whether the node outputs something besides the surface: an AOV, or glTF's occlusion and thickness."""
    if node.type != "GROUP" or not node.node_tree or material_graph.holds_our_nodes(node):
        return node.type == "OUTPUT_AOV"
    return node.node_tree.name.lower().startswith("gltf") or any(map(_is_side_output, node.node_tree.nodes))


def _clear_pattern_data(material: Material) -> None:
    tree = material.node_tree
    for owner in (material, tree):
        for key in [key for key, _ in owner.items() if key.startswith("fractal")]:
            del owner[key]
    if tree.animation_data and not (tree.animation_data.drivers or compat.every_curve(tree)):
        actions = {holder.action for holder in compat.action_holders(tree) if holder.action}
        tree.animation_data_clear()
        bpy.data.batch_remove(list(actions))  # Only this copy uses them.


def _images(name: str, paths: dict[str, Path], are_packed: bool) -> dict[str, Image]:
    """Loads each map. OBJ and FBX take only images that are files, so those for Texture Set are not packed."""
    titles = {role: f"{name} {role.title()}" for role in paths}
    stored = None if are_packed else frame_folders.store_textures(name, paths)
    if stored is None:
        return {role: images.packed(str(path), titles[role], role not in COLOR_MAPS) for role, path in paths.items()}
    return {
        role: frame_folders.load_texture(path, titles[role], role not in COLOR_MAPS) for role, path in stored.items()
    }


def _exportable(feeds: BsdfFeeds) -> dict[str, Any]:
    """Returns the input values with the sheen's weight folded into its tint, because glTF has no sheen weight."""
    if not (weight := feeds.values.get("Sheen Weight")):
        return feeds.values
    return feeds.values | {
        "Sheen Weight": 1,
        "Sheen Tint": np.multiply(feeds.values.get("Sheen Tint", (1, 1, 1)), weight),
    }


def _coordinates(tree: Tree, plan: Plan, left: float) -> Socket | None:
    """Adds the nodes that give the images their UVs, and returns the output. Returns None if the default UVs do."""
    name, is_scaled = plan.layout.image_uv_name, len(plan.sheet.tiles) == 1 or plan.layout.sheet_name
    if is_scaled and not name:
        return None
    uvs = add_node(tree, "ShaderNodeUVMap", location=(left - 200, 0), uv_map=name or "")
    if is_scaled:
        return uvs
    scaled = add_node(tree, "ShaderNodeMapping", uvs, location=(left, 0), label="UV Tiles")
    socket_of(scaled.node.inputs, "Scale").default_value = *plan.sheet.uv_scale, 1
    return scaled
