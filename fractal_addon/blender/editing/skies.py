"""Fitting a sky to the scene's camera."""

import bpy
from mathutils import Matrix, Vector

from ...patterns.base import SPHERE
from ...patterns.sky.subjects import place_of
from ..bpy_types import Object, Scene
from ..data import drivers
from ..model.stack import Layer

AT_REST = {"drift": (0, 0), "churn": 0}


def has_a_still_lens(layer: Layer, scene: Scene) -> bool:
    """Tells whether our driver feeds Lens, and the scene has no camera markers or animated camera data."""
    is_driven = "lens" in layer.pattern.inputs and drivers.follows_lens(layer.pattern.socket("lens"))
    is_cut = any(marker.camera for marker in scene.timeline_markers)
    return is_driven and not (is_cut or (scene.camera and scene.camera.data.animation_data))


def bring_into_view(layer: Layer, ball: Object | None = None, growth: float = 1) -> None:
    """Moves a sky object, such as a planet, to where the camera looks, or to the side of `ball` that faces it.

    `growth` multiplies the object's radius.
    """
    pattern, camera = layer.pattern, bpy.context.scene.camera
    free = (
        pattern.inputs.keys() - pattern.taken_inputs
        if pattern.definition.is_placeable and layer.space == SPHERE
        else ()
    )
    if "radius" in free and growth != 1:
        pattern.set_values(radius=round(pattern.value("radius") * growth, 3))
    if "place" not in free or camera is None:
        return
    bpy.context.view_layer.update()
    toward = camera.matrix_world.to_quaternion() @ Vector((0, 0, -1))
    if ball:
        toward = ball.matrix_world.inverted_safe() @ camera.matrix_world.translation
    mapping = layer.stack.mapping
    spin, tilt = (mapping.socket(name).default_value if mapping else 0 for name in ("spin", "tilt"))
    to_world = Matrix.Rotation(spin, 3, "Z") @ Matrix.Rotation(tilt, 3, "X")
    place = pattern.graph_value("place") + place_of(*(to_world.transposed() @ toward)[:])
    pattern.set_values(place=(round(place.real, 4), round(place.imag, 4)))
