"""Drivers that follow the scene. They are simple expressions, which run without Python or the add-on."""

from typing import Any

from ...patterns.sky.optics import USUAL_LENS
from . import curves

_SCENE_TIME = "frame * base / fps"
_LEAST_FRAME = -1_048_574
_ASPECT = "max(floor(width * share / 100), 1) * pixel_x / (max(floor(height * share / 100), 1) * pixel_y)"
_FRAME = {
    "width": "render.resolution_x",
    "height": "render.resolution_y",
    "share": "render.resolution_percentage",
    "pixel_x": "render.pixel_aspect_x",
    "pixel_y": "render.pixel_aspect_y",
}
_LENS = f"lens * (36 / width if fit < 2 else 20.25 / height) if kind == 0 else {USUAL_LENS}"
_CAMERA = {
    "lens": "camera.data.lens",
    "width": "camera.data.sensor_width",
    "height": "camera.data.sensor_height",
    "fit": "camera.data.sensor_fit",
    "kind": "camera.data.type",
}


def drive_time(socket: Any) -> None:
    drive(socket, _SCENE_TIME, base="render.fps_base", fps="render.fps")


def follows_scene_time(socket: Any) -> bool:
    expressions = [curve.driver.expression for curve in curves.drivers_of(socket)]
    return expressions == [_SCENE_TIME] and not (socket.is_linked or curves.curves_of(socket))


def drive_sequence(player: Any, frames: range, pace: float, repeats: bool = False) -> None:
    """Picks each frame's file. Outside the frames it holds the ends, unless it `repeats`.

    Blender's own playing is pink before the first frame, and its engines disagree under Time Stretching.
    """
    player.frame_start, player.frame_duration, player.use_auto_refresh = _LEAST_FRAME, 1, True
    frame, count = f"round(frame / {pace:.9g})", len(frames)
    held = f"clamp({frame}, {frames[0]}, {frames[-1]})"
    wrapped = f"{frame} - floor(({frame} - {frames[0]}) / {count}) * {count}"
    _drive(player, "frame_offset", f"{wrapped if repeats else held} - 1")


def drive_screen_aspect(socket: Any) -> None:
    drive(socket, _ASPECT, -1, **_FRAME)


def drive_lens(socket: Any) -> None:
    """On a frame 36 wide. With no camera, or one that has no perspective, it is the usual lens."""
    drive(socket, _LENS, -1, **_CAMERA)
    for variable in curves.drivers_of(socket)[0].driver.variables:
        variable.targets[0].use_fallback_value, variable.targets[0].fallback_value = True, 1


def follows_lens(socket: Any) -> bool:
    return [curve.driver.expression for curve in curves.drivers_of(socket)] == [_LENS]


def drive_to_fill_frame(card: Any) -> None:
    """Scales a square that is as large as the frame's longer side."""
    for axis, share in enumerate((_ASPECT, f"1 / ({_ASPECT})")):
        _drive(card, "scale", f"min({share}, 1)", axis, **_FRAME)


def follow(socket: Any, leader: Any) -> None:
    """Keeps a socket at the value of one in a node group."""
    follow_property(socket, leader.id_data, leader.path_from_id("default_value"))


def follow_property(socket: Any, owner: Any, path: str) -> None:
    """Keeps a socket at the value of a data-block's property. A vector follows it part by part."""
    made = socket.driver_add("default_value")
    for curve in made if isinstance(made, list) else [made]:
        curve.keyframe_points.clear()
        curve.driver.type = "AVERAGE"
        target = curve.driver.variables.new().targets[0]
        target.id_type, target.id = owner.id_type, owner
        target.data_path = path + f"[{curve.array_index}]" * isinstance(made, list)


def followed_by(socket: Any) -> Any:
    """Returns the data-block that the socket's first driver reads; None if it has none."""
    variables = (variable for curve in curves.drivers_of(socket) for variable in curve.driver.variables)
    return next((variable.targets[0].id for variable in variables), None)


def drive(socket: Any, expression: str, part: int = -1, **scene_paths: str) -> None:
    _drive(socket, "default_value", expression, part, **scene_paths)


def _drive(owner: Any, name: str, expression: str, part: int = -1, **scene_paths: str) -> None:
    owner.driver_remove(name, part)
    curve = owner.driver_add(name, part)
    curve.keyframe_points.clear()
    for label, path in scene_paths.items():
        variable = curve.driver.variables.new()
        # Pointing at the scene itself would drag it along when the material is appended.
        variable.name, variable.type = label, "CONTEXT_PROP"
        variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", path
    curve.driver.expression = expression
