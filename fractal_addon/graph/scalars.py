"""Graph evaluation on single Python numbers, for following one orbit. numpy would take twenty times as long."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..errors import UntranslatableError
from .nodes import Node, in_order
from .ops import Op
from .values import Value


def _componentwise(run: Callable[..., float]) -> Callable[..., Any]:
    """Extends a real function to complex numbers, by applying it to each component of its first argument."""
    return lambda a, *rest: complex(run(a.real, *rest), run(a.imag, *rest)) if isinstance(a, complex) else run(a, *rest)


_ROUTINES: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.SCALE: operator.mul,
    Op.STRETCH: lambda a, b: complex(a.real * b.real, a.imag * b.imag),
    Op.DOT: lambda a, b: a.real * b.real + a.imag * b.imag,
    Op.DIVIDE: lambda a, b: a / b if b else 0.0,
    Op.RECIPROCAL: lambda a: 1 / a if a else 0j,
    Op.POWER: lambda a, b: a**b if a > 0 else 0.0,
    Op.LOG: lambda a: math.log(a) if a > 0 else 0.0,
    Op.EXP: math.exp,
    Op.SQRT: lambda a: math.sqrt(max(a, 0)),
    Op.SIN: math.sin,
    Op.COS: math.cos,
    Op.ATAN2: lambda y, x: math.atan2(y + 0.0, x + 0.0),
    Op.FLOOR: _componentwise(lambda a: float(math.floor(a))),
    Op.ABS: _componentwise(abs),
    Op.SIGN: _componentwise(lambda a: float((a > 0) - (a < 0))),
    Op.MIN: min,
    Op.MAX: max,
    Op.LIMIT: _componentwise(lambda a, bound: min(max(a, -bound), bound)),
    Op.LESS: operator.lt,
    Op.AT_MOST: operator.le,
    Op.BOUNDED: lambda z, limit: z.real * z.real + z.imag * z.imag <= limit,
    Op.AND: operator.and_,
    Op.OR: operator.or_,
    Op.NOT: operator.not_,
    Op.SELECT: lambda condition, then, otherwise: then if condition else otherwise,
    Op.JOIN: complex,
}
_PARTS = operator.attrgetter("real"), operator.attrgetter("imag")


class ScalarFunction:
    """A callable that evaluates `outputs` from a mapping of input names to Python numbers.

    It does not support vectors, noise, calls or loops. Like Python's own arithmetic, it may raise OverflowError or
    ValueError beyond the range of a float.
    """

    def __init__(self, outputs: Sequence[Value]) -> None:
        order = in_order([value.node for value in outputs])
        slots = {node: slot for slot, node in enumerate(order)}
        self._start = [node.attr if node.op is Op.CONSTANT else None for node in order]
        self._inputs = {node.attr: slots[node] for node in order if node.op is Op.INPUT}
        self.input_names = tuple(self._inputs)
        self._instructions = [
            (slots[node], _routine(node), [slots[arg] for arg in node.args]) for node in order if node.args
        ]
        self._outputs = [slots[value.node] for value in outputs]

    def __call__(self, inputs: Mapping[str, Any]) -> list[Any]:
        values = self._start.copy()
        for name, slot in self._inputs.items():
            values[slot] = inputs[name]
        for slot, run, arguments in self._instructions:
            values[slot] = run(*map(values.__getitem__, arguments))
        return [values[slot] for slot in self._outputs]


def _routine(node: Node) -> Callable[..., Any]:
    """Returns the Python function that computes a node's op."""
    if node.op is Op.PART:
        return _PARTS[node.attr]
    if node.op not in _ROUTINES:
        raise UntranslatableError(f"{node.op.name} cannot be computed on single numbers.")
    return _ROUTINES[node.op]
