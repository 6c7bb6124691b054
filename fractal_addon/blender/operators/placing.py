"""Putting a subject where the user wants it, and a lamp where a sun is."""

from typing import Any

import bpy
import numpy as np

from ...backends.arrays import Program
from ...patterns import Sample
from ...patterns.base import PICTURE_ANGLE, SPHERE
from ...patterns.sky.subjects import Subject, place_of
from ..material.look import Look
from ..scene.pointing import Pointer
from .base import LookOperator
from .modal_tool import Tool, moves_the_view

_GROWTH_PER_NOTCH = 1.1


def is_subject(look: Look) -> bool:
    return isinstance(look.pattern.subject, Subject) and not look.is_volume


class FRACTAL_OT_place(Tool):
    """Drag the subject to its place, and turn the wheel for its size"""

    bl_idname = "fractal.place"
    bl_label = "Place"
    edited = ("place", "radius")
    hint = "Drag to place it. Wheel for its size. Enter keeps"

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        if not is_subject(cls.look(context)):
            return "Select a galaxy, a cluster or a sun in the Layers panel"
        return None if cls.look(context).is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Any, look: Look) -> None:
        self._pointer, self._is_dragging = Pointer(context, look), False
        pattern = look.pattern.subject
        at = pattern.transformed(Sample.inputs())
        self._shown = Program.of({"place": at.direction if pattern.space == SPHERE else at.point})

    def respond(self, context: Any, event: Any, look: Look) -> str:
        pattern = look.pattern
        if notches := {"WHEELUPMOUSE": 1, "WHEELDOWNMOUSE": -1}.get(event.type):
            pattern.set_values(
                radius=float(np.clip(pattern.value("radius") * _GROWTH_PER_NOTCH**notches, *Subject.radius.limits))
            )
        if event.type == "LEFTMOUSE":
            self._is_dragging = event.value == "PRESS"
        if self._is_dragging and (placed := self._pointer.at(context, self.region, self.cursor(event))):
            names = "tile_spread", *pattern.subject.transforms.inputs
            inputs = {name: pattern.graph_value(name) for name in names} | {"aspect": placed["aspect"]}
            shown = self._shown.evaluate(inputs | dict.fromkeys(("uv", "direction"), placed["vector"]))["place"].ravel()
            pattern.set_values(place=place_of(*shown) if len(shown) == 3 else complex(shown[0]))
        return "PASS_THROUGH" if moves_the_view(event) else "RUNNING_MODAL"


class FRACTAL_OT_aim_lamp(LookOperator):
    """Add a sun lamp that shines from this subject, and follows it"""

    bl_idname = "fractal.aim_lamp"
    bl_label = "Add Lamp"
    edits = False

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        if reason := super().obstacle(context):
            return reason
        look = cls.look(context)
        return None if look.is_world and is_subject(look) else "Select a sun among the world's layers"

    def run(self, context: Any) -> None:
        look = self.look(context)
        light: Any = bpy.data.lights.new(look.name, "SUN")
        light.energy, light.angle = 3, look.pattern.value("radius") * 2 * PICTURE_ANGLE
        lamp = bpy.data.objects.new(look.name, light)
        lamp.location = context.scene.cursor.location
        context.collection.objects.link(lamp)
        place = look.pattern.socket("place").path_from_id("default_value")
        turns = [
            ("rotation_euler", 0, f"value * {PICTURE_ANGLE} - pi / 2", f"{place}[1]"),
            ("rotation_euler", 2, f"pi - value * {PICTURE_ANGLE}", f"{place}[0]"),
        ]
        for axis, name in ((0, "tilt"), (2, "spin")) if look.mapping else ():
            turns.append(
                ("delta_rotation_euler", axis, "value", look.mapping.socket(name).path_from_id("default_value"))
            )
        for setting, axis, expression, path in turns:
            driver: Any = lamp.driver_add(setting, axis).driver
            variable = driver.variables.new()
            variable.name, driver.expression, target = "value", expression, variable.targets[0]
            target.id_type, target.id, target.data_path = "WORLD", look.owner, f"node_tree.{path}"
