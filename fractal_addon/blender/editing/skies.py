"""Fitting a sky to the scene's camera, and its planets to its sun."""

import math

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...backends.arrays import Program
from ...errors import InputError
from ...patterns.base import PICTURE_ANGLE, SPHERE
from ...patterns.sky.nebula import Nebula
from ...patterns.sky.night.pattern import NightSky
from ...patterns.sky.subjects import Subject, place_of
from ...patterns.sky.sun import Sun
from ..bpy_types import Object, Owner, Scene
from ..data import curves, drivers, links
from ..model import wiring
from ..model.stack import Layer
from ..nodes.group_node import GroupNode

AT_REST = {"drift": (0, 0), "churn": 0, "spin_speed": 0, "time_lapse": 0}
_USUAL_VIEW = 0.69  # the width of a 50 mm lens's frame, in radians
_CORNERS = (-0.37 + 0.18j, 0.37 - 0.15j, 0.37 + 0.18j, -0.37 - 0.15j)  # in widths of the frame, from its middle
_MOON_SHARE = 0.25
_DARKEST_PHASE = -0.2  # the cosine of the phase angle of a fat crescent
_LEAST_GAIN = 0.04  # in radians. The hour stays as it is if changing it would move the star less than this.
_LOWEST_STAR = 0.2  # in radians. A star that is lower is dim, or behind the hills.


def has_a_still_lens(layer: Layer, scene: Scene) -> bool:
    """Tells whether our driver feeds Lens, and the scene has no camera markers or animated camera data."""
    is_driven = "lens" in layer.pattern.inputs and drivers.follows_lens(layer.pattern.socket("lens"))
    is_cut = any(marker.camera for marker in scene.timeline_markers)
    return is_driven and not (is_cut or (scene.camera and scene.camera.data.animation_data))


def has_a_place(layer: Layer) -> bool:
    """Tells whether the layer has something to drag: a subject, or the region of an all-over nebula."""
    pattern = layer.pattern
    has_region = pattern.kind is Nebula and not pattern.is_zero("region")
    return (pattern.definition.is_placeable or has_region) and pattern.definition.has_effect("place")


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
    toward = ball.matrix_world.inverted_safe() @ camera.matrix_world.translation if ball else _forward(camera)
    place = pattern.graph_value("place") + place_of(*_in_the_sky(layer, toward)[:])
    if pattern.definition.nearness and "radius" in free and not (ball or pattern.graph_value("place")):
        view_angle = camera.data.angle if getattr(camera.data, "type", "") == "PERSP" else _USUAL_VIEW
        if pattern.definition.is_sunlit and view_angle < _USUAL_VIEW:
            pattern.set_values(radius=round(pattern.value("radius") * view_angle / _USUAL_VIEW, 4))
        place = _clear_of_other_bodies(layer, place, view_angle)
    pattern.set_values(place=(round(place.real, 4), round(place.imag, 4)))


def _position(layer: Layer) -> complex:
    """Returns where a subject's sockets put it, with its Move."""
    sockets = (layer.pattern.socket(name) for name in ("place", "move") if name in layer.pattern.inputs)
    return sum((complex(*socket.default_value[:2]) for socket in sockets), 0j)


def _clear_of_other_bodies(layer: Layer, middle: complex, view_angle: float) -> complex:
    """Returns the middle of the frame for a new body, or the emptiest corner if another body is in the middle.

    A planet that gives way to another planet shrinks to a moon.
    """
    pattern, others = layer.pattern, [each for each in Layer.all_in(layer.owner) if each != layer]
    others = [each for each in others if each.pattern.definition.nearness]

    def gap(place: complex, other: Layer) -> float:
        return abs(_position(other) - place) - float(other.pattern.socket("radius").default_value)

    in_the_way = [each for each in others if gap(middle, each) < pattern.value("radius")]
    if not in_the_way:
        return middle
    if pattern.definition.is_sunlit and any(each.pattern.definition.is_sunlit for each in in_the_way):
        pattern.set_values(radius=max(round(pattern.value("radius") * _MOON_SHARE, 4), Subject.radius.limits[0]))
    corners = (middle + each * view_angle / PICTURE_ANGLE for each in _CORNERS)
    return max(corners, key=lambda corner: round(min(gap(corner, each) for each in others), 2))


def _forward(camera: Object) -> Vector:
    """Returns the direction of the middle of the camera's frame, which Shift may have moved."""
    is_perspective = getattr(camera.data, "type", "") == "PERSP"
    corners = camera.data.view_frame(scene=bpy.context.scene) if is_perspective else [Vector((0, 0, -1))]
    return camera.matrix_world.to_quaternion() @ sum(corners, Vector()).normalized()


def _in_the_sky(layer: Layer, direction: Vector) -> Vector:
    """Returns the direction in the layer's own sky, before Spin and Tilt, that shows in this one."""
    mapping = layer.stack.mapping
    spin, tilt = (mapping.socket(name).default_value if mapping else 0 for name in ("spin", "tilt"))
    return (Matrix.Rotation(spin, 3, "Z") @ Matrix.Rotation(tilt, 3, "X")).transposed() @ direction


def values_to_face(layer: Layer, star: str) -> dict[str, float]:
    """Returns the values that put a named star before the camera. If it is too high or too low, the hours change.

    Raises InputError if the star never rises there.
    """
    pattern, camera = layer.pattern, bpy.context.scene.camera
    if star == "none":
        return {}
    values = pattern.graph_values()
    steps = np.array(sorted(np.arange(-12, 12, 0.05).round(2), key=abs))
    lapse = values["time_lapse"] * values["pace"] * pattern.number("time")
    faced = Program.of({"faced": NightSky.of(pattern.options | {"face": star}).faced}, ["hours"])
    at_rest, now, later = (
        faced.evaluate(values | {"hours": values["hours"] + steps + each})["faced"] for each in (0, lapse, lapse + 0.1)
    )
    altitudes, is_setting = np.arcsin(now[2].clip(-1, 1)), later[2] < now[2]
    if altitudes.max() < 0:
        name = star.replace("_", " ").title()
        raise InputError(f"{name} never rises at a latitude of {pattern.value('latitude'):g}°.")
    ahead, pitch, leeway = None, _LOWEST_STAR, math.pi
    if camera and not layer.host.has_surface:
        bpy.context.view_layer.update()
        ahead = _in_the_sky(layer, _forward(camera))
        pitch, leeway = max(math.asin(ahead.z), pitch), getattr(camera.data, "angle_y", 0) * 0.25
    best = int(np.argmin(abs(altitudes - pitch) + is_setting * 0.02))  # A rising star is preferred to a setting one.
    gain = abs(altitudes[0] - pitch) - abs(altitudes[best] - pitch)
    is_out_of_sight = altitudes[0] < _LOWEST_STAR * 0.9 or abs(altitudes[0] - pitch) > leeway
    chosen = best if is_out_of_sight and gain > _LEAST_GAIN else 0
    found = {"hours": round(float(values["hours"] + steps[chosen]), 2)} if chosen else {}
    if ahead:
        drift = math.atan2(*now[:2, chosen]) - math.atan2(*at_rest[:2, chosen])
        found["bearing"] = round(math.degrees(math.atan2(ahead.x, ahead.y) - drift), 2)
    return {name: value for name, value in found.items() if name not in pattern.taken_inputs}


def _suns_of(layer: Layer) -> list[Layer]:
    """Lists the suns in the layer's material or world, with those of its own stack first."""
    suns = (each for each in Layer.all_in(layer.owner) if each.pattern.definition.is_a_light)
    linkable = (each for each in suns if each.tree == layer.tree and not each.pattern.is_self_contained)
    return sorted(linkable, key=lambda each: each.stack != layer.stack)


def meet_the_sun(layer: Layer) -> None:
    """Has a new planet follow a sun that is there, or the planets that are there follow their first sun."""
    if not (suns := _suns_of(layer)):
        return
    for each in Layer.all_in(layer.owner) if suns == [layer] else [layer]:
        is_lit_by_hand = not each.pattern.taken_inputs.isdisjoint(("phase_angle", "light_angle"))
        if each.pattern.definition.is_sunlit and not (each.stack.lock or is_lit_by_hand):
            each.pattern.set_options(follows_sun=True)
            behind = math.cos(abs(_position(each) - _position(suns[0])) * PICTURE_ANGLE)
            if each.pattern.is_zero("fullness") and behind > -_DARKEST_PHASE:  # Its true phase would be nearly black.
                each.pattern.set_values(fullness=round((_DARKEST_PHASE + behind) / (1 + behind), 2))


def follow_the_sun(layer: Layer) -> None:
    """Links a planet to its sun's place while it follows one. A driver within one tree would be a dependency cycle."""
    pattern = layer.pattern
    if not pattern.definition.is_sunlit:
        return
    sun = next((each.pattern for each in _suns_of(layer) if pattern.options["follows_sun"]), None)
    if sun:
        sun.upgrade()
    wanted = [(pattern.socket(f"sun_{name}"), sun and sun.output(name)) for name in Sun.relayed_inputs]
    if any(links.source_of(socket) != source and not wiring.is_fed_by_user(socket) for socket, source in wanted):
        wiring.connect([(socket, None) for socket, _ in wiring.order_links(layer.stack)])  # They could close a circle.
        wiring.connect(wanted)
        wiring.connect(list(wiring.order_links(layer.stack)))


def follow_lamps(world: Owner | None) -> None:
    """Lets a sun light the scene again while the lamp that Add Lamp gave it is deleted, or hidden from renders."""
    for layer in (each for each in Layer.all_in(world) if each.lamp_shines is not None):
        if layer.stack.lock or "has_lamp" not in layer.pattern.inputs:
            continue
        power = variable_of(layer, layer.pattern, "power")
        lamps = (obj for obj in bpy.data.objects if obj.type == "LIGHT" and obj.users_scene and not obj.hide_render)
        has_lamp = any(power in drivers.variables_in(obj.data) for obj in lamps)
        if layer.lamp_shines != has_lamp:
            layer.lamp_shines = has_lamp
            layer.pattern.set_values(has_lamp=has_lamp)


def variable_of(layer: Layer, group: GroupNode, name: str, part: int | None = None) -> drivers.Variable:
    """Returns the driver variable that reads an input of one of the layer's nodes, or one part of it."""
    path = group.socket(name).path_from_id(curves.VALUE) + ("" if part is None else f"[{part}]")
    return drivers.Variable(path if layer.tree == layer.owner else f"node_tree.{path}", layer.owner)
