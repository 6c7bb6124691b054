"""The operators that place a subject of the sky, and add a lamp that shines from it."""

import functools

import bpy
import numpy as np

from ...backends.arrays import Program
from ...patterns import Sample
from ...patterns.base import PICTURE_ANGLE, SPHERE
from ...patterns.sky.subjects import Subject, place_of
from ..bpy_types import Block, Context, Event
from ..data import drivers
from ..editing import skies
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
        if not skies.has_a_place(layer):
            return "Select a subject, such as a planet or a galaxy, in the list of layers"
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
            moved = inputs["move"] if pattern.definition.follows_control("move") else 0
            pattern.set_values(place=place_of(*shown) - moved if len(shown) == 3 else complex(shown[0]))
        return "PASS_THROUGH" if is_navigation(event) else "RUNNING_MODAL"


class FRACTAL_OT_aim_lamp(LayerOperator):
    """Add a sun lamp that shines from this subject, and follows its place, color and power"""

    bl_label = "Add Lamp"
    edits, operation = False, "lamp"
    needs = "is_placeable", "Select a sun among the world's layers"

    @classmethod
    def layer_obstacle(cls, layer: Layer) -> str | None:
        return "It has a lamp already" if layer.lamp_shines else super().layer_obstacle(layer)

    def run(self, context: Context) -> None:
        layer = self.selected(context)
        light: Block = bpy.data.lights.new(layer.name, "SUN")
        light.energy = 3
        lamp = bpy.data.objects.new(layer.name, light)
        lamp.location = context.scene.cursor.location
        context.collection.objects.link(lamp)
        if not layer.stack.lock:
            layer.pattern.upgrade()
        pattern, mapping, finish = layer.pattern, layer.stack.mapping, layer.stack.finish
        read = functools.partial(skies.variable_of, layer)
        names: list[str] = [name for name in ("place", "move") if name in pattern.inputs]
        across, up = ({name: read(pattern, name, part) for name in names} for part in (0, 1))
        drivers.drive(lamp, f"({' + '.join(names)}) * {PICTURE_ANGLE} - pi / 2", up, 0, "rotation_euler")
        drivers.drive(lamp, f"pi - ({' + '.join(names)}) * {PICTURE_ANGLE}", across, 2, "rotation_euler")
        if mapping:
            for axis, name in ((0, "tilt"), (2, "spin")):
                drivers.drive(lamp, "value", {"value": read(mapping, name)}, axis, "delta_rotation_euler")
        drivers.drive(light, f"radius * {2 * PICTURE_ANGLE}", {"radius": read(pattern, "radius")}, name="angle")
        for part in range(3) if pattern.definition.is_a_light else ():
            drivers.drive(light, "color", {"color": read(pattern, "disc_color", part)}, part, "color")
        if not (pattern.is_zero("power") or layer.stack.lock):
            factors = {name: read(pattern, name) for name in ("power", "glow")}
            factors |= {"light": read(finish, "light")} if finish and "light" in finish.inputs else {}
            factors |= {"opacity": read(layer.blend, "opacity")} if layer.blend else {}
            drivers.drive(light, " * ".join(factors), factors, name="energy")
            pattern.set_values(has_lamp=True)
            layer.lamp_shines = True
