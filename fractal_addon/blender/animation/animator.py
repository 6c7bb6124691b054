"""What Loop, Morph and Zoom share: keys, values and drivers that are recorded as they are written."""

from typing import Any, NamedTuple

from ...errors import InputError
from ...search.morphs import Oval
from ..groups.group_node import GroupNode
from ..material.look import Look
from . import curves, drivers, keys, record
from .record import Change

EXPLORED = "fractal_explored_zoom"  # on the node: where Explore left a keyed zoom


def note_explored(look: Look) -> None:
    look.pattern.node[EXPLORED] = look.pattern.value("zoom")


def shows_palette(look: Look) -> bool:
    """An inlay and an engraving show only the pattern's shape, as does a node whose other outputs are read."""
    if look.is_overlay and look.style in ("inlay", "engrave"):
        return False
    pattern = look.pattern
    read = {name for name in pattern.output_names if pattern.output(name).is_linked}
    return not read or bool(read & {"color", "position"})


class Span(NamedTuple):
    """In the frames of keys, which Time Stretching scales."""

    first: float
    last: float
    after: float  # the frame at which a loop is back at its first
    rate: float

    @classmethod
    def of(cls, scene: Any) -> "Span":
        frames, pace = curves.scene_frames(scene), curves.pace(scene)
        if len(frames) < 2:
            raise InputError("The scene's frame range must be at least two frames long.")
        return cls(frames[0] * pace, frames[-1] * pace, frames.stop * pace, curves.frames_per_second(scene))

    @property
    def period(self) -> float:
        return self.after - self.first

    @property
    def seconds(self) -> float:
        return self.period / self.rate

    def as_in(self, change: Change) -> "Span":
        """With the period that a loop was given, as the scene's frames may have changed since."""
        return self._replace(first=change.frames[0], after=change.frames[-1]) if change.frames else self


class Animator:
    """Of one kind of animation on one node. Each has a check that changes nothing, to be called first."""

    def __init__(self, look: Look, span: Span, kind: str, group: GroupNode | None = None) -> None:
        """It works on the layer's pattern, unless another of its groups is given."""
        self._look, self._group, self._kind, self._span = look, group or look.pattern, kind, span
        self._inputs, self._ours = self._group.inputs, record.changes(self._group, kind)

    def _is_free(self, name: str) -> bool:
        socket, is_ours = self._group.socket(name), name in self._ours and self._ours[name].how != "set"
        if name == "time":
            return is_ours or drivers.follows_scene_time(socket)
        return not socket.is_linked and (is_ours or not curves.is_animated(socket))

    def _check_free(self, names: list[str]) -> None:
        if taken := next((name for name in names if not self._is_free(name)), None):
            has_company = len(Look.all_in(self._look.owner)) > 1
            label = f"'{self._group.socket(taken).name}'" + f" of '{self._look.name}'" * has_company
            raise InputError(f"{label} has your own keys, driver or link, which this animation would have to replace.")

    def _points(self, name: str) -> list[Any]:
        return [point for curve in curves.curves_of(self._group.socket(name)) for point in curve.keyframe_points]

    @property
    def _edited(self) -> tuple[str, ...]:
        """Our lines of keys that the user has worked on."""
        keyed = (name for name, change in self._ours.items() if change.how == "keyed" and len(self._points(name)) > 1)
        return tuple(name for name in keyed if record.is_edited(self._group, name, self._ours[name]))

    def _retime(self, names: list[str], end: float) -> None:
        """Stretches their keys, the user's too, so that those of the first run from the scene's start to `end`."""
        curves.own_action(self._look.tree)
        first, (began, *_, ended) = self._span.first, (point.co.x for point in self._points(names[0]))

        def moved(frame: float) -> float:
            return round(first + (frame - began) * (end - first) / (ended - began), 4)

        for name in names:
            change, points = self._ours[name], self._points(name)
            places = [[moved(each.x) for each in (point.co, point.handle_left, point.handle_right)] for point in points]
            ours = [
                frame
                for index, (point, (frame, _, _)) in enumerate(zip(points, places, strict=True))
                if index in (0, len(points) - 1) or curves.is_at(point, change.frames or ())
            ]
            for point, (frame, left, right) in zip(points, places, strict=True):
                point.co.x, point.handle_left.x, point.handle_right.x = frame, left, right
            for curve in curves.curves_of(self._group.socket(name)):
                curve.update()
            record.note(self._group, self._kind, name, change._replace(frames=ours))

    def _note(self, name: str, how: str, before: Any, frames: list[float] | None = None, path: Any = None) -> None:
        change = Change(how, before, frames, record.state(self._group, name, how), path)
        record.note(self._group, self._kind, name, change)

    def _set(self, name: str, value: Any) -> None:
        before = self._group.value(name)
        self._group.set_values(**{name: value})
        self._note(name, "set", before)

    def _line(self, name: str, values: dict[float, Any]) -> None:
        before = self._group.value(name)
        keys.write_line(self._group, name, values)
        self._note(name, "keyed", before, list(values))

    def _circle(self, name: str, oval: Oval, start: complex | None = None, scale: str = "") -> None:
        """`scale` is the end of an expression that multiplies the oval."""
        span, before = self._span, self._group.value(name)
        start = complex(*map(float, before)) if start is None else start
        path = [(complex(point).real, complex(point).imag) for point in (*oval, start)]
        self._note(name, "driven", before, [span.first, span.after], path)
        angle = f"(frame - {span.first:.9g}) * 2 * pi / {span.period:.9g}"
        for part, (along, across, origin) in enumerate(zip(*path, strict=True)):
            expression = f"{origin:.9g} + ({across:.4g} * sin({angle}) + {along:.4g} * (1 - cos({angle}))){scale}"
            drivers.drive(self._group.socket(name), expression, part)
