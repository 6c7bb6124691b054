"""One of our group nodes in a material. Its sockets hold the values, and its group says which options are set."""

import dataclasses
import functools
import json
import math
from typing import Any

from ..backends.nodes import groups
from ..backends.nodes.limits import UNROLLED_LENGTHS
from ..backends.nodes.plan import TreePlan
from ..errors import InputError
from ..patterns import PATTERNS, Pattern
from ..patterns.mapping import Mapping
from ..patterns.parameters import Color, Configurable, Input, Pair
from ..patterns.shading import Shading
from . import compat
from .trees import group_for

KINDS: dict[str, type[Configurable]] = {"mapping": Mapping, "shading": Shading, **PATTERNS}

_DESCRIPTION = "fractal"  # on the group: its kind, options and unrolled length, as JSON
_WANTED_LENGTH = "fractal_length"  # on the node, as a costly option may hold the group's length below it for a while


class GroupNode:
    def __init__(self, node: Any) -> None:
        self.node = node

    @classmethod
    def of(cls, node: Any) -> "GroupNode | None":
        tree = getattr(node, "node_tree", None)
        known = tree is not None and _DESCRIPTION in tree and json.loads(tree[_DESCRIPTION])["kind"] in KINDS
        return cls(node) if known else None

    @classmethod
    def add(cls, tree: Any, kind: str, values: dict[str, Any]) -> "GroupNode":
        added = cls(tree.nodes.new("ShaderNodeGroup"))
        if groups.ITERATIONS in values:
            enough = (length for length in UNROLLED_LENGTHS if length >= max(values[groups.ITERATIONS], 100))
            added.node[_WANTED_LENGTH] = next(enough, UNROLLED_LENGTHS[-1])
        added._show(kind, KINDS[kind](values).options)
        for name, parameter in added.kind.inputs().items():
            if name in values:
                added.socket(name).default_value = groups.socket_value(parameter, values[name])
        return added

    @property
    def _description(self) -> dict[str, Any]:
        return json.loads(self.node.node_tree[_DESCRIPTION])

    @property
    def kind_name(self) -> str:
        return str(self._description["kind"])

    @property
    def kind(self) -> type[Configurable]:
        return KINDS[self.kind_name]

    @property
    def options(self) -> dict[str, Any]:
        return self.kind(self._description["options"]).options

    @property
    def unrolled(self) -> int:
        """How many steps the group holds; 0 if it has a repeat zone or no loop."""
        return int(self._description["unrolled"])

    @property
    def most_iterations(self) -> int | None:
        """The most that the group draws."""
        return self.unrolled or _limit(self.kind_name, tuple(self.options.items()), True)

    @property
    def offered_lengths(self) -> list[int]:
        most = _limit(self.kind_name, tuple(self.options.items()), False) or 0
        return [length for length in UNROLLED_LENGTHS if length <= most]

    def set_options(self, **changes: Any) -> None:
        self._show(self.kind_name, self.options | changes)

    def set_unrolled(self, length: int) -> None:
        self.node[_WANTED_LENGTH] = length
        self.set_options()

    def socket(self, name: str) -> Any:
        index = groups.input_names(self.kind).index(name)
        if index >= len(self.node.inputs):
            raise InputError(f"The group '{self.node.node_tree.name}' has been edited, and lacks '{name}'.")
        return self.node.inputs[index]

    def output(self, name: str) -> Any:
        names = groups.MAPPING_OUTPUTS if self.kind is Mapping else groups.PATTERN_OUTPUTS
        return self.node.outputs[list(names).index(name)]

    def number(self, name: str) -> Any:
        """What a socket holds, if that is what the material draws."""
        socket = self.socket(name)
        if source_of(socket) is not None:
            raise InputError(f"'{socket.name}' is linked to another node, so it has no value to read. Unlink it first.")
        return socket.default_value

    def value(self, name: str) -> Any:
        """A parameter's value for a recipe, held to its range as the group holds it."""
        parameter: Input[Any] = self.kind.inputs()[name]
        low, high = groups.live_limits(parameter, self.most_iterations)

        def held(number: float) -> float:
            return number if math.isnan(number) else min(max(number, low), high)

        raw = self.number(name)
        if isinstance(parameter, Pair | Color):
            return [held(part) for part in raw[: 2 if isinstance(parameter, Pair) else 3]]
        return held(parameter.from_graph(raw))

    def _show(self, kind: str, options: dict[str, Any]) -> None:
        """Swaps the group. Its sockets are the same, so values, keys, drivers and links all stay."""
        key = tuple(options.items())
        most = None if compat.HAS_ZONES else _limit(kind, key, False)
        unrolled = min(most, self.node.get(_WANTED_LENGTH, most)) if most else 0
        tree = group_for(_plan(kind, key, unrolled), f"Fractal {KINDS[kind].title}")
        tree[_DESCRIPTION] = json.dumps({"kind": kind, "options": options, "unrolled": unrolled})
        self.node.node_tree = tree


def source_of(socket: Any) -> Any:
    """The output that feeds an input, looking through reroutes; None if there is none."""
    links = [link for link in socket.links if not link.is_muted]
    if not links:
        return None
    node = links[0].from_node
    return source_of(node.inputs[0]) if node.type == "REROUTE" else links[0].from_socket


Options = tuple[tuple[str, Any], ...]


@functools.cache
def _limit(kind: str, options: Options, zones: bool) -> int | None:
    subject = KINDS[kind](dict(options))
    return groups.iteration_limit(subject, zones) if isinstance(subject, Pattern) else None


@functools.cache
def _plan(kind: str, options: Options, unrolled: int) -> TreePlan:
    plan = groups.plan_group(KINDS[kind](dict(options)), unrolled)
    # Two sets of options may give the same nodes, and each needs a group to record it.
    return dataclasses.replace(plan, name=f"{plan.name} {options} {unrolled}")
