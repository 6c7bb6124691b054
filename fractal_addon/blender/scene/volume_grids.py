"""Keeps the grid in which EEVEE draws volumes as fine as a fixed amount of memory allows.

The grid spans the whole frame, so its memory grows with the render's size. Blender lets no driver set it. A scene that
has had Add Volume therefore records the values that we last gave, and they follow its size until the user changes them.
"""

import math
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..tasks import is_blender_busy

_RECORD = "fractal_volume_grid"  # on a scene: the settings that are still ours, with the values that we gave them
_TILE, _STEPS = "volumetric_tile_size", "volumetric_samples"
_BLENDERS_OWN = {_TILE: "8", _STEPS: 64}
_BYTES_PER_CELL, _MOST_BYTES = 40, 500_000_000
_TILE_SIZES = (2, 4, 8, 16)  # in pixels. A size of 1 takes four times as long as 2, and looks much the same
# With fewer steps, thin dust goes dark, and that is worse than the blur of the next tile size. More show little gain.
_ENOUGH_STEPS, _MOST_STEPS = 80, 128
_FOLLOW_SECONDS = 0.5


def take_over(scene: bpy.types.Scene) -> None:
    """Starts to manage each setting that the user has left at Blender's default, at which a volume is a blur."""
    if scene.get(_RECORD) is None:
        scene[_RECORD] = _BLENDERS_OWN
    _fit(scene)


def follow_viewports() -> float:
    """A timer. Resizing a viewport calls no handler, and neither does the end of a render that kept us waiting."""
    for window in bpy.context.window_manager.windows:
        _fit(window.scene)
    return _FOLLOW_SECONDS


def _fit(scene: bpy.types.Scene) -> None:
    if scene.get(_RECORD) is None or not scene.is_editable:
        return
    record, eevee = scene[_RECORD].to_dict(), scene.eevee
    ours = [name for name, value in record.items() if getattr(eevee, name) == value]
    sizes = _frame_sizes(scene)

    def affordable_steps(tile: int) -> int:
        columns = max(math.ceil(width / tile) * math.ceil(height / tile) for width, height in sizes)
        return _MOST_BYTES // (_BYTES_PER_CELL * max(columns, 1))

    needed = _ENOUGH_STEPS if _STEPS in ours else eevee.volumetric_samples
    finest = next((tile for tile in _TILE_SIZES if affordable_steps(tile) >= needed), _TILE_SIZES[-1])
    tile = finest if _TILE in ours else int(eevee.volumetric_tile_size)
    # A user who asks for fine tiles is paying for quality, so the steps are not cut to make room for them.
    fewest = 1 if _TILE in ours else _ENOUGH_STEPS
    steps = min(max(affordable_steps(tile) // 8 * 8, fewest), _MOST_STEPS)
    wanted = {name: value for name, value in {_TILE: str(tile), _STEPS: steps}.items() if name in ours}
    if wanted != record:
        scene[_RECORD] = wanted
        for name, value in wanted.items():
            setattr(eevee, name, value)


def _frame_sizes(scene: bpy.types.Scene) -> list[tuple[float, float]]:
    """Returns the pixel sizes of the render and of each viewport on the scene, since all share the settings."""
    render, share = scene.render, scene.render.resolution_percentage / 100
    windows = () if bpy.app.background else bpy.context.window_manager.windows
    areas = [area for window in windows if window.scene == scene for area in window.screen.areas]
    viewports = [(area.width, area.height) for area in areas if area.type == "VIEW_3D"]
    return [(int(render.resolution_x * share), int(render.resolution_y * share)), *viewports]


def _on_change(scene: bpy.types.Scene, *_: Any) -> None:
    if not is_blender_busy():
        _fit(scene)


# The second is for a render from the command line, which may follow a change of size with no update between them.
_EVENTS = ("depsgraph_update_post", "render_init")


def register() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).append(persistent(_on_change))


def unregister() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).remove(_on_change)
