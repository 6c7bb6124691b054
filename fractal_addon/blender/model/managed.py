"""A log of what the add-on wrote to a node's parameters. It is the one answer to "did the user change this?"

An "author" is the feature that wrote, such as Loop or a preset, and each has its own log on the node. We replace or
undo a value or a driver only while it is still as we left it.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple

from ...digests import digest
from .. import compat, tags
from ..bpy_types import FCurve, Socket
from ..data import curves, drivers
from ..nodes.group_node import GroupNode

LOOP, MORPH, ZOOM, GROW = "LOOP", "MORPH", "ZOOM", "GROW"
CLOSING = "CLOSING"  # what Morph changes so that the layer's other motion loops too, until Loop takes that over
SPIRAL = "SPIRAL"  # Loop's keyframes on Droste transforms
ENDLESS, TRANSITION, REACT = "ENDLESS", "TRANSITION", "REACT"
ANIMATORS = (LOOP, MORPH, ZOOM, GROW, CLOSING, SPIRAL, ENDLESS, TRANSITION, REACT)
ONE_WAY = (ZOOM, GROW, TRANSITION, REACT)  # the animators whose motion ends, where that of the others repeats
PRESET = "PRESET"  # values from a preset, from Randomize or from fitting the colours
PRESET_KEYS = "PRESET_KEYS"  # keyframes that came with a preset from the gallery
ITERATIONS = "ITERATIONS"  # Iterations, while it follows the zoom
FIT = "FIT"  # a mapping's sizes, measured from its objects


class Fingerprint(NamedTuple):
    """Short digests of a parameter's value, keyframes and drivers. `value` is empty while it is animated."""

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
    """One entry in the log: what we did to a parameter, and how to undo it."""

    how: str  # "set", "keyed", "driven", or "retimed" for the driver that Loop puts on Time
    before: Any = None  # the value to go back to
    frames: list[float] | None = None  # the frames of our keyframes, or the ends of a driver's period
    path: Any = None  # for a driver that moves a point round an oval: the oval's two axes, and the starting point
    after: Fingerprint = Fingerprint("")  # the parameter as we left it


class Managed:
    """The log of the changes that one author, such as LOOP, has made to one node."""

    def __init__(self, group: GroupNode, author: str) -> None:
        self.group, self.author = group, author

    @property
    def changes(self) -> dict[str, Change]:
        """The log by parameter name. It omits parameters that the node has lost, as by removing a transform."""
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
        """Logs that we have just written these parameters. The other arguments are fields of `Change`."""
        noted = {name: Change(how, before, after=Fingerprint.of(self.group, name), **details) for name in names}
        self.changes = self.changes | noted

    @property
    def untouched(self) -> set[str]:
        """The parameters that are still just as we left them."""
        return {name for name, change in self.changes.items() if change.after == Fingerprint.of(self.group, name)}

    def controls(self, name: str) -> bool:
        """Tells whether we keyed the input, even if the user has edited that since, or our driver is still on it."""
        if (change := self.changes.get(name)) is None or change.how == "set":
            return False
        return change.how == "keyed" or change.after.drivers == Fingerprint.of(self.group, name).drivers

    def revert(self, kept: Collection[str] = ()) -> None:
        """Undoes and forgets all changes but those `kept`. The user's values, drivers and added keyframes stay."""
        for name, change in self.changes.items():
            if name not in kept and (name in self.untouched or self.controls(name)):
                self._revert(name, change)
        self.changes = {name: change for name, change in self.changes.items() if name in kept}

    def _revert(self, name: str, change: Change) -> None:
        if name not in self.group.input_names:
            self.group.set_options(**{name: change.before})
            return
        socket, before = self.group.socket(name), change.before
        if change.how == "driven":
            socket.driver_remove(curves.VALUE)
        if change.how == "keyed":
            if (self.author, name) == (ZOOM, "zoom") and (keyed := curves.curves_of(socket)):  # The view stays.
                before = self.group.value(name, keyed[0].range()[1])
            _remove_keys_at(socket, change.frames)
        if name == "time":
            drivers.drive_time(socket)
        elif before is not None:
            self.group.set_values(**{name: before})


def rename(group: GroupNode, names: Mapping[str, str | None]) -> None:
    """Gives parameters new names in every author's log. Those whose new name is None are dropped."""
    logs = tags.STATE.read(group.node).get("managed", {})
    for author, rows in logs.items():
        Managed(group, author).changes = {new: row for old, row in rows.items() if (new := names.get(old, old))}


def curves_digest(found: list[FCurve]) -> str:
    return digest(list(map(curves.content_of, found)), size=4) if found else ""


def animations(group: GroupNode | None) -> list[Managed]:
    """Returns the logs of the Animate operators, such as Loop, that have changed this node."""
    return [each for each in (Managed(group, author) for author in ANIMATORS) if each.changes] if group else []


def fitted_animations(group: GroupNode) -> list[Managed]:
    """Returns the `animations` that were fitted to the present picture: all but React, which suits any picture."""
    return [each for each in animations(group) if each.author != REACT]


def values_before_animating(group: GroupNode) -> dict[str, Any]:
    """Returns the earlier value of each input that an Animate operator keys or drives, except Zoom and Time."""
    return {
        name: change.before
        for managed in animations(group)
        for name, change in managed.changes.items()
        if managed.controls(name) and name not in ("zoom", "time")
    }


def _remove_keys_at(socket: Socket, frames: list[float] | None) -> None:
    """Removes our keyframes, which are at `frames`. If the count is unchanged, or `frames` is None, all go."""
    if frames is None:
        curves.remove_keys(socket)
    curves.own_action(socket.id_data)
    for curve in curves.curves_of(socket):
        points = curve.keyframe_points
        are_all_ours = len(points) == len(frames or ())
        for index in reversed(range(len(points))):
            if are_all_ours or curves.is_at(points[index], frames or ()):
                points.remove(points[index])
        if not points:
            compat.curves(socket.id_data).remove(curve)
        elif curves.is_repeated(curve):
            curve.modifiers.remove(curve.modifiers[0])
