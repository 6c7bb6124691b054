"""Translates each op to a GLSL expression, written the way a person would write it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...graph import Node, Op, Type
from ...graph.nodes import is_norm


class Binding(IntEnum):
    """The precedence of an expression. A higher value binds more loosely."""

    ATOM = 0
    UNARY = 1
    PRODUCT = 2
    SUM = 3
    COMPARISON = 4
    LOGIC = 5
    CHOICE = 6


class Idiom(NamedTuple):
    """A GLSL expression as a format string, with the nodes that fill it and its precedence."""

    template: str  # GLSL in which `$name` refers to a helper
    operands: tuple[Node, ...] = ()
    binding: Binding = Binding.ATOM
    loosest: tuple[int, ...] = ()  # each operand's loosest binding that needs no parentheses. The default is any.


TYPES = {Type.BOOL: "bool", Type.REAL: "float", Type.COMPLEX: "vec2", Type.VECTOR: "vec3"}

_INFIX = {
    Op.ADD: ("+", Binding.SUM),
    Op.SUBTRACT: ("-", Binding.SUM),
    Op.MULTIPLY: ("*", Binding.PRODUCT),
    Op.SCALE: ("*", Binding.PRODUCT),
    Op.STRETCH: ("*", Binding.PRODUCT),
    Op.DIVIDE: ("/", Binding.PRODUCT),
    Op.LESS: ("<", Binding.COMPARISON),
    Op.AT_MOST: ("<=", Binding.COMPARISON),
}
_CALLS = {
    Op.DOT: "dot",
    Op.RECIPROCAL: "$complex_reciprocal",
    Op.POWER: "pow",
    Op.LOG: "log",
    Op.EXP: "exp",
    Op.SQRT: "sqrt",
    Op.SIN: "sin",
    Op.COS: "cos",
    Op.ATAN2: "$safe_atan",
    Op.FLOOR: "floor",
    Op.ABS: "abs",
    Op.SIGN: "sign",
    Op.MIN: "min",
    Op.MAX: "max",
    Op.WHITE_NOISE: "$white_noise",
}


def literal(value: object) -> str:
    """Returns a GLSL literal, with each number as the shortest text that gives the same float32."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, complex):
        return f"vec2({literal(value.real)}, {literal(value.imag)})"
    if isinstance(value, tuple):
        return f"vec3({', '.join(map(literal, value))})"
    return repr(float(str(np.float32(value))) + 0.0)  # type: ignore[arg-type]


def idiom_for(node: Node, has_fract: bool) -> Idiom:
    args = node.args
    if node.op is Op.CONSTANT:
        text = literal(node.attr)
        return Idiom(text, binding=Binding.UNARY if text.startswith("-") else Binding.ATOM)
    if node.op is Op.SUBTRACT and args[1].op is Op.FLOOR and args[1].args == args[:1] and has_fract:
        return _call("fract", args[0])
    found = _shorthand(node) or _guarded(node)
    if found:
        return found
    if node.op in _INFIX:
        symbol, binding = _INFIX[node.op]
        return Idiom(f"{{0}} {symbol} {{1}}", args, binding, (binding, binding - 1))
    match node.op:
        case Op.BOUNDED if args[0].op is Op.INPUT:
            return Idiom("dot({0}, {0}) <= {1}", args, Binding.COMPARISON, (Binding.ATOM, Binding.SUM))
        case Op.BOUNDED:
            return Idiom("$length_squared({0}) <= {1}", args, Binding.COMPARISON, (Binding.CHOICE, Binding.SUM))
        case Op.AND | Op.OR:
            return Idiom(
                f"{{0}} {'&&' if node.op is Op.AND else '||'} {{1}}", args, Binding.LOGIC, (Binding.COMPARISON,) * 2
            )
        case Op.NOT:
            return Idiom("!{0}", args, Binding.UNARY, (Binding.ATOM,))
        case Op.SELECT:
            return Idiom("{0} ? {1} : {2}", args, Binding.CHOICE, (Binding.COMPARISON,) * 3)
        case Op.LIMIT:
            return Idiom("clamp({0}, -{1}, {1})", args)
        case Op.JOIN:
            return _call(TYPES[node.type], *args)
        case Op.PART:
            return Idiom(f"{{0}}.{'xyz'[node.attr]}", args, loosest=(Binding.ATOM,))
        case Op.NOISE:
            return Idiom(_call(f"$noise{len(args) + 1}", *args).template.replace(")", f", {node.attr})"), args)
    return _call(_CALLS[node.op], *args)


def _call(name: str, *operands: Node) -> Idiom:
    return Idiom(f"{name}({', '.join(f'{{{index}}}' for index in range(len(operands)))})", operands)


def _shorthand(node: Node) -> Idiom | None:
    """Returns a special form for the node, such as `clamp`, `length`, `mix` or a complex product, or None."""
    first, last = node.args[0], node.args[-1]
    match node.op:
        case Op.MULTIPLY if node.type is Type.COMPLEX:
            return _call("$complex_square", first) if first == last else _call("$complex_multiply", first, last)
        case Op.MULTIPLY | Op.SCALE if last.op is Op.CONSTANT and last.attr == -1:
            return Idiom("-{0}", (first,), Binding.UNARY, (Binding.ATOM,))
        case Op.MIN if first.op is Op.MAX and not first.label and first.args[1].op is last.op is Op.CONSTANT:
            return _call("clamp", *first.args, last) if first.args[1].attr <= last.attr else None
        case Op.SQRT if is_norm(first) and not first.label:
            return _call("length", first.args[0])
        case Op.DOT if is_norm(node) and first.type is Type.COMPLEX and first.args and not first.label:
            return _call("$length_squared", first)
        case Op.ADD if last.op in (Op.MULTIPLY, Op.SCALE) and last.args[1].type is Type.REAL and not last.label:
            gap, share = last.args
            if gap.op is Op.SUBTRACT and gap.args[1] == first and not gap.label:
                return _call("mix", first, gap.args[0], share)
    return None


def _guarded(node: Node) -> Idiom | None:
    """Returns a guarded form of an op that the graph defines as 0 where GLSL leaves it undefined.

    The result is None for other ops, and where the argument is known to be safe.
    """
    first, last = node.args[0], node.args[-1]
    match node.op:
        case Op.DIVIDE if _lower_bound(last) <= 0:
            return _call("$safe_divide", first, last)
        case Op.POWER if _lower_bound(first) <= 0:
            return _call("$safe_pow", first, last)
        case Op.LOG if _lower_bound(first) <= 0:
            return _call("$safe_log", first)
        case Op.SQRT if _lower_bound(first) < 0:
            return Idiom("sqrt(max({0}, 0.0))", node.args)
    return None


def _lower_bound(node: Node, depth: int = 6) -> float:
    """Returns a lower bound on a real node's value, looking at most `depth` levels into its arguments."""
    if node.op is Op.CONSTANT:
        return float(node.attr)
    if node.op in (Op.ABS, Op.SQRT, Op.EXP, Op.POWER) or is_norm(node):
        return 0.0
    if node.op not in (Op.ADD, Op.MULTIPLY, Op.MAX, Op.MIN, Op.DIVIDE) or depth == 0:
        return -np.inf
    a, b = (_lower_bound(arg, depth - 1) for arg in node.args)
    if node.op in (Op.ADD, Op.MAX, Op.MIN):
        return {Op.ADD: a + b, Op.MAX: max(a, b), Op.MIN: min(a, b)}[node.op]
    if min(a, b) >= 0:
        return a * b if node.op is Op.MULTIPLY else 0.0
    return 0.0 if node.args[0] == node.args[1] else -np.inf
