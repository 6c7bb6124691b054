"""Every custom property that the add-on stores in a .blend. Those of earlier releases are read in migrate.py alone.

Objects also carry what a shader cannot work out, such as their own fit and an applied transform. See `ShadingPoint`.
"""

import functools
import json
from collections.abc import Mapping
from typing import Any, Generic, TypeVar

from .bpy_types import Struct

T = TypeVar("T")

FORMAT = 3  # the version of all that is stored, raised whenever migrate.py gains a step


class JsonTag:
    """A custom property that holds a JSON object."""

    def __init__(self, name: str) -> None:
        self.name = name

    def read(self, holder: Struct) -> Mapping[str, Any]:
        """Returns the stored object, which is shared and must not be changed. It is empty if there is none."""
        stored = holder.get(self.name)
        return _parsed(stored) if isinstance(stored, str) else {}

    def write(self, holder: Struct, content: Mapping[str, Any]) -> None:
        """Replaces the stored object. Entries that are None are left out, and an empty object removes the property."""
        kept = {key: value for key, value in content.items() if value is not None}
        if kept:
            holder[self.name] = json.dumps(kept, default=str)
        else:
            holder.pop(self.name, None)

    def update(self, holder: Struct, **changes: Any) -> None:
        self.write(holder, {**self.read(holder), **changes})


DESCRIPTION = JsonTag("fractal")  # on a group that a material shows: its kind, its options and its sockets' names
KEY = "fractal_key"  # on each of our groups: the hash of its plan, or the name of its job
STACKS = JsonTag("fractal_stacks")  # on a shader tree: its stacks, their layers, and the nodes that each one owns
NODE_ID = "fractal_node"  # on a node that we refer to, so that it is found again after a change of name
STATE = JsonTag("fractal_state")  # on a group node: its `Stored` attributes, `Managed` logs and exact digits
GROUPS = "fractal_groups"  # on a pattern's node: pointers to the groups of its solid shape and of its sequence
PARKED = "fractal_parked_"  # on a group node, before a socket's name: its value and animation, while set aside
CACHE = JsonTag("fractal_cache")  # on a group, an image or a mesh that we baked unasked: its BakeCache
NOTES = JsonTag("fractal_notes")  # on a data-block: small facts about it, such as an image's checksum
HEARD = "fractal_heard"  # on a material or a world: the signals of the sound that it moves to, as an .npz file
DISPLACED = "fractal_displaced"  # on an object and its hidden text: the materials that each Add Material replaced


class Stored(Generic[T]):
    """A descriptor that keeps an attribute in STATE, on the instance's `state_node`. Its value must suit JSON."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        return STATE.read(instance.state_node).get(self._name, self._default)

    def __set__(self, instance: Any, value: T) -> None:
        STATE.update(instance.state_node, **{self._name: None if value == self._default else value})


@functools.lru_cache(1024)
def _parsed(stored: str) -> dict[str, Any]:
    return json.loads(stored)
