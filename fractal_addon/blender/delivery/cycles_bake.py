"""Bakes one material on one object with Cycles, for materials that numpy cannot evaluate.

The bake runs one band of rows at a time, on copies in a temporary scene. These are removed before each pause, so the
user may cancel, save or undo at any time, and the user's data never changes.
"""

import functools
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np

from ...backends.arrays import Array
from ...baker.mesh.sheets import Tile
from ...baker.mesh.triangles import FAR_AWAY
from ...errors import FractalError, InputError
from ..bpy_types import Material, Mesh, Node, Object, Scene, Socket, Tree
from ..data import scratch
from ..data.blocks import with_uid
from ..nodes import trees
from ..scene import generated, mesh_copies, meshes
from . import material_graph, uv_maps

_BAKE_UVS = scratch.NAME
_FIRST_BAND_TEXELS = 4096
_BAND_SECONDS = 0.5
_WORK_PER_SET_UP = 4  # A band may last this many times the quickest one, since a heavy mesh is slow to set up.


@dataclass(frozen=True)
class BakeTarget:
    """Says what to bake. Data-blocks are held by session_uid, because an undo between bands frees them."""

    object_uid: int
    material_uid: int
    frame: int
    size: tuple[int, int]
    samples: int  # per texel
    on_card: bool = False  # bake on a flat square of one UV tile in place of the mesh
    in_bands: bool = True  # Each band repeats Cycles' set-up, so scripts bake in one piece.
    uv_name: str | None = None  # the UV map to bake on; None for the active render map
    new_map: uv_maps.NewMap | None = None  # that map, if the object does not have it yet

    def find(self) -> tuple[Object, Material]:
        found = with_uid(bpy.data.objects, self.object_uid), with_uid(bpy.data.materials, self.material_uid)
        if not all(found):
            raise InputError("An object or its material was removed while it was baking.")
        return found


class Pass(NamedTuple):
    rewire: Callable[[Material], None]  # edits a copy of the material before the bake
    kind: str = "EMIT"  # Cycles' bake type


def bake(target: BakeTarget, tile: Tile, passes: list[Pass], specks: bool = False) -> Generator[float, None, Array]:
    """Bakes each pass, yielding progress. Returns RGBA per pass, top row first, with alpha 1 on the material's faces.

    All passes sample the same points, so one may be divided by another. With `specks`, each face is baked to the one
    texel that contains its centre, however small the face is.
    """
    width, height = target.size
    pixels = np.empty((len(passes), height, width, 4), np.float32)
    done, rows, quickest = 0, max(_FIRST_BAND_TEXELS // width, 1) if target.in_bands else height, np.inf
    while done < height:
        band, slowest = range(done, min(done + rows, height)), 0.0
        for index, each in enumerate(passes):
            yield (done + len(band) * index / len(passes)) / height
            start = time.monotonic()
            with scratch.data():
                pixels[index, band.start : band.stop] = _bake_band(target, tile, band, each, specks)
            slowest = max(slowest, time.monotonic() - start)
        quickest = min(quickest, slowest)
        done, rows = band.stop, int(rows * min(max(_BAND_SECONDS, _WORK_PER_SET_UP * quickest) / slowest, 4)) + 1
    return pixels[:, ::-1]


def _bake_band(target: BakeTarget, tile: Tile, band: range, bake_pass: Pass, specks: bool) -> Array:
    """Bakes one pass over a band of rows. Returns RGBA, bottom row first."""
    original, material = target.find()
    width = target.size[0]
    image: Any = bpy.data.images.new(_BAKE_UVS, width, len(band), alpha=True, float_buffer=True, is_data=True)
    pixels = np.zeros((len(band), width, 4), np.float32)
    image.pixels.foreach_set(pixels.ravel())
    rewired = material.copy()
    bake_pass.rewire(rewired)
    rewired.cycles.emission_sampling = "NONE"  # Nothing is lit, so skip building the light tree.
    for node in rewired.node_tree.nodes:
        node.select = False
    image_node = rewired.node_tree.nodes.new("ShaderNodeTexImage")
    image_node.image, rewired.node_tree.nodes.active = image, image_node

    obj, scene = _stand_in(target, original, material, rewired, tile, band, specks), _bake_scene(target)
    for each in (obj, *material_graph.occluders(bpy.context, original, material)):
        scene.collection.objects.link(each)
    layer = scene.view_layers[0]
    layer.update()
    obj.select_set(True, view_layer=layer)
    chosen: Any = {"active_object": obj, "object": obj, "selected_objects": [obj], "selected_editable_objects": [obj]}
    with scratch.name_lent(original, obj), bpy.context.temp_override(scene=scene, view_layer=layer, **chosen):
        try:
            result = bpy.ops.object.bake(type=bake_pass.kind, margin=0, use_clear=False, uv_layer=_BAKE_UVS)  # type: ignore[arg-type]
        except RuntimeError as error:
            raise FractalError(f"Cycles could not bake '{material.name}'. {error}") from None
    if result != {"FINISHED"}:
        raise FractalError(f"Cycles could not bake '{material.name}'.")
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def _bake_scene(target: BakeTarget) -> Scene:
    """Makes a Cycles scene with the user's settings that drivers and modifiers read."""
    user_scene: Scene = bpy.context.scene
    scene: Scene = scratch.scene_like(user_scene)
    scene.frame_current, scene.camera, scene.render.engine = target.frame, user_scene.camera, "CYCLES"
    cycles = scene.cycles
    cycles.device, cycles.shading_system = user_scene.cycles.device, user_scene.cycles.shading_system
    cycles.samples, cycles.use_adaptive_sampling, cycles.use_denoising = target.samples, False, False
    return scene


def _stand_in(
    target: BakeTarget, original: Object, material: Material, rewired: Material, tile: Tile, band: range, specks: bool
) -> Object:
    """Makes the copy of the object that is baked.

    The copy keeps the modifiers and shape keys, so that its Generated coordinates stay undeformed.
    """
    new, (tree, start, end) = target.new_map, generated.new_group(_BAKE_UVS)
    is_frozen = bool(new and new.needs_copy and (original.type != "MESH" or generated.has_nodes(original)))
    obj, stores = mesh_copies.new(original, bpy.context) if is_frozen else original.copy(), []
    obj.hide_render = obj.hide_viewport = obj.hide_select = obj.is_holdout = obj.is_shadow_catcher = False
    obj.visible_camera = True
    if target.on_card:
        obj.modifiers.clear()
        obj.data = _unit_square()
        replaced, slot_indices, uv_name = [], [0], obj.data.uv_layers[0].name
    else:
        with meshes.evaluated(original, bpy.context) as mesh:
            slot_materials = meshes.slot_materials(original, mesh)
            replaced = [*slot_materials, *(each and each.original for each in mesh.materials)]
            slot_indices = [index for index, each in enumerate(slot_materials) if each == material]
            uv_name = target.uv_name or meshes.render_uvs(mesh).name
        obj.data = obj.data.copy()
    uv_maps.keep_unmapped(obj.data)
    if new and new.needs_copy and not is_frozen:  # The map was made for the viewport's evaluated mesh.
        _render_as_in_viewport(obj)
        uv_maps.add(obj.data, new.name)
        stores.append(_store_uvs(tree, new.name, _corner_uvs(tree, new.uvs)))
    elif new:
        uv_maps.add(obj.data, new.name, new.uvs)
    layers = obj.data.uv_layers
    layers.active = layers.get(uv_name) or layers.active  # Normals are baked in the active map's tangent space.
    uv_maps.add(obj.data, _BAKE_UVS)

    # Cycles writes to the active image of every material, so none of the user's materials may stay on the copy.
    if not obj.material_slots:
        obj.data.materials.append(None)
    for slot in obj.material_slots:
        slot.link = "OBJECT"
        slot.material = rewired
    stores.append(_store_uvs(tree, _BAKE_UVS, _band_uvs(tree, uv_name, slot_indices, target.size, tile, band, specks)))
    generated.chain(
        tree, [start, *stores, *(generated.replace_node(tree, old, rewired) for old in {None, *replaced}), end]
    )
    obj.modifiers.new(_BAKE_UVS, "NODES").node_group = tree
    return obj


def _render_as_in_viewport(obj: Object) -> None:
    for modifier in obj.modifiers:
        modifier.show_render = modifier.show_viewport
        for name in ("levels", "steps"):
            if hasattr(modifier, f"render_{name}"):
                setattr(modifier, f"render_{name}", getattr(modifier, name))


def _store_uvs(tree: Tree, name: str, uvs: Socket) -> Node:
    store = tree.nodes.new("GeometryNodeStoreNamedAttribute")
    store.data_type, store.domain, store.inputs["Name"].default_value = "FLOAT2", "CORNER", name
    tree.links.new(uvs, store.inputs["Value"])
    return store


def _corner_uvs(tree: Tree, uvs: Array) -> Socket:
    """Returns a field that gives each corner its UV. Nodes cannot read arrays, so the UVs become a mesh's points."""
    points: Mesh = bpy.data.meshes.new(_BAKE_UVS)
    points.vertices.add(len(uvs))
    points.vertices.foreach_set("co", np.pad(uvs, ((0, 0), (0, 1))).astype(np.float32).ravel())
    node = functools.partial(trees.add_node, tree)
    holder = node("GeometryNodeObjectInfo", bpy.data.objects.new(_BAKE_UVS, points)).node
    place, index = node("GeometryNodeInputPosition"), node("GeometryNodeInputIndex")
    geometry = trees.socket_of(holder.outputs, "Geometry")
    return node("GeometryNodeSampleIndex", geometry, place, index, data_type="FLOAT_VECTOR")


def _unit_square() -> Mesh:
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    mesh: Mesh = bpy.data.meshes.new(_BAKE_UVS)
    mesh.from_pydata([(*corner, 0) for corner in corners], [], [range(4)])
    mesh.use_auto_texspace, mesh.texspace_location, mesh.texspace_size = False, FAR_AWAY, (1, 1, 1)
    mesh.materials.append(None)
    mesh.uv_layers.new().uv.foreach_set("vector", np.ravel(corners).astype(np.float32))
    return mesh


def _band_uvs(
    tree: Tree, uv_name: str, slot_indices: list[int], size: tuple[int, int], tile: Tile, band: range, specks: bool
) -> Socket:
    """Returns UVs in which the band fills the unit square, and the faces of other material slots lie outside it."""

    node = functools.partial(trees.add_node, tree)

    def vector(operation: str, *sources: Any) -> Socket:
        return node("ShaderNodeVectorMath", *sources, operation=operation)

    uv = node("GeometryNodeInputNamedAttribute", uv_name, data_type="FLOAT_VECTOR")
    texel = vector("MULTIPLY", vector("SUBTRACT", uv, (*tile, 0)), (*size, 0))
    if specks:  # Grow each face to a radius of half a texel, centred on the texel that contains its centre.
        middle = node("GeometryNodeFieldOnDomain", texel, data_type="FLOAT_VECTOR", domain="FACE")
        outward = vector("NORMALIZE", vector("SUBTRACT", texel, middle))
        texel = vector("ADD", vector("MULTIPLY_ADD", outward, (0.5, 0.5, 0), (0.5, 0.5, 0)), vector("FLOOR", middle))
    placed = vector("DIVIDE", vector("SUBTRACT", texel, (0, band.start, 0)), (size[0], len(band), 1))
    slot = node("GeometryNodeInputMaterialIndex")
    is_wanted: Socket | int = 0
    for index in slot_indices:
        is_wanted = node("ShaderNodeMath", is_wanted, node("ShaderNodeMath", slot, index, 0.5, operation="COMPARE"))
    return vector("MULTIPLY_ADD", vector("ADD", placed, (1, 1, 0)), is_wanted, (-1, -1, 0))
