"""Reading a layer at other frames, without playing the user's scene.

Keyframes can be evaluated directly. Drivers, NLA strips and moving objects cannot, so the layer is evaluated in a scene
of its own. That is quick however heavy the user's scene is, and drops none of their unkeyed edits.
"""

import time
from collections.abc import Callable, Collection, Generator, Sequence
from typing import Any, TypeVar

import bpy

from ...errors import InputError
from .. import compat
from ..bpy_types import Object, Owner, Scene
from ..data import curves, scratch
from ..data.blocks import with_uid
from .stack import Layer

T = TypeVar("T")

_BATCH_SECONDS = 0.1  # The scene is made again for each batch, since nothing temporary may outlast an event.


def over_frames(
    layer: Layer, frames: Sequence[int], read: Callable[[Layer, Object | None], T], obj: Object | None = None
) -> Generator[float, None, dict[int, T]]:
    """Calls `read` on the layer and the object at each frame. Yields progress, and returns the results by frame."""
    identity, object_uid = layer.identity, obj and obj.session_uid
    found: dict[int, T] = {}
    while len(found) < len(frames):
        yield len(found) / len(frames)
        layer, deadline = Layer.find(identity), time.monotonic() + _BATCH_SECONDS
        if object_uid and not (obj := with_uid(bpy.data.objects, object_uid)):
            raise InputError("The object has been removed.")
        with scratch.sampler(bpy.context.scene) as (scene, go_to):
            _add_to_scene(layer.owner, _follower(obj) if obj and layer.pattern.shape_node else obj, scene)
            for frame in frames[len(found) :]:
                go_to(frame)
                moved = next(each for each in Layer.all_in(scratch.evaluated(layer.owner)) if each.key == layer.key)
                found[frame] = read(moved, obj and scratch.evaluated(obj))
                if time.monotonic() > deadline:
                    break
    return found


def needs_sampling(layer: Layer, names: Collection[str]) -> bool:
    """Tells whether a link, a driver or an NLA strip feeds any of these inputs of the pattern."""
    return any(socket.is_linked or curves.is_played(socket) for socket in map(layer.pattern.socket, names))


def input_values(
    layer: Layer, names: Collection[str], frames: Sequence[int]
) -> Generator[float, None, dict[int, dict[str, Any]]]:
    """Returns the values of these pattern inputs by frame, in the quickest exact way. It may yield progress."""
    if needs_sampling(layer, names):
        return (yield from over_frames(layer, frames, lambda now, _: {name: now.pattern.value(name) for name in names}))
    pace = curves.pace(bpy.context.scene)
    return {frame: {name: layer.pattern.value(name, frame * pace) for name in names} for frame in frames}


def _follower(solid: Object) -> Object:
    """Returns an Empty that has Blender work out where a solid is, which is far quicker than meshing it."""
    empty = bpy.data.objects.new(scratch.NAME, None)
    constraint: Any = empty.constraints.new("COPY_TRANSFORMS")
    constraint.target = solid
    return empty


def _add_to_scene(owner: Owner, obj: Object | None, scene: Scene) -> None:
    """Puts the owner and the object in the scene, so that Blender evaluates them there."""
    if obj:
        scene.collection.objects.link(obj)
    if isinstance(owner, bpy.types.World):
        scene.world = owner
        return
    mesh = bpy.data.meshes.new(scratch.NAME)
    mesh.materials.append(owner if isinstance(owner, bpy.types.Material) else bpy.data.materials.new(scratch.NAME))
    if isinstance(owner, bpy.types.NodeTree):
        compat.node_tree(mesh.materials[0]).nodes.new("ShaderNodeGroup").node_tree = owner
    scene.collection.objects.link(bpy.data.objects.new(scratch.NAME, mesh))
