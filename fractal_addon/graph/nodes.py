"""The graph's data structures, which back ends read. Equal expressions are equal nodes, so each is computed once."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..digests import digest
from .ops import SIGNATURES, Op, Type


class Node:
    """One op applied to argument nodes. `attr` holds the op's static data, such as a constant or an input's name."""

    __slots__ = ("_digest", "args", "attr", "label", "op", "type")

    def __init__(self, op: Op, kind: Type, args: tuple[Node, ...] = (), attr: Any = None, label: str = "") -> None:
        self.op, self.type, self.args, self.attr = op, kind, args, attr
        self.label = label  # a variable name for exported source, which is not part of the node's identity
        # Comparing digests is quick; comparing shared subgraphs would take exponential time.
        self._digest = digest(op.name, kind.name, args, attr)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"<{self.op.name} {self._digest}>"


@dataclass(frozen=True)
class Function:
    """A self-contained graph, whose outputs depend only on its listed inputs."""

    name: str
    inputs: tuple[Node, ...]
    outputs: tuple[Node, ...]
    output_names: tuple[str, ...]
    per_cell: bool = field(default=False, kw_only=True)  # whether neighbouring points usually pass the same arguments

    @classmethod
    def of(cls, name: str, outputs: Mapping[str, Node]) -> Function:
        """Builds a function whose inputs are all the INPUT nodes that `outputs` depend on."""
        inputs = tuple(node for node in in_order(outputs.values()) if node.op is Op.INPUT)
        return cls(name, inputs, tuple(outputs.values()), tuple(outputs))


@dataclass(frozen=True)
class Loop:
    """The graph's one form of loop: `while steps < count and within(state): state = step(state)`.

    A LOOP node's arguments are the count, the optimisation hints of `iterate`, and then the body's inputs, which are
    the state and the outer values that the body reads. The body's outputs are `within` and then the next state. The
    node's results are the number of steps taken, whether the point escaped, the last state, and the last state again
    but with zeros where the point did not escape.
    """

    body: Function
    overflows: bool  # whether one more step after escape may overflow float32
    degree: int = 0  # the `degree` hint of `iterate`, or 0 if there is none

    # The body's inputs start at this argument, after the count, `permanent`, `interior` and `remainder_squared`.
    FIRST_INPUT = 4

    @property
    def width(self) -> int:
        """Returns the number of state variables."""
        return len(self.body.outputs) - 1

    @functools.cached_property
    def controlling(self) -> list[int]:
        """Returns the indices of the state variables that the escape test depends on, directly or through others.

        The remaining variables only keep records, such as a derivative or a sum.
        """
        state, roots = self.body.inputs[: self.width], self.body.outputs[:1]
        for _ in state:
            read = in_order(roots)
            found = [index for index, member in enumerate(state) if member in read]
            roots = (self.body.outputs[0], *(self.body.outputs[1 + index] for index in found))
        return found

    @functools.cached_property
    def step(self) -> Function:
        """Returns the body as a function that computes only the next state, without the escape test."""
        return Function(self.body.name, self.body.inputs, self.body.outputs[1:], self.body.output_names[1:])

    @functools.cached_property
    def without_records(self) -> tuple[Loop, list[int]]:
        """Returns a loop with only the controlling state variables, and the indices of the inputs that it keeps.

        The reduced loop stops at the same step as this one.
        """
        body, kept = self.body, self.controlling
        outputs = [0, *(1 + index for index in kept)]
        needed = set(in_order(body.outputs[index] for index in outputs))
        read = [*kept, *(index for index in range(self.width, len(body.inputs)) if body.inputs[index] in needed)]
        inputs = tuple(body.inputs[index] for index in read)
        nodes, names = (tuple(column[index] for index in outputs) for column in (body.outputs, body.output_names))
        return replace(self, body=Function(body.name, inputs, nodes, names)), read  # type: ignore[arg-type]

    @property
    def last_state(self) -> range:
        """Returns the indices of the results that hold the last state."""
        return range(2, 2 + self.width)

    @property
    def escape_state(self) -> range:
        """Returns the indices of the results that hold the state at escape, which is zero if there was no escape."""
        return range(2 + self.width, 2 + 2 * self.width)


def apply(op: Op, *args: Node, attr: Any = None) -> Node:
    """Type-checks the arguments and returns the node for an op, or a simpler node that has the same value."""
    kind = SIGNATURES[op].get(tuple(arg.type for arg in args))
    if kind is None:
        raise TypeError(f"{op.name} does not take ({', '.join(arg.type.value for arg in args)})")
    return _simplify(op, args, attr) or Node(op, kind, args, attr)


def _simplify(op: Op, args: tuple[Node, ...], attr: Any) -> Node | None:
    """Returns a simpler equivalent of the op by an identity such as x + 0 = x, or None if none applies."""
    first, last = args[0], args[-1]
    if op is first.op is Op.NOT:
        return first.args[0]
    if op is Op.PART and first.op is Op.JOIN:
        return first.args[int(attr)]
    if op is Op.PART and first.op is Op.CONSTANT:
        parts = first.attr if first.type is Type.VECTOR else (first.attr.real, first.attr.imag)
        return Node(Op.CONSTANT, Type.REAL, attr=parts[attr])
    if op in (Op.MULTIPLY, Op.SCALE, Op.STRETCH, Op.DIVIDE) and _equals_constant(first, 0):
        return first
    if op is Op.MULTIPLY and _equals_constant(last, 0):
        return last
    if op is Op.SUBTRACT and first == last and first.type is Type.REAL:
        return Node(Op.CONSTANT, Type.REAL, attr=0.0)
    neutral = {Op.ADD: 0, Op.SUBTRACT: 0, Op.MULTIPLY: 1, Op.SCALE: 1, Op.DIVIDE: 1}.get(op)
    if _equals_constant(last, neutral):
        return first
    if op in (Op.ADD, Op.MULTIPLY) and _equals_constant(first, neutral):
        return last
    return None


def _equals_constant(node: Node, number: int | None) -> bool:
    """Tells whether the node is a constant equal to `number`, or a constant vector with it in every component."""
    return node.op is Op.CONSTANT and node.attr in (number, (number,) * 3)


def is_norm(node: Node) -> bool:
    """Tells whether the node is a squared length, which is a value's dot product with itself."""
    return node.op is Op.DOT and node.args[0] == node.args[1]


def in_order(roots: Iterable[Node]) -> list[Node]:
    """Returns `roots` and all that they depend on in topological order: each node once, after its arguments."""
    ordered: dict[Node, None] = {}
    pending = [(root, False) for root in reversed(list(roots))]
    while pending:
        node, arguments_done = pending.pop()
        if arguments_done:
            ordered[node] = None
        elif node not in ordered:
            pending.append((node, True))
            pending.extend((arg, False) for arg in reversed(node.args))
    return list(ordered)


def downstream(sources: Iterable[Node], ordered: Iterable[Node]) -> set[Node]:
    """Returns the `sources` and every node of `ordered` that depends on one. `ordered` is in topological order."""
    reached = set(sources)
    for node in ordered:
        if not reached.isdisjoint(node.args):
            reached.add(node)
    return reached


def invariants(outputs: Sequence[Node], changing: Iterable[Node]) -> list[Node]:
    """Returns the values that a loop's body reads but that do not depend on `changing`.

    These loop invariants can be computed once, before the loop. Constants are left out.
    """
    ordered = in_order(outputs)
    changed = downstream(changing, ordered)
    read = [arg for node in ordered if node in changed for arg in node.args]
    return [node for node in dict.fromkeys([*read, *outputs]) if node not in changed and node.op is not Op.CONSTANT]


def substitute(roots: Iterable[Node], replacements: Mapping[Node, Node]) -> tuple[Node, ...]:
    """Rebuilds `roots` with each key of `replacements` swapped for its value."""
    roots = tuple(roots)
    new = dict(replacements)
    for node in in_order(roots):
        if node not in new:
            args = tuple(new[arg] for arg in node.args)
            new[node] = node if args == node.args else Node(node.op, node.type, args, node.attr, node.label)
    return tuple(new[root] for root in roots)
