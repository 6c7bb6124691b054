"""Parity analysis, which finds a picture's symmetry by testing whether negating some inputs changes a result."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum

from .nodes import Function, Loop, Node, in_order
from .ops import Op, Type


class Parity(Enum):
    """How one component of a value responds when the chosen inputs change sign."""

    ZERO = "it is zero"
    EVEN = "it stays as it is"
    ODD = "it changes sign"
    UNKNOWN = "nothing is known"


ZERO, EVEN, ODD, UNKNOWN = Parity
Parities = tuple[Parity, ...]  # one for each component of a value
Case = dict[Node, Parities]  # one possible assignment of parities to nodes

WIDTHS = {Type.BOOL: 1, Type.REAL: 1, Type.COMPLEX: 2, Type.VECTOR: 3}
_MOST_CASES = 16


def is_even(outputs: Sequence[Node], given: Mapping[Node, Parities]) -> bool:
    """Tells whether the outputs provably stay the same when the inputs change sign as `given` describes.

    `given` must hold the parities of every input, or else of every value that is read from that input.
    """
    cases = _cases(outputs, given)
    return bool(cases) and all(_are_even(*case[node]) for case in cases for node in outputs)


def of_numbers(parts: Iterable[float]) -> Parities:
    """Returns the parities of a constant's components: ZERO for a zero, and otherwise EVEN."""
    return tuple(EVEN if part else ZERO for part in parts)


def _cases(outputs: Sequence[Node], given: Mapping[Node, Parities]) -> list[Case]:
    """Returns every possible assignment of parities to the nodes, or an empty list if there are too many.

    There can be several, since a loop may stop at any step, and its state may be odd at one step and even at the next.
    """
    cases = [dict(given)]
    for node in _nodes_to_analyze(outputs, given):
        if node.op in (Op.LOOP, Op.CALL):
            cases = [case | results for case in cases for results in _result_cases(node, case)]
            if len(cases) > _MOST_CASES:
                return []
        elif node.op is not Op.RESULT:
            for case in cases:
                case[node] = _node_parities(node, [case[arg] for arg in node.args])
    return cases


def _nodes_to_analyze(outputs: Sequence[Node], given: Mapping[Node, Parities]) -> list[Node]:
    """Returns the nodes that lie between the `given` nodes and the outputs, in topological order."""
    ordered, needed = in_order(outputs), set(outputs)
    for node in reversed(ordered):
        if node in needed and node not in given:
            needed.update(node.args)
    return [node for node in ordered if node in needed and node not in given]


def _call_parities(function: Function, arguments: Iterable[Parities]) -> list[Parities]:
    """Returns the parities of a function's outputs, which are UNKNOWN unless there is exactly one case."""
    cases = _cases(function.outputs, dict(zip(function.inputs, arguments, strict=True)))
    return [cases[0][node] if len(cases) == 1 else (UNKNOWN,) * WIDTHS[node.type] for node in function.outputs]


def _result_cases(source: Node, case: Case) -> list[Case]:
    """Returns the possible parities of the RESULT nodes of a call or a loop."""

    def as_case(types: Iterable[Type], results: Iterable[Parities]) -> Case:
        pairs = enumerate(zip(types, results, strict=True))
        return {Node(Op.RESULT, kind, (source,), index): result for index, (kind, result) in pairs}

    if source.op is Op.CALL:
        return [
            as_case(
                (node.type for node in source.attr.outputs),
                _call_parities(source.attr, map(case.get, source.args)),  # type: ignore[arg-type]
            )
        ]
    loop: Loop = source.attr
    arguments = [case[arg] for arg in source.args[loop.FIRST_INPUT :]]
    state, outer, states, stops_alike = arguments[: loop.width], arguments[loop.width :], [], True
    while state not in states:
        states.append(state)
        within, *state = _call_parities(loop.body, state + outer)
        stops_alike &= _are_even(*within)
    kinds = [Type.REAL, Type.BOOL, *[node.type for node in loop.body.outputs[1:]] * 2]
    if not stops_alike:
        return [as_case(kinds, [(UNKNOWN,) * WIDTHS[kind] for kind in kinds])]
    return [as_case(kinds, [(EVEN,), (EVEN,), *each, *each]) for each in states]


def _are_even(*parts: Parity) -> bool:
    return all(part in (ZERO, EVEN) for part in parts)


def _sum(*terms: Parity) -> Parity:
    kinds = set(terms) - {ZERO}
    return UNKNOWN if len(kinds) > 1 else next(iter(kinds), ZERO)


def _product(a: Parity, b: Parity) -> Parity:
    return ZERO if ZERO in (a, b) else UNKNOWN if UNKNOWN in (a, b) else EVEN if a is b else ODD


def _node_parities(node: Node, args: list[Parities]) -> Parities:
    """Returns the parities of a node's components, given those of its arguments."""
    match node.op:
        case Op.CONSTANT:
            value = node.attr
            return of_numbers(value if node.type is Type.VECTOR else (value.real, value.imag)[: WIDTHS[node.type]])
        case Op.ADD | Op.SUBTRACT:
            return tuple(map(_sum, *args))
        case Op.MULTIPLY if node.type is Type.COMPLEX:
            (a, b), (c, d) = args
            return _sum(_product(a, c), _product(b, d)), _sum(_product(a, d), _product(b, c))
        case Op.MULTIPLY | Op.STRETCH | Op.DIVIDE:
            return tuple(map(_product, *args))
        case Op.SCALE:
            return tuple(_product(part, args[1][0]) for part in args[0])
        case Op.DOT:
            return (_sum(*map(_product, *args)),)
        case Op.SIN | Op.SIGN | Op.LIMIT:
            return args[0]
        case Op.RECIPROCAL if UNKNOWN not in args[0]:
            return args[0]
        case Op.ABS:
            return tuple(EVEN if part is ODD else part for part in args[0])
        case Op.COS | Op.BOUNDED if UNKNOWN not in args[0] and _are_even(*itertools.chain(*args[1:])):
            return (EVEN,)
        case Op.ATAN2 if args[0] == (ODD,) and _are_even(*args[1]):
            return (ODD,)
        case Op.SELECT if _are_even(*args[0]):
            return tuple(map(_sum, *args[1:]))
        case Op.JOIN:
            return tuple(itertools.chain(*args))
        case Op.PART:
            return (args[0][node.attr],)
    return (EVEN if args and _are_even(*itertools.chain(*args)) else UNKNOWN,) * WIDTHS[node.type]
