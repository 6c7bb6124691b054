"""What Animate has done to a node's sockets, so that it can be done again or taken back without losing an edit."""

import json
import re
from collections.abc import Collection
from typing import Any, NamedTuple

from .. import compat
from ..groups.group_node import GroupNode
from . import curves, drivers

LOOP, MORPH, ZOOM = "LOOP", "MORPH", "ZOOM"
CLOSING = "CLOSING"  # what makes the rest of a pattern close with a morph, until Loop takes it over
SPIRAL = "SPIRAL"  # a loop's keys on transforms, which a lone node holds itself
PHASE = r"droste(_\d)?_phase"
_RECORD = "fractal_animation"  # on the node: for each kind, a change for each socket


class Change(NamedTuple):
    how: str  # set, keyed, driven or retimed
    before: Any
    frames: list[float] | None = None  # of our keys, or the ends of a driver's period
    after: Any = None  # the value or the keys that we left
    path: Any = None  # the two axes of the oval that a driver follows, and where it starts


def changes(pattern: GroupNode, kind: str) -> dict[str, Change]:
    return {name: Change(*row) for name, row in read(pattern).get(kind, {}).items()}


def kinds(pattern: GroupNode) -> list[str]:
    return list(read(pattern))


def every_change(pattern: GroupNode) -> list[tuple[str, Change]]:
    """Of all kinds. A socket may have one of each."""
    return [row for kind in kinds(pattern) for row in changes(pattern, kind).items()]


def note(pattern: GroupNode, kind: str, name: str, change: Change) -> None:
    record = read(pattern)
    record.setdefault(kind, {})[name] = change
    write(pattern, record)


def rename(pattern: GroupNode, old: str, new: str) -> None:
    record = read(pattern)
    rows = record.pop(old, {})
    write(pattern, record | {new: record.get(new, {}) | rows})


def copy(source: GroupNode, target: GroupNode, left_out: Collection[str] = ()) -> None:
    write(target, {kind: rows for kind, rows in read(source).items() if kind not in left_out})


def at_rest(pattern: GroupNode) -> dict[str, Any]:
    """What the inputs that we move held before, but for the zoom."""
    rows = every_change(pattern)
    return {name: change.before for name, change in rows if change.how in ("keyed", "driven") and name != "zoom"}


def state(pattern: GroupNode, name: str, how: str) -> Any:
    socket = pattern.socket(name)
    if how == "keyed":
        shapes = [point.interpolation for curve in curves.curves_of(socket) for point in curve.keyframe_points]
        return [curves.keys_of(socket), shapes]
    return str(pattern.value(name)) if how == "set" and not socket.is_linked else None


def is_edited(pattern: GroupNode, name: str, change: Change) -> bool:
    return change.after is not None and change.after != state(pattern, name, change.how)


def remove(pattern: GroupNode, kind: str, kept: tuple[str, ...] = ()) -> None:
    """Takes away our keys and drivers. Keys that the user added between ours stay, and so do values that they set."""
    record = read(pattern)
    for name, change in changes(pattern, kind).items():
        if name not in kept:
            _take_back(pattern, name, change)
            del record[kind][name]
    write(pattern, record)


def write(pattern: GroupNode, record: dict[str, Any]) -> None:
    pattern.node[_RECORD] = json.dumps({kind: rows for kind, rows in record.items() if rows}, default=str)


def _take_back(pattern: GroupNode, name: str, change: Change) -> None:
    socket, before = pattern.socket(name), change.before
    if change.how == "retimed":
        drivers.drive_time(socket)
        return
    if change.how == "set" and is_edited(pattern, name, change):
        return
    if change.how == "driven":
        socket.driver_remove("default_value")
    if change.how == "keyed":
        curves.own_action(socket.id_data)
        for curve in curves.curves_of(socket):
            points, frames = curve.keyframe_points, change.frames or []
            if name == "zoom" and points:  # it stays at the view that it led to
                before = pattern.value(name, points[-1].co.x)
            were_moved = len(points) == len(frames)
            for index in reversed(range(len(points))):
                if were_moved or curves.is_at(points[index], frames):
                    points.remove(points[index])
            if not points:
                compat.curves(socket.id_data).remove(curve)
            elif curves.is_repeated(curve):
                curve.modifiers.remove(curve.modifiers[0])
    pattern.set_values(**{name: before})


def read(pattern: GroupNode) -> dict[str, Any]:
    """Without the sockets that have gone, as a removed transform's have."""
    stored, names = json.loads(pattern.node.get(_RECORD, "{}")), pattern.input_names
    present = {kind: {name: row for name, row in rows.items() if name in names} for kind, rows in stored.items()}
    return {kind: rows for kind, rows in _upgraded(pattern, present).items() if rows}


def _upgraded(pattern: GroupNode, record: dict[str, Any]) -> dict[str, Any]:
    """Older files have their morphs and their spirals under LOOP."""
    loop = record.get(LOOP, {})
    if phases := [name for name in loop if re.fullmatch(PHASE, name)]:
        record[SPIRAL] = {name: loop.pop(name) for name in phases}
    if "c" in loop:
        morph = Change(*loop.pop("c"))._replace(path=_driven_path(pattern.socket("c")))
        record[MORPH], record[CLOSING] = {"c": morph}, record.pop(LOOP)
    return record


def _driven_path(socket: Any) -> list[tuple[float, ...]] | None:
    """An older morph's, read from its drivers, as 0.1.0 did not record it."""
    form = r"([-+\d.e]+) \+ ([-+\d.e]+) \* sin\(.*\) \+ ([-+\d.e]+) \* \(1 - cos\(.*\)\)"
    parts = sorted(curves.drivers_of(socket), key=lambda curve: curve.array_index)
    found = [match for curve in parts if (match := re.fullmatch(form, curve.driver.expression))]
    return [tuple(float(match[term]) for match in found) for term in (3, 2, 1)] if len(found) == 2 else None
