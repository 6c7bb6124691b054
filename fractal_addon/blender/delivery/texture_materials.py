"""A material of baked textures, wired as exporters expect."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...baker.mesh.principled import COLOR_MAPS, PACKED, BsdfFeeds, role_of
from .. import compat
from ..groups import images
from ..groups.trees import socket_of
from . import wiring
from .texture_plans import Plan


def new(original: Any, name: str, paths: dict[str, Path], plan: Plan) -> Any:
    material: Any = bpy.data.materials.new(name)
    for setting in ("use_backface_culling", "surface_render_method", "diffuse_color", "pass_index"):
        setattr(material, setting, getattr(original, setting))
    for key, value in original.items():  # glTF exports them as extras
        if not key.startswith("fractal") and key not in material.bl_rna.properties:
            material[key] = value
    tree = compat.node_tree(material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    left, top = shader.location
    uvs, maps = _coordinates(tree, plan, left - 900), {}
    for row, (role, path) in enumerate(paths.items()):
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = images.packed(str(path), f"{material.name} {role.title()}", is_data=role not in COLOR_MAPS)
        node.label, node.location = role.title(), (left - 620, top + 300 - 290 * row)
        maps[role] = node.outputs[0]
        if uvs:
            tree.links.new(uvs, node.inputs[0])

    def through(kind: str, role: str, socket: str) -> Any:
        node = tree.nodes.new(kind)
        node.location = left - 260, maps[role].node.location.y
        tree.links.new(maps[role], socket_of(node.inputs, socket))
        return node

    sources = {identifier: maps[role_of(identifier)] for identifier in plan.wiring.mapped}
    if sources.keys() & PACKED:
        sources |= zip(PACKED, through("ShaderNodeSeparateColor", "metal", "Color").outputs[1:], strict=True)
    if "Normal" in sources:
        normal = through("ShaderNodeNormalMap", "normal", "Color")
        normal.uv_map, sources["Normal"] = plan.layout.name or "", normal.outputs[0]
    for identifier, source in sources.items():
        tree.links.new(source, socket_of(shader.inputs, identifier))
    for identifier, value in _exportable(plan.wiring).items():
        socket = socket_of(shader.inputs, identifier)
        socket.default_value = (*value[:3], 1) if socket.type == "RGBA" else value
    if (distance := wiring.displacement(original)) is not None:
        moved = through("ShaderNodeDisplacement", "height", "Height")
        socket_of(moved.inputs, "Midlevel").default_value, socket_of(moved.inputs, "Scale").default_value = 0, distance
        tree.links.new(moved.outputs[0], wiring.output_of(tree).inputs[2])
        material.displacement_method = original.displacement_method
    tree.nodes.active = maps["color"].node  # the one that Solid view shows
    return material


def _exportable(feeds: BsdfFeeds) -> dict[str, Any]:
    """glTF has no weight for sheen. A darker tint does the same."""
    if not (weight := feeds.values.get("Sheen Weight")):
        return feeds.values
    return feeds.values | {
        "Sheen Weight": 1,
        "Sheen Tint": np.multiply(feeds.values.get("Sheen Tint", (1, 1, 1)), weight),
    }


def _coordinates(tree: Any, plan: Plan, left: float) -> Any:
    """None if the images need none."""
    sheet = plan.sheet
    if len(sheet.tiles) == 1 and not plan.layout.name:
        return None
    uvs = tree.nodes.new("ShaderNodeUVMap")
    uvs.location, uvs.uv_map = (left - 200, 0), plan.layout.name or ""
    if len(sheet.tiles) == 1:
        return uvs.outputs[0]
    scale = tree.nodes.new("ShaderNodeMapping")
    scale.location, scale.label = (left, 0), "UV Tiles"
    socket_of(scale.inputs, "Scale").default_value = 1 / sheet.columns, 1 / sheet.rows, 1
    tree.links.new(uvs.outputs[0], scale.inputs[0])
    return scale.outputs[0]
