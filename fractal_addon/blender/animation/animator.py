"""What all our animations share: writing values, keyframes and drivers, and logging them so they can be undone."""

from typing import Any, NamedTuple

import bpy

from ...errors import InputError
from ...search.morphs import Oval
from ..bpy_types import Scene
from ..data import curves, drivers
from ..model.managed import REACT, TRANSITION, Change, Managed
from ..model.stack import Layer
from ..nodes import keys
from ..nodes.group_node import GroupNode


def shows_palette(layer: Layer) -> bool:
    """Tells whether the layer's colours show. An overlay that is inlaid or engraved shows only its shape."""
    pattern = layer.pattern
    read = {name for name in pattern.output_names if pattern.output(name).is_linked}
    return layer.host.shows_colors and (not read or bool(read & {"color", "position"}))


def steady_pace(layer: Layer) -> float:
    """Returns the layer's Speed, or 1 if that is keyed, driven or linked."""
    pattern = layer.pattern
    is_steady = (
        "pace" in pattern.inputs and pattern.definition.uses("pace") and not curves.is_taken(pattern.socket("pace"))
    )
    return float(pattern.value("pace")) if is_steady else 1.0


class Span(NamedTuple):
    """The scene's frame range as F-curves see it, which is after Time Stretching."""

    first: float
    last: float
    after: float  # the frame at which a loop is back at its first
    rate: float  # frames per second

    @classmethod
    def of(cls, scene: Scene, last: int | None = None) -> "Span":
        """Returns the scene's range, or the one that it would have if it ended at the frame `last`."""
        frames, pace = range(scene.frame_start, (scene.frame_end if last is None else last) + 1), curves.pace(scene)
        if len(frames) < 2:
            raise InputError("The scene's frame range must be at least two frames long.")
        return cls(frames[0] * pace, frames[-1] * pace, frames.stop * pace, curves.frames_per_second(scene))

    @property
    def period(self) -> float:
        """The length of one loop, in frames."""
        return self.after - self.first

    @property
    def seconds(self) -> float:
        return self.period / self.rate

    def as_in(self, change: Change) -> "Span":
        """Returns this span with the period that `change` was made for, as the scene's range may have changed."""
        return self._replace(first=change.frames[0], after=change.frames[-1]) if change.frames else self


class Animator:
    """One kind of animation on one node. Call a subclass's `check`, which changes nothing, before it writes."""

    def __init__(self, layer: Layer, span: Span, *authors: str, group: GroupNode | None = None) -> None:
        """Prepares to animate `group`, which is the layer's pattern by default.

        `authors` names the tools, such as Loop, whose logged changes count as ours. New ones go under the last.
        """
        self._layer, self._group, self._span = layer, group or layer.pattern, span
        records = [Managed(self._group, author) for author in authors]
        self._inputs, self._managed = self._group.inputs, records[-1]
        self._ours = {name: change for each in records for name, change in each.changes.items()}
        self._untouched = {name for each in records for name in each.untouched}
        self._controlled = {name for each in records for name in each.changes if each.controls(name)}

    @property
    def _pace(self) -> float:
        return steady_pace(self._layer)

    def _is_free(self, name: str) -> bool:
        """Tells whether an input has no link, and no animation but our own."""
        socket, is_ours = self._group.socket(name), name in self._controlled
        if name == "time":
            return is_ours or drivers.follows_scene_time(socket)
        return not socket.is_linked and (is_ours or not curves.is_animated(socket))

    def _check_free(self, names: list[str]) -> None:
        if taken := next((name for name in names if not self._is_free(name)), None):
            has_company = len(Layer.all_in(self._layer.owner)) > 1
            label = f"'{self._group.socket(taken).name}'" + f" of '{self._layer.name}'" * has_company
            for author, mover in ((REACT, "follows the sound"), (TRANSITION, "is moved by a transition")):
                if Managed(self._group, author).controls(taken):
                    raise InputError(f"{label} {mover}, which this animation would have to replace.")
            raise InputError(f"{label} has your own keys, driver or link, which this animation would have to replace.")

    def _keyframes(self, name: str) -> list[bpy.types.Keyframe]:
        return [point for curve in curves.curves_of(self._group.socket(name)) for point in curve.keyframe_points]

    @property
    def _edited(self) -> tuple[str, ...]:
        """The inputs that we keyed and the user has since edited, if they still have two keyframes or more."""
        keyed = (
            name for name, change in self._ours.items() if change.how == "keyed" and len(self._keyframes(name)) > 1
        )
        return tuple(name for name in keyed if name not in self._untouched)

    def _retime(self, names: list[str], end: float) -> None:
        """Stretches all keyframes of these inputs alike, until the first input runs from the scene's start to `end`."""
        curves.own_action(self._layer.tree)
        first, (began, *_, ended) = self._span.first, (point.co.x for point in self._keyframes(names[0]))

        def retimed(frame: float) -> float:
            return round(first + (frame - began) * (end - first) / (ended - began), 4)

        for name in names:
            change, points = self._ours[name], self._keyframes(name)
            places = [
                [retimed(each.x) for each in (point.co, point.handle_left, point.handle_right)] for point in points
            ]
            ours = [
                frame
                for index, (point, (frame, _, _)) in enumerate(zip(points, places, strict=True))
                if index in (0, len(points) - 1) or curves.is_at(point, change.frames or ())
            ]
            for point, (frame, left, right) in zip(points, places, strict=True):
                point.co.x, point.handle_left.x, point.handle_right.x = frame, left, right
            for curve in curves.curves_of(self._group.socket(name)):
                curve.update()
            self._managed.changes |= {name: change._replace(frames=ours)}

    def _set_and_log(self, name: str, value: Any) -> None:
        before = self._group.value(name)
        self._group.set_values(**{name: value})
        self._managed.note([name], "set", before)

    def _write_keyframes(
        self, name: str, values: dict[float, Any], repeats: bool = False, is_eased: bool = False
    ) -> None:
        """Gives an input linear or eased keyframes from `values`, which are by frame, and logs that."""
        before = self._group.value(name)
        keys.write_line(self._group, name, values)
        for point in self._keyframes(name) if is_eased else ():
            point.interpolation, point.easing = "SINE", "EASE_IN_OUT"
        if repeats:
            curves.repeat(self._group.socket(name))
        self._managed.note([name], "keyed", before, frames=list(values))

    def _drive_round_oval(self, name: str, oval: Oval, start: complex | None = None, scale: str = "") -> None:
        """Drives a 2D input round an oval once in each period, from `start` or its present value.

        `scale` is text such as " * 2", which multiplies the oval in the driver's expression. A higher Speed goes round
        more often. A lower one shrinks the oval, as it must still close.
        """
        span, before = self._span, self._group.value(name)
        start = complex(*map(float, before)) if start is None else start
        path = [(complex(point).real, complex(point).imag) for point in (*oval, start)]
        scale += f" * {self._pace:.4g}" * (self._pace < 1)
        angle = f"(frame - {span.first:.9g}) * {2 * max(round(self._pace), 1)} * pi / {span.period:.9g}"
        for part, (along, across, origin) in enumerate(zip(*path, strict=True)):
            expression = f"{origin:.9g} + ({across:.4g} * sin({angle}) + {along:.4g} * (1 - cos({angle}))){scale}"
            drivers.drive(self._group.socket(name), expression, part=part)
        self._managed.note([name], "driven", before, frames=[span.first, span.after], path=path)
