"""Keeps EEVEE's volume grid as fine as a fixed memory budget allows.

The grid spans the whole frame, so its memory grows with the render's size, and Blender allows no driver on its
settings. After Add Volume, a scene therefore records the values that we last set. We keep fitting each one to the
frame's size until the user changes it.
"""

import math

import bpy

from .. import tags
from ..bpy_types import Scene

_TILE, _STEPS = "volumetric_tile_size", "volumetric_samples"
_BLENDER_DEFAULTS = {_TILE: "8", _STEPS: 64}
_BYTES_PER_CELL, _MAX_BYTES = 40, 500_000_000
_TILE_SIZES = (2, 4, 8, 16)  # in pixels. A size of 1 takes four times as long as 2, and looks much the same
# With fewer steps, thin dust goes dark, and that is worse than the blur of the next tile size. More show little gain.
_ENOUGH_STEPS, _MAX_STEPS = 80, 128


def start_managing(scene: Scene) -> None:
    """Starts to manage each setting that is still at Blender's default, which is so coarse that it blurs a volume."""
    if "volume_grid" not in tags.NOTES.read(scene):
        tags.NOTES.update(scene, volume_grid=_BLENDER_DEFAULTS)
    fit(scene)


def follow_viewports() -> None:
    """Fits the grid of each window's scene. Blender calls no handler when a viewport is resized or a render ends."""
    for window in bpy.context.window_manager.windows:
        fit(window.scene)


def fit(scene: Scene) -> None:
    """Sets EEVEE's volume tile size and steps as fine as the budget allows, except those that the user has changed."""
    if "volume_grid" not in tags.NOTES.read(scene) or not scene.is_editable:
        return
    record, eevee = tags.NOTES.read(scene)["volume_grid"], scene.eevee
    managed = [name for name, value in record.items() if getattr(eevee, name) == value]
    sizes = _frame_sizes(scene)

    def affordable_steps(tile: int) -> int:
        columns = max(math.ceil(width / tile) * math.ceil(height / tile) for width, height in sizes)
        return _MAX_BYTES // (_BYTES_PER_CELL * max(columns, 1))

    needed = _ENOUGH_STEPS if _STEPS in managed else eevee.volumetric_samples
    finest = next((tile for tile in _TILE_SIZES if affordable_steps(tile) >= needed), _TILE_SIZES[-1])
    tile = finest if _TILE in managed else int(eevee.volumetric_tile_size)
    # A user who asks for fine tiles is paying for quality, so the steps are not cut to make room for them.
    fewest = 1 if _TILE in managed else _ENOUGH_STEPS
    steps = min(max(affordable_steps(tile) // 8 * 8, fewest), _MAX_STEPS)
    wanted = {name: value for name, value in {_TILE: str(tile), _STEPS: steps}.items() if name in managed}
    if wanted != record:
        tags.NOTES.update(scene, volume_grid=wanted)
        for name, value in wanted.items():
            setattr(eevee, name, value)


def _frame_sizes(scene: Scene) -> list[tuple[float, float]]:
    """Returns the pixel sizes of the render and of each viewport that shows the scene. They share the settings."""
    render, share = scene.render, scene.render.resolution_percentage / 100
    windows = () if bpy.app.background else bpy.context.window_manager.windows
    areas = [area for window in windows if window.scene == scene for area in window.screen.areas]
    viewports = [(area.width, area.height) for area in areas if area.type == "VIEW_3D"]
    return [(int(render.resolution_x * share), int(render.resolution_y * share)), *viewports]
