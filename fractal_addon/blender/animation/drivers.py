"""Drivers that follow the scene. They are simple expressions, which run without Python or the add-on."""

from typing import Any

from . import curves

_SCENE_TIME = "frame * base / fps"
_LEAST_FRAME = -1_048_574


def drive_time(socket: Any) -> None:
    drive(socket, _SCENE_TIME, base="render.fps_base", fps="render.fps")


def follows_scene_time(socket: Any) -> bool:
    expressions = [curve.driver.expression for curve in curves.drivers_of(socket)]
    return expressions == [_SCENE_TIME] and not (socket.is_linked or curves.curves_of(socket))


def drive_sequence(player: Any, frames: range, pace: float) -> None:
    """Picks each frame's file, and holds the ends.

    Blender's own playing is pink before the first frame, and its engines disagree under Time Stretching.
    """
    player.frame_start, player.frame_duration, player.use_auto_refresh = _LEAST_FRAME, 1, True
    _new_driver(player, "frame_offset").expression = f"clamp(round(frame / {pace:.9g}), {frames[0]}, {frames[-1]}) - 1"


def drive_screen_aspect(socket: Any) -> None:
    drive(
        socket,
        "width * pixel_x / (height * pixel_y)",
        width="render.resolution_x",
        height="render.resolution_y",
        pixel_x="render.pixel_aspect_x",
        pixel_y="render.pixel_aspect_y",
    )


def drive(socket: Any, expression: str, part: int = -1, **scene_paths: str) -> None:
    driver = _new_driver(socket, "default_value", part)
    for name, path in scene_paths.items():
        variable = driver.variables.new()
        # Pointing at the scene itself would drag it along when the material is appended.
        variable.name, variable.type = name, "CONTEXT_PROP"
        variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", path
    driver.expression = expression


def _new_driver(owner: Any, path: str, part: int = -1) -> Any:
    owner.driver_remove(path, part)
    curve = owner.driver_add(path, part)
    curve.keyframe_points.clear()
    return curve.driver
