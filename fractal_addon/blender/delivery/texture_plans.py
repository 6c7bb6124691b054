"""How one Fractal material on one object is to be baked: by numpy where that is exact, and else by Cycles."""

import functools
import pickle
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...baker import worker
from ...baker.mesh import texels, texture_set
from ...baker.mesh.sheets import FIRST_TILE, Sheet, Tile, touched_tiles
from ...baker.mesh.triangles import Mesh, flat_card
from ...digests import digest
from ...errors import InputError
from ..material import reading
from ..material.look import Look
from ..scene import meshes
from . import cycles_bake, cycles_textures, shader_channels, wiring
from .shader_channels import Channel
from .texture_materials import BsdfFeeds

_MOST_OVERLAP = 0.05
_OVERLAP_PROBE = (512, 512)
_BAKED_INPUTS = ("Base Color", "Metallic", "Roughness", "Alpha", "Emission Color", "Emission Strength", "Weight")


class Request(NamedTuple):
    size: tuple[int, int]  # of each UV tile
    samples: int  # along each side of a texel
    margin: int
    is_interactive: bool


@dataclass(frozen=True)
class Plan:
    key: Hashable  # equal for plans that give the same textures
    sheet: Sheet
    bake_tile: Callable[[Tile], Generator[float, None, dict[str, Array]]]
    wiring: BsdfFeeds
    is_measured: bool  # whether the maps decide the rest of the wiring


def plan(context: Any, obj: Any, look: Look, request: Request) -> Plan:
    """It raises if the material cannot be baked there."""
    size, samples, margin, is_interactive = request
    mesh, uv_name = meshes.triangles(obj, context, look.owner), _uv_name(context, obj, look)
    repeats, by_uvs = wiring.repeats_in_every_tile(look, uv_name), wiring.reads_only_uvs(look, uv_name)
    tiles = [FIRST_TILE] if repeats else touched_tiles(mesh.uvs, size)
    if not tiles or (len(mesh.uvs) and not texels.has_area(mesh.uvs).any()):
        raise InputError("Its UV map has no area. Unwrap it first.")
    if not by_uvs and any(texels.overlap(mesh.uvs - tile, _OVERLAP_PROBE) > _MOST_OVERLAP for tile in tiles):
        raise InputError("Its UVs overlap, so they cannot hold this mapping. Unwrap it again, or use UV mapping.")
    if look.mapping and look.mapping.options["coordinates"] == "screen" and mesh.to_screen is None:
        raise InputError("Screen mapping is baked as the camera sees it, and the scene has none.")
    sheet, material_uid = Sheet(tiles, size), look.owner.session_uid

    is_reshaped = bool(obj.modifiers or obj.data.shape_keys or obj.data.texture_mesh)
    if (by_uvs or not is_reshaped) and (wanted := _for_numpy(obj, look, mesh, size, samples, margin)):
        if by_uvs:
            wanted = replace(wanted, mesh=flat_card())
        key = material_uid, tuple(tiles), digest(pickle.dumps(wanted))
        return Plan(
            key, sheet, functools.partial(worker.run, texture_set.bake_tile, wanted), _style_wiring(wanted), False
        )

    if not hasattr(context.scene, "cycles"):
        raise InputError("Only Cycles can bake this material. Enable the Cycles add-on first.")
    if wiring.output_of(look.tree) is None or not wiring.output_of(look.tree).inputs[0].is_linked:
        raise InputError("Nothing is linked to its Material Output.")
    if any(node.type == "SHADERTORGB" and not node.mute for node in wiring.nodes_in_use(look.tree)):
        raise InputError("Shader to RGB depends on EEVEE's lighting, which a texture cannot hold.")
    is_alike = by_uvs and not wiring.reads_object(look) and (repeats or not obj.modifiers)
    owner = obj if not is_alike else look.owner if repeats else obj.data
    subject = cycles_bake.Subject(
        obj.session_uid, material_uid, context.scene.frame_current, size, samples**2, repeats, is_interactive
    )
    channels, uvs = cycles_textures.channels_of(look.owner), (flat_card() if repeats else mesh).uvs
    bake = functools.partial(cycles_textures.bake_tile, subject, channels, uvs, meshes.world_to_screen(context), margin)
    return Plan((material_uid, owner.session_uid), sheet, bake, _shader_wiring(look, channels), True)


def _uv_name(context: Any, obj: Any, look: Look) -> str:
    names = [
        layer.name if (layer := meshes.render_uvs(mesh)) else None
        for piece, mesh in meshes.pieces(obj, context)
        if look.owner in meshes.used_materials(piece, mesh)
    ]
    if obj.type != "MESH":
        raise InputError("It needs a mesh with a UV map. Convert it to a mesh first.")
    if names[0] is None or None in names:
        raise InputError("It needs a mesh with a UV map. Unwrap it first.")
    is_instanced = any(look.owner in meshes.used_materials(*piece) for piece in meshes.instances(obj, context))
    if is_instanced and not wiring.repeats_in_every_tile(look, names[0]):
        raise InputError("Its instances share their UVs, so they cannot hold this mapping. Realize them first.")
    return names[0]


def _for_numpy(
    obj: Any, look: Look, mesh: Mesh, size: tuple[int, int], samples: int, margin: int
) -> texture_set.TextureSet | None:
    mapping, shading = look.mapping, look.shading
    if not (mapping and shading and wiring.is_as_built(look)):
        return None
    try:
        now = reading.snapshot(look, obj)
    except InputError:  # the palette's nodes have been changed
        return None
    # The recipe holds the object's position, if that matters.
    values = meshes.graph_values(mapping, None) | meshes.graph_values(shading, None)
    return texture_set.TextureSet(
        now.recipe, now.time, now.aspect, mesh, mapping.subject, shading.subject, values, size, samples, margin
    )


def _style_wiring(wanted: texture_set.TextureSet) -> BsdfFeeds:
    style, values = wanted.shading.style, wanted.values
    glow = values["strength" if style == "emissive" else "glow"]
    wired = BsdfFeeds({"Emission Color"} if glow else set(), {"Emission Strength": glow})
    if style == "emissive":
        wired.reflect_nothing()
    else:
        wired.values |= {"Roughness": values["roughness"], "Metallic": values["metallic"]}
        varying = {"relief": ["Normal"], "inlay": ["Normal", "Roughness", "Metallic"], "decal": ["Alpha"]}
        wired.mapped.update(["Base Color", *varying.get(style, ())])
    return wired


def _shader_wiring(look: Look, channels: list[Channel]) -> BsdfFeeds:
    wired = BsdfFeeds({"Normal"} if Channel.NORMAL in channels else set())
    lit = list(filter(shader_channels.reflects, shader_channels.surface_shaders(look.tree)))
    if not lit:
        wired.reflect_nothing()
        return wired
    wired.mapped.add("Base Color")
    if all(shader.type == "BSDF_DIFFUSE" for shader in lit):
        wired.values["Specular IOR Level"] = 0
    elif len(lit) == 1 and lit[0].type == "BSDF_PRINCIPLED":  # its coat, sheen, transmission and the like
        for socket in lit[0].inputs:
            if not (socket.is_linked or socket.identifier in _BAKED_INPUTS):
                wired.values[socket.identifier] = np.array(socket.default_value).tolist()
    return wired
