"""Makes and recognises our drivers. They are simple expressions, which run without Python or the add-on."""

from collections.abc import Mapping
from typing import NamedTuple

from ...patterns.sky.optics import USUAL_LENS
from ..bpy_types import Block, Object, Socket, Struct
from . import curves


class Variable(NamedTuple):
    """A property that a driver reads."""

    path: str
    block: Block | None = None  # None stands for the active scene


SCENE_TIME = "frame * base / fps"
FRAME_RATE = {"base": Variable("render.fps_base"), "fps": Variable("render.fps")}
_LEAST_FRAME = -1_048_574  # This is the earliest frame that Blender allows.
_ASPECT = "max(floor(width * share / 100), 1) * pixel_x / (max(floor(height * share / 100), 1) * pixel_y)"
_FRAME = {
    "width": Variable("render.resolution_x"),
    "height": Variable("render.resolution_y"),
    "share": Variable("render.resolution_percentage"),
    "pixel_x": Variable("render.pixel_aspect_x"),
    "pixel_y": Variable("render.pixel_aspect_y"),
}
_LENS = f"lens * (36 / width if fit < 2 else 20.25 / height) if kind == 0 else {USUAL_LENS}"
_CAMERA = {
    "lens": Variable("camera.data.lens"),
    "width": Variable("camera.data.sensor_width"),
    "height": Variable("camera.data.sensor_height"),
    "fit": Variable("camera.data.sensor_fit"),
    "kind": Variable("camera.data.type"),
}


def drive(
    holder: Struct,
    expression: str,
    variables: Mapping[str, Variable] | None = None,
    part: int = -1,
    name: str = curves.VALUE,
) -> None:
    """Sets the driver of a property, or of its component `part`. An identical driver is left alone."""
    existing = [curve.driver for curve in curves.drivers_of(holder, name) if curve.array_index == max(part, 0)]
    for driver in existing:
        read = {each.name: Variable(each.targets[0].data_path, each.targets[0].id) for each in driver.variables}
        if (driver.expression, read) == (expression, variables or {}):
            return
    holder.driver_remove(name, part)
    curve = holder.driver_add(name, part)
    curve.keyframe_points.clear()
    for label, (path, block) in (variables or {}).items():
        variable = curve.driver.variables.new()
        # Pointing at the scene itself would drag it along when the material is appended.
        variable.name, variable.type = label, "SINGLE_PROP" if block else "CONTEXT_PROP"
        target = variable.targets[0]
        if block:
            target.id_type, target.id = block.id_type, block
        else:
            target.context_property = "ACTIVE_SCENE"
        target.data_path = path
    curve.driver.expression = expression


def variables_in(block: Block) -> list[Variable]:
    """Lists the properties that any of a data-block's drivers read."""
    targets = (each.targets[0] for curve in curves.drivers_in(block) for each in curve.driver.variables)
    return [Variable(target.data_path, target.id) for target in targets]


def expressions_of(socket: Socket) -> list[str]:
    return [curve.driver.expression for curve in curves.drivers_of(socket)]


def followed_by(socket: Socket) -> Block | None:
    """Returns the data-block that the socket's first driver reads."""
    variables = (variable for curve in curves.drivers_of(socket) for variable in curve.driver.variables)
    return next((variable.targets[0].id for variable in variables), None)


def drive_time(socket: Socket) -> None:
    drive(socket, SCENE_TIME, FRAME_RATE)


def follows_scene_time(socket: Socket) -> bool:
    return expressions_of(socket) == [SCENE_TIME] and not (socket.is_linked or curves.curves_of(socket))


def drive_sequence(player: Struct, frames: range, pace: float, repeats: bool) -> None:
    """Drives the Offset of the ImageUser `player`, so that each frame shows its own file.

    Outside `frames` the nearest file shows, or with `repeats` the sequence loops. Blender's own playback is pink before
    the first frame, and its engines disagree under Time Stretching.
    """
    player.frame_start, player.frame_duration, player.use_auto_refresh = _LEAST_FRAME, 1, True
    frame, count = f"round(frame / {pace:.9g})", len(frames)
    held = f"clamp({frame}, {frames[0]}, {frames[-1]})"
    wrapped = f"{frame} - floor(({frame} - {frames[0]}) / {count}) * {count}"
    drive(player, f"{wrapped if repeats else held} - 1", name="frame_offset")


def drive_screen_aspect(socket: Socket) -> None:
    drive(socket, _ASPECT, _FRAME)


def drive_lens(socket: Socket) -> None:
    """Drives a socket by the camera's focal length on a 36 mm sensor, or by USUAL_LENS if it has no perspective."""
    drive(socket, _LENS, _CAMERA)
    for variable in curves.drivers_of(socket)[0].driver.variables:
        variable.targets[0].use_fallback_value, variable.targets[0].fallback_value = True, 1


def follows_lens(socket: Socket) -> bool:
    return expressions_of(socket) == [_LENS]


def drive_to_fill_frame(card: Object) -> None:
    """Drives a square card's X and Y scale to the render's aspect ratio. The longer side keeps a scale of 1."""
    for axis, share in enumerate((_ASPECT, f"1 / ({_ASPECT})")):
        drive(card, f"min({share}, 1)", _FRAME, axis, "scale")
