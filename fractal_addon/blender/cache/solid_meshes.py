"""Meshes a solid fractal with numpy, for the user to keep or to show where Geometry Nodes cannot make the mesh."""

from collections.abc import Generator, Sequence

import bpy

from ...baker import Steps, worker
from ...baker.image.snapshots import Snapshot
from ...baker.solid.mesher import meshing
from ...digests import digest
from ...formats.meshes import ColoredMesh
from ...recipes.recipe import Recipe
from ..bpy_types import Object
from ..data.blocks import is_local, with_uid
from ..model import recipes, sampling
from ..model.bake_cache import STILL, BakeCache
from ..model.stack import Layer
from ..scene import solids

_BYTES_PER_CELL = 420  # for Blender's own copy, its edges and its normals


def meshed(
    recipe: Recipe, resolution: int, time: float = 0, printable: bool = False
) -> Generator[float, None, ColoredMesh]:
    """Meshes a solid's recipe. Yields progress, and returns the mesh."""
    return worker.run(meshing, recipe, resolution, time, printable, None, _BYTES_PER_CELL)


def stand_ins(layer: Layer) -> list[Object]:
    """Lists the objects whose own meshes must show this layer's shape, because this Blender has no OpenVDB."""
    found = () if solids.IS_LIVE else solids.objects_of(layer)
    return [obj for obj in found if is_local(obj.data) and obj.mode == "OBJECT"]


def moves(layer: Layer) -> bool:
    """Tells whether the layer needs another mesh at each frame."""
    shape = layer.pattern.shape_node
    return bool(shape and not solids.IS_LIVE and shape.moving_inputs)


def cache_for(layer: Layer, resolution: int) -> BakeCache:
    """Returns the BakeCache that a mesh of the layer's shape would have now."""
    shape = layer.pattern.shape_node
    values = {name: shape.value(name) for name in shape.inputs}
    return BakeCache({STILL: digest(shape.kind_name, shape.options, values, size=6)}, "", resolution)


def follow(layer: Layer, names: Sequence[str], frame: int | None = None) -> Steps:
    """Remeshes the layer's `stand_ins` if its shape has changed. A mesh that the user has edited is left alone.

    `names` lists the resolutions to make in turn: "Viewport", "Render" or both. The shape is read at `frame`, or now.
    """

    def read(layer: Layer, _: Object | None = None) -> tuple[Snapshot, BakeCache]:
        return recipes.snapshot(layer.stack), cache_for(layer, 0)

    wanted = {obj.data.session_uid: [solids.resolution(obj, name) for name in names] for obj in stand_ins(layer)}
    if not wanted:
        return
    if frame is not None and moves(layer):
        now, cache = (yield from sampling.over_frames(layer, [frame], read))[frame]
    else:
        now, cache = read(layer)
    for uid, resolutions in wanted.items():
        for resolution in resolutions:
            data = with_uid(bpy.data.meshes, uid)
            if not data or BakeCache.of(data) == cache._replace(size=resolutions[-1]) or solids.is_edited(data):
                break
            if solids.is_close_up(data) and BakeCache.of(data).fingerprints == cache.fingerprints:
                break
            mesh = yield from meshed(now.recipe, resolution, now.time)
            if (data := with_uid(bpy.data.meshes, uid)) and not solids.is_edited(data):
                solids.fill(data, mesh)
                cache._replace(size=resolution).store(data)
