"""Plans the bake of one material on one object: on which UVs, and with numpy if that is exact or else with Cycles."""

import contextlib
import functools
import pickle
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...backends.arrays import Array
from ...baker import worker
from ...baker.mesh import principled, texture_files, texture_set
from ...baker.mesh.channels import FIELDS
from ...baker.mesh.sheets import FIRST_TILE, Sheet, Tile, touched_tiles
from ...baker.mesh.stacks import StackOnMesh
from ...baker.mesh.texture_files import Baked, TextureBake
from ...baker.mesh.triangles import CornerMesh, flat_card
from ...digests import digest, digest_of_bytes
from ...errors import InputError
from ...patterns.base import SOLID
from ...surface.regions import PAINTED
from ..bpy_types import Context, Material, Node, Object
from ..data.links import output_of
from ..model import recipes
from ..model.stack import Stack
from ..nodes import working_space
from ..nodes.trees import socket_of
from ..scene import meshes
from . import contents, cycles_bake, cycles_textures, material_graph, shader_inputs, uv_maps

# After these modifiers, Generated coordinates still match the faces' positions, so numpy can compute them.
_FOLLOWED_MODIFIERS = ("SUBSURF", "MIRROR", "ARRAY", "BEVEL", "SOLIDIFY", "TRIANGULATE", "EDGE_SPLIT")


MatrixRows = tuple[tuple[float, ...], ...]


class Request(NamedTuple):
    size: tuple[int, int]  # of each UV tile
    samples: int  # along each side of a texel
    margin: int
    is_interactive: bool


class UvLayout(NamedTuple):
    """Describes the UV map and the tiles that the textures use."""

    tiles: list[Tile]
    name: str | None = None  # the UV map; None for the active render map
    uvs: Array | None = None  # that map's UV for each corner of the evaluated mesh
    new_map: uv_maps.NewMap | None = None
    by_uvs: bool = False  # whether the material depends only on the UVs
    repeats: bool = False  # whether it is also the same in every tile
    sheet_name: str | None = None  # a copy of the UV map, scaled so that several tiles fit one image
    sheet_map: uv_maps.NewMap | None = None  # that copy, if the object does not have it yet

    @property
    def image_uv_name(self) -> str | None:
        """Returns the name of the UV map that the finished images read, or None for the active render map."""
        return self.sheet_name or self.name

    @property
    def map_to_add(self) -> uv_maps.NewMap | None:
        return self.new_map or self.sheet_map


@dataclass(frozen=True)
class Plan(TextureBake):
    """A texture bake, and how its images lie on the object."""

    needs_cycles: bool
    key: Hashable  # equal for plans that give the same textures
    content: Callable[[], str]  # gives a digest of all that the textures depend on, while the object is as planned
    layout: UvLayout
    stretch: MatrixRows | None  # the mesh's applied transform, if it changes the displacement distance

    def writing(self, folder: Path) -> Generator[float, None, Baked]:
        """Bakes the textures to files in the folder. Unless Cycles is needed, all of that can go to the worker."""
        bake = TextureBake(self.sheet, self.bake_tile, self.wiring, self.is_measured)
        if self.needs_cycles:
            return texture_files.writing(bake, folder)
        return worker.run_on_thread(texture_files.writing, bake, folder)


def plan(context: Context, obj: Object, material: Material, request: Request, unwrapper: uv_maps.Unwrapper) -> Plan:
    """Plans the bake of a material on an object. Raises InputError if it cannot be baked there."""
    if "screen" in material_graph.coordinates_in_use(material) and meshes.world_to_screen(context) is None:
        raise InputError("Screen mapping is baked as the camera sees it, and the scene has none.")
    layout = _layout(context, obj, material, request.size, unwrapper)
    sheet, applied = Sheet(layout.tiles, request.size), np.array(meshes.applied_transform(obj))[:3, :3]
    is_stretched = material_graph.displacement(material) is not None and not np.allclose(applied, np.eye(3))
    stretch = tuple(map(tuple, applied.tolist())) if is_stretched else None
    place = material.session_uid, tuple(layout.tiles), layout.image_uv_name, stretch

    if (layout.by_uvs or not _is_deformed(obj)) and (wanted := _for_numpy(context, obj, material, layout, request)):
        (first, *_), is_layered = wanted.stacks, wanted.base is not None
        channels, feeds = (
            shader_inputs.survey(material) if is_layered else ([], principled.feeds_of(first.finish, first.values))
        )
        bake = functools.partial(texture_set.bake_tile, replace(wanted, channels=tuple(channels)))
        content = digest(
            layout.tiles, digest_of_bytes(pickle.dumps(wanted)), channels, sorted(feeds.mapped), feeds.values
        )
        return Plan(sheet, bake, feeds, is_layered, False, (*place, content), lambda: content, layout, stretch)

    _check_for_cycles(context, material)
    target = cycles_bake.BakeTarget(
        obj.session_uid,
        material.session_uid,
        context.scene.frame_current,
        request.size,
        request.samples**2,
        layout.repeats,
        request.is_interactive,
        layout.name,
        layout.new_map,
    )
    channels, feeds = shader_inputs.survey(material)
    mesh = meshes.triangles(obj, context, material, layout=layout.uvs)
    uvs, to_screen = (flat_card() if layout.repeats else mesh).layout, meshes.world_to_screen(context)
    bake = functools.partial(cycles_textures.bake_tile, target, channels, uvs, to_screen, request.margin)

    def cycles_content() -> str:
        laid_out = layout.tiles, layout.repeats, digest_of_bytes(np.ascontiguousarray(uvs))
        return digest(contents.of_bake(context, obj, material), request, laid_out)

    return Plan(
        sheet,
        bake,
        feeds,
        True,
        True,
        (*place, _sharing_key(obj, material, layout, mesh)),
        cycles_content,
        layout,
        stretch,
    )


def _layout(
    context: Context, obj: Object, material: Material, size: tuple[int, int], unwrapper: uv_maps.Unwrapper
) -> UvLayout:
    """Chooses the UV map and the tiles to bake on. Plans a new UV map if no existing one fits."""

    def new_map() -> uv_maps.NewMap:
        return unwrapper.map_for(obj, context, min(size), functools.partial(_uv_maps_in_use, context, obj, size))

    layout = _existing_layout(context, obj, material, size)
    if layout is None:
        new = new_map()
        return UvLayout([FIRST_TILE], new.name, new.shown, new)
    if len(layout.tiles) == 1:
        return layout

    # FBX and OBJ read a Mapping node's scale in opposite ways, so it goes into a UV map wherever the mesh can take one.
    def is_scaled_copy(uvs: Array) -> bool:
        mesh = meshes.triangles(obj, context, material, layout=uvs)
        return np.allclose(mesh.layout, mesh.uvs * Sheet(layout.tiles, size).uv_scale, atol=1e-5)

    for name in uv_maps.earlier(obj, context):
        if is_scaled_copy(meshes.corner_uvs(obj, context, name)):
            return layout._replace(sheet_name=name)
    has_room = len(uv_maps.names(obj, context)) < uv_maps.MOST_UV_MAPS - 1  # a bake needs one more
    if has_room and not (new := new_map()).needs_copy and is_scaled_copy(new.shown):
        return layout._replace(sheet_name=new.name, sheet_map=new)
    return layout


def _existing_layout(context: Context, obj: Object, material: Material, size: tuple[int, int]) -> UvLayout | None:
    """Returns a layout on the active render UV map, or else on one that we added before. None if neither fits."""
    own = _render_uv_layout(context, obj, material, size) if obj.type == "MESH" else None
    if own and own.repeats:
        return own
    if any(material in meshes.used_materials(*piece) for piece in meshes.instances(obj, context)):
        raise InputError("Its instances cannot each have their own textures. Use Make Instances Real first.")
    if own:
        return own
    for name in uv_maps.earlier(obj, context):
        uvs = meshes.corner_uvs(obj, context, name)
        if uv_maps.can_hold_textures(meshes.triangles(obj, context, material, layout=uvs)):
            return UvLayout([FIRST_TILE], name, uvs)
    return None


def _uv_maps_in_use(context: Context, obj: Object, size: tuple[int, int]) -> dict[Material, uv_maps.MapInUse]:
    """Returns the UV map of each material on the object that needs no new one."""
    found = {}
    for material in filter(None, meshes.shown_materials(obj, context)):
        if Stack.all_in(material) and material_graph.has_pattern(material):
            with contextlib.suppress(InputError):  # its own plan reports this
                if layout := _existing_layout(context, obj, material, size):
                    found[material] = uv_maps.MapInUse(layout.name or "", Sheet(layout.tiles, size).uv_scale)
        elif (name := material_graph.main_uv_map(material)) is not None:
            found[material] = uv_maps.MapInUse(name)
    return found


def _render_uv_layout(context: Context, obj: Object, material: Material, size: tuple[int, int]) -> UvLayout | None:
    """Returns a layout on the active render UV map; None if it is missing, too large, or has overlaps that matter."""
    names = [
        layer.name if (layer := meshes.render_uvs(mesh)) else None
        for piece, mesh in meshes.pieces(obj, context)
        if material in meshes.used_materials(piece, mesh)
    ]
    mesh = meshes.triangles(obj, context, material)
    if names[0] is None or None in names or not mesh.is_all_mapped:
        return None
    by_uvs = material_graph.reads_only_uvs(material, names[0], mesh)
    if by_uvs and material_graph.repeats_in_every_tile(material):
        return UvLayout([FIRST_TILE], by_uvs=True, repeats=True)
    with contextlib.suppress(InputError):  # they span too many tiles
        tiles = touched_tiles(mesh.uvs, size)
        if tiles and (by_uvs or not any(map(mesh.overlaps_in, tiles))):
            return UvLayout(tiles, by_uvs=by_uvs)
    return None


def _is_deformed(obj: Object) -> bool:
    """Tells whether modifiers, shape keys or a Texture Mesh may make Generated coordinates differ from positions."""
    is_followed = all(modifier.type in _FOLLOWED_MODIFIERS for modifier in obj.modifiers)
    return not is_followed or any(getattr(obj.data, name, None) for name in ("shape_keys", "texture_mesh"))


def _for_numpy(
    context: Context, obj: Object, material: Material, layout: UvLayout, request: Request
) -> texture_set.TextureSet | None:
    """Returns the bake as data for numpy, or None if only Cycles can bake the material."""
    base, stacks = material_graph.plain_stacks(material)
    if not stacks or not all(map(_suits_numpy, stacks)):
        return None

    def on_mesh(stack: Stack) -> StackOnMesh:
        mesh = None if layout.by_uvs else meshes.triangles(obj, context, material, stack.projector, layout.uvs)
        return stack_on(mesh, stack, obj)

    try:
        return texture_set.TextureSet(tuple(map(on_mesh, stacks)), *request[:3], values_of(base) if base else None)
    except InputError:  # the palette's nodes have been changed
        return None


def stack_on(mesh: CornerMesh | None, stack: Stack, obj: Object) -> StackOnMesh:
    """Reads a stack as plain data, to be sampled on the object's mesh."""
    mapping, finish, now = stack.mapping, stack.finish, recipes.snapshot(stack, obj)
    assert mapping is not None and finish is not None  # noqa: PT018
    # The recipe holds the object's position, if that matters.
    values = meshes.graph_values(mapping, None) | meshes.graph_values(finish, None)
    seen = mesh and mesh.as_seen_by(mapping.definition)
    return StackOnMesh(now.recipe, now.time, now.aspect, seen, mapping.definition, finish.definition, values)


def _suits_numpy(stack: Stack) -> bool:
    """Tells whether numpy has all that the stack reads. Of a Where, it has only an unpainted one on a lone overlay."""
    first, *others = stack.layers
    if stack.is_limited and (others or not stack.host.is_overlay or first.where in PAINTED):
        return False
    return stack.space != SOLID


def values_of(shader: Node) -> dict[str, Any]:
    """Returns the inputs of a Principled BSDF that textures hold, with its colours in Rec.709."""
    sockets = (socket_of(shader.inputs, name) for name in FIELDS)
    return {
        each.identifier: tuple(map(float, working_space.to_rec709(each.default_value[:3])))
        if each.type == "RGBA"
        else each.default_value
        for each in sockets
    }


def _check_for_cycles(context: Context, material: Material) -> None:
    if not hasattr(context.scene, "cycles"):
        raise InputError("Only Cycles can bake this material. Enable the Cycles add-on first.")
    output = output_of(material.node_tree)
    if output is None or not output.inputs[0].is_linked:
        raise InputError("Nothing is linked to its Material Output.")
    if any(node.type == "SHADERTORGB" and not node.mute for node in material_graph.nodes_in_use(material.node_tree)):
        raise InputError("Shader to RGB depends on EEVEE's lighting, which a texture cannot hold.")


def _sharing_key(obj: Object, material: Material, layout: UvLayout, mesh: CornerMesh) -> Hashable:
    """Returns a key that is equal for objects on which Cycles would bake the same textures."""
    if material_graph.reads_object(material) or (obj.modifiers and not layout.repeats):
        return obj.session_uid
    if layout.repeats:
        return None
    wanted = tuple(slot.material == material for slot in obj.material_slots)
    return obj.data.session_uid, wanted, None if layout.by_uvs else tuple(mesh.scale.round(5))
