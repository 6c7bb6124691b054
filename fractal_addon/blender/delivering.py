"""A look as textures on the mesh's own UVs, in a material that exporters understand."""

from typing import Any

import bpy

from ..backends.arrays import Array
from ..baker import Steps
from ..baker.texture_set import TextureSet
from ..errors import InputError
from ..picture import Kind
from . import compat, images, meshes, objects
from .look import Look
from .reading import Snapshot
from .trees import socket_of


def obstacle(look: Look, context: Any) -> str | None:
    if look.is_world:
        return "A world has no UVs. Bake makes it an environment texture"
    if context.active_object.type != "MESH" or not context.active_object.data.uv_layers:
        return "It needs a mesh with a UV map. Unwrap it first"
    if not (look.mapping and look.shading and look.is_mapped("vector")):
        return "It needs the material's own mapping and shading nodes"
    if look.mapping.options["coordinates"] == "screen" and context.scene.camera is None:
        return "Screen mapping is baked as the camera sees it, and the scene has none"
    return None


def texture_set(context: Any, look: Look, now: Snapshot, size: tuple[int, int], samples: int, margin: int) -> Steps:
    obj, mapping, shading = context.active_object, look.mapping, look.shading
    assert mapping is not None
    assert shading is not None
    values = meshes.graph_values(mapping, obj) | meshes.graph_values(shading, obj)
    mesh, style = meshes.triangles(obj, context, look.owner), look.style
    identities = look.owner.session_uid, obj.session_uid
    maps = yield from TextureSet(
        now.recipe, now.time, now.aspect, mesh, mapping.subject, shading.subject, values, size, samples
    ).bake(margin)

    original = Look.find(identities[0]).owner
    obj = next((each for each in bpy.data.objects if each.session_uid == identities[1]), None)
    if obj is None:
        raise InputError("The object was removed while it was baking.")
    material = _material(f"{original.name} Textures", maps, style, values)
    for slot in obj.material_slots:
        if slot.material == original:
            objects.put(material, slot, obj)


def _material(name: str, maps: dict[str, Array], style: str, values: dict[str, Any]) -> Any:
    material = bpy.data.materials.new(name)
    tree = compat.node_tree(material)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    colors = {}
    for row, (role, pixels) in enumerate(maps.items()):
        node = tree.nodes.new("ShaderNodeTexImage")
        node.image = images.of_pixels(
            pixels, f"{name} {role.title()}", Kind.COLOR if role in ("color", "emission") else Kind.DATA, ".png"
        )
        node.label, node.location = role.title(), (shader.location.x - 620, shader.location.y + 300 - 290 * row)
        colors[role] = node.outputs[0]

    def feed(identifier: str, source: Any) -> None:
        socket = socket_of(shader.inputs, identifier)
        if isinstance(source, bpy.types.NodeSocket):
            tree.links.new(source, socket)
        else:
            socket.default_value = source

    def through(kind: str, role: str, socket: int) -> Any:
        node = tree.nodes.new(kind)
        node.location = shader.location.x - 260, colors[role].node.location.y
        tree.links.new(colors[role], node.inputs[socket])
        return node.outputs

    glow = values["strength" if style == "emissive" else "glow"]
    if glow:
        feed("Emission Color", colors["emission"])
        feed("Emission Strength", glow)
    if style == "emissive":  # no light may reflect from it
        feed("Base Color", (0, 0, 0, 1))
        feed("Specular IOR Level", 0)
        feed("Roughness", 1)
        return material
    finish = (
        through("ShaderNodeSeparateColor", "metal", 0)[1:]
        if "metal" in maps
        else (values["roughness"], values["metallic"])
    )
    for identifier, source in zip(("Base Color", "Roughness", "Metallic"), (colors["color"], *finish), strict=True):
        feed(identifier, source)
    if style in ("relief", "inlay"):
        feed("Normal", through("ShaderNodeNormalMap", "normal", 1)[0])
    if style == "decal":
        feed("Alpha", colors["alpha"])
    return material
