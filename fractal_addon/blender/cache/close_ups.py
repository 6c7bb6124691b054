"""Gives a solid a mesh that is as fine as the pixels of a camera that has come close to it.

The close-up is the object's own mesh, so it is saved with the file. The solid's nodes show it only while the shape has
the values that it was made from.
"""

from collections.abc import Generator, Sequence
from typing import NamedTuple

import bpy
import numpy as np

from ...backends.arrays import Program
from ...baker import Steps, worker
from ...baker.solid.close_ups import CloseUp, close_up
from ...baker.solid.estimates import Estimate
from ...baker.solid.views import View
from ...digests import digest
from ...formats.meshes import ColoredMesh
from ...recipes.layer import LayerRecipe
from ...recipes.recipe import Recipe
from ..bpy_types import Object
from ..data import cameras, curves, scratch
from ..data.blocks import is_local, with_uid
from ..model import recipes, sampling
from ..model.bake_cache import BakeCache
from ..model.stack import Layer
from ..scene import solids
from . import solid_meshes

PREVIEW_SIDE = 480  # the longer side of the picture for which the viewport's close-up is made
_WIDEST_LIVE_CELL = 3  # in pixels. The material's fine detail hides a cell of up to this size.
_VIEWS_OF_A_SHOT = 8
_LEAST_HIDDEN_RESOLUTION = 16


class _Moment(NamedTuple):
    """A solid's shape at one frame, and how the camera sees it."""

    layer: LayerRecipe
    cache: BakeCache
    signature: float
    views: tuple[View, ...]
    previews: tuple[View, ...]

    def cache_for(self, resolution: int, views: Sequence[View], drawn: Sequence[View]) -> BakeCache:
        framing = digest(resolution, [np.hstack(view).astype(np.float32).tolist() for view in views], size=6)
        return self.cache._replace(framing=framing, size=max((max(view.size) for view in drawn), default=0))


def followers(layer: Layer) -> list[Object]:
    """Lists the objects in the scene that have this layer's shape, and whose meshes may follow the camera."""
    return [
        obj
        for obj in solids.objects_of(layer)
        if bpy.context.scene.objects.get(obj.name) == obj
        and is_local(obj.data)
        and obj.mode == "OBJECT"
        and not obj.hide_render
        and (solids.follows_camera(obj) or solids.is_close_up(obj.data))
    ]


def has_mesh_for_each_frame(layer: Layer) -> bool:
    """Tells whether a change of frame may call for a new mesh of the layer's shape, from close by or not."""
    return solid_meshes.moves(layer) or bool(followers(layer))


def signature(layer: Layer) -> object:
    """Returns plain data that changes whenever the layer's close-ups may have to."""
    return [(solids.follows_camera(obj), cameras.views_of(obj, cameras.camera_now())) for obj in followers(layer)]


def for_the_viewport(layer: Layer) -> Steps:
    """Makes a quick close-up for the camera as it stands now, unless a finer one is there for it."""
    identity = layer.identity
    for uid in [obj.session_uid for obj in followers(layer)]:
        if not (obj := with_uid(bpy.data.objects, uid)):
            continue
        now = _read(Layer.find(identity), obj)
        if cameras.may_change(obj) and solids.is_close_up(obj.data):
            stored, resolution = BakeCache.of(obj.data), solids.resolution(obj, "Render")
            keyed, shot = yield from _sample(Layer.find(identity), uid, bpy.context.scene.frame_current)
            if keyed.views == now.views and stored.holds(now.cache_for(resolution, shot, shot)):
                continue
        yield from _follow(uid, now, now.views, now.previews, now.previews)


def for_a_frame(layer: Layer, frame: int) -> Steps:
    """Makes the close-ups that a render of this frame needs. If any frame of the shot needs one, all get one."""
    identity = layer.identity
    for uid in [obj.session_uid for obj in followers(layer)]:
        now, shot = yield from _sample(Layer.find(identity), uid, frame)
        yield from _follow(uid, now, now.views, now.views, (*now.views, *shot))


def for_the_shot(layer: Layer) -> Steps:
    """Makes one close-up for the whole of the camera's path, with which the file renders without the add-on."""
    identity = layer.identity
    for uid in [obj.session_uid for obj in followers(layer)]:
        now, shot = yield from _sample(Layer.find(identity), uid, bpy.context.scene.frame_current)
        views = now.views if Layer.find(identity).pattern.shape_node.moving_inputs else shot or now.views
        yield from _follow(uid, now, views, views, views)


def plain_mesh(obj: Object, layer: LayerRecipe) -> Generator[float, None, ColoredMesh]:
    """Returns the mesh that a solid has of its own when it has no close-up."""
    return solid_meshes.meshed(Recipe.alone(layer), _plain_resolution(obj))


def _plain_resolution(obj: Object) -> int:
    return solids.resolution(obj, "Viewport" if solids.IS_LIVE else "Render")


def _read(layer: Layer, obj: Object | None) -> _Moment:
    shape, camera = layer.pattern.shape_node, cameras.camera_now()
    assert shape is not None and obj is not None  # noqa: PT018
    number = Program.of({"it": shape.definition.signature}).evaluate(shape.graph_values())["it"].item()
    views, previews = (cameras.views_of(obj, camera, longest) for longest in (None, PREVIEW_SIDE))
    return _Moment(recipes.pattern_recipe(layer).layers[0], solid_meshes.cache_for(layer, 0), number, views, previews)


def _sample(layer: Layer, uid: int, frame: int) -> Generator[float, None, tuple[_Moment, tuple[View, ...]]]:
    """Returns the moment at a frame, and the different views at a few frames across the scene's range."""
    obj, whole = with_uid(bpy.data.objects, uid), curves.scene_frames(bpy.context.scene)
    spread = np.linspace(whole[0], whole[-1], _VIEWS_OF_A_SHOT).round().astype(int).tolist()
    spread = spread if cameras.may_change(obj) else []
    moments = yield from sampling.over_frames(layer, [*dict.fromkeys((frame, *spread))], _read, obj)
    return moments[frame], tuple(dict.fromkeys(view for each in spread for view in moments[each].views))


def _follow(uid: int, now: _Moment, views: Sequence[View], drawn: Sequence[View], deciding: Sequence[View]) -> Steps:
    """Makes an object's mesh a close-up if any of the `deciding` views needs one, and otherwise a plain one.

    A close-up stands for `views`. It is made for `drawn`, which are the same views, and may have fewer pixels.
    """
    if not (obj := with_uid(bpy.data.objects, uid)):
        return
    resolution, follows = solids.resolution(obj, "Render"), solids.follows_camera(obj)
    wanted = now.cache_for(resolution, views, drawn)
    if follows and solids.is_close_up(obj.data) and BakeCache.of(obj.data).holds(wanted):
        return
    is_needed = follows and _outresolves(deciding, Estimate(now.layer), resolution)
    if not (is_needed or solids.is_close_up(obj.data)) or solids.is_edited(obj.data):
        return
    mesh: CloseUp | ColoredMesh
    if is_needed:
        hidden = max(resolution if _is_copied_elsewhere(obj) else resolution // 2, _LEAST_HIDDEN_RESOLUTION)
        mesh = yield from worker.run(close_up, now.layer, drawn, hidden)
    else:
        wanted, mesh = now.cache._replace(size=_plain_resolution(obj)), (yield from plain_mesh(obj, now.layer))
    if (obj := with_uid(bpy.data.objects, uid)) and obj.mode == "OBJECT" and not solids.is_edited(obj.data):
        if obj.data.users > 1:  # Linked duplicates are seen from different places.
            obj.data = obj.data.copy()
        solids.fill(obj.data, mesh, now.signature)
        wanted.store(obj.data)


def _outresolves(views: Sequence[View], estimate: Estimate, resolution: int) -> bool:
    """Tells whether any of the views would show the cells of a live mesh with this resolution."""
    cell = estimate.half.max() * 2 / resolution
    return any(view.pixel_near(estimate.middle, estimate.half) * _WIDEST_LIVE_CELL < cell for view in views)


def _is_copied_elsewhere(obj: Object) -> bool:
    """Tells whether instances or other objects' nodes show the solid's mesh, perhaps from its hidden sides."""
    users = bpy.data.user_map(subset=[obj, *obj.users_collection])
    readers = [user for found in users.values() for user in found if not user.name.startswith(scratch.NAME)]
    return any(
        isinstance(user, bpy.types.GeometryNodeTree | bpy.types.ParticleSettings)
        or (
            isinstance(user, bpy.types.Object)
            and (user.instance_collection or user.modifiers or user.instance_type != "NONE")
        )
        for user in readers
    )
