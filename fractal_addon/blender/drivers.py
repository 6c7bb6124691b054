"""Drivers that follow the scene. They are simple expressions, which run without Python or the add-on."""

from typing import Any


def drive_time(socket: Any) -> None:
    drive(socket, "frame * base / fps", base="render.fps_base", fps="render.fps")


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
    socket.driver_remove("default_value", part)
    curve = socket.driver_add("default_value", part)
    curve.keyframe_points.clear()
    for name, path in scene_paths.items():
        variable = curve.driver.variables.new()
        # Pointing at the scene itself would drag it along when the material is appended.
        variable.name, variable.type = name, "CONTEXT_PROP"
        variable.targets[0].context_property, variable.targets[0].data_path = "ACTIVE_SCENE", path
    curve.driver.expression = expression
