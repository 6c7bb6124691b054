"""Ready-made loops and zooms, as ordinary keys and simple drivers, and their removal."""

import json
import math
from typing import Any

from ..errors import InputError
from ..morphs import Oval, oval_for
from ..patterns.star_grids import TWINKLE_CYCLES
from ..recipe import Recipe
from . import compat, drivers, keys, reading
from .group_node import GroupNode
from .look import Look

_RECORD = "fractal_animation"  # on the node: for each kind, what was done to each socket and what it held before
_UNTRIED_MORPH = Oval(0.005j, 0.005)
_SWAY = Oval(0.02j, 0.02)


def kinds(pattern: GroupNode) -> list[str]:
    return list(_record(pattern))


class Animator:
    """Checks a whole plan before it changes anything."""

    def __init__(self, look: Look, scene: Any, kind: str) -> None:
        pattern = look.pattern
        self._look, self._pattern, self._kind = look, pattern, kind
        self._frames = keys.scene_frames(scene)
        self._seconds = len(self._frames) / keys.frames_per_second(scene)
        self._inputs = pattern.kind.inputs()
        self._theirs = keys.animated_inputs(pattern) - _record(pattern).get(kind, {}).keys()
        if len(self._frames) < 2:
            raise InputError("The scene's frame range must be at least two frames long.")

    def loop(self, morph: bool) -> None:
        """The frame after the last equals the first, so the last leads into the first."""
        if morph and ("c" not in self._inputs or self._pattern.options.get("variant") == "mandelbrot"):
            raise InputError("Only a Julia set can morph.")
        if morph and reading.outruns_float32(self._look):
            raise InputError("This view is too deep to morph. Zoom out until it draws live.")
        paced = [name for name in ("speed", "twinkle_speed", "drift", "churn") if name in self._inputs]
        is_sky, period = "drift" in self._inputs, self._pattern.subject.period
        spins = not (paced or period or morph)
        self._begin([*paced, *["c"] * morph, *["rotation"] * spins])
        first, after = self._frames.start, self._frames.stop
        if morph:
            self._circle("c", self._morph())
        if spins:
            start = self._pattern.value("rotation")
            self._line("rotation", {first: start, after: start + 360})
        if "speed" in self._inputs:
            speed = self._pattern.value("speed")
            cycles = 0 if morph else math.copysign(max(round(abs(speed) * self._seconds), 1), speed)
            if "offset" in self._theirs or morph:
                self._set("speed", cycles / self._seconds)
            else:
                start = self._pattern.value("offset") - speed * first * self._seconds / len(self._frames)
                self._set("speed", 0)
                self._line("offset", {first: start, after: start - cycles})
        if is_sky:
            rounds = max(round(self._pattern.value("twinkle_speed") * self._seconds / TWINKLE_CYCLES), 1)
            self._set("twinkle_speed", rounds * TWINKLE_CYCLES / self._seconds)
            for name in paced[1:]:
                self._set(name, (0, 0) if name == "drift" else 0)
            if "pan" not in self._theirs:
                self._circle("pan", _SWAY)
        if period:
            self._note("time", "retimed", None)
            pace = max(round(self._seconds / period), 1) * period / len(self._frames)
            drivers.drive(self._pattern.socket("time"), f"frame * {pace:.9g}")

    def zoom(self) -> None:
        """From the whole set to the view as it is now."""
        if "zoom" not in self._inputs:
            raise InputError("Only a fractal can be zoomed into.")
        self._begin(["zoom"])
        end = self._pattern.value("zoom")
        whole = math.log10(self._pattern.value("radius") / Recipe.of(self._pattern.kind_name).parameters["radius"])
        self._line(
            "zoom", {self._frames[0]: max(min(whole, end - 1), self._inputs["zoom"].limits[0]), self._frames[-1]: end}
        )

    def _morph(self) -> Oval:
        try:
            return oval_for(reading.snapshot(self._look).recipe)
        except InputError:  # the user's own nodes are part of the picture, so it cannot be tried out
            return _UNTRIED_MORPH

    def _begin(self, needed: list[str]) -> None:
        for name in needed:
            socket = self._pattern.socket(name)
            if name in self._theirs or socket.is_linked:
                raise InputError(
                    f"'{socket.name}' has your own keys, driver or link, which this animation would have to replace."
                )
        remove(self._pattern, self._kind)

    def _note(self, name: str, how: str, detail: Any) -> None:
        record = _record(self._pattern)
        before = None if name == "time" else self._pattern.value(name)
        record.setdefault(self._kind, {})[name] = how, before, detail
        self._pattern.node[_RECORD] = json.dumps(record, default=str)

    def _set(self, name: str, value: Any) -> None:
        self._note(name, "set", None)
        self._pattern.set_values(**{name: value})

    def _line(self, name: str, values: dict[float, Any]) -> None:
        self._note(name, "keyed", list(values))
        keys.write_line(self._pattern, name, values)

    def _circle(self, name: str, oval: Oval) -> None:
        self._note(name, "driven", None)
        angle = f"(frame - {self._frames.start}) * 2 * pi / {len(self._frames)}"
        for part, axis in enumerate(("real", "imag")):
            start, (along, across) = float(self._pattern.value(name)[part]), (getattr(each, axis) for each in oval)
            expression = f"{start:.9g} + {across:.4g} * sin({angle}) + {along:.4g} * (1 - cos({angle}))"
            drivers.drive(self._pattern.socket(name), expression, part)


def remove(pattern: GroupNode, kind: str) -> None:
    """Takes away our keys and drivers. Keys that the user added between ours stay."""
    record = _record(pattern)
    for name, (how, before, frames) in record.pop(kind, {}).items():
        socket = pattern.socket(name)
        if how == "retimed":
            drivers.drive_time(socket)
            continue
        if how == "driven":
            socket.driver_remove("default_value")
        if how == "keyed":
            keys.own_action(socket.id_data)
            for curve in keys.curves_of(socket):
                for index in reversed(range(len(curve.keyframe_points))):
                    if curve.keyframe_points[index].co.x in frames:
                        curve.keyframe_points.remove(curve.keyframe_points[index])
                if not curve.keyframe_points:
                    compat.curves(socket.id_data).remove(curve)
        pattern.set_values(**{name: before})
    pattern.node[_RECORD] = json.dumps(record)


def _record(pattern: GroupNode) -> dict[str, Any]:
    return json.loads(pattern.node.get(_RECORD, "{}"))
