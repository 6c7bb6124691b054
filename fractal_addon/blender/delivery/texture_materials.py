"""A material of baked textures, wired as exporters expect."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy

from ...baker.mesh.sheets import Sheet
from .. import compat
from ..material import images
from ..material.trees import socket_of

COLOR_MAPS = ("color", "emission")


@dataclass
class BsdfFeeds:
    """The inputs of the Principled BSDF that maps feed, and the values of others, by identifier."""

    mapped: set[str] = field(default_factory=set)
    values: dict[str, Any] = field(default_factory=dict)

    def reflect_nothing(self) -> None:
        self.values |= {"Base Color": (0, 0, 0, 1), "Specular IOR Level": 0, "Roughness": 1}


def new(original: Any, name: str, paths: dict[str, Path], sheet: Sheet, wiring: BsdfFeeds) -> Any:
    material: Any = bpy.data.materials.new(name)
    for setting in ("use_backface_culling", "surface_render_method", "diffuse_color", "pass_index"):
        setattr(material, setting, getattr(original, setting))
    tree = compat.node_tree(material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    left, top = shader.location
    uvs, maps = _sheet_uvs(tree, sheet, left - 900), {}
    for row, (role, path) in enumerate(paths.items()):
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = images.packed(str(path), f"{material.name} {role.title()}", is_data=role not in COLOR_MAPS)
        node.label, node.location = role.title(), (left - 620, top + 300 - 290 * row)
        maps[role] = node.outputs[0]
        if uvs:
            tree.links.new(uvs, node.inputs[0])

    def through(kind: str, role: str, socket: int) -> Any:
        node = tree.nodes.new(kind)
        node.location = left - 260, maps[role].node.location.y
        tree.links.new(maps[role], node.inputs[socket])
        return node.outputs

    sources = {"Base Color": maps["color"], "Emission Color": maps["emission"], "Alpha": maps["alpha"]}
    if "Roughness" in wiring.mapped:
        _, sources["Roughness"], sources["Metallic"] = through("ShaderNodeSeparateColor", "metal", 0)
    if "Normal" in wiring.mapped:
        sources["Normal"] = through("ShaderNodeNormalMap", "normal", 1)[0]
    for identifier in wiring.mapped:
        tree.links.new(sources[identifier], socket_of(shader.inputs, identifier))
    for identifier, value in wiring.values.items():
        socket_of(shader.inputs, identifier).default_value = value
    tree.nodes.active = maps["color"].node  # the one that Solid view shows
    return material


def _sheet_uvs(tree: Any, sheet: Sheet, left: float) -> Any:
    if len(sheet.tiles) == 1:
        return None
    coordinates, scale = tree.nodes.new("ShaderNodeTexCoord"), tree.nodes.new("ShaderNodeMapping")
    coordinates.location, scale.location, scale.label = (left - 200, 0), (left, 0), "UV Tiles"
    socket_of(scale.inputs, "Scale").default_value = 1 / sheet.columns, 1 / sheet.rows, 1
    tree.links.new(socket_of(coordinates.outputs, "UV"), scale.inputs[0])
    return scale.outputs[0]
