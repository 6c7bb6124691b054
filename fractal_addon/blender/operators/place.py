"""The operators that place a galaxy, a cluster or a sun, and add a lamp that shines from it."""

import bpy
import numpy as np

from ...backends.arrays import Program
from ...patterns import Sample
from ...patterns.base import PICTURE_ANGLE, SPHERE
from ...patterns.sky.subjects import Subject, place_of
from ..bpy_types import Block, Context, Event
from ..data import curves, drivers
from ..model import recipes
from ..model.stack import Layer
from ..scene.pointer import Pointer
from .base import LayerOperator
from .modal_tool import WHEEL_NOTCHES, Tool, is_navigation

_GROWTH_PER_NOTCH = 1.1


class FRACTAL_OT_place(Tool):
    """Drag the subject to move it, and turn the wheel to resize it"""

    edited = ("place", "radius")
    hint = "Drag to place it. Wheel for its size. Enter keeps"

    operation = "place"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        if not layer.pattern.definition.is_placeable:
            return "Select a galaxy, a cluster or a sun in the list of layers"
        return None if layer.is_mapped("vector") else "It needs the material's own mapping node"

    def begin(self, context: Context, layer: Layer) -> None:
        self._pointer, self._is_dragging = Pointer(context, layer), False
        pattern = layer.pattern.definition
        at = pattern.transformed(Sample.inputs())
        self._shown = Program.of({"place": at.direction if pattern.space == SPHERE else at.point})

    def respond(self, context: Context, event: Event, layer: Layer) -> str:
        pattern = layer.pattern
        if notches := WHEEL_NOTCHES.get(event.type):
            radius = pattern.value("radius") * _GROWTH_PER_NOTCH**notches
            pattern.set_values(radius=float(np.clip(radius, *Subject.radius.limits)))
        if event.type == "LEFTMOUSE":
            self._is_dragging = event.value == "PRESS"
        if self._is_dragging and (placed := self._pointer.at(context, self.region, self.cursor(event))):
            inputs = recipes.placing_inputs(layer, context.active_object) | {"aspect": placed["aspect"]}
            shown = self._shown.evaluate(inputs | dict.fromkeys(("uv", "direction"), placed["vector"]))["place"].ravel()
            pattern.set_values(place=place_of(*shown) - inputs["move"] if len(shown) == 3 else complex(shown[0]))
        return "PASS_THROUGH" if is_navigation(event) else "RUNNING_MODAL"


class FRACTAL_OT_aim_lamp(LayerOperator):
    """Add a sun lamp that shines from this subject, and follows it"""

    bl_label = "Add Lamp"
    edits, operation = False, "lamp"
    needs = "is_placeable", "Select a sun among the world's layers"

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        light: Block = bpy.data.lights.new(layer.name, "SUN")
        light.energy, light.angle = 3, layer.pattern.value("radius") * 2 * PICTURE_ANGLE
        lamp = bpy.data.objects.new(layer.name, light)
        lamp.location = context.scene.cursor.location
        context.collection.objects.link(lamp)
        if not layer.stack.lock:
            layer.pattern.upgrade()
        mapping = layer.stack.mapping
        paths: dict[str, str] = {
            name: layer.pattern.socket(name).path_from_id(curves.VALUE)
            for name in ("place", "move")
            if name in layer.pattern.inputs
        }
        across, up = ({name: f"{path}[{part}]" for name, path in paths.items()} for part in (0, 1))
        turns = [
            ("rotation_euler", 0, f"({' + '.join(paths)}) * {PICTURE_ANGLE} - pi / 2", up),
            ("rotation_euler", 2, f"pi - ({' + '.join(paths)}) * {PICTURE_ANGLE}", across),
        ]
        for axis, name in ((0, "tilt"), (2, "spin")) if mapping else ():
            turns.append(
                ("delta_rotation_euler", axis, "value", {"value": mapping.socket(name).path_from_id(curves.VALUE)})
            )
        for setting, axis, expression, read in turns:
            variables = {name: drivers.Variable(f"node_tree.{path}", layer.owner) for name, path in read.items()}
            drivers.drive(lamp, expression, variables, axis, setting)
