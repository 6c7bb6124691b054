"""What we wrote to a node's parameters, and what was there before. It is the one answer to "did the user change this?"

Each author of changes keeps its own list on the node. We replace or take back only what is still as we left it.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...digests import digest
from .. import compat, tags
from ..bpy_types import FCurve, Socket
from ..data import curves, drivers
from ..nodes.group_node import GroupNode

LOOP, MORPH, ZOOM = "LOOP", "MORPH", "ZOOM"
CLOSING = "CLOSING"  # makes the rest of a pattern loop along with a morph, until Loop takes that over
SPIRAL = "SPIRAL"  # Loop's keys on transforms
ANIMATORS = (LOOP, MORPH, ZOOM, CLOSING, SPIRAL)
PRESET = "PRESET"  # values from a preset, from Randomize or from fitting the colours
PRESET_KEYS = "PRESET_KEYS"  # keys that came with a preset from the gallery
ITERATIONS = "ITERATIONS"  # the count that follows the zoom
FIT = "FIT"  # a mapping's sizes, measured from its objects


class Fingerprint(NamedTuple):
    """Short digests of all that decides a parameter's value. The value itself counts only while nothing moves it."""

    value: str
    keys: str = ""
    drivers: str = ""
    is_linked: bool = False

    @classmethod
    def of(cls, group: GroupNode, name: str) -> "Fingerprint":
        if name not in group.input_names:
            return cls(digest(group.options.get(name), size=4))
        socket = group.socket(name)
        keyed, driven = curves_digest(curves.curves_of(socket)), curves_digest(curves.drivers_of(socket))
        value = socket.default_value if isinstance(socket.default_value, int | float) else socket.default_value[:]
        still = "" if curves.is_animated(socket) else digest(value, group.options.get(name), size=4)
        return cls(still, keyed, driven, socket.is_linked)


class Change(NamedTuple):
    """One thing that we did to a parameter."""

    how: str  # set, keyed, driven or retimed
    before: Any = None  # the value to go back to
    frames: list[float] | None = None  # the frames of our keys, or the ends of a driver's period
    path: Any = None  # the two axes of the oval that a driver follows, and where it starts
    after: Fingerprint = Fingerprint("")


class Managed:
    """One author's changes to one node."""

    def __init__(self, group: GroupNode, author: str) -> None:
        self.group, self.author = group, author

    @property
    def changes(self) -> dict[str, Change]:
        """The changes by parameter, without those whose parameter has gone, as a removed transform's has."""
        rows = tags.STATE.read(self.group.node).get("managed", {}).get(self.author, {})
        present = {
            name: row for name, row in rows.items() if name in self.group.input_names or name in self.group.options
        }
        return {name: Change(*row)._replace(after=Fingerprint(*row[-1])) for name, row in present.items()}

    @changes.setter
    def changes(self, changes: Mapping[str, Any]) -> None:
        authors = {**tags.STATE.read(self.group.node).get("managed", {}), self.author: changes}
        tags.STATE.update(self.group.node, managed={name: rows for name, rows in authors.items() if rows} or None)

    def note(self, names: Iterable[str], how: str = "set", before: Any = None, **details: Any) -> None:
        """Records that we have just written these parameters."""
        noted = {name: Change(how, before, after=Fingerprint.of(self.group, name), **details) for name in names}
        self.changes = self.changes | noted

    @property
    def untouched(self) -> set[str]:
        """The parameters that are still just as we left them."""
        return {name for name, change in self.changes.items() if change.after == Fingerprint.of(self.group, name)}

    def controls(self, name: str) -> bool:
        """Tells whether our keys or our driver are still on a socket. The user may have edited the keys."""
        if (change := self.changes.get(name)) is None or change.how == "set":
            return False
        return change.how == "keyed" or change.after.drivers == Fingerprint.of(self.group, name).drivers

    def revert(self, kept: Collection[str] = ()) -> None:
        """Undoes the changes, but for those `kept`. The user's own values, drivers and added keys all stay."""
        for name, change in self.changes.items():
            if name not in kept and (name in self.untouched or self.controls(name)):
                self._revert(name, change)
        self.changes = {name: change for name, change in self.changes.items() if name in kept}

    def _revert(self, name: str, change: Change) -> None:
        socket, before = self.group.socket(name), change.before
        if change.how == "driven":
            socket.driver_remove(curves.VALUE)
        if change.how == "keyed":
            if name == "zoom" and (keyed := curves.curves_of(socket)):  # It stays at the view that it led to.
                before = self.group.value(name, keyed[0].range()[1])
            _remove_keys_at(socket, change.frames)
        if name == "time":
            drivers.drive_time(socket)
        elif before is not None:
            self.group.set_values(**{name: before})


def curves_digest(found: list[FCurve]) -> str:
    return digest(list(map(curves.content_of, found)), size=4) if found else ""


def animations(group: GroupNode | None) -> list[Managed]:
    """Lists what each of Animate's buttons has done to a node."""
    return [each for each in (Managed(group, author) for author in ANIMATORS) if each.changes] if group else []


def values_before_animating(group: GroupNode) -> dict[str, Any]:
    """Returns what the inputs that Animate moves held before it did, except for the zoom and the time."""
    return {
        name: change.before
        for managed in animations(group)
        for name, change in managed.changes.items()
        if managed.controls(name) and name not in ("zoom", "time")
    }


def _remove_keys_at(socket: Socket, frames: list[float] | None) -> None:
    """Removes our keys. If there are just as many as we made, or `frames` is None, they are all ours."""
    curves.own_action(socket.id_data)
    for curve in curves.curves_of(socket):
        points = curve.keyframe_points
        are_all_ours = frames is None or len(points) == len(frames)
        for index in reversed(range(len(points))):
            if are_all_ours or curves.is_at(points[index], frames or ()):
                points.remove(points[index])
        if not points:
            compat.curves(socket.id_data).remove(curve)
        elif curves.is_repeated(curve):
            curve.modifiers.remove(curve.modifiers[0])
