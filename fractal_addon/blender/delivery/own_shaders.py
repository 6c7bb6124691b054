"""Finds the user's Principled BSDF under the layers, and the inputs of it that a textured material keeps."""

from typing import NamedTuple

from ...baker.mesh.principled import PACKED, WEIGHTS
from ..bpy_types import Material, Node, Socket
from ..data.links import source_of, upstream
from ..model import record
from ..nodes.trees import socket_of
from . import material_graph, shader_channels, shader_inputs

_EMISSION = ("Emission Color", "Emission Strength")
# The inputs that are baked. The inputs of one tuple are kept or replaced together.
_BAKED_TOGETHER = (
    *((name,) for name in ("Base Color", "Alpha", "Normal", *WEIGHTS)),
    *(PACKED, _EMISSION, ("Sheen Weight", "Sheen Tint")),
)
BAKED_INPUTS = frozenset(name for names in _BAKED_TOGETHER for name in names)
_IMAGE_NODES = ("TEX_IMAGE", "UVMAP", "TEX_COORD", "MAPPING", "NORMAL_MAP")  # Every exporter understands these.


class Destination(NamedTuple):
    """Describes where the baked textures go, which decides whether the user's own images can be kept."""

    uv_names: tuple[str, ...]  # the names of the textures' UV map; an empty name means the active render map
    is_one_tile: bool
    is_gltf: bool  # glTF holds several UV maps and packed images, which OBJ and FBX do not


def base_shader(material: Material) -> Node | None:
    """Finds the Principled BSDF that is the whole of the user's surface. Returns None if there is no such node."""
    tree = material.node_tree
    theirs = [each.node for each in shader_inputs.shaders_in_use(tree) if not each.is_ours]
    mixes = [node for node in material_graph.nodes_in_use(tree) if node.type in ("MIX_SHADER", "ADD_SHADER")]
    if len(theirs) != 1 or material_graph.whole_stack(material) or not all(map(record.is_ours, mixes)):
        return None
    return theirs[0] if theirs[0].type == "BSDF_PRINCIPLED" and theirs[0].id_data == tree else None


def kept_inputs(material: Material, shader: Node, destination: Destination) -> set[str]:
    """Lists the baked inputs of a base shader that no layer changes, and that an exporter can write as they are."""
    layers = [each.node for each in shader_inputs.shaders_in_use(material.node_tree) if each.is_ours]
    # A layer that reflects light covers everything but the alpha. One that glows only adds its light.
    changed = set(BAKED_INPUTS - {"Alpha"} if any(map(shader_channels.reflects, layers)) else _EMISSION * bool(layers))
    if material_graph.has_bump(material):
        changed.add("Normal")
    sockets = {name: socket_of(shader.inputs, name) for name in BAKED_INPUTS}
    kept = {
        name
        for names in _BAKED_TOGETHER
        if all(name not in changed and _is_exportable(sockets[name], destination) for name in names)
        for name in names
    }
    # glTF puts colour and alpha into one image, so the two must use the same UVs.
    if source_of(sockets["Alpha"]) and not {"Base Color", "Alpha"} <= kept:
        kept.discard("Base Color")
        if not _has_baked_layout(sockets["Alpha"], destination):
            kept.discard("Alpha")
    return kept


def _is_exportable(socket: Socket, destination: Destination) -> bool:
    nodes = list(upstream(socket))
    if socket.identifier == "Alpha":
        nodes = [node for node in nodes if node not in material_graph.alpha_clip_nodes(socket)]
    kinds = (*_IMAGE_NODES, "SEPARATE_COLOR") if destination.is_gltf else _IMAGE_NODES
    if any(node.type not in kinds or node.mute or material_graph.holds_our_nodes(node) for node in nodes):
        return False
    for node in (node for node in nodes if node.type == "TEX_IMAGE"):
        image, uv_name = node.image, material_graph.uv_map_of_image(node)
        if image is None or node.projection != "FLAT" or uv_name is None:
            return False
        is_file = image.source == "FILE" and not image.packed_file
        if not (destination.is_gltf or (is_file and uv_name in destination.uv_names)):
            return False
    return True


def _has_baked_layout(socket: Socket, destination: Destination) -> bool:
    """Tells whether the images that feed the socket use the same UVs as the baked textures."""
    nodes = list(upstream(socket))
    uv_names = {material_graph.uv_map_of_image(node) for node in nodes if node.type == "TEX_IMAGE"}
    is_moved = any(node.type == "MAPPING" for node in nodes)
    return destination.is_one_tile and not is_moved and uv_names <= set(destination.uv_names)
