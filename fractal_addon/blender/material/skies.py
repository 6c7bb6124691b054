"""How a sky follows the scene's camera."""

from typing import Any

import bpy
from mathutils import Matrix, Vector

from ...patterns.base import SPHERE
from ...patterns.sky.starlight import Sky
from ...patterns.sky.subjects import Subject, place_of
from ..animation import curves, drivers, keys
from .look import Look

AT_REST = {"drift": (0, 0), "churn": 0}
_ON_A_BALL = 3  # a ball shows half of the sphere, which is far more than a lens does


def follow_lens(look: Look) -> None:
    """Keys or a driver of the user's own are left alone."""
    if not (look.is_world and "lens" in look.pattern.subject.inputs):
        return
    if look.pattern.options["any_lens"]:
        look.pattern.upgrade()
        if not curves.is_animated(socket := look.pattern.socket("lens")):
            drivers.drive_lens(socket)
    elif "lens" in look.pattern.inputs and drivers.follows_lens(socket := look.pattern.socket("lens")):
        socket.driver_remove("default_value")


def has_a_still_lens(look: Look, scene: Any) -> bool:
    """Whether our driver gives it one value all through the shot."""
    is_driven = "lens" in look.pattern.inputs and drivers.follows_lens(look.pattern.socket("lens"))
    is_cut = any(marker.camera for marker in scene.timeline_markers)
    return is_driven and not (is_cut or (scene.camera and scene.camera.data.animation_data))


def hold_still(look: Look) -> None:
    """For one of our presets. What is a slow drift on a card would race across a long lens."""
    if look.is_world and isinstance(look.pattern.subject, Sky):
        free = look.pattern.inputs.keys() - keys.taken_inputs(look.pattern)
        look.pattern.set_values(**{name: still for name, still in AT_REST.items() if name in free})


def bring_into_view(look: Look) -> None:
    """For a subject that has just come from one of our presets, which are made for the middle of a frame."""
    pattern, camera, obj = look.pattern, bpy.context.scene.camera, bpy.context.view_layer.objects.active
    if not (isinstance(pattern.subject, Subject) and pattern.options["space"] == SPHERE):
        return
    free = pattern.inputs.keys() - keys.taken_inputs(pattern)
    if "radius" in free and not look.is_world:
        pattern.set_values(radius=round(pattern.value("radius") * _ON_A_BALL, 3))
    if "place" not in free or camera is None:
        return
    bpy.context.view_layer.update()
    toward = camera.matrix_world.to_quaternion() @ Vector((0, 0, -1))
    if obj and not look.is_world:
        toward = obj.matrix_world.inverted_safe() @ camera.matrix_world.translation
    place = pattern.graph_value("place") + place_of(*_turn_of(look).transposed() @ toward)
    pattern.set_values(place=(round(place.real, 4), round(place.imag, 4)))


def _turn_of(look: Look) -> Any:
    """The matrix from the pattern's sphere to the world, or to its object."""
    mapping = look.mapping
    spin, tilt = (mapping.socket(name).default_value if mapping else 0 for name in ("spin", "tilt"))
    return Matrix.Rotation(spin, 3, "Z") @ Matrix.Rotation(tilt, 3, "X")
