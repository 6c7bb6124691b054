"""Ready-made loops and zooms, as ordinary keys and simple drivers."""

import math
import re
from typing import Any

import numpy as np

from ...errors import InputError
from ...patterns.sky.star_grids import TWINKLE_CYCLES
from ...patterns.sky.starlight import Sky
from ...recipes.recipe import Recipe
from ...search.morphs import Oval
from ..material import reading
from ..material.group_node import GroupNode
from ..material.look import Look
from . import curves, drivers, keys, record
from .record import Change

LOOP, ZOOM = "LOOP", "ZOOM"
UNTRIED_MORPH = Oval(0.005j, 0.005)
_SWAY = Oval(0.02j, 0.02)
_EXPLORED = "fractal_explored_zoom"  # on the node: where Explore left a keyed zoom


def note_explored(look: Look) -> None:
    look.pattern.node[_EXPLORED] = look.pattern.value("zoom")


class Animator:
    """Checks a whole plan before it changes anything. Its frames are those of keys, which Time Stretching scales."""

    def __init__(self, look: Look, scene: Any, kind: str, group: GroupNode | None = None) -> None:
        """It works on the layer's pattern, unless another of its groups is given."""
        self._look, self._pattern, self._kind = look, group or look.pattern, kind
        frames, pace = curves.scene_frames(scene), curves.pace(scene)
        if len(frames) < 2:
            raise InputError("The scene's frame range must be at least two frames long.")
        self._first, self._last, self._after = (frame * pace for frame in (frames[0], frames[-1], frames.stop))
        self._rate = curves.frames_per_second(scene)
        self._seconds = (self._after - self._first) / self._rate
        self._inputs, self._ours = self._pattern.inputs, record.changes(self._pattern, kind)
        keyed_or_driven = {name for name, change in self._ours.items() if change.how != "set"}
        self._theirs = keys.animated_inputs(self._pattern) - keyed_or_driven

    def begin_morph(self) -> None:
        """Leaves the constant where the morph will start from."""
        if "c" not in self._inputs or self._pattern.options.get("variant") == "mandelbrot":
            raise InputError("Only a Julia set can morph.")
        if reading.outruns_float32(self._look):
            raise InputError("This view is too deep to morph. Zoom out until it draws live.")
        self._begin([*self._paced, "c"])

    def loop(self, morph: Oval | None = None, only_check: bool = False) -> None:
        """The frame after the last equals the first, so the last leads into the first."""
        is_sky, period = isinstance(self._pattern.subject, Sky), self._pattern.subject.period
        spins = not (self._paced or period or morph or self._phases)
        line = "rotation" if spins else "offset"
        cycles_by_keys = "speed" in self._inputs and not (morph or "offset" in self._theirs)
        needs_time = is_sky or period or ("speed" in self._inputs and not (morph or cycles_by_keys))
        needed = [*self._paced, *["c"] * bool(morph), *["rotation"] * spins]
        if not morph and self._is_edited(line):
            if not only_check:
                self._retime([line], self._after)
            return
        if only_check:
            self._check(needed, bool(needs_time))
            return
        self._begin(needed, bool(needs_time))
        if morph:
            self._circle("c", morph)
        if spins:
            start = self._pattern.value("rotation")
            self._line("rotation", {self._first: start, self._after: start + 360})
        if "speed" in self._inputs:
            speed = self._pattern.value("speed")
            cycles = 0 if morph else math.copysign(max(round(abs(speed) * self._seconds), 1), speed)
            self._set("speed", 0 if cycles_by_keys else cycles / self._seconds)
            if cycles_by_keys:
                start = self._pattern.value("offset") - speed * self._first / self._rate
                self._line("offset", {self._first: start, self._after: start - cycles})
        if is_sky:
            rounds = max(round(self._pattern.value("twinkle_speed") * self._seconds / TWINKLE_CYCLES), 1)
            self._set("twinkle_speed", rounds * TWINKLE_CYCLES / self._seconds)
            for name in self._paced[1:]:
                self._set(name, (0, 0) if name == "drift" else 0)
            if "pan" not in self._theirs:
                self._circle("pan", _SWAY)
        if needs_time:  # it counts frames from now on, so the loop closes at any frame rate
            seconds = max(round(self._seconds / period), 1) * period if period else self._seconds
            record.note(self._pattern, self._kind, "time", Change("retimed", None))
            drivers.drive(self._pattern.socket("time"), f"frame * {seconds / (self._after - self._first):.9g}")

    def loop_spirals(self) -> None:
        """Of a transforms node."""
        edited = tuple(filter(self._is_edited, self._phases))
        record.remove(self._pattern, self._kind, edited)
        for name in filter(self._is_free, self._phases):
            start = self._pattern.value(name)
            if name in edited:
                self._retime([name], self._after)
            else:
                self._line(name, {self._first: start, self._after: start + 1})

    def keep_looping(self, only_check: bool = False) -> None:
        """For a layer beside the one that is being animated. If it morphs, it goes on along the same path."""
        change = self._ours.get("c")
        self.loop(Oval(*(complex(*part) for part in change.path)) if change and change.path else None, only_check)

    def zoom(self) -> None:
        """From the whole set to the view as it is now. A zoom that is there already is fitted to the scene's frames."""
        if "zoom" not in self._inputs:
            raise InputError("Only a fractal can be zoomed into.")
        pattern, explored = self._pattern, self._pattern.node.pop(_EXPLORED, None)
        has_moved_on = explored is not None and explored == pattern.value("zoom")
        if "zoom" in self._ours and len(self._points("zoom")) > 1 and not has_moved_on:
            kept = ("zoom", *(name for name in self._ours if name != "zoom" and self._is_edited(name)))
            record.remove(pattern, self._kind, kept)
            self._retime(list(kept), self._last)
            return
        end = pattern.value("zoom")
        self._begin(["zoom"])
        pattern.set_values(zoom=end)
        whole = math.log10(pattern.value("radius") / Recipe.of(pattern.kind_name).parameters["radius"])
        self._line("zoom", {self._first: max(min(whole, end - 1), self._inputs["zoom"].limits[0]), self._last: end})

    @property
    def dive(self) -> tuple[float, float] | None:
        """The first and the last zoom, if it only goes inward and its colours are ours to key."""
        loop = record.changes(self._pattern, LOOP)
        is_looped = "offset" in loop and not record.is_edited(self._pattern, "offset", loop["offset"])
        taken = keys.animated_inputs(self._pattern) - ({"offset"} if is_looped else set())
        if "density" not in self._inputs or any(
            name in taken or self._pattern.socket(name).is_linked for name in ("density", "offset")
        ):
            return None
        zooms = self._zooms()[1]
        return (float(zooms[0]), float(zooms[-1])) if (np.diff(zooms) >= 0).all() else None

    def make_way_for_colors(self) -> bool:
        """Takes Loop's keys off Offset, and tells whether there were any."""
        is_looped = "offset" in record.changes(self._pattern, LOOP)
        if is_looped:
            record.remove(self._pattern, LOOP)
        return is_looped

    def key_by_zoom(self, tracks: dict[str, list[tuple[float, float]]]) -> None:
        frames, zooms = self._zooms()
        for name, track in tracks.items():
            self._line(name, {round(float(np.interp(zoom, zooms, frames)), 2): value for zoom, value in track})

    @property
    def _paced(self) -> list[str]:
        return [name for name in ("speed", "twinkle_speed", "drift", "churn") if name in self._pattern.kind.declared()]

    @property
    def _phases(self) -> list[str]:
        return [name for name in self._inputs if re.fullmatch(r"droste(_\d)?_phase", name)]

    def _is_free(self, name: str) -> bool:
        return name not in self._theirs and not self._pattern.socket(name).is_linked

    def _zooms(self) -> tuple[Any, Any]:
        frames = np.linspace(self._first, self._last, 256)
        (curve,) = curves.curves_of(self._pattern.socket("zoom"))
        return frames, np.array([curve.evaluate(frame) for frame in frames])

    def _points(self, name: str) -> list[Any]:
        return [point for curve in curves.curves_of(self._pattern.socket(name)) for point in curve.keyframe_points]

    def _is_edited(self, name: str) -> bool:
        change = self._ours.get(name)
        is_keyed = change is not None and change.how == "keyed" and len(self._points(name)) > 1
        return is_keyed and record.is_edited(self._pattern, name, self._ours[name])

    def _retime(self, names: list[str], end: float) -> None:
        """Stretches their keys, the user's too, so that those of the first run from the scene's start to `end`."""
        curves.own_action(self._look.tree)
        began, *_, ended = (point.co.x for point in self._points(names[0]))

        def moved(frame: float) -> float:
            return round(self._first + (frame - began) * (end - self._first) / (ended - began), 4)

        for name in names:
            change, points = self._ours[name], self._points(name)
            places = [[moved(each.x) for each in (point.co, point.handle_left, point.handle_right)] for point in points]
            ours = [
                frame
                for index, (point, (frame, _, _)) in enumerate(zip(points, places, strict=True))
                if index in (0, len(points) - 1) or any(abs(point.co.x - each) < 1e-3 for each in change.frames or ())
            ]
            for point, (frame, left, right) in zip(points, places, strict=True):
                point.co.x, point.handle_left.x, point.handle_right.x = frame, left, right
            for curve in curves.curves_of(self._pattern.socket(name)):
                curve.update()
            record.note(self._pattern, self._kind, name, change._replace(frames=ours))

    def _begin(self, needed: list[str], needs_time: bool = False) -> None:
        self._check(needed, needs_time)
        record.remove(self._pattern, self._kind)

    def _check(self, needed: list[str], needs_time: bool) -> None:
        taken = [name for name in needed if not self._is_free(name)]
        if needs_time and "time" not in self._ours and not drivers.follows_scene_time(self._pattern.socket("time")):
            taken.append("time")
        if taken:
            label = f"'{self._pattern.socket(taken[0]).name}'" + f" of '{self._look.name}'" * bool(
                self._look.layers[1:]
            )
            raise InputError(f"{label} has your own keys, driver or link, which this animation would have to replace.")

    def _note(self, name: str, how: str, before: Any, frames: list[float] | None = None) -> None:
        change = Change(how, before, frames, record.state(self._pattern, name, how))
        record.note(self._pattern, self._kind, name, change)

    def _set(self, name: str, value: Any) -> None:
        before = self._pattern.value(name)
        self._pattern.set_values(**{name: value})
        self._note(name, "set", before)

    def _line(self, name: str, values: dict[float, Any]) -> None:
        before = self._pattern.value(name)
        keys.write_line(self._pattern, name, values)
        self._note(name, "keyed", before, list(values))

    def _circle(self, name: str, oval: Oval) -> None:
        path = [(complex(axis).real, complex(axis).imag) for axis in oval]
        record.note(self._pattern, self._kind, name, Change("driven", self._pattern.value(name), path=path))
        angle = f"(frame - {self._first:.9g}) * 2 * pi / {self._after - self._first:.9g}"
        for part, axis in enumerate(("real", "imag")):
            start, (along, across) = float(self._pattern.value(name)[part]), (getattr(each, axis) for each in oval)
            expression = f"{start:.9g} + {across:.4g} * sin({angle}) + {along:.4g} * (1 - cos({angle}))"
            drivers.drive(self._pattern.socket(name), expression, part)
