"""Translates each op of the graph to shader nodes."""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ...errors import UntranslatableError
from ...graph import Function, Loop, Node, Op, Type, in_order
from ...graph.floats import PLACE_VALUES, Floats
from ...graph.tables import RAMP_STOPS
from .loops import repeat
from .plan import Feed, Link, NodePlan, SocketPlan, TreeBuilder, TreePlan, group_inputs

_MATH = {
    Op.ADD: "ADD",
    Op.SUBTRACT: "SUBTRACT",
    Op.MULTIPLY: "MULTIPLY",
    Op.SCALE: "SCALE",
    Op.STRETCH: "MULTIPLY",
    Op.ATAN2: "ARCTAN2",
    Op.DOT: "DOT_PRODUCT",
    Op.DIVIDE: "DIVIDE",
    Op.EXP: "EXPONENT",
    Op.SQRT: "SQRT",
    Op.SIN: "SINE",
    Op.COS: "COSINE",
    Op.FLOOR: "FLOOR",
    Op.ABS: "ABSOLUTE",
    Op.SIGN: "SIGN",
    Op.MIN: "MINIMUM",
    Op.MAX: "MAXIMUM",
    Op.LESS: "LESS_THAN",
    Op.AND: "MULTIPLY",
    Op.OR: "MAXIMUM",
}


class Loops(NamedTuple):
    """The settings for building loops out of nodes."""

    most: int = 0  # the most steps, to which a greater count is clamped
    unrolled: bool = False  # whether to use nested groups instead of a repeat zone


class Lowering:
    """A translator from graph nodes to shader nodes. Calling it wires up a node, once, and returns its feed."""

    def __init__(self, wiring: TreeBuilder, inputs: Mapping[Node, Feed], outputs: Iterable[Node], loops: Loops) -> None:
        self._wiring, self._feeds, self._loops = wiring, dict(inputs), loops
        outputs = list(outputs)
        self._readers = Counter(outputs + [arg for node in in_order(outputs) for arg in node.args])

    def __call__(self, node: Node) -> Feed:
        pending = [node]  # This is an explicit stack, as a long formula would pass Python's recursion limit.
        while pending:
            missing = [each for each in self._operands(pending[-1]) if each not in self._feeds]
            if missing and pending[-1] not in self._feeds:
                pending += reversed(missing)
            elif (ready := pending.pop()) not in self._feeds:
                self._feeds[ready] = self._lower(ready)
        return self._feeds[node]

    def _operands(self, node: Node) -> tuple[Node, ...]:
        """Returns the nodes that must be wired up before this one."""
        if node.op is Op.RESULT:
            source = node.args[0]
            return source.args if source.op is Op.CALL else (*source.args[Loop.FIRST_INPUT :], source.args[0])
        if node.op is Op.ADD and (product := self._fusable_product(node.args)) is not None:
            return node.args[1 - product], *node.args[product].args
        return node.args

    def _entry(self, table: Floats, index: Feed) -> Feed:
        """Reads a table from an image whose rows repeat sideways, so that the index itself gives the column."""
        wiring, (height, width, _) = self._wiring, table.texels.shape
        row = wiring.math("FLOOR", wiring.math("MULTIPLY", index, 1 / width))
        texel = Link(wiring.node("ShaderNodeCombineXYZ", {0: index, 1: row}))
        place = wiring.vector_math(
            "MULTIPLY_ADD", texel, (1 / width, 1 / height, 0.0), (0.5 / width, 0.5 / height, 0.0)
        )
        image = wiring.node("ShaderNodeTexImage", {0: place}, image=table, interpolation="Closest", extension="REPEAT")
        return wiring.vector_math("DOT_PRODUCT", Link(image), PLACE_VALUES)

    def _lower(self, node: Node) -> Feed:
        wiring, args = self._wiring, node.args
        match node.op:
            case Op.CONSTANT:
                return constant(node.attr)
            case Op.RESULT if args[0].op is Op.CALL:
                return wiring.group(function_plan(args[0].attr, self._loops), [*map(self, args[0].args)])[node.attr]
            case Op.RESULT:
                return self._loop_result(args[0], node.attr)
            case Op.ADD if (product := self._fusable_product(args)) is not None:
                return self._multiply_add(args[product], self(args[1 - product]))
            case Op.MULTIPLY if node.type is Type.COMPLEX:
                return self._multiply_add(node, 0.0)
            case Op.POWER:
                positive = wiring.math("LESS_THAN", 0.0, self(args[0]))
                base = wiring.math(
                    "ADD", wiring.math("MAXIMUM", self(args[0]), 0.0), wiring.math("SUBTRACT", 1.0, positive)
                )
                return wiring.math("MULTIPLY", wiring.math("POWER", base, self(args[1])), positive)
            case Op.LOG:
                return wiring.math("LOGARITHM", self(args[0]), math.e)
            case Op.BOUNDED:
                norm = wiring.vector_math("DOT_PRODUCT", self(args[0]), self(args[0]))
                return wiring.math("COMPARE", norm, 0.0, self(args[1]))
            case Op.RECIPROCAL:
                z = self(args[0])
                mirrored = wiring.vector_math("MULTIPLY", z, (1.0, -1.0, 0.0))
                return wiring.vector_math("DIVIDE", mirrored, wiring.vector_math("DOT_PRODUCT", z, z))
            case Op.NOT:
                return wiring.math("SUBTRACT", 1.0, self(args[0]))
            case Op.LOOK_UP:
                if len(node.attr.stops) > RAMP_STOPS:
                    raise UntranslatableError(f"A Color Ramp holds {RAMP_STOPS} stops at most.")
                return Link(wiring.add(NodePlan("ShaderNodeValToRGB", ((0, self(args[0])),), ramp=node.attr)))
            case Op.TEXEL | Op.TEXEL_ALPHA:
                settings = {"image": node.attr, "interpolation": "Closest", "extension": "EXTEND"}
                image = wiring.node("ShaderNodeTexImage", {0: self(args[0])}, **settings)
                return Link(image, int(node.op is Op.TEXEL_ALPHA))
            case Op.ENTRY:
                return self._entry(node.attr, self(args[0]))
            case Op.AT_MOST:
                return wiring.math("SUBTRACT", 1.0, wiring.math("LESS_THAN", self(args[1]), self(args[0])))
            case Op.SIGN if node.type is Type.COMPLEX:  # Vector Math has no Sign before Blender 4.5.
                return wiring.vector_math("DIVIDE", self(args[0]), wiring.vector_math("ABSOLUTE", self(args[0])))
            case Op.LIMIT:
                bound = float(args[1].attr)
                return wiring.vector_math("MINIMUM", wiring.vector_math("MAXIMUM", self(args[0]), -bound), bound)
            case Op.NOISE:
                inputs = dict(zip(("Vector", "Roughness", "W"), map(self, args), strict=False))
                inputs |= {"Scale": 1.0, "Detail": float(node.attr)}
                return Link(wiring.node("ShaderNodeTexNoise", inputs, noise_dimensions=f"{len(args) + 1}D"))
            case Op.SELECT:
                return wiring.mix(node.type, self(args[0]), self(args[2]), self(args[1]))
            case Op.JOIN:
                return Link(wiring.node("ShaderNodeCombineXYZ", dict(enumerate(map(self, args)))))
            case Op.PART:
                return self._part(self(args[0]), node.attr)
            case Op.WHITE_NOISE:
                return Link(wiring.node("ShaderNodeTexWhiteNoise", {0: self(args[0])}, noise_dimensions="3D"), 1)
        return _math_for(wiring, args[0].type)(_MATH[node.op], *map(self, args))

    def _part(self, vector: Feed, index: int) -> Feed:
        """Extracts one component of a vector with a dot product.

        Separate XYZ is avoided because Cycles never frees the stack slots of its unused outputs, and runs out.
        """
        return self._wiring.vector_math("DOT_PRODUCT", vector, tuple(float(axis == index) for axis in range(3)))

    def _fusable_product(self, terms: tuple[Node, ...]) -> int | None:
        """Returns the index of a term that is a product which only this sum reads, or None.

        Such a product and the sum can share a Multiply Add node.
        """
        products = (
            i for i, term in enumerate(terms) if term.op in (Op.MULTIPLY, Op.SCALE) and self._readers[term] == 1
        )
        return next(products, None)

    def _multiply_add(self, product: Node, addend: Feed) -> Feed:
        """Wires up `product + addend`, where the product may be real, vector or complex."""
        vector = self._wiring.vector_math
        a, b = map(self, product.args)
        if product.type is Type.REAL:
            return self._wiring.math("MULTIPLY_ADD", a, b, addend)
        if product.type is Type.VECTOR or product.op is Op.SCALE:
            return vector("MULTIPLY_ADD", a, b, addend)
        if a == b:  # z² = 2x·z - |z|², and the escape test has already computed |z|².
            rest = vector("MULTIPLY_ADD", vector("DOT_PRODUCT", a, a), (-1.0, 0.0, 0.0), addend)
            return vector("MULTIPLY_ADD", a, vector("DOT_PRODUCT", a, (2.0, 0.0, 0.0)), rest)
        turned = vector("CROSS_PRODUCT", (0.0, 0.0, 1.0), b)
        return vector("MULTIPLY_ADD", b, self._part(a, 0), vector("MULTIPLY_ADD", turned, self._part(a, 1), addend))

    def _loop_result(self, source: Node, index: int) -> Feed:
        """Wires up a loop, and returns its result of this index, in the order that `Loop` gives."""
        loop: Loop = source.attr
        count, inputs = source.args[0], source.args[loop.FIRST_INPUT :]
        feeds = [*map(self, inputs)]
        most, unrolled = self._loops
        if not most:  # Cycles silently takes no steps if a count comes from another loop.
            raise UntranslatableError("Shader nodes cannot hold a loop inside a loop, or one of no stated length.")
        clamped_count = self._wiring.math("MINIMUM", self(count), float(most))
        steps, *last = repeat(
            self._wiring, step_plan(loop, Loops(unrolled=unrolled)), clamped_count, feeds, most * unrolled
        )
        if index == 0:
            return steps
        if index in loop.last_state:
            return last[loop.last_state.index(index)]
        test = loop.body.outputs[0]
        stopped_at = dict(zip(loop.body.inputs, last + feeds[loop.width :], strict=True))
        within = Lowering(self._wiring, stopped_at, [test], self._loops)(test)
        escaped = self._wiring.math("SUBTRACT", 1.0, within)
        if index == 1:
            return escaped
        member = loop.escape_state.index(index)
        return _math_for(self._wiring, inputs[member].type)("MULTIPLY", last[member], escaped)


def constant(value: complex | tuple[float, ...]) -> Feed:
    """Returns a constant as a socket holds it. A complex number becomes a vector whose z is 0."""
    if isinstance(value, complex):
        return value.real, value.imag, 0.0
    return value if isinstance(value, tuple) else float(value)


def _math_for(wiring: TreeBuilder, kind: Type) -> Callable[..., Feed]:
    """Returns the builder's method for Math or Vector Math nodes, whichever suits the type."""
    return wiring.math if kind in (Type.REAL, Type.BOOL) else wiring.vector_math


def _sockets(names: Iterable[str], nodes: Iterable[Node]) -> list[SocketPlan]:
    return [SocketPlan.of(name, node.type) for name, node in zip(names, nodes, strict=True)]


@functools.cache
def function_plan(function: Function, loops: Loops) -> TreePlan:
    """Plans a node group that computes a graph function."""
    wiring = TreeBuilder()
    inputs = dict(zip(function.inputs, group_inputs(len(function.inputs)), strict=True))
    results = [*map(Lowering(wiring, inputs, function.outputs, loops), function.outputs)]
    return wiring.finish(
        function.name.strip("_"),
        _sockets((node.attr for node in function.inputs), function.inputs),
        _sockets(function.output_names, function.outputs),
        results,
    )


@functools.cache
def step_plan(loop: Loop, loops: Loops) -> TreePlan:
    """Plans the group for one step of a loop, from (steps, state, outer values, count) to (steps, state).

    Nodes cannot break out of a loop, so an escaped state is frozen instead. Cycles runs out of stack unless each step
    depends on everything that the step before made, so the whole state is made to feed the step counter.
    """
    wiring, body = TreeBuilder(), loop.body
    steps, *feeds, count = group_inputs(len(body.inputs) + 2)
    inputs = dict(zip(body.inputs, feeds, strict=True))
    state, (test, *following) = body.inputs[: loop.width], body.outputs
    lower = Lowering(wiring, inputs, body.outputs, loops)

    within = lower(test)
    tested = in_order([test])
    for member in state:
        if member not in tested:  # The member is multiplied by a zero that no compiler can optimise away.
            within = wiring.math("MULTIPLY_ADD", inputs[member], wiring.math("MINIMUM", steps, 0.0), within)
    counted = wiring.math("ADD", steps, within)
    if loops.unrolled:
        counted = wiring.math("MINIMUM", counted, count)
    moving = wiring.math("SUBTRACT", counted, steps)

    def zero_if_frozen(member: Node) -> Feed:
        return _math_for(wiring, member.type)("MULTIPLY", inputs[member], moving)

    def old_if_frozen(old: Node, new: Feed) -> Feed:
        if not loops.unrolled:
            return wiring.mix(old.type, moving, inputs[old], new)
        # In EEVEE 4 the unused sockets of a Mix would take most of the uniform block.
        calculate = _math_for(wiring, old.type)
        if loop.overflows and old in tested:
            return calculate("MULTIPLY_ADD", new, moving, calculate("SUBTRACT", inputs[old], zero_if_frozen(old)))
        return calculate(
            "MULTIPLY_ADD", new, moving, calculate("MULTIPLY", inputs[old], wiring.math("SUBTRACT", 1.0, moving))
        )

    if loop.overflows:  # Infinity would leak through the blend, so a frozen point takes its unused step from zero.
        lower = Lowering(
            wiring, inputs | {member: zero_if_frozen(member) for member in state if member in tested}, following, loops
        )
    results = [old_if_frozen(old, lower(new)) for old, new in zip(state, following, strict=True)]
    sockets = [SocketPlan("Steps", "Float"), *_sockets((node.attr for node in body.inputs), body.inputs)]
    return wiring.finish(
        "step", [*sockets, SocketPlan("Count", "Float")], sockets[: 1 + loop.width], [counted, *results]
    )
