"""Plans, which describe node groups as plain data."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ...digests import digest
from ...graph import Type
from ...graph.tables import Table

GROUP_INPUT = -1
MATH, VECTOR_MATH, MIX, GROUP = "ShaderNodeMath", "ShaderNodeVectorMath", "ShaderNodeMix", "ShaderNodeGroup"
SCRIPT = "ShaderNodeScript"
ZONE_INPUT, ZONE_OUTPUT = "GeometryNodeRepeatInput", "GeometryNodeRepeatOutput"


class Link(NamedTuple):
    """A reference to a node's output. Sockets go by index or identifier, as Blender may translate their names."""

    node: int
    socket: int | str = 0  # an index, or the socket's identifier


Feed = Link | float | tuple[float, ...]  # what an input socket is given: a link or a constant


@dataclass(frozen=True)
class SocketPlan:
    """One input or output socket of a group."""

    name: str
    kind: str  # Float, Int, Bool, Vector, Color or Shader
    settings: tuple[tuple[str, Any], ...] = ()
    panel: str = ""  # Sockets of one panel must be adjacent, and come after those that have no panel.

    @classmethod
    def of(cls, name: str, kind: Type) -> SocketPlan:
        """Returns the socket for a graph value. A bool is carried as 0 or 1, and a complex number as (x, y, 0)."""
        return cls(name.replace("_", " ").title(), "Float" if kind in (Type.REAL, Type.BOOL) else "Vector")


@dataclass(frozen=True)
class NodePlan:
    """One node: its Blender type, the feeds of its inputs, and its properties."""

    kind: str
    inputs: tuple[tuple[int | str, Feed], ...] = ()
    settings: tuple[tuple[str, Any], ...] = ()
    tree: TreePlan | None = None  # the tree of a group node
    script: str = ""  # the source of a Script node
    ramp: Table | None = None  # the stops of a Color Ramp
    zone_input: int | None = None  # on a zone's output node, the index of its input node
    zone_items: tuple[SocketPlan, ...] = ()


@dataclass(frozen=True, repr=False, eq=False)
class TreePlan:
    """A whole node group. `results` holds the feed of each output socket."""

    name: str
    inputs: tuple[SocketPlan, ...]
    outputs: tuple[SocketPlan, ...]
    nodes: tuple[NodePlan, ...]
    results: tuple[Feed, ...]

    @functools.cached_property
    def key(self) -> str:
        """Returns a digest that is equal, in any process, for plans that build the same group."""
        return digest(self.name, self.inputs, self.outputs, self.nodes, self.results)

    def __repr__(self) -> str:
        return f"<TreePlan {self.key}>"


class TreeBuilder:
    """A collector of one tree's nodes. Adding a node that is already there returns the existing one."""

    def __init__(self) -> None:
        self._index: dict[NodePlan, int] = {}

    def add(self, node: NodePlan) -> int:
        """Adds a node if it is new, and returns its index in the tree."""
        return self._index.setdefault(node, len(self._index))

    def node(self, kind: str, inputs: Mapping[Any, Feed] | None = None, **settings: Any) -> int:
        """Adds a node of this Blender type, and returns its index."""
        return self.add(NodePlan(kind, tuple((inputs or {}).items()), tuple(settings.items())))

    def math(self, operation: str, *inputs: Feed) -> Link:
        return Link(self.node(MATH, dict(enumerate(inputs)), operation=operation))

    def vector_math(self, operation: str, *inputs: Feed) -> Link:
        feeds = {socket: (feed,) * 3 if isinstance(feed, float) else feed for socket, feed in enumerate(inputs)}
        index = self.node(
            VECTOR_MATH, {0: feeds[0], 3: inputs[1]} if operation == "SCALE" else feeds, operation=operation
        )
        return Link(index, 1 if operation in ("DOT_PRODUCT", "LENGTH") else 0)

    def mix(self, kind: Type, factor: Feed, at_zero: Feed, at_one: Feed) -> Link:
        data_type, first, output = ("FLOAT", 2, 0) if kind is Type.REAL else ("VECTOR", 4, 1)
        inputs = {0: factor, first: at_zero, first + 1: at_one}
        return Link(self.node(MIX, inputs, data_type=data_type, clamp_factor=False), output)

    def group(self, tree: TreePlan, inputs: Sequence[Feed]) -> list[Feed]:
        """Adds a group node that runs `tree`, and returns a link from each of its outputs."""
        index = self.add(NodePlan(GROUP, tuple(enumerate(inputs)), tree=tree))
        return [Link(index, socket) for socket in range(len(tree.outputs))]

    def finish(
        self, name: str, inputs: Sequence[SocketPlan], outputs: Sequence[SocketPlan], results: Sequence[Feed]
    ) -> TreePlan:
        return TreePlan(name, tuple(inputs), tuple(outputs), tuple(self._index), tuple(results))


def group_inputs(count: int) -> list[Feed]:
    return [Link(GROUP_INPUT, socket) for socket in range(count)]
