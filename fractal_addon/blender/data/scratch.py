"""Makes and removes the temporary data-blocks that a bake or an export needs."""

import contextlib
import contextvars
from collections.abc import Callable, Iterator
from typing import Any

import bpy

from ..bpy_types import Block, Object, Scene
from . import curves
from .blocks import is_local

NAME = "Fractal Bake"
_KINDS = ("scenes", "objects", "meshes", "materials", "worlds", "node_groups", "images", "actions", "sounds")
_RENDER_SETTINGS = (
    *("fps", "fps_base", "frame_map_old", "frame_map_new", "use_simplify", "simplify_subdivision_render"),
    *("resolution_x", "resolution_y", "resolution_percentage", "pixel_aspect_x", "pixel_aspect_y"),
    *("threads_mode", "threads"),
)
_sampled_scene: contextvars.ContextVar[Scene | None] = contextvars.ContextVar("sampled_scene", default=None)


def everything() -> dict[int, Block]:
    """Returns every data-block of the kinds that we make, by session_uid."""
    return {each.session_uid: each for kind in _KINDS for each in getattr(bpy.data, kind)}


def remove(uids: set[int]) -> None:
    bpy.data.batch_remove([each for uid, each in everything().items() if uid in uids])


@contextlib.contextmanager
def data() -> Iterator[None]:
    """Removes, on leaving the `with` statement, the data-blocks that were made inside it."""
    before = everything().keys()
    try:
        yield
    finally:
        remove(everything().keys() - before)


def scene_like(model: Scene, name: str = NAME) -> Scene:
    """Makes an empty scene with those of the model's settings that drivers and modifiers read."""
    scene = bpy.data.scenes.new(name)
    for setting in _RENDER_SETTINGS:
        setattr(scene.render, setting, getattr(model.render, setting))
    for setting in ("frame_start", "frame_end", "frame_step", "frame_current"):
        setattr(scene, setting, getattr(model, setting))
    for key, value in _numeric_properties(model).items():
        scene[key] = value
    return scene


def _numeric_properties(scene: Scene) -> dict[str, Any]:
    return {key: value for key, value in scene.items() if isinstance(value, int | float) or hasattr(value, "typecode")}


def _camera_at(scene: Scene, frame: int) -> Object | None:
    """Returns the camera that the scene's markers choose at a frame, or its own if there are none."""
    cuts = [marker for marker in scene.timeline_markers if marker.camera and not marker.camera.hide_render]
    cuts.sort(key=lambda marker: (marker.frame > frame, abs(marker.frame - frame)))
    return cuts[0].camera if cuts else scene.camera


@contextlib.contextmanager
def sampler(model: Scene) -> Iterator[tuple[Scene, Callable[[int], None]]]:
    """Gives a temporary empty scene like `model`, and a function that evaluates that scene at a frame.

    The user's own scene stays at its frame, and keeps its unkeyed edits. Read the results through `evaluated`.
    """
    with data():
        scene = scene_like(model)
        curves.share_animation(model, scene)

        def go_to(frame: int) -> None:
            scene.camera = _camera_at(model, frame)  # Blender would switch only after evaluating the frame.
            scene.frame_set(frame)
            # A driver may read the frame or a custom property of the user's scene, which Blender does not animate here.
            if (copy := evaluated(model)).is_evaluated:
                copy.frame_current = frame
                for key, value in _numeric_properties(evaluated(scene)).items():
                    copy[key] = value
                scene.frame_set(frame)

        token = _sampled_scene.set(scene)
        try:
            yield scene, go_to
        finally:
            _sampled_scene.reset(token)


def evaluated(block: Block) -> Block:
    """Returns the block as it is at the frame that is being sampled. Outside `sampler`, that is the block itself."""
    scene = _sampled_scene.get()
    graph: Any = scene and scene.view_layers[0].depsgraph
    return block.evaluated_get(graph) if graph else block


def current_scene() -> Scene:
    """Returns the scene that gives the frame and the camera: the one being sampled, or else the user's."""
    return evaluated(_sampled_scene.get() or bpy.context.scene)


@contextlib.contextmanager
def name_taken(block: Block, name: str) -> Iterator[None]:
    """Gives a temporary data-block this name for a while, even if one of the user's has it."""
    rivals = (each for each in everything().values() if each.id_type == block.id_type and each != block)
    rival = next((each for each in rivals if each.name == name and is_local(each)), None)
    with name_lent(rival, block) if rival else contextlib.nullcontext():
        block.name = name
        yield


@contextlib.contextmanager
def name_lent(original: Object, copy: Object) -> Iterator[None]:
    """Gives the copy the original's name for a while, since Object Info's Random follows an object's name."""
    name, can_lend = original.name, is_local(original)
    if can_lend:
        original.name = NAME
        copy.name = name
    try:
        yield
    finally:
        if can_lend:
            # The copy's earlier name may be taken by now, and Blender would then number it into one of the user's.
            copy.name = NAME
            original.name = name
