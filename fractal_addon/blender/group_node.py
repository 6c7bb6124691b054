"""One of our group nodes. Its sockets hold the values, and its group says which options are set."""

import dataclasses
import functools
import json
import math
from decimal import Decimal
from typing import Any

import numpy as np

from ..backends.nodes import groups
from ..backends.nodes.limits import UNROLLED_LENGTHS
from ..backends.nodes.plan import TreePlan
from ..errors import InputError
from ..patterns import PATTERNS, Pattern
from ..patterns.mapping import Mapping, WorldMapping
from ..patterns.parameters import Color, Configurable, Exponent, Input, Pair
from ..patterns.shading import Shading, WorldShading
from . import compat
from .trees import group_for

KINDS: dict[str, type[Configurable]] = {
    "mapping": Mapping,
    "world_mapping": WorldMapping,
    "shading": Shading,
    "world_shading": WorldShading,
    **PATTERNS,
}

_DESCRIPTION = "fractal"  # on the group: its kind, its options and how it is built, as JSON
_WANTED_LENGTH = "fractal_length"  # on the node, as a costly option may hold the group's length below it for a while
_DIGITS = "fractal_digits_"  # on the node: a pair's every digit, which count while its socket holds their rounding

Options = tuple[tuple[str, Any], ...]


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
        added._make_room_for(values)
        added._show(kind, KINDS[kind](values).options, scripted=False)
        added.set_values(**{name: values[name] for name in added.kind.inputs() if name in values})
        return added

    @property
    def _description(self) -> dict[str, Any]:
        return json.loads(self.node.node_tree[_DESCRIPTION])

    @property
    def kind_name(self) -> str:
        return self._description["kind"]

    @property
    def kind(self) -> type[Configurable]:
        return KINDS[self.kind_name]

    @property
    def subject(self) -> Any:
        """The pattern, mapping or shading, with the group's options."""
        return self.kind(self._description["options"])

    @property
    def options(self) -> dict[str, Any]:
        return self.subject.options

    @property
    def unrolled(self) -> int:
        """How many steps the group holds; 0 if it has a real loop or none."""
        return self._description["unrolled"]

    @property
    def is_scripted(self) -> bool:
        return self._description["scripted"]

    @property
    def most_iterations(self) -> int | None:
        """The most that the group draws, if it has a limit."""
        return None if self.is_scripted else self.unrolled or _limit(self.kind_name, tuple(self.options.items()), True)

    @property
    def offered_lengths(self) -> list[int]:
        most = _limit(self.kind_name, tuple(self.options.items()), False) or 0
        return [length for length in UNROLLED_LENGTHS if length <= most]

    def set_options(self, **changes: Any) -> None:
        self._show(self.kind_name, self.kind(self.options | changes).options, self.is_scripted)

    def set_unrolled(self, length: int) -> None:
        self.node[_WANTED_LENGTH] = length
        self.set_options()

    def set_scripted(self) -> None:
        self._show(self.kind_name, self.options, scripted=True)

    def set_values(self, **values: Any) -> None:
        for name, raw in values.items():
            parameter = self.kind.inputs()[name]
            value = parameter.parse(raw)
            self.socket(name).default_value = groups.socket_value(parameter, value)
            if isinstance(parameter, Pair) and parameter.parts != Pair.parts:
                self.node[_DIGITS + name] = "{},{}".format(*value)

    def socket(self, name: str) -> Any:
        index = groups.input_names(self.kind).index(name)
        if index >= len(self.node.inputs):
            raise InputError(f"The group '{self.node.node_tree.name}' has been edited, and lacks '{name}'.")
        return self.node.inputs[index]

    def output(self, name: str) -> Any:
        return self.node.outputs[groups.output_names(self.kind).index(name)]

    def number(self, name: str) -> Any:
        """What a socket holds, if that is what the group draws."""
        socket = self.socket(name)
        if source_of(socket) is not None:
            raise InputError(f"'{socket.name}' is linked to another node, so it has no value to read. Unlink it first.")
        return socket.default_value

    def value(self, name: str) -> Any:
        """A parameter's value for a recipe, held to its limits as the group holds it."""
        parameter: Input[Any] = self.kind.inputs()[name]
        if isinstance(parameter, Exponent) and self.options[name] != Exponent.FRACTIONAL:
            return self.options[name]
        low, high = parameter.limits

        def held(number: float) -> Any:
            if not isinstance(number, float) or math.isnan(number):
                return number if isinstance(number, bool | float) else min(max(number, low), high)
            return min(max(float(str(np.float32(number))), low), high)  # 0.1, and not 0.10000000149

        raw = self.number(name)
        if isinstance(parameter, Color):
            return [held(part) for part in raw[:3]]
        if isinstance(parameter, Pair):
            digits = self.node.get(_DIGITS + name, "nan,nan").split(",")
            return [
                Decimal(text) if np.float32(float(text)) == part else held(part)
                for text, part in zip(digits, raw, strict=False)
            ]
        return held(parameter.from_graph(raw))

    def graph_value(self, name: str) -> Any:
        """The same as the graph takes it: a pair is a complex number, and an angle is in radians."""
        parameter = self.kind.inputs()[name]
        return parameter.to_graph(parameter.parse(self.value(name)))

    def _make_room_for(self, values: dict[str, Any]) -> None:
        if groups.ITERATIONS in values:
            enough = (length for length in UNROLLED_LENGTHS if length >= values[groups.ITERATIONS])
            self.node[_WANTED_LENGTH] = next(enough, UNROLLED_LENGTHS[-1])

    def _show(self, kind: str, options: dict[str, Any], scripted: bool) -> None:
        """Swaps the group. Its sockets are the same, so values, keys, drivers and links all stay."""
        key = tuple(options.items())
        most = None if compat.HAS_ZONES or scripted else _limit(kind, key, False)
        unrolled = min(most, self.node.get(_WANTED_LENGTH, most)) if most else 0
        tree = group_for(_plan(kind, key, unrolled, scripted), f"Fractal {KINDS[kind].title}")
        tree[_DESCRIPTION] = json.dumps({"kind": kind, "options": options, "unrolled": unrolled, "scripted": scripted})
        if self.node.node_tree != tree:
            self.node.node_tree = tree


def source_of(socket: Any) -> Any:
    """The output that feeds an input, looking through reroutes; None if there is none."""
    links = [link for link in socket.links if not link.is_muted] if socket.is_linked else []
    if not links:
        return None
    node = links[0].from_node
    return source_of(node.inputs[0]) if node.type == "REROUTE" else links[0].from_socket


@functools.cache
def _limit(kind: str, options: Options, zones: bool) -> int | None:
    subject = KINDS[kind](dict(options))
    return groups.iteration_limit(subject, zones) if isinstance(subject, Pattern) else None


@functools.cache
def _plan(kind: str, options: Options, unrolled: int, scripted: bool) -> TreePlan:
    plan = groups.plan_group(KINDS[kind](dict(options)), unrolled, scripted)
    # Two sets of options may give the same nodes, and each needs a group to record it.
    return dataclasses.replace(plan, name=f"{plan.name} {options} {unrolled}")
