"""What Animate has done to a pattern's sockets, so that it can be done again or taken back without losing an edit."""

import json
from typing import Any, NamedTuple

from .. import compat
from ..material.group_node import GroupNode
from . import curves, drivers

_RECORD = "fractal_animation"  # on the node: for each kind, a change for each socket


class Change(NamedTuple):
    how: str  # set, keyed, driven or retimed
    before: Any
    frames: list[float] | None = None  # of our keys
    after: Any = None  # the value or the keys that we left
    path: Any = None  # the two axes of the oval that a driver follows


def changes(pattern: GroupNode, kind: str) -> dict[str, Change]:
    return {name: Change(*row) for name, row in _record(pattern).get(kind, {}).items()}


def kinds(pattern: GroupNode) -> list[str]:
    return list(_record(pattern))


def note(pattern: GroupNode, kind: str, name: str, change: Change) -> None:
    record = _record(pattern)
    record.setdefault(kind, {})[name] = change
    pattern.node[_RECORD] = json.dumps(record, default=str)


def copy(source: GroupNode, target: GroupNode) -> None:
    target.node[_RECORD] = source.node.get(_RECORD, "{}")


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
    record = _record(pattern)
    for name, change in changes(pattern, kind).items():
        if name not in kept:
            _take_back(pattern, name, change)
            del record[kind][name]
    pattern.node[_RECORD] = json.dumps({kind: rows for kind, rows in record.items() if rows})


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
                if were_moved or any(abs(points[index].co.x - frame) < 1e-3 for frame in frames):
                    points.remove(points[index])
            if not points:
                compat.curves(socket.id_data).remove(curve)
    pattern.set_values(**{name: before})


def _record(pattern: GroupNode) -> dict[str, Any]:
    """Without the sockets that have gone, as a removed transform's have."""
    stored, names = json.loads(pattern.node.get(_RECORD, "{}")), pattern.input_names
    return {kind: {name: row for name, row in rows.items() if name in names} for kind, rows in stored.items()}
